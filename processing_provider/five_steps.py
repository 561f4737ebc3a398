"""The five steps of a study as a chain, for the wizard and for the modeller."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .chain import Link, Step, taken_by

RELIABILITY = Link("reliability", "OUTPUT")
BEST_THRESHOLD = Link("threshold", "RELIABILITY_THRESHOLD")
MODEL = Link("fit", "MODEL")


def step_with(
    name: str, algorithm: str, values: Mapping[str, Any], files: dict[str, str], **own: Any
) -> Step:
    """A step that takes whichever of the study's `values` it has a parameter for."""
    return Step(name, algorithm, {**taken_by(algorithm, values), **own}, files)


def five_steps(values: Mapping[str, Any], by_similarity: bool = True) -> list[Step]:
    """Without `by_similarity`, the draw does not wait for the first two steps."""
    guided = {**values, "RELIABILITY": RELIABILITY}
    drawing = {"RELIABILITY_THRESHOLD": BEST_THRESHOLD, **guided} if by_similarity else values
    maps = {"OUTPUT": "suitability.tif", "RANGE": "range.tif"}
    fitted = {"MODEL": "model.sdm", "SCORES": "scores.csv"}
    return [
        step_with("reliability", "sdm:reliability", values, {"OUTPUT": "reliability.tif"}),
        step_with("threshold", "sdm:peithreshold", guided, {"OUTPUT": "sweep.csv"}),
        step_with("absences", "sdm:pseudoabsences", drawing, {"OUTPUT": "absences.gpkg"}),
        step_with("fit", "sdm:fit", values, fitted, ABSENCES=Link("absences", "OUTPUT")),
        step_with("map", "sdm:predict", values, maps, MODEL=MODEL),
    ]
