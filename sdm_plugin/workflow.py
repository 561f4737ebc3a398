"""The five steps in one call: reliability, threshold, pseudo-absences, model and map."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .absences.sweep import Sweep
from .job import Job
from .models.prediction import Maps, map_model
from .models.training import Training, train
from .options import Settings
from .rasters.stack import Stack
from .records.records import Records
from .study import Study


@dataclass(frozen=True)
class Result:
    reliability_threshold: float
    sweep: Sweep | None
    training: Training
    maps: Maps


def run_workflow(
    stack: Stack, presences: Records, settings: Settings, paths: Mapping[str, Path | None], job: Job
) -> Result:
    """`paths` says where to write each of prediction.PRODUCTS."""
    study = Study.begin(stack, presences, settings, job.part(0, 0.15))
    drawn, sweep = study.draw(job.part(0.15, 0.35))
    data = study.training_set(drawn, job.part(0.35, 0.35))
    training = train(data, settings, job.part(0.35, 0.6))
    maps = map_model(training.model, stack, paths, settings, job.part(0.6, 1))
    return Result(drawn.recipe.threshold, sweep, training, maps)
