from __future__ import annotations

from qgis.core import QgsProcessingParameterRasterLayer

from ...sdm_plugin.chance import SEED
from ...sdm_plugin.evaluation.maps import PREDICTED_THRESHOLD, REFERENCE_THRESHOLD, compare_maps
from ...sdm_plugin.language import later, tr
from .. import parameters
from ..algorithm import Algorithm, Run


class CompareMaps(Algorithm):
    NAME = "comparemaps"
    TITLE = later("Compare two maps")
    GROUP = "evaluation"
    HELP = later(
        "Measures how far two maps agree, over the cells that both cover: Schoener's D, Warren's I "
        "and Spearman's rank correlation.\n"
        "For maps of 0 and 1, or with thresholds, it adds three shares of true area. ESP is the "
        "Sørensen overlap of the ranges; commission is the share outside the reference range that "
        "is predicted suitable; omission is the share of the reference range that is missed."
    )
    OPTIONS = (PREDICTED_THRESHOLD, REFERENCE_THRESHOLD, SEED)
    NUMBERS = ("D", "I", "SPEARMAN", "ESP", "COMMISSION", "OMISSION")

    def input_parameters(self) -> list[parameters.Parameter]:
        return [
            QgsProcessingParameterRasterLayer("PREDICTED", tr("Predicted map")),
            QgsProcessingParameterRasterLayer("REFERENCE", tr("Reference map")),
            parameters.study_area(),
        ]

    def compute(self, run: Run) -> None:
        stack = run.inputs.stack(run.inputs.bands("PREDICTED", "REFERENCE"))
        run.announce(compare_maps(stack, run.settings, run.job))
