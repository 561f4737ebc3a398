from __future__ import annotations

from qgis.core import QgsProcessingParameterRasterLayer

from ...sdm_plugin.climate.downscale import ADJUST, SCORE_COLUMNS, Downscaling
from ...sdm_plugin.climate.kriging import VARIOGRAM
from ...sdm_plugin.climate.lapse import LAPSE_STATIONS
from ...sdm_plugin.climate.stations import read_stations
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.report.palettes import climate_palette
from .. import parameters
from ..algorithm import Algorithm, Run


class Downscale(Algorithm):
    NAME = "downscale"
    TITLE = later("Downscale weather stations")
    GROUP = "climate"
    HELP = later(
        "Interpolates station values onto an elevation raster, with a band for each field.\n"
        "Each field is kriged with its own fitted variogram. The elevation adjustment of Liao et "
        "al. (2024) then adds the lapse rate of the nearest 12 stations, times the cell's height "
        "above the kriged station height. By default it is applied only to the variables whose "
        "leave-one-out error it lowers, for all their months alike; the scores show both errors.\n"
        "Name fields like tmin_01, tmax_01 and prec_01. Precipitation is then never negative, and "
        "no minimum lies above its maximum. Blank values are skipped, and stations at one place "
        "are averaged. The limit is 3,000 stations."
    )
    OPTIONS = (ADJUST, VARIOGRAM, LAPSE_STATIONS)

    def input_parameters(self) -> list[parameters.Parameter]:
        rain = tr("Fields of precipitation, if their names do not say so")
        further = [
            parameters.column("PRECIPITATION_FIELDS", rain, "STATIONS", many=True),
            parameters.column("X_FIELD", tr("Column of longitude or x"), "STATIONS"),
            parameters.column("Y_FIELD", tr("Column of latitude or y"), "STATIONS"),
        ]
        return [
            parameters.table("STATIONS", tr("Stations (points, or a table with coordinates)")),
            parameters.column("FIELDS", tr("Fields to downscale"), "STATIONS", True, False),
            parameters.column("ELEVATION_FIELD", tr("Column of heights"), "STATIONS", False, False),
            QgsProcessingParameterRasterLayer("DEM", tr("Elevation")),
            parameters.study_area(),
            *map(parameters.advanced, further),
        ]

    def output_parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.raster_output("OUTPUT", tr("Downscaled climate")),
            parameters.table_output("SCORES", tr("Leave-one-out errors"), optional=True),
        ]

    def compute(self, run: Run) -> None:
        inputs, job = run.inputs, run.job
        dem = inputs.stack(inputs.bands("DEM"))
        stations = read_stations(
            inputs.table("STATIONS", inputs.choices.recognises),
            inputs.choices,
            inputs.names("FIELDS"),
            inputs.text("ELEVATION_FIELD"),
            inputs.names("PRECIPITATION_FIELDS"),
            dem,
            job.part(0, 0),
        )
        fitted = Downscaling.fit(stations, run.settings, job.part(0, 0.1))
        preview = fitted.write(dem, run.outputs.path("OUTPUT"), job.part(0.1, 1))
        run.outputs.style_raster("OUTPUT", climate_palette(preview))
        run.outputs.table("SCORES", fitted.scores, SCORE_COLUMNS)
