from __future__ import annotations

from ...sdm_plugin.absences.density import BANDWIDTH_KM, map_density
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.records.records import read_records
from ...sdm_plugin.report.palettes import PALETTES
from .. import parameters
from ..algorithm import Algorithm, Run


class RecordDensity(Algorithm):
    NAME = "recorddensity"
    TITLE = later("Density of records, as sampling effort")
    GROUP = "data"
    HELP = later(
        "Maps records per 1,000 km² on the predictors' grid, with a Gaussian kernel.\n"
        "Give records of many species that are collected in the same way as yours. Used as the "
        "sampling bias of a study, the result makes pseudo-absences follow where people looked."
    )
    OPTIONS = (BANDWIDTH_KM,)

    def input_parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.table("POINTS", tr("Points, or a table with coordinates")),
            *parameters.coordinate_columns("POINTS"),
            *parameters.predictors(),
        ]

    def output_parameters(self) -> list[parameters.Parameter]:
        return [parameters.raster_output("OUTPUT", tr("Record density"))]

    def compute(self, run: Run) -> None:
        choices = run.inputs.choices
        table = run.inputs.table("POINTS", choices.recognises)
        records = read_records(table, choices, run.job, statuses=False)
        peak = map_density(
            records, run.inputs.stack(), run.outputs.path("OUTPUT"), run.settings, run.job
        )
        run.outputs.style_raster("OUTPUT", PALETTES["uncertainty"]._replace(high=peak))
