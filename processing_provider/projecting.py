"""Parameters shared by the algorithms that take a model to other rasters."""

from __future__ import annotations

from qgis.core import QgsProcessingParameterRasterLayer

from ..sdm_plugin.language import tr
from ..sdm_plugin.models.ensemble import RANGE_THRESHOLD
from ..sdm_plugin.models.prediction import CLAMP
from ..sdm_plugin.projection.matching import MAPPING
from ..sdm_plugin.projection.novelty import MESS_REFERENCE
from ..sdm_plugin.projection.units import CHECK_UNITS
from ..sdm_plugin.rasters.layers import Layer, bands_of
from . import parameters
from .algorithm import Run

PROJECTION_OPTIONS = (MAPPING, CLAMP, RANGE_THRESHOLD, CHECK_UNITS, MESS_REFERENCE)


def projection_inputs() -> list[parameters.Parameter]:
    label = tr("Layers held constant, for predictors that the rasters lack")
    static = parameters.rasters("STATIC", label, optional=True)
    return [parameters.model_input(), *parameters.predictors(), static]


def change_inputs() -> list[parameters.Parameter]:
    return [
        QgsProcessingParameterRasterLayer("DEM", tr("Elevation"), optional=True),
        parameters.polygons("ZONES", tr("Zones")),
        parameters.column("ZONE_FIELD", tr("Column of zone names"), "ZONES"),
    ]


def all_bands(run: Run, key: str) -> list[Layer]:
    return [layer for file in run.inputs.raster_files(key) for layer in bands_of(file)]
