"""Settings and outputs shared by the algorithms that fit or apply a model."""

from __future__ import annotations

from pathlib import Path

from ..sdm_plugin.absences.sweep import Sweep
from ..sdm_plugin.evaluation.explanation import curve_rows
from ..sdm_plugin.language import tr
from ..sdm_plugin.models.model_file import save_model
from ..sdm_plugin.models.prediction import Maps
from ..sdm_plugin.models.training import SCORE_COLUMNS, Training
from ..sdm_plugin.report.study_report import palette_for, study_report
from . import parameters
from .algorithm import Run

MAP_KEYS = {"suitability": "OUTPUT", "range": "RANGE", "uncertainty": "UNCERTAINTY", "mess": "MESS"}
COEFFICIENT_COLUMNS = {
    "term": str,
    **dict.fromkeys(("estimate", "std_error", "lower", "upper", "centre", "scale"), float),
}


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
    explained = outputs.wants("MODEL", "REPORT", "FIGURES", "IMPORTANCE", "CURVES")
    training.annotate(species, sweep, run.job.part(0.95, 1), explained)
    if explained:
        outputs.table("IMPORTANCE", model.record["importance"])
        outputs.table("CURVES", curve_rows(model.record["curves"]))
    if path := outputs.path("MODEL"):
        save_model(model, path)
    if path := outputs.path("REPORT"):
        study_report(model.record, maps, data.presences).write(path)
    outputs.table("SCORES", training.scores, SCORE_COLUMNS)
    outputs.table("COEFFICIENTS", model.record["coefficients"], COEFFICIENT_COLUMNS)
    outputs.numbers({**training.summary, "MEMBERS": len(model.members)})
