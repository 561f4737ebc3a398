from __future__ import annotations

from qgis.core import QgsProcessingParameterRasterLayer

from ...sdm_plugin.evaluation import survey_sites
from ...sdm_plugin.language import later, tr
from .. import parameters
from ..algorithm import Algorithm, Run
from ..styles import POINT_STYLE


class SurveySites(Algorithm):
    NAME = "surveysites"
    TITLE = later("Suggest survey sites")
    GROUP = "evaluation"
    HELP = later(
        "Suggests where to look next: cells that are most suitable, or where an ensemble's models "
        "disagree most, spaced apart and away from every record, present or absent.\n"
        "With an uncertainty map, the two goals take turns unless you choose one. Sites are "
        "ranked, so the first few are the best to visit if you cannot visit all."
    )
    OPTIONS = (
        survey_sites.SITES,
        survey_sites.SPACING_KM,
        survey_sites.GOAL,
        survey_sites.FROM_RECORDS_KM,
    )

    def input_parameters(self) -> list[parameters.Parameter]:
        return [
            QgsProcessingParameterRasterLayer("SUITABILITY", tr("Suitability")),
            QgsProcessingParameterRasterLayer("UNCERTAINTY", tr("Uncertainty"), optional=True),
            *parameters.presences(),
            parameters.study_area(),
        ]

    def output_parameters(self) -> list[parameters.Parameter]:
        return [parameters.points_output("OUTPUT", tr("Survey sites"))]

    def compute(self, run: Run) -> None:
        inputs = run.inputs
        stack = inputs.stack(inputs.bands("SUITABILITY", "UNCERTAINTY"))
        records = inputs.records.of_species(inputs.choices, run.job)
        rows = survey_sites.survey_sites(stack, records, run.settings, run.job)
        run.outputs.table("OUTPUT", rows, crs=stack.grid.crs)
        run.outputs.style("OUTPUT", POINT_STYLE.format(colour="204,121,167,255", size=3))
