"""Parameter definitions that several algorithms share."""

from __future__ import annotations

from qgis.core import (
    QgsProcessing,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
)
from qgis.core import QgsProcessingParameterDefinition as Parameter

from ..sdm_plugin.language import later, tr
from ..sdm_plugin.options import Option

SourceType = QgsProcessing.SourceType
THREADS = Option("THREADS", later("Threads (0 for one per core, up to 8)"), 0, 0, 256)
SPECIES = Option("SPECIES", later("Species to model, if the records hold several"), None, kind=str)
POOL_SPECIES = Option("POOL_SPECIES", later("Model all species together"), False)
PREDICTOR_NAMES = Option(
    "PREDICTOR_NAMES", later("Names of all bands, in order, separated by commas"), None, kind=str
)


def advanced(parameter: Parameter) -> Parameter:
    parameter.setFlags(parameter.flags() | Parameter.Flag.FlagAdvanced)
    return parameter


def from_option(option: Option) -> Parameter:
    key, label, default = option.key, tr(option.label), option.default
    if option.choices:
        parameter = QgsProcessingParameterEnum(
            key,
            label,
            list(option.choices),
            allowMultiple=option.many,
            defaultValue=list(default) if isinstance(default, tuple) else default,
            optional=True,
            usesStaticStrings=True,
        )
    elif option.value_type is bool:
        parameter = QgsProcessingParameterBoolean(key, label, default, optional=True)
    elif option.value_type is str:
        parameter = QgsProcessingParameterString(key, label, default, optional=True)
    else:
        kinds = QgsProcessingParameterNumber.Type
        kind = kinds.Integer if option.value_type is int else kinds.Double
        parameter = QgsProcessingParameterNumber(key, label, kind, default, optional=True)
        if option.low is not None:
            parameter.setMinimum(option.low)
        if option.high is not None:
            parameter.setMaximum(option.high)
    return advanced(parameter) if option.advanced else parameter


def table(key: str, label: str, optional: bool = False) -> Parameter:
    return QgsProcessingParameterFeatureSource(
        key, label, [SourceType.TypeVector], optional=optional
    )


def column(
    key: str, label: str, parent: str, many: bool = False, optional: bool = True
) -> Parameter:
    return QgsProcessingParameterField(
        key, label, None, parent, allowMultiple=many, optional=optional
    )


def coordinate_columns(parent: str) -> list[Parameter]:
    labels = {"X_FIELD": tr("Column of longitude or x"), "Y_FIELD": tr("Column of latitude or y")}
    return [advanced(column(key, label, parent)) for key, label in labels.items()]


def presences(optional: bool = False) -> list[Parameter]:
    columns = {
        "SPECIES_FIELD": tr("Column of species names"),
        "STATUS_FIELD": tr("Column of presence or absence"),
    }
    return [
        table("PRESENCES", tr("Presence records (points, or a table with coordinates)"), optional),
        from_option(SPECIES),
        from_option(POOL_SPECIES),
        *coordinate_columns("PRESENCES"),
        *(advanced(column(key, label, "PRESENCES")) for key, label in columns.items()),
    ]


def rasters(key: str, label: str, optional: bool = False) -> Parameter:
    return QgsProcessingParameterMultipleLayers(
        key, label, SourceType.TypeRaster, optional=optional
    )


def polygons(key: str, label: str) -> Parameter:
    kinds = [SourceType.TypeVectorPolygon]
    return QgsProcessingParameterFeatureSource(key, label, kinds, optional=True)


def study_area() -> Parameter:
    return polygons("STUDY_AREA", tr("Study area"))


def predictors(optional: bool = False) -> list[Parameter]:
    return [
        rasters("PREDICTORS", tr("Predictor rasters"), optional),
        rasters("CATEGORICAL", tr("Categorical predictor rasters"), optional=True),
        study_area(),
        from_option(PREDICTOR_NAMES),
    ]


def study() -> list[Parameter]:
    """The inputs of every step that draws or trains."""
    return [
        *presences(),
        *predictors(),
        polygons("ACCESSIBLE_AREA", tr("Accessible area (limits training, not the map)")),
        advanced(QgsProcessingParameterRasterLayer("BIAS", tr("Sampling effort"), optional=True)),
        advanced(table("TARGET_GROUP", tr("Records of the target group"), optional=True)),
    ]


def model_input(key: str = "MODEL", label: str = "", optional: bool = False) -> Parameter:
    kinds = tr("SDM models (*.sdm)")
    return QgsProcessingParameterFile(
        key, label or tr("Model"), optional=optional, fileFilter=kinds
    )


def raster_output(
    key: str, label: str, optional: bool = False, by_default: bool = True
) -> Parameter:
    return QgsProcessingParameterRasterDestination(key, label, None, optional, by_default)


def table_output(
    key: str, label: str, optional: bool = False, by_default: bool = True
) -> Parameter:
    kind = SourceType.TypeVector
    return QgsProcessingParameterFeatureSink(key, label, kind, None, optional, by_default)


def points_output(key: str, label: str, optional: bool = False) -> Parameter:
    return QgsProcessingParameterFeatureSink(key, label, SourceType.TypeVectorPoint, None, optional)


def model_output(optional: bool = False) -> Parameter:
    kinds = tr("SDM models (*.sdm)")
    return QgsProcessingParameterFileDestination("MODEL", tr("Model"), kinds, None, optional)


def report_output() -> Parameter:
    # Processing opens a file in its results viewer only if the filter reads exactly so.
    kinds = "HTML files (*.html)"
    return QgsProcessingParameterFileDestination("REPORT", tr("Report"), kinds, None, True)


def map_outputs() -> list[Parameter]:
    return [
        raster_output("OUTPUT", tr("Suitability")),
        raster_output("RANGE", tr("Range"), optional=True),
        raster_output("UNCERTAINTY", tr("Uncertainty"), optional=True, by_default=False),
    ]
