"""Scores of finished maps: against records, and against each other."""

from __future__ import annotations

from dataclasses import replace
from typing import Callable

import numpy as np

from ..absences.points import carried_kind
from ..absences.region import Region
from ..chance import SEED
from ..job import Job
from ..language import later, tr
from ..models.training import describe_absences
from ..options import Option, Settings
from ..rasters.landscape import Landscape
from ..rasters.layers import Layer
from ..rasters.stack import Stack, Tile
from ..rasters.tiles import map_tiles
from ..records.locate import locate
from ..records.records import Records
from ..study import ABSENCE_KIND, Study
from .metrics import Roc, pei, pei_classes, score, spearman

TEST_THRESHOLD = Option(
    "RANGE_THRESHOLD",
    later("Range threshold (maximum TSS if not set)"),
    None,
    advanced=False,
    kind=float,
)
PREDICTED_THRESHOLD = Option(
    "PREDICTED_THRESHOLD",
    later("Range threshold of the predicted map"),
    None,
    advanced=False,
    kind=float,
)
REFERENCE_THRESHOLD = Option(
    "REFERENCE_THRESHOLD",
    later("Range threshold of the reference map"),
    None,
    advanced=False,
    kind=float,
)
RANKED_CELLS = 1_000_000  # larger maps are ranked on a sample of this size


def evaluate_map(
    stack: Stack, presences: Records, absences: Records | None, settings: Settings, job: Job
) -> dict[str, float]:
    """The scores of a one-layer stack."""
    landscape = Landscape.survey(stack, SEED(settings), job.part(0, 0.4))
    study = Study(Region(landscape), locate(presences, stack, job.part(0.4, 0.5)), settings)
    kind = "background" if absences is None else ABSENCE_KIND(settings) or carried_kind(absences)
    if kind == "pseudo":
        job.warn(
            tr(
                "ABSENCES are pseudo-absences, which would flatter any map, so background points "
                "are used instead. To score against them regardless, set ABSENCE_KIND=background."
            )
        )
    if absences is None or kind == "pseudo":
        kind, contrast = "background", study.background(job.part(0.5, 0.6))
        available = landscape.pool
    else:
        kind = kind or "background"
        contrast = study.locate_absences(absences, kind, job.part(0.5, 0.6))
        available = contrast if kind == "background" else landscape.pool
    job.note(tr("Scores test the presences against {absences}.", absences=describe_absences(kind)))
    at_presences = study.presences.values[0]
    unit = _unit_scale(np.concatenate([landscape.pool.values[0], at_presences]), job)
    areas = sum(
        map_tiles(
            stack,
            lambda tile: pei_classes(unit(tile.values[0]), stack.grid.areas_km2(tile.cells)),
            job.part(0.6, 1),
        ),
        np.zeros(1),
    )
    roc, chosen = Roc(at_presences, contrast.values[0]), TEST_THRESHOLD(settings)
    threshold = roc.max_tss_threshold() if chosen is None else _as_stored(chosen)
    scores = score(roc, threshold, available.values[0])
    scores["PEI"] = pei(unit(at_presences), areas)
    scores["RANGE_THRESHOLD"] = threshold if chosen is None else chosen
    return scores


def _as_stored(threshold: float) -> float:
    """So that a cell stored as float32 0.7, a shade under 0.7, still reaches a threshold of 0.7."""
    return min(threshold, float(np.float32(threshold)))


def _unit_scale(sample: np.ndarray, job: Job) -> Callable[[np.ndarray], np.ndarray]:
    low, high = sample.min(), sample.max()
    if low >= 0 and high <= 1:
        return lambda values: values
    job.note(
        tr("For PEI, values from {low:g} to {high:g} are rescaled to 0–1.", low=low, high=high)
    )
    return lambda values: (values - low) / ((high - low) or 1)


def compare_maps(stack: Stack, settings: Settings, job: Job) -> dict[str, float]:
    """Overlap of the stack's two layers, predicted then reference, over cells valid in both."""
    landscape = Landscape.survey(stack, SEED(settings), job.part(0, 0.4), RANKED_CELLS)
    given = [PREDICTED_THRESHOLD(settings), REFERENCE_THRESHOLD(settings)]
    thresholds = np.array([[0.5 if value is None else _as_stored(value)] for value in given])

    def tally(tile: Tile) -> np.ndarray:
        values = tile.values
        predicted, reference = values >= thresholds
        areas = np.bincount(2 * predicted + reference, stack.grid.areas_km2(tile.cells), 4)
        graded = ((values != 0) & (values != 1)).sum(axis=1)
        return np.concatenate([values.sum(axis=1), (values < 0).sum(axis=1), graded, areas])

    tallies = np.sum(list(map_tiles(stack, tally, job.part(0.4, 0.7))), axis=0)
    totals, negative, graded, areas = np.split(tallies, [2, 4, 6])
    scores = dict.fromkeys(("D", "I", "SPEARMAN", "ESP", "COMMISSION", "OMISSION"), np.nan)
    scores["SPEARMAN"] = spearman(*landscape.pool.values)

    def differences(tile: Tile) -> tuple[float, float]:
        first, second = tile.values / totals[:, None]
        return np.abs(first - second).sum(), ((np.sqrt(first) - np.sqrt(second)) ** 2).sum()

    if negative.any() or not totals.all():
        job.warn(
            tr("D and I are undefined for a map that is negative anywhere or zero everywhere.")
        )
    else:
        scores["D"], scores["I"] = (
            1 - np.sum(list(map_tiles(stack, differences, job.part(0.7, 1))), 0) / 2
        )
    if any(
        count and value is None and not _blurred_range(stack, layer, job.part(1, 1))
        for count, value, layer in zip(graded, given, stack.layers)
    ):
        job.note(tr("ESP, commission and omission need a threshold for each map that is not 0/1."))
        return scores
    neither, missed, added, shared = areas
    with np.errstate(invalid="ignore"):
        scores["ESP"] = 2 * shared / (2 * shared + missed + added)
        scores["COMMISSION"] = added / (added + neither)
        scores["OMISSION"] = missed / (missed + shared)
    return scores


def _blurred_range(stack: Stack, layer: Layer, job: Job) -> bool:
    """Whether only resampling put values between 0 and 1. Cutting those at a half is a majority."""
    with Stack([replace(layer, categorical=True)], stack.grid, stack.area) as classes:
        return all(map_tiles(classes, lambda tile: np.isin(tile.values, (0, 1)).all(), job))
