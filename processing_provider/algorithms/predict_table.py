from __future__ import annotations

from ...sdm_plugin.errors import InputError
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.models.prediction import CLAMP
from ...sdm_plugin.models.table_models import predict_table
from ...sdm_plugin.records.tables import with_columns
from .. import parameters
from ..algorithm import Algorithm, Run


class PredictTable(Algorithm):
    NAME = "predicttable"
    TITLE = later("Apply a model to a table")
    GROUP = "models"
    HELP = later(
        "Copies a table or layer and adds a suitability column. Its columns are matched to the "
        "model's predictors by name. A row with a missing value, or a class that training never "
        "met, is left blank."
    )
    OPTIONS = (CLAMP,)

    def input_parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.model_input(),
            parameters.table("INPUT", tr("Table of predictor values")),
        ]

    def output_parameters(self) -> list[parameters.Parameter]:
        return [parameters.table_output("OUTPUT", tr("Table with suitability"))]

    def compute(self, run: Run) -> None:
        model = run.inputs.model()
        names = [predictor.name for predictor in model.predictors]
        table = run.inputs.table("INPUT", with_columns(names), whole_features=True)
        if "suitability" in map(str.casefold, table.header):
            raise InputError(tr("INPUT already has a suitability column. Rename it first."))
        scored = predict_table(model, table, CLAMP(run.settings), run.job.part(0, 0.7))
        run.outputs.copy(
            "OUTPUT", table, ((row, [score]) for row, score in scored), {"suitability": float}
        )
