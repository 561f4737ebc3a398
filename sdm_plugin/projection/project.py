"""Mapping a model on rasters that it was not trained on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

from ..job import Job
from ..language import tr
from ..models.model import Model
from ..models.prediction import Maps, map_model
from ..options import Settings
from ..rasters.stack import Stack
from .matching import Match, ambiguity
from .novelty import MESS_REFERENCE, Novelty
from .units import CHECK_UNITS, Spread, raster_spreads, refuse_other_units, unit_problems

MATCH_COLUMNS = {
    **dict.fromkeys(("predictor", "raster", "file", "status"), str),
    **dict.fromkeys(("training_min", "training_max", "raster_min", "raster_max"), float),
    "problem": str,
}


def project(
    model: Model, stack: Stack, paths: Mapping[str, Path | None], settings: Settings, job: Job
) -> Maps:
    """`map_model`, after a check of the units and with a measure of the extrapolation."""
    if CHECK_UNITS(settings):
        refuse_other_units(model, stack, job.part(0, 0.1))
    maps = map_model(model, stack, paths, settings, job.part(0.1, 1), Novelty.of(model, settings))
    job.note(
        tr(
            "{share:.1%} of the mapped area is extrapolated (MESS below 0, against {reference}).",
            share=maps.extrapolated_km2 / maps.mapped_km2,
            reference=MESS_REFERENCE(settings),
        )
    )
    return maps


def matching_table(
    model: Model, matches: Sequence[Match], stack: Stack | None, job: Job
) -> list[dict[str, object]]:
    """A row of MATCH_COLUMNS for each predictor. `stack` holds those that were found."""
    spreads = raster_spreads(stack, job) if stack else {}
    units = unit_problems(model.inputs, spreads)
    rows = []
    for known, match in zip(model.inputs, matches):
        problem = units.get(known.name, "")
        if match.status == "missing":
            problem = tr("No raster has this name. Choose one, or hold a current layer constant.")
        elif match.status == "ambiguous":
            problem = ambiguity(match)
        layer = match.candidates[0] if match.found else None
        values = (
            known.name,
            *((layer.name, layer.file.path) if layer else ("", "")),
            "units" if known.name in units else match.status,
            *Spread.in_training(known)[:2],
            *spreads.get(known.name, (None, None))[:2],
            problem,
        )
        rows.append(dict(zip(MATCH_COLUMNS, values)))
    return rows
