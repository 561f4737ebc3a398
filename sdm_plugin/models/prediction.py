"""Applying a model to rasters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import later, tr
from ..options import Option, Settings
from ..projection.novelty import Novelty
from ..rasters.grid import Grid
from ..rasters.stack import Stack, Tile
from ..rasters.tiles import RasterOutput, write_rasters
from .ensemble import RANGE_THRESHOLD
from .model import Model, combine

CLAMP = Option("CLAMP", later("Hold predictors within their training range"), True)
PRODUCTS = {"suitability": "float32", "range": "uint8", "uncertainty": "float32"}
NOVELTY_PRODUCTS = {"mess": "float32", "most_dissimilar": "uint8"}


@dataclass(frozen=True)
class Maps:
    grid: Grid
    previews: dict[str, np.ndarray]
    range_threshold: float
    mapped_km2: float
    range_km2: float
    extrapolated_km2: float  # 0 unless novelty was measured


def map_model(
    model: Model,
    stack: Stack,
    paths: Mapping[str, Path | None],
    settings: Settings,
    job: Job,
    novelty: Novelty | None = None,
) -> Maps:
    """Write the PRODUCTS that have a path; with `novelty`, the NOVELTY_PRODUCTS too."""
    products = [name for name in PRODUCTS if name != "uncertainty" or len(model.members) > 1]
    if paths.get("uncertainty") and "uncertainty" not in products:
        raise InputError(
            tr(
                "UNCERTAINTY is the disagreement of several models, and this is one. Leave it "
                "unset."
            )
        )
    if novelty and any(map(paths.get, NOVELTY_PRODUCTS)):
        products += NOVELTY_PRODUCTS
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
        if novelty:
            totals["extrapolated"] = areas[novelty.outside(values) & ~np.isnan(suitability)].sum()
            if "mess" in products:
                results += novelty.mess(values)
        for name, row, unseen in zip(model.predictors, values, model.unseen(values)):
            classes, index = np.unique(row[unseen], return_inverse=True)
            totals.update(zip(((name.name, c) for c in classes), np.bincount(index, areas[unseen])))
        return results, Counter(totals)

    types = {**PRODUCTS, **NOVELTY_PRODUCTS}
    outputs = [RasterOutput(name, paths.get(name), types[name]) for name in products]
    previews, summaries = write_rasters(stack, map_tile, outputs, job)
    totals: Counter[object] = Counter()
    for summary in summaries:
        totals.update(summary)
    mapped, in_range = float(totals.pop("mapped")), float(totals.pop("range"))
    extrapolated = float(totals.pop("extrapolated", 0))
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
    shown = {name: view for name, view in zip(products, previews) if name != "most_dissimilar"}
    return Maps(stack.grid, shown, threshold, mapped, in_range, extrapolated)
