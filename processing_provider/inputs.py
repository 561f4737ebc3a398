"""An algorithm's inputs, turned from QGIS's layers into the engine's values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingFeatureSource,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorLayer,
    QgsWkbTypes,
)

from ..sdm_plugin.absences.bias import Bias
from ..sdm_plugin.absences.points import LABELS, NUMBERS
from ..sdm_plugin.errors import InputError
from ..sdm_plugin.job import Job
from ..sdm_plugin.language import tr
from ..sdm_plugin.models.model import Model
from ..sdm_plugin.models.model_file import load_model
from ..sdm_plugin.options import Option, Settings
from ..sdm_plugin.outputs import Outputs
from ..sdm_plugin.rasters.crs import Crs
from ..sdm_plugin.rasters.layers import Layer, RasterFile, only_band, open_layers
from ..sdm_plugin.rasters.stack import Stack
from ..sdm_plugin.rasters.study_area import StudyArea
from ..sdm_plugin.records.records import Choices, Records, read_records
from ..sdm_plugin.records.tables import (
    Recognise,
    Table,
    is_darwin_core,
    is_table_file,
    open_table,
    refuse_too_many_rows,
)
from ..sdm_plugin.study import USE_SURVEYED, Study
from .compat import plain_value, value_type
from .parameters import POOL_SPECIES, PREDICTOR_NAMES, SPECIES
from .values import evaluated, flattened, option_value

_ANY_GEOMETRY = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks


@dataclass
class Inputs:
    algorithm: QgsProcessingAlgorithm
    parameters: dict[str, Any]
    context: QgsProcessingContext
    job: Job
    outputs: Outputs
    cleanup: ExitStack

    def value(self, key: str) -> Any:
        return evaluated(self.parameters.get(key), self.context)

    def option(self, option: Option) -> Any:
        return option_value(option, self.parameters.get(option.key), self.context)

    def text(self, key: str) -> str:
        return str(self.value(key) or "")

    def names(self, key: str) -> list[str]:
        given = flattened(self.parameters.get(key), self.context)
        return [name.strip() for item in given for name in str(item).split(";") if name.strip()]

    def model(self, key: str = "MODEL") -> Model:
        self.outputs.protect(self.text(key))
        return load_model(Path(self.text(key)))

    def raster_files(self, key: str) -> list[RasterFile]:
        given = flattened(self.parameters.get(key), self.context)
        files = [self._raster_file(key, item) for item in given]
        for file in files:
            self.outputs.protect(file.path)
        return files

    def band(self, key: str) -> Layer | None:
        return next(iter(self.bands(key)), None)

    def bands(self, *keys: str) -> list[Layer]:
        """One-band maps, each named after its parameter."""
        return [only_band(file, key) for key in keys for file in self.raster_files(key)[:1]]

    def layers(self) -> list[Layer]:
        """The bands of PREDICTORS, then of CATEGORICAL.

        A raster in both is categorical, and keeps its first place, which PREDICTOR_NAMES follows.
        """
        classes = {f.path: replace(f, categorical=True) for f in self.raster_files("CATEGORICAL")}
        files = [classes.pop(file.path, file) for file in self.raster_files("PREDICTORS")]
        files += classes.values()
        names = self.option(PREDICTOR_NAMES)
        return open_layers(files, [name.strip() for name in names.split(",")] if names else ())

    def optional_stack(self) -> Stack | None:
        return (
            self.stack()
            if self.raster_files("PREDICTORS") or self.raster_files("CATEGORICAL")
            else None
        )

    def training_stack(self) -> Stack:
        """The stack, within the accessible area if there is one."""
        accessible = self.area("ACCESSIBLE_AREA")
        return self.stack(area=accessible and replace(accessible, within=self.area()))

    def bias(self, stack: Stack, job: Job) -> Bias | None:
        return Bias.given(stack, self.band("BIAS"), self.points("TARGET_GROUP"), job)

    def study(self, settings: Settings, job: Job) -> Study:
        stack, presences = self.training_stack(), self.presences()
        bias = self.bias(stack, job.part(0, 0.1))
        return Study.begin(stack, presences, settings, job.part(0.1, 1), bias)

    def stack(self, layers: Sequence[Layer] | None = None, area: StudyArea | None = None) -> Stack:
        stack = Stack.align(
            self.layers() if layers is None else layers, self.job, area or self.area()
        )
        self.cleanup.callback(stack.close)
        return stack

    def area(self, key: str = "STUDY_AREA") -> StudyArea | None:
        if self.value(key) is None:
            return None
        source = self._polygons(key)
        features = source.getFeatures(QgsFeatureRequest().setNoAttributes(), _ANY_GEOMETRY)
        shapes = (feature.geometry() for feature in features)
        polygons = tuple(bytes(shape.asWkb()) for shape in shapes if not shape.isEmpty())
        return StudyArea(polygons, engine_crs(source.sourceCrs()), key)

    def zones(self, key: str, field_key: str) -> dict[str, StudyArea]:
        """Polygons grouped by a column; without one, each feature under its own number."""
        if self.value(key) is None:
            return {}
        source, field = self._polygons(key), self.text(field_key)
        index = Table(key, source.fields().names(), list).column(field) if field else None
        groups: dict[str, list[bytes]] = {}
        for feature in source.getFeatures(QgsFeatureRequest(), _ANY_GEOMETRY):
            name = feature.id() if index is None else plain_value(feature.attributes()[index])
            if not (shape := feature.geometry()).isEmpty():
                groups.setdefault("" if name is None else str(name), []).append(
                    bytes(shape.asWkb())
                )
        crs = engine_crs(source.sourceCrs())
        return {name: StudyArea(tuple(polygons), crs) for name, polygons in groups.items()}

    def _polygons(self, key: str) -> QgsProcessingFeatureSource:
        source = self.source(key)
        if QgsWkbTypes.geometryType(source.wkbType()) != QgsWkbTypes.GeometryType.PolygonGeometry:
            raise InputError(tr("{key} must be a layer of polygons.", key=key))
        return source

    @cached_property
    def choices(self) -> Choices:
        columns = map(self.text, ("X_FIELD", "Y_FIELD", "SPECIES_FIELD", "STATUS_FIELD"))
        return Choices(*columns, self.option(SPECIES) or "", self.option(POOL_SPECIES))  # type: ignore[call-arg, arg-type]

    @cached_property
    def records(self) -> Records:
        return read_records(
            self.table("PRESENCES", self.choices.recognises), self.choices, self.job
        )

    def presences(self) -> Records:
        return self.records.presences(self.choices, self.job)

    def points(self, key: str) -> Records | None:
        """Every row of another table, read with the presences' columns where it has them."""
        if self.value(key) is None:
            return None
        table = self.table(key, lambda row: self.choices.among(row).recognises(row))
        ours = table.first_column(["sdm_kind"]) is not None
        carried = (LABELS, NUMBERS) if ours else ()
        return read_records(table, self.choices.among(table.header), self.job, *carried)

    def absences(self) -> Records | None:
        points = self.points("ABSENCES")
        if self.option(USE_SURVEYED):
            if points is not None:
                raise InputError(tr("Give either ABSENCES or USE_SURVEYED, not both."))
            return self.records.surveyed(self.choices, self.job)
        return None if points is None else points.absences(self.choices, self.job)

    def table(self, key: str, recognise: Recognise, whole_features: bool = False) -> Table:
        """Text files go to the engine's reader: QGIS's merges rows at a stray quotation mark.

        With `whole_features`, a layer gives a row per feature, which ends with its geometry.
        """
        path, sheet = self._table_file(key)
        if path is not None:
            self.outputs.protect(path)
            table = open_table(path, recognise, f"{key} ({path.name})", sheet)
            if recognise(table.header) or "wkt" not in map(str.lower, table.header):
                return table
        source = self.source(key)
        name, header = f"{key} ({source.sourceName()})", source.fields().names()
        refuse_too_many_rows(source.featureCount(), name)
        types = [value_type(field) for field in source.fields()]
        if whole_features or source.wkbType() == QgsWkbTypes.Type.NoGeometry:
            return Table(name, header, partial(_rows, source, None), types=types, layer=source)
        crs = engine_crs(source.sourceCrs())
        return Table(
            name, [*header, "$x", "$y"], partial(_rows, source, name), geometry_crs=crs, types=types
        )

    def source(self, key: str) -> QgsProcessingFeatureSource:
        source = self.algorithm.parameterAsSource(self.parameters, key, self.context)
        if source is None:
            raise InputError(
                tr(
                    "Cannot open {key} ({value}). Check the path and the file.",
                    key=key,
                    value=self.value(key),
                )
            )
        given = self.value(key)
        if isinstance(given, QgsProcessingFeatureSourceDefinition):
            given = evaluated(given.source, self.context)
        if layer := self._loaded_layer(given):
            self.outputs.protect(*_file_and_layer(layer))
        return source

    def _loaded_layer(self, given: Any) -> QgsMapLayer | None:
        if isinstance(given, QgsMapLayer):
            return given
        return QgsProcessingUtils.mapLayerFromString(str(given), self.context, False)

    def _table_file(self, key: str) -> tuple[Path | None, str]:
        given = self.value(key)
        if isinstance(given, QgsProcessingFeatureSourceDefinition):
            filtered = given.featureLimit >= 0 or getattr(given, "filterExpression", "")
            if given.selectedFeaturesOnly or filtered:
                return None, ""
            given = evaluated(given.source, self.context)
        path, sheet = Path(str(given)), ""
        if isinstance(layer := self._loaded_layer(given), QgsVectorLayer):
            changed = layer.subsetString() or layer.isModified() or layer.vectorJoins()
            parts, provider = _parts(layer), layer.providerType()
            path, sheet = Path(parts.get("path") or ""), parts.get("layerName") or ""
            bare = provider == "ogr" and not layer.isSpatial()
            if changed or not (bare or (provider == "delimitedtext" and is_darwin_core(path))):
                return None, ""
        return (path, sheet) if is_table_file(path) else (None, "")

    def _raster_file(self, key: str, given: Any) -> RasterFile:
        # A path goes straight to GDAL: QGIS would first scan the file for its colours.
        layer = self._loaded_layer(given)
        if layer is None:
            return RasterFile(str(given))
        if not isinstance(layer, QgsRasterLayer) or layer.providerType() != "gdal":
            raise InputError(
                tr(
                    "{name} in {key} is not a raster file. Export it as a GeoTIFF.",
                    name=layer.name(),
                    key=key,
                )
            )
        if not layer.isValid():
            return RasterFile(layer.source())
        provider = layer.dataProvider()
        assigned = layer.crs().isValid() and layer.crs() != provider.crs()
        missing = tuple((own.min(), own.max()) for own in provider.userNoDataValues(1))
        return RasterFile(
            layer.source(), False, engine_crs(layer.crs()) if assigned else None, missing
        )


