"""Applying a model to rasters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import later, tr
from ..options import Option, Settings
from ..rasters.grid import Grid
from ..rasters.layers import Layer
from ..rasters.stack import Stack, Tile
from ..rasters.tiles import RasterOutput, write_rasters
from .ensemble import RANGE_THRESHOLD
from .model import Model, combine

CLAMP = Option("CLAMP", later("Hold predictors within their training range"), True)
PRODUCTS = {"suitability": "float32", "range": "uint8", "uncertainty": "float32"}


@dataclass(frozen=True)
class Maps:
    grid: Grid
    previews: dict[str, np.ndarray]
    range_threshold: float
    mapped_km2: float
    range_km2: float


def layers_for(model: Model, layers: Sequence[Layer]) -> list[Layer]:
    """The model's predictors among `layers`, matched by name and never by position."""
    by_name = {layer.name.casefold(): layer for layer in layers}
    missing = [name for name, _ in model.predictors if name.casefold() not in by_name]
    if missing:
        raise InputError(
            tr(
                "The model needs {missing}, but the rasters are named {found}. Add what is "
                "missing, or rename the bands with PREDICTOR_NAMES.",
                missing=", ".join(missing),
                found=", ".join(layer.name for layer in layers),
            )
        )
    return [
        replace(by_name[name.casefold()], name=name, categorical=categorical)
        for name, categorical in model.predictors
    ]


def map_model(
    model: Model, stack: Stack, paths: Mapping[str, Path | None], settings: Settings, job: Job
) -> Maps:
    """Write the PRODUCTS that have a path."""
    products = [name for name in PRODUCTS if name != "uncertainty" or len(model.members) > 1]
    if paths.get("uncertainty") and "uncertainty" not in products:
        raise InputError(
            tr(
                "UNCERTAINTY is the disagreement of several models, and this is one. Leave it "
                "unset."
            )
        )
    chosen = RANGE_THRESHOLD(settings)
    threshold = model.range_threshold if chosen is None else chosen
    order = [stack.predictors.index(predictor) for predictor in model.predictors]

    def map_tile(tile: Tile) -> tuple[list[np.ndarray], Counter[object]]:
        values = tile.values if order == sorted(order) else tile.values[order]
        scores = model.member_scores(values, job, CLAMP(settings))
        suitability = combine(model.members, model.ensemble, scores)
        in_range = np.heaviside(suitability - np.float32(threshold), 1)
        results = [suitability, in_range]
        if "uncertainty" in products:
            results.append(scores.std(axis=0, ddof=1))
        areas = stack.grid.areas_km2(tile.cells)
        totals: dict[object, float] = {
            "mapped": areas[~np.isnan(suitability)].sum(),
            "range": areas[in_range == 1].sum(),
        }
        for name, row, unseen in zip(model.predictors, values, model.unseen(values)):
            classes, index = np.unique(row[unseen], return_inverse=True)
            totals.update(zip(((name.name, c) for c in classes), np.bincount(index, areas[unseen])))
        return results, Counter(totals)

    outputs = [RasterOutput(name, paths.get(name), PRODUCTS[name]) for name in products]
    previews, summaries = write_rasters(stack, map_tile, outputs, job)
    totals: Counter[object] = Counter()
    for summary in summaries:
        totals.update(summary)
    mapped, in_range = float(totals.pop("mapped")), float(totals.pop("range"))
    if totals:
        listed = [f"{key[0]}={key[1]:g} ({area:,.0f} km²)" for key, area in totals.most_common(20)]  # type: ignore[index]
        job.warn(
            tr(
                "Classes unseen in training are left as NoData: {classes}.",
                classes=", ".join(listed),
            )
        )
    if not mapped:
        raise InputError(tr("No cell has usable data in every raster. Check PREDICTORS."))
    job.note(
        tr(
            "The range covers {range:,.0f} of {mapped:,.0f} km² mapped.",
            range=in_range,
            mapped=mapped,
        )
    )
    return Maps(stack.grid, dict(zip(products, previews)), threshold, mapped, in_range)
