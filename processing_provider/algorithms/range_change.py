from __future__ import annotations

from qgis.core import QgsProcessingParameterRasterLayer

from ...sdm_plugin.language import later, tr
from ...sdm_plugin.projection.range_change import MEASURES, range_change
from ...sdm_plugin.report.change_report import change_report
from ...sdm_plugin.report.palettes import PALETTES
from .. import parameters
from ..algorithm import Algorithm, Run
from ..projecting import change_inputs


class RangeChange(Algorithm):
    NAME = "rangechange"
    TITLE = later("Range change")
    GROUP = "climate"
    HELP = later(
        "Compares two range maps of 0 and 1, made with the same range threshold. The map holds −2 "
        "where range is lost, −1 where it is kept, 0 where there never was any and 1 where it is "
        "gained.\n"
        "Areas are true km². With full dispersal the future range is what is kept or gained; with "
        "none, only what is kept. A cell missing from either map is uncompared, never lost. The "
        "shift is that of the range's centroid and, given an elevation raster, of its mean height. "
        "With zones, the table has a row for each; a cell belongs to a zone if its centre does."
    )
    NUMBERS = MEASURES

    def input_parameters(self) -> list[parameters.Parameter]:
        return [
            QgsProcessingParameterRasterLayer("CURRENT", tr("Current range")),
            QgsProcessingParameterRasterLayer("FUTURE", tr("Future range")),
            *change_inputs(),
        ]

    def output_parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.raster_output("OUTPUT", tr("Range change")),
            parameters.table_output("TABLE", tr("Range change by zone"), True, False),
            parameters.report_output(),
        ]

    def compute(self, run: Run) -> None:
        current, future = run.inputs.bands("CURRENT", "FUTURE")
        dem, zones = run.inputs.band("DEM"), run.inputs.zones("ZONES", "ZONE_FIELD")
        change = range_change(current, future, run.outputs.path("OUTPUT"), run.job, dem, zones)
        run.outputs.style_raster("OUTPUT", PALETTES["change"])
        run.outputs.table("TABLE", change.rows())
        if path := run.outputs.path("REPORT"):
            change_report(change, run.job.messages).write(path)
        run.announce(change.whole)
