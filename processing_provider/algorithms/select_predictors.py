from __future__ import annotations

from dataclasses import replace

from qgis.core import QgsProcessingOutputString

from ...sdm_plugin.chance import SEED
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.predictors import selection
from ...sdm_plugin.predictors.export import export_stack, landscape_sample
from ...sdm_plugin.rasters.stack import Stack
from ...sdm_plugin.report.predictor_report import selection_report
from .. import parameters
from ..algorithm import Algorithm, Run


class SelectPredictors(Algorithm):
    NAME = "selectpredictors"
    TITLE = later("Select uncorrelated predictors")
    GROUP = "data"
    HELP = later(
        "Drops predictors one at a time until no pair is too strongly correlated, or no variance "
        "inflation factor (VIF) is too high. Forced and categorical predictors always stay. The "
        "report plots the correlations.\n"
        "To keep the choice inside a model, set the same options when fitting it."
    )
    OPTIONS = (
        replace(selection.SELECTION, default="pearson", choices=selection.RULES, advanced=False),
        replace(selection.SELECTION_THRESHOLD, advanced=False),
        replace(selection.FORCED, advanced=False),
        SEED,
    )

    def input_parameters(self) -> list[parameters.Parameter]:
        self.addOutput(QgsProcessingOutputString("SELECTED", tr("Names of the kept predictors")))
        return parameters.predictors()

    def output_parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.raster_output("OUTPUT", tr("Kept predictors"), optional=True),
            parameters.table_output("TABLE", tr("Selection"), optional=True),
            parameters.report_output(),
        ]

    def compute(self, run: Run) -> None:
        stack = run.inputs.stack()
        values = landscape_sample(stack, run.settings, run.job.part(0, 0.4))
        chosen = selection.select(stack.predictors, values, run.settings, run.job)
        layers = [stack.layers[index] for index in chosen.kept]
        if path := run.outputs.path("OUTPUT"):
            export_stack(Stack(layers, stack.grid, stack.area), path, run.job.part(0.4, 1))
        if path := run.outputs.path("REPORT"):
            selection_report(chosen, run.settings["SELECTION"]).write(path)
        run.outputs.table("TABLE", chosen.rows)
        run.outputs.results["SELECTED"] = ",".join(layer.name for layer in layers)
