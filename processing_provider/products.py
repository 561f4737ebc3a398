"""Settings and outputs shared by the algorithms that fit or apply a model."""

from __future__ import annotations

from pathlib import Path

from ..sdm_plugin.absences.sweep import Sweep
from ..sdm_plugin.chance import SEED
from ..sdm_plugin.evaluation.explanation import curve_rows
from ..sdm_plugin.evaluation.folds import BLOCK_KM, FOLDS, TEST_SHARE, VALIDATION
from ..sdm_plugin.evaluation.metrics import SCORE_NAMES
from ..sdm_plugin.language import tr
from ..sdm_plugin.models import ensemble
from ..sdm_plugin.models.learner import WEIGHTED
from ..sdm_plugin.models.learners import LEARNERS
from ..sdm_plugin.models.model_file import save_model
from ..sdm_plugin.models.prediction import Maps
from ..sdm_plugin.models.training import MODELS, Training
from ..sdm_plugin.predictors import pca, selection
from ..sdm_plugin.presets import PRESET
from ..sdm_plugin.report.provenance import summary, versions
from ..sdm_plugin.report.study_report import palette_for, study_report
from . import parameters
from .algorithm import Run

MAP_KEYS = {"suitability": "OUTPUT", "range": "RANGE", "uncertainty": "UNCERTAINTY", "mess": "MESS"}
SCORE_COLUMNS = {
    **dict.fromkeys(("model", "fold"), str),
    **dict.fromkeys(map(str.lower, SCORE_NAMES), float),
    "tested_against": str,
}
COEFFICIENT_COLUMNS = {
    "term": str,
    **dict.fromkeys(("estimate", "std_error", "lower", "upper", "centre", "scale"), float),
}
TRAINING_OPTIONS = (
    MODELS,
    VALIDATION,
    PRESET,
    FOLDS,
    TEST_SHARE,
    BLOCK_KM,
    WEIGHTED,
    selection.SELECTION,
    selection.SELECTION_THRESHOLD,
    selection.FORCED,
    pca.PCA,
    pca.PCA_AXES,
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
    tables = {
        "SCORES": tr("Scores"),
        "IMPORTANCE": tr("Predictor importance and optima"),
        "CURVES": tr("Response curves"),
        "COEFFICIENTS": tr("GLM coefficients"),
    }
    return [
        parameters.model_output(model_optional),
        parameters.report_output(),
        *(
            parameters.table_output(k, label, optional=True, by_default=False)
            for k, label in tables.items()
        ),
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
    model, data, outputs = training.model, training.data, run.outputs
    if outputs.wants("MODEL", "REPORT", "IMPORTANCE", "CURVES"):
        training.explain(run.job.part(0.95, 1))
        outputs.table("IMPORTANCE", model.record["importance"])
        outputs.table("CURVES", curve_rows(model.record["curves"]))
    model.record.update(species=species, sweep=sweep.rows if sweep else [], log=run.job.messages)
    model.record.update(summary(model), versions=versions())
    if path := outputs.path("MODEL"):
        save_model(model, path)
    if path := outputs.path("REPORT"):
        study_report(model.record, maps, data.presences).write(path)
    outputs.table("SCORES", training.scores, SCORE_COLUMNS)
    outputs.table("COEFFICIENTS", model.record["coefficients"], COEFFICIENT_COLUMNS)
    outputs.numbers({**training.summary, "MEMBERS": len(model.members)})