def engine_crs(crs: QgsCoordinateReferenceSystem) -> Crs:
    variant = QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED_GDAL
    # A GeoPackage marks a layer without a CRS by a stand-in, which older GDALs take for degrees.
    known = crs.isValid() and not crs.description().startswith("Undefined ")
    return Crs(crs.toWkt(variant)) if known else Crs()


def _parts(layer: QgsMapLayer) -> dict[str, Any]:
    return QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())


def _file_and_layer(layer: QgsMapLayer) -> tuple[str, str]:
    parts = _parts(layer)
    path, name = parts.get("path") or layer.source(), parts.get("layerName") or ""
    if not name and path.lower().endswith((".gpkg", ".sqlite")):
        inside = QgsProviderRegistry.instance().providerMetadata("ogr").querySublayers(path)
        name = inside[parts.get("layerId") or 0].name()
    return path, name


def _rows(source: QgsProcessingFeatureSource, located: str | None) -> Iterator[list[Any]]:
    """A row per feature; or, for the layer called `located`, a row per point with its x and y."""
    for feature in source.getFeatures(QgsFeatureRequest(), _ANY_GEOMETRY):
        row = [plain_value(value) for value in feature.attributes()]
        shape = feature.geometry()
        if located is None:
            yield [*row, shape]
        elif shape.isEmpty():
            yield [*row, None, None]
        elif shape.type() != QgsWkbTypes.GeometryType.PointGeometry:
            raise InputError(
                tr(
                    "{table} holds lines or polygons. Give points, such as their centroids.",
                    table=located,
                )
            )
        else:
            for point in shape.asMultiPoint() if shape.isMultipart() else [shape.asPoint()]:
                yield [*row, point.x(), point.y()]
