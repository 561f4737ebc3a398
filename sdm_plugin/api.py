"""The main job from Python, without QGIS. docs/python.md is its manual."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, Union

from .errors import InputError
from .job import Job, serial_blas
from .models.ensemble import RANGE_THRESHOLD
from .models.model_file import load_model, save_model
from .models.prediction import CLAMP
from .models.training import chosen_learners
from .options import parse_settings
from .outputs import Outputs
from .presets import with_preset
from .projection.matching import MAPPING, match_predictors, matched_layers
from .projection.project import project
from .projection.units import CHECK_UNITS
from .rasters.layers import Layer, RasterFile, open_layers
from .rasters.stack import Stack
from .records.records import Choices, read_records
from .records.tables import open_table
from .report.study_report import study_report
from .settings import WORKFLOW_OPTIONS
from .study import Study
from .workflow import run_workflow

__all__ = ["InputError", "Outcome", "predict", "workflow"]
File = Union[str, PathLike]


@dataclass(frozen=True)
class Outcome:
    scores: dict[str, float]
    log: list[str]
    warnings: list[str]


def workflow(
    presences: File,
    predictors: Sequence[File],
    output: File,
    *,
    categorical: Sequence[File] = (),
    species: str = "",
    range_map: File | None = None,
    model: File | None = None,
    report: File | None = None,
    threads: int = 0,
    **settings: Any,
) -> Outcome:
    """From a table of records and rasters to a suitability map, as sdm:workflow does it.

    `settings` are that algorithm's, in either case: `models="GLM"`, `count=5000`.
    """
    job, choices = Job(threads), Choices(species=species)
    given = parse_settings(WORKFLOW_OPTIONS, settings)
    settings = with_preset(
        {**{own.key: own.default for own in WORKFLOW_OPTIONS}, **given}, given, job
    )
    chosen_learners(settings)
    with serial_blas(), Outputs() as outputs:
        outputs.protect(Path(presences))
        stack = Stack.align(_layers(predictors, categorical, outputs), job)
        maps, saved, page = (
            _map_paths(output, range_map, outputs),
            _staged(model, outputs),
            _staged(report, outputs),
        )
        table = open_table(Path(presences), choices.recognises)
        records = read_records(table, choices, job).presences(choices, job)
        result = run_workflow(Study.begin(stack, records, settings, job), stack, maps, job)
        training = result.training
        training.annotate(records.title, result.sweep, job, explained=bool(saved or page))
        if saved:
            save_model(training.model, saved)
        if page:
            study_report(training.model.record, result.maps, training.data.presences).write(page)
    return _outcome({**training.summary, "RANGE_KM2": result.maps.range_km2}, job)


def predict(
    model: File,
    predictors: Sequence[File],
    output: File,
    *,
    range_map: File | None = None,
    threads: int = 0,
    **settings: Any,
) -> Outcome:
    """Map a saved model on other rasters, as sdm:predict does it."""
    job, settings = (
        Job(threads),
        parse_settings((CLAMP, RANGE_THRESHOLD, MAPPING, CHECK_UNITS), settings),
    )
    with serial_blas(), Outputs() as outputs:
        outputs.protect(Path(model))
        saved, layers = load_model(Path(model)), _layers(predictors, (), outputs)
        matches = match_predictors(saved.predictors, layers, mapping=MAPPING(settings))
        stack = Stack.align(matched_layers(matches, layers, job), job)
        maps = project(saved, stack, _map_paths(output, range_map, outputs), settings, job)
    return _outcome({"RANGE_THRESHOLD": maps.range_threshold, "RANGE_KM2": maps.range_km2}, job)


def _layers(
    continuous: Sequence[File], categorical: Sequence[File], outputs: Outputs
) -> list[Layer]:
    files = {str(path): RasterFile(str(path)) for path in continuous}
    files.update({str(path): RasterFile(str(path), categorical=True) for path in categorical})
    for path in files:
        outputs.protect(path)
    return open_layers(list(files.values()))


def _staged(path: File | None, outputs: Outputs) -> Path | None:
    return None if path is None else outputs.stage(Path(path))


def _map_paths(output: File, range_map: File | None, outputs: Outputs) -> dict[str, Path | None]:
    return {"suitability": _staged(output, outputs), "range": _staged(range_map, outputs)}


def _outcome(scores: dict[str, float], job: Job) -> Outcome:
    return Outcome(
        scores,
        [text for text, _ in job.messages],
        [text for text, warning in job.messages if warning],
    )
