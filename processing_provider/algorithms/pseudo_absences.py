from __future__ import annotations

from qgis.core import QgsProcessingParameterRasterLayer

from ...sdm_plugin.chance import SEED
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.models.learner import WEIGHTED
from ...sdm_plugin.settings import DRAW_OPTIONS
from .. import parameters
from ..algorithm import Algorithm, Run
from ..styles import POINT_STYLE


class PseudoAbsences(Algorithm):
    NAME = "pseudoabsences"
    TITLE = later("Step 3: draw pseudo-absences")
    GROUP = "absences"
    HELP = later(
        "Draws cells that stand in for absences, by true area and never where there is a "
        "presence.\n"
        "similarity: cells whose reliability reaches the reliability threshold. The raster and "
        "the threshold are worked out if they are not given. auto, the default, also keeps 15% of "
        "the other cells eligible, and the model fitted to its points sizes the range by how "
        "widespread the species is.\n"
        "random: any cell. geographic: cells beyond a distance from every presence. "
        "environmental: cells outside, or at the margin of, the presences' BIOCLIM envelope.\n"
        "disk: cells between two distances. sre: cells outside the surface range envelope. "
        "geographic-environmental: cells that meet both rules. k-means: one such cell from each "
        "cluster of environments.\n"
        "bias and target-group: any cell, in proportion to sampling effort or where the target "
        "group was recorded. Either input also steers any other method.\n"
        "The points carry how they were drawn, so that validation can draw them again for each "
        "fold."
    )
    OPTIONS = (*DRAW_OPTIONS, WEIGHTED, SEED)
    NUMBERS = ("DRAWN", "RELIABILITY_THRESHOLD")

    def input_parameters(self) -> list[parameters.Parameter]:
        reliability = QgsProcessingParameterRasterLayer(
            "RELIABILITY", tr("Reliability"), optional=True
        )
        return [*parameters.study(), reliability]

    def output_parameters(self) -> list[parameters.Parameter]:
        return [parameters.points_output("OUTPUT", tr("Pseudo-absences"))]

    def compute(self, run: Run) -> None:
        raster = run.inputs.band("RELIABILITY")
        study = run.inputs.study(run.settings, run.job.part(0, 0.4))
        drawn, _ = study.draw(run.job.part(0.4, 0.9), raster)
        run.outputs.table("OUTPUT", drawn.rows(), crs=study.stack.grid.crs)
        run.outputs.style("OUTPUT", POINT_STYLE.format(colour="70,70,70,255", size=0.7))
        count = sum(map(len, drawn.replicates))
        run.outputs.numbers({"DRAWN": count, "RELIABILITY_THRESHOLD": drawn.recipe.threshold})
