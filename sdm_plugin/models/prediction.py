"""Applying a model to rasters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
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


class Mapper:
    """One model's rasters and areas, tile by tile, so that many models can share a pass."""

    def __init__(
        self,
        model: Model,
        stack: Stack,
        paths: Mapping[str, Path | None],
        settings: Settings,
        job: Job,
        novelty: Novelty | None = None,
        only_saved: bool = False,
    ) -> None:
        self.model, self.novelty, self.job, self.clamp = model, novelty, job, CLAMP(settings)
        chosen, joined = RANGE_THRESHOLD(settings), len(model.members) > 1
        self.threshold = model.range_threshold if chosen is None else chosen
        self.order = [stack.predictors.index(predictor) for predictor in model.predictors]
        if paths.get("uncertainty") and not joined:
            raise InputError(
                tr(
                    "UNCERTAINTY is the disagreement of several models, and this is one. Leave it "
                    "unset."
                )
            )
        types = {name: own for name, own in PRODUCTS.items() if joined or name != "uncertainty"}
        if novelty and any(map(paths.get, NOVELTY_PRODUCTS)):
            types.update(NOVELTY_PRODUCTS)
        self.outputs = {
            name: RasterOutput(name, paths.get(name), own)
            for name, own in types.items()
            if paths.get(name) or not only_saved
        }
        self.totals: Counter[object] = Counter()

    def area(self, name: str) -> float:
        return float(self.totals[name])

    def map_tile(
        self, values: np.ndarray, areas: np.ndarray
    ) -> tuple[list[np.ndarray], Counter[object]]:
        model = self.model
        if self.order != list(range(len(values))):
            values = values[self.order]
        scores = model.member_scores(values, self.job, self.clamp)
        suitability = combine(model.members, model.ensemble, scores)
        in_range, mapped = (
            np.heaviside(suitability - np.float32(self.threshold), 1),
            ~np.isnan(suitability),
        )
        results = {"suitability": suitability, "range": in_range}
        if "uncertainty" in self.outputs:
            results["uncertainty"] = scores.std(axis=0, ddof=1)
        totals: dict[object, float] = {
            "mapped": areas[mapped].sum(),
            "range": areas[in_range == 1].sum(),
        }
        if self.novelty:
            totals["extrapolated"] = areas[self.novelty.outside(values) & mapped].sum()
            if "mess" in self.outputs:
                results.update(zip(NOVELTY_PRODUCTS, self.novelty.mess(values)))
        for (name, categorical), row, unseen in zip(model.predictors, values, model.unseen(values)):
            if categorical:
                classes, index = np.unique(row[unseen], return_inverse=True)
                totals.update(
                    zip(((name, own) for own in classes), np.bincount(index, areas[unseen]))
                )
        return [results[name] for name in self.outputs], Counter(totals)


def map_together(mappers: Sequence[Mapper], stack: Stack, job: Job) -> list[np.ndarray]:
    """Read the stack once for all the mappers. Returns the previews of their outputs, in order."""

    def map_tile(tile: Tile) -> tuple[list[np.ndarray], list[Counter[object]]]:
        values, areas = tile.values, stack.grid.areas_km2(tile.cells)
        found = [mapper.map_tile(values, areas) for mapper in mappers]
        return [array for arrays, _ in found for array in arrays], [totals for _, totals in found]

    outputs = [output for mapper in mappers for output in mapper.outputs.values()]
    previews, summaries = write_rasters(stack, map_tile, outputs, job)
    for summary in summaries:
        for mapper, totals in zip(mappers, summary):
            mapper.totals.update(totals)
    return previews


def map_model(
    model: Model,
    stack: Stack,
    paths: Mapping[str, Path | None],
    settings: Settings,
    job: Job,
    novelty: Novelty | None = None,
) -> Maps:
    """Write the PRODUCTS that have a path; with `novelty`, the NOVELTY_PRODUCTS too."""
    mapper = Mapper(model, stack, paths, settings, job, novelty)
    previews = dict(zip(mapper.outputs, map_together([mapper], stack, job)))
    mapped, in_range = mapper.area("mapped"), mapper.area("range")
    unseen = [(key, area) for key, area in mapper.totals.most_common() if isinstance(key, tuple)]
    if unseen:
        listed = ", ".join(f"{name}={own:g} ({area:,.0f} km²)" for (name, own), area in unseen[:20])
        job.warn(tr("Classes unseen in training are left as NoData: {classes}.", classes=listed))
    if not mapped:
        raise InputError(tr("No cell has usable data in every raster. Check PREDICTORS."))
    job.note(
        tr(
            "The range covers {range:,.0f} of {mapped:,.0f} km² mapped.",
            range=in_range,
            mapped=mapped,
        )
    )
    previews.pop("most_dissimilar", None)
    return Maps(
        stack.grid, previews, mapper.threshold, mapped, in_range, mapper.area("extrapolated")
    )
