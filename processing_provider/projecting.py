"""Parameters shared by the algorithms that take a model to other rasters."""

from __future__ import annotations

from ..sdm_plugin.language import tr
from ..sdm_plugin.rasters.layers import Layer, bands_of
from . import parameters
from .algorithm import Run


def static_input() -> parameters.Parameter:
    label = tr("Layers held constant, for predictors that the rasters lack")
    return parameters.rasters("STATIC", label, optional=True)


def projection_inputs() -> list[parameters.Parameter]:
    return [parameters.model_input(), *parameters.predictors(), static_input()]


def all_bands(run: Run, key: str) -> list[Layer]:
    return [layer for file in run.inputs.raster_files(key) for layer in bands_of(file)]
