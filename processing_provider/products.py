"""Settings and outputs shared by the algorithms that fit or apply a model."""

from __future__ import annotations

from pathlib import Path

from ..sdm_plugin.absences.sweep import Sweep
from ..sdm_plugin.chance import SEED
from ..sdm_plugin.evaluation.folds import BLOCK_KM, FOLDS, TEST_SHARE, VALIDATION
from ..sdm_plugin.language import tr
from ..sdm_plugin.models import ensemble
from ..sdm_plugin.models.learner import WEIGHTED
from ..sdm_plugin.models.learners import LEARNERS
from ..sdm_plugin.models.model_file import save_model
from ..sdm_plugin.models.prediction import Maps
from ..sdm_plugin.models.training import MODELS, Training
from ..sdm_plugin.report.study_report import palette_for, study_report
from . import parameters
from .algorithm import Run

MAP_KEYS = {"suitability": "OUTPUT", "range": "RANGE", "uncertainty": "UNCERTAINTY"}
TRAINING_OPTIONS = (
    MODELS,
    VALIDATION,
    FOLDS,
    TEST_SHARE,
    BLOCK_KM,
    WEIGHTED,
    ensemble.ENSEMBLE,
    ensemble.ENSEMBLE_SCORE,
    ensemble.SCORE_CUTOFF,
    ensemble.RANGE_RULE,
    ensemble.RANGE_SENSITIVITY,
    ensemble.RANGE_THRESHOLD,
    SEED,
    *dict.fromkeys(option for learner in LEARNERS.values() for option in learner.options),
)


def training_outputs(model_optional: bool = False) -> list[parameters.Parameter]:
    return [
        parameters.model_output(model_optional),
        parameters.report_output(),
        parameters.table_output("SCORES", tr("Scores"), optional=True, by_default=False),
    ]


def map_paths(run: Run) -> dict[str, Path | None]:
    return {product: run.outputs.path(key) for product, key in MAP_KEYS.items()}


def publish_maps(run: Run, maps: Maps) -> None:
    for product, preview in maps.previews.items():
        run.outputs.style_raster(MAP_KEYS[product], palette_for(product, preview))
    run.outputs.numbers({"RANGE_THRESHOLD": maps.range_threshold, "RANGE_KM2": maps.range_km2})


def publish_training(
    run: Run, training: Training, species: str, sweep: Sweep | None = None, maps: Maps | None = None
) -> None:
    if path := run.outputs.path("MODEL"):
        save_model(training.model, path)
    if path := run.outputs.path("REPORT"):
        presences = training.data.presences
        study_report(species, run.settings, run.job, sweep, training.model, maps, presences).write(
            path
        )
    run.outputs.table("SCORES", training.scores)
    run.outputs.numbers(training.summary)
