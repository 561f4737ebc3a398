from __future__ import annotations

from ...sdm_plugin.language import later, tr
from ...sdm_plugin.predictors.export import export_stack
from .. import parameters
from ..algorithm import Algorithm, Run


class ExportStack(Algorithm):
    NAME = "stack"
    TITLE = later("Export the aligned predictors")
    GROUP = "data"
    HELP = later(
        "Writes the predictors as the models see them: on one grid, cut to the study area, and "
        "NoData wherever any layer is. Each band keeps its name, and a categorical band is "
        "recognised as such when the file is used again."
    )

    def input_parameters(self) -> list[parameters.Parameter]:
        return parameters.predictors()

    def output_parameters(self) -> list[parameters.Parameter]:
        return [parameters.raster_output("OUTPUT", tr("Predictors"))]

    def compute(self, run: Run) -> None:
        export_stack(run.inputs.stack(), run.outputs.path("OUTPUT"), run.job)
