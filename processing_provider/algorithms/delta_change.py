from __future__ import annotations

from ...sdm_plugin.climate.delta import DELTA_OPTIONS, INPUT_KEYS, pair_bands, write_future
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.report.palettes import climate_palette
from .. import parameters
from ..algorithm import Algorithm, Run
from ..projecting import all_bands


class DeltaChange(Algorithm):
    NAME = "deltachange"
    TITLE = later("Downscale a future climate (delta change)")
    GROUP = "climate"
    HELP = later(
        "Lays a coarse climate model's change, from its historical to its future run, on a fine "
        "baseline. Bands are paired by the variable and month in their names.\n"
        "Temperature changes by a difference; precipitation by a ratio or a difference, and never "
        "below 0. Where the model is nearly dry, the ratio is damped, and it never exceeds 5.\n"
        "The change is interpolated bilinearly, or by kriging as in Liao et al. (2024), which "
        "takes up to 3,000 model cells."
    )
    OPTIONS = DELTA_OPTIONS

    def input_parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.rasters("BASELINE", tr("Fine baseline climate")),
            parameters.rasters("HISTORICAL", tr("Climate model, for the baseline's period")),
            parameters.rasters("FUTURE", tr("Climate model, for the future period")),
            parameters.study_area(),
        ]

    def output_parameters(self) -> list[parameters.Parameter]:
        return [parameters.raster_output("OUTPUT", tr("Future climate"))]

    def compute(self, run: Run) -> None:
        now, then, future = (all_bands(run, key) for key in INPUT_KEYS)
        bands = pair_bands(now, then, future, run.settings)
        stack = run.inputs.stack([band.baseline for band in bands])
        preview = write_future(bands, stack, run.outputs.path("OUTPUT"), run.settings, run.job)
        run.outputs.style_raster("OUTPUT", climate_palette(preview))
