from __future__ import annotations

from ...sdm_plugin.climate.bioclim import (
    INPUT_KINDS,
    SUMMER_MONTHS,
    WINTER_MONTHS,
    monthly_layers,
    write_bioclim,
)
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.report.palettes import climate_palette
from .. import parameters
from ..algorithm import Algorithm, Run
from ..projecting import all_bands


class Bioclim(Algorithm):
    NAME = "bioclim"
    TITLE = later("Bioclimatic variables")
    GROUP = "climate"
    HELP = later(
        "Derives BIO1 to BIO19 from monthly climate, as dismo's biovars does, in the units given.\n"
        "Each input is 12 files, ordered by the month in their names, or a file of 12 bands. A "
        "file of 36 named bands, as downscaling writes, can be given for all three.\n"
        "The seasonal variables are the nine of Liao et al. (2024). Their seasons default to the "
        "northern hemisphere's."
    )
    OPTIONS = (SUMMER_MONTHS, WINTER_MONTHS)

    def input_parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.rasters("TMIN", tr("Monthly minimum temperature")),
            parameters.rasters("TMAX", tr("Monthly maximum temperature")),
            parameters.rasters("PRECIPITATION", tr("Monthly precipitation")),
            parameters.study_area(),
        ]

    def output_parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.raster_output("OUTPUT", tr("Bioclimatic variables")),
            parameters.raster_output("SEASONAL", tr("Seasonal variables"), True, False),
        ]

    def compute(self, run: Run) -> None:
        stack = run.inputs.stack(monthly_layers([all_bands(run, key) for key in INPUT_KINDS]))
        keys = ("OUTPUT", "SEASONAL")
        path, seasonal_path = map(run.outputs.path, keys)
        previews = write_bioclim(stack, path, seasonal_path, run.settings, run.job)
        for key, preview in zip(keys, previews):
            run.outputs.style_raster(key, climate_palette(preview))
