from __future__ import annotations

from ...sdm_plugin.absences.points import carried_kind
from ...sdm_plugin.evaluation.metrics import SCORE_NAMES
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.models.table_models import table_predictors, table_training_set
from ...sdm_plugin.models.training import chosen_learners, train
from ...sdm_plugin.records.records import Records, read_records
from ...sdm_plugin.records.tables import with_columns
from ...sdm_plugin.settings import TRAINING_OPTIONS
from ...sdm_plugin.study import ABSENCE_KIND
from .. import parameters, products
from ..algorithm import Algorithm, Run


class FitTable(Algorithm):
    NAME = "fittable"
    TITLE = later("Fit a model to tables")
    GROUP = "models"
    HELP = later(
        "Fits and validates a model on tables that already hold the predictors' values, such as "
        "Maxent's samples with data. Rows with a blank or -9999 in any field are dropped.\n"
        "Spatial validation needs coordinates; without them, random folds are used and the log "
        "says so."
    )
    OPTIONS = (ABSENCE_KIND, *TRAINING_OPTIONS)
    NUMBERS = SCORE_NAMES

    def input_parameters(self) -> list[parameters.Parameter]:
        return [
            *parameters.presences(),
            parameters.table("ABSENCES", tr("Absences or background points")),
            parameters.column(
                "FIELDS", tr("Predictor columns"), "PRESENCES", many=True, optional=False
            ),
            parameters.column(
                "CATEGORICAL_FIELDS", tr("Categorical predictor columns"), "PRESENCES", many=True
            ),
        ]

    def output_parameters(self) -> list[parameters.Parameter]:
        return products.training_outputs()

    def compute(self, run: Run) -> None:
        chosen_learners(run.settings)
        inputs, job = run.inputs, run.job
        predictors = table_predictors(inputs.names("FIELDS"), inputs.names("CATEGORICAL_FIELDS"))
        names = [predictor.name for predictor in predictors]

        def read(key: str) -> Records:
            table = inputs.table(key, with_columns(names))
            for name in names:
                table.column(name)
            choices = inputs.choices if key == "PRESENCES" else inputs.choices.among(table.header)
            return read_records(table, choices, job, ["sdm_kind"], names, located=False)

        presences = read("PRESENCES").presences(inputs.choices, job)
        absences = read("ABSENCES").absences(inputs.choices, job)
        kind = ABSENCE_KIND(run.settings) or carried_kind(absences) or "background"
        data = table_training_set(predictors, presences, absences, kind, job)
        if (
            run.settings["VALIDATION"] == "spatial"
            and not data.located
            and "VALIDATION" not in run.chosen
        ):
            job.warn(tr("Some rows have no coordinates, so validation is by random folds."))
            run.settings["VALIDATION"] = "kfold"
        products.publish_training(run, train(data, run.settings, job.part(0, 0.9)), presences.title)
