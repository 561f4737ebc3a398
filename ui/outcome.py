"""One step, run in the background, with its outputs read back ready to show."""

from __future__ import annotations

import csv
import tempfile
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import (
    QgsApplication,
    QgsCoordinateTransformContext,
    QgsProcessingContext,
    QgsVectorLayer,
)

from ..processing_provider.chain import Step
from ..processing_provider.figure_files import rendered
from ..sdm_plugin.errors import InputError
from ..sdm_plugin.job import Job, Message
from ..sdm_plugin.rasters.layers import RasterFile, only_band
from ..sdm_plugin.report.finished_map import FinishedMap
from .background import Feedback

LEVELS = [step / 100 for step in range(101)]  # the thresholds that can be dragged to
FIGURE_SCALE = 2
_SHOWN_FIGURES = ("importance", "curves")
_MOST_POINTS = 10_000


@dataclass(eq=False)
class Outcome:
    results: dict[str, Any]
    messages: list[Message]
    views: dict[str, Any] = field(default_factory=dict)  # by output: a map, rows, points or images


def run_step(
    step: Step,
    folder: Path,
    special: Mapping[str, Any],
    transforms: QgsCoordinateTransformContext,
    feedback: Feedback,
) -> Outcome:
    """`step` holds no links. The context has no project, whose layers could vanish mid-run."""
    context = QgsProcessingContext()
    context.setTransformContext(transforms)
    for path, source in special.items():
        source.prepare(path, context, feedback)
    own = Path(tempfile.mkdtemp(prefix=f"{step.name}-", dir=folder))
    paths = {key: str(own / name) for key, name in step.files.items()}
    algorithm = QgsApplication.processingRegistry().createAlgorithmById(step.algorithm)
    results, succeeded = algorithm.run({**step.values, **paths}, context, feedback)
    if not succeeded:
        raise InputError("\n".join(feedback.errors))
    job = Job(cancelled=feedback.isCanceled)
    views = {key: _view(key, Path(path), job) for key, path in paths.items()}
    return Outcome(results, feedback.messages, views)


def _view(key: str, path: Path, job: Job) -> Any:
    if path.suffix == ".tif":
        if key != "OUTPUT":
            return None  # no page shows a step's other maps, and each would be read whole
        return FinishedMap.read(only_band(RasterFile(str(path)), key), job, LEVELS)
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            return {n: rendered(archive.read(f"{n}.svg"), FIGURE_SCALE) for n in _SHOWN_FIGURES}
    return _points(path) if path.stem in ("presences", "absences") else None


def _points(path: Path) -> np.ndarray:
    """(2, points), evenly thinned to as many as a preview can show."""
    layer = QgsVectorLayer(str(path))
    stride = -(-layer.featureCount() // _MOST_POINTS)
    features = layer.getFeatures(f"fid % {stride} = 0") if stride > 1 else layer.getFeatures()
    return np.array([(feature["x"], feature["y"]) for feature in features]).T


def numbers(row: Mapping[str, str], *keys: str) -> dict[str, float]:
    return {key: float(row[key] or "nan") for key in keys}
