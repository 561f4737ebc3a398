from __future__ import annotations

from qgis.core import QgsProcessingParameterRasterLayer

from ...sdm_plugin.chance import SEED
from ...sdm_plugin.evaluation.maps import TEST_THRESHOLD, evaluate_map
from ...sdm_plugin.evaluation.metrics import SCORE_NAMES
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.study import ABSENCE_KIND, BACKGROUND_COUNT
from .. import parameters
from ..algorithm import Algorithm, Run


class Evaluate(Algorithm):
    NAME = "evaluate"
    TITLE = later("Score a map")
    GROUP = "evaluation"
    HELP = later(
        "Scores any suitability map against records: AUC, TSS, kappa, sensitivity, specificity, "
        "the likelihood ratio at a sensitivity of 0.95, PEI and the continuous Boyce index.\n"
        "Use records that the map was not made from. Without absences, or with pseudo-absences, "
        "the presences are tested against random background points. An undefined score is empty."
    )
    OPTIONS = (ABSENCE_KIND, TEST_THRESHOLD, BACKGROUND_COUNT, SEED)
    NUMBERS = SCORE_NAMES

    def input_parameters(self) -> list[parameters.Parameter]:
        return [
            QgsProcessingParameterRasterLayer("SUITABILITY", tr("Suitability")),
            *parameters.presences(),
            parameters.table("ABSENCES", tr("Absences or background points"), optional=True),
            parameters.study_area(),
        ]

    def compute(self, run: Run) -> None:
        inputs = run.inputs
        stack = inputs.stack(inputs.bands("SUITABILITY"))
        run.announce(
            evaluate_map(stack, inputs.presences(), inputs.absences(), run.settings, run.job)
        )
