from __future__ import annotations

from ...sdm_plugin.absences.draws import COMBINE
from ...sdm_plugin.chance import SEED
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.report.palettes import PALETTES
from .. import parameters
from ..algorithm import Algorithm, Run


class Reliability(Algorithm):
    NAME = "reliability"
    TITLE = later("Step 1: reliability of absence")
    GROUP = "absences"
    HELP = later(
        "Maps how unlike the presences each cell is, from 0 (typical of them) to 1 (unlike any).\n"
        "For each predictor, similarity is the kernel density of the presences divided by its "
        "peak; for a categorical one, the presences in the cell's class divided by those in the "
        "commonest class. Reliability is 1 minus the combined similarity."
    )
    OPTIONS = (COMBINE, SEED)

    def input_parameters(self) -> list[parameters.Parameter]:
        return parameters.study()

    def output_parameters(self) -> list[parameters.Parameter]:
        return [parameters.raster_output("OUTPUT", tr("Reliability"))]

    def compute(self, run: Run) -> None:
        study = run.inputs.study(run.settings, run.job.part(0, 0.3))
        study.map_reliability(run.outputs.path("OUTPUT"), run.job.part(0.3, 1))
        run.outputs.style_raster("OUTPUT", PALETTES["reliability"])
