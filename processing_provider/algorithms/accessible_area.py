from __future__ import annotations

from qgis.core import QgsProcessingParameterFeatureSink

from ...sdm_plugin.absences.accessible_area import BUFFER_KM, SHAPE, accessible_area
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.rasters.crs import WGS84
from ...sdm_plugin.records.locate import longitudes_and_latitudes
from .. import parameters
from ..algorithm import Algorithm, Run
from ..styles import OUTLINE_STYLE


class AccessibleArea(Algorithm):
    NAME = "accessiblearea"
    TITLE = later("Accessible area around the records")
    GROUP = "data"
    HELP = later(
        "Outlines where the species could have reached: a geodesic buffer around its records, or "
        "the convex hull of that buffer.\n"
        "Give the result, or your own polygons, as the accessible area of a study. The model is "
        "then trained there alone, and still mapped over the whole study area. With predictors, "
        "records that are off the rasters are left out."
    )
    OPTIONS = (SHAPE, BUFFER_KM)

    def input_parameters(self) -> list[parameters.Parameter]:
        return [*parameters.presences(), *parameters.predictors(optional=True)]

    def output_parameters(self) -> list[parameters.Parameter]:
        kind = parameters.SourceType.TypeVectorPolygon
        return [QgsProcessingParameterFeatureSink("OUTPUT", tr("Accessible area"), kind)]

    def compute(self, run: Run) -> None:
        stack = run.inputs.optional_stack()
        lon, lat = longitudes_and_latitudes(run.inputs.presences(), stack, run.job.part(0, 0.3))
        shape, km = SHAPE(run.settings), BUFFER_KM(run.settings)
        outline = accessible_area(lon, lat, shape, km, run.job.part(0.3, 1))
        run.outputs.polygon("OUTPUT", outline, {"shape": shape, "buffer_km": km}, WGS84)
        run.outputs.style("OUTPUT", OUTLINE_STYLE)
