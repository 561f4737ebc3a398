from __future__ import annotations

from qgis.core import QgsProcessingParameterRasterLayer

from ...sdm_plugin.absences.draws import COUNT, COUNT_PER_PRESENCE
from ...sdm_plugin.absences.sweep import REPEATS
from ...sdm_plugin.chance import SEED
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.models.learner import WEIGHTED
from ...sdm_plugin.report.study_report import study_report
from .. import parameters
from ..algorithm import Algorithm, Run


class PeiThreshold(Algorithm):
    NAME = "peithreshold"
    TITLE = later("Step 2: reliability threshold by PEI")
    GROUP = "absences"
    HELP = later(
        "Chooses how reliable a cell must be to serve as a pseudo-absence.\n"
        "At each threshold from 0 to 0.95, a GLM is fitted and tested on repeated 70/30 splits. "
        "The threshold with the highest mean of sensitivity and the predictive efficiency index "
        "(PEI) wins; a tie goes to the lowest. A threshold is skipped if it leaves fewer than 100 "
        "cells, or fewer than there are presences."
    )
    OPTIONS = (COUNT, COUNT_PER_PRESENCE, REPEATS, WEIGHTED, SEED)
    NUMBERS = ("RELIABILITY_THRESHOLD",)

    def input_parameters(self) -> list[parameters.Parameter]:
        reliability = QgsProcessingParameterRasterLayer("RELIABILITY", tr("Reliability"))
        return [*parameters.study(), reliability]

    def output_parameters(self) -> list[parameters.Parameter]:
        return [parameters.table_output("OUTPUT", tr("Sweep")), parameters.report_output()]

    def compute(self, run: Run) -> None:
        raster = run.inputs.band("RELIABILITY")
        study = run.inputs.study(run.settings, run.job.part(0, 0.3))
        reliability = study.reliability(run.job.part(0.3, 0.4), raster)
        sweep = study.sweep(reliability, run.job.part(0.4, 1))
        if path := run.outputs.path("REPORT"):
            record = {
                "species": run.inputs.presences().title,
                "settings": run.settings,
                "sweep": sweep.rows,
            }
            study_report({**record, "log": run.job.messages}).write(path)
        run.outputs.table("OUTPUT", sweep.rows)
        run.outputs.numbers({"RELIABILITY_THRESHOLD": sweep.threshold})
