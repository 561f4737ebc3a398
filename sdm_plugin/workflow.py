"""The five steps in one call: reliability, threshold, pseudo-absences, model and map."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from .absences.sweep import Sweep
from .job import Job
from .models.model import Model
from .models.prediction import Maps, map_model
from .models.training import Training, train
from .rasters.stack import Stack
from .records.records import Records
from .report.provenance import extent
from .study import Study


@dataclass(frozen=True)
class Result:
    sweep: Sweep | None
    training: Training
    maps: Maps


def train_study(
    study: Study, job: Job, surveyed: Records | None = None
) -> tuple[Training, Sweep | None]:
    """The first four steps; or, with surveyed absences, only the fourth."""
    if surveyed is None:
        drawn, sweep = study.draw(job.part(0, 0.4))
        data = study.training_set(drawn, job.part(0.4, 0.4))
    else:
        data, sweep = study.given_training_set(surveyed, None, job.part(0, 0.4)), None
    training = train(data, study.settings, job.part(0.4, 1))
    training.model.record.update(extent(study.landscape))
    return training, sweep


def stack_for(model: Model, stack: Stack, job: Job) -> Stack:
    """Without the layers that selection dropped, whose gaps would otherwise mask the map."""
    if model.predictors == stack.predictors:
        return stack
    layers = [
        layer for layer, own in zip(stack.layers, stack.predictors) if own in model.predictors
    ]
    return Stack.align(layers, job, stack.area)


def run_workflow(
    study: Study,
    mapped: Stack,
    paths: Mapping[str, Path | None],
    job: Job,
    surveyed: Records | None = None,
) -> Result:
    """`paths` says where to write each product of the model on `mapped`."""
    training, sweep = train_study(study, job.part(0, 0.55), surveyed)
    stack = stack_for(training.model, mapped, job)
    return Result(
        sweep, training, map_model(training.model, stack, paths, study.settings, job.part(0.55, 1))
    )
