from __future__ import annotations

from qgis.core import QgsProcessingParameterRasterLayer

from ...sdm_plugin.chance import SEED
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.virtual import sampling
from .. import parameters
from ..algorithm import Algorithm, Run
from ..styles import POINT_STYLE


class SampleSpecies(Algorithm):
    NAME = "samplespecies"
    TITLE = later("Survey a virtual species")
    GROUP = "experiments"
    HELP = later(
        "Draws records from a true range: presences alone, or presences and absences.\n"
        "Sites follow the sampling effort and never the suitability. A favoured region gets more "
        "effort, and a study area limits the survey. Imperfect detection then removes presences, "
        "so fewer may remain than you asked for. The truth column says what was really there."
    )
    OPTIONS = (
        sampling.RECORDS,
        sampling.SURVEY,
        sampling.DETECTION,
        sampling.ERROR_RATE,
        sampling.REGION_WEIGHT,
        SEED,
    )

    def input_parameters(self) -> list[parameters.Parameter]:
        return [
            QgsProcessingParameterRasterLayer("RANGE", tr("True range")),
            QgsProcessingParameterRasterLayer("BIAS", tr("Sampling effort"), optional=True),
            parameters.polygons("REGION", tr("Favoured region")),
            parameters.study_area(),
        ]

    def output_parameters(self) -> list[parameters.Parameter]:
        return [parameters.points_output("OUTPUT", tr("Records"))]

    def compute(self, run: Run) -> None:
        inputs, layers = run.inputs, run.inputs.bands("RANGE")
        stack, area = inputs.stack(layers), inputs.area("REGION")
        region = inputs.stack(layers, area) if area else None
        rows = sampling.survey(stack, inputs.bias(stack, run.job), region, run.settings, run.job)
        run.outputs.table("OUTPUT", rows, crs=stack.grid.crs)
        run.outputs.style("OUTPUT", POINT_STYLE.format(colour="213,94,0,255", size=1.6))
