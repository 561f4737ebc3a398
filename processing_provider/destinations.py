"""An algorithm's outputs: claimed before the work starts, published once it has succeeded."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsDataSourceUri,
    QgsFeature,
    QgsFeatureSink,
    QgsFields,
    QgsGeometry,
    QgsPointXY,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingOutputLayerDefinition,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from ..sdm_plugin.errors import InputError
from ..sdm_plugin.job import Job
from ..sdm_plugin.language import tr
from ..sdm_plugin.outputs import Outputs
from ..sdm_plugin.rasters.crs import WGS84, Crs
from ..sdm_plugin.rasters.gdal_calls import failures_into, thread_options
from ..sdm_plugin.records.records import Records
from ..sdm_plugin.records.tables import Table, distinct_names, plain
from ..sdm_plugin.report.palettes import Palette
from .cells import csv_header, csv_text, storable
from .compat import field
from .read_back import is_whole
from .styles import raster_style, style_on_loading
from .values import evaluated

_WITHOUT_SHAPES = (".csv", ".xlsx", ".ods")
_PROVIDER_PREFIX = re.compile(r"\w{3,}:")
_BATCH = 500
# Before GDAL 3.8, indexing a large GeoPackage thrashes SQLite's default cache of 2 MB.
_INDEX_CACHE_MB = "64"


class Destinations:
    def __init__(
        self,
        algorithm: QgsProcessingAlgorithm,
        parameters: dict[str, Any],
        context: QgsProcessingContext,
        job: Job,
        outputs: Outputs,
    ) -> None:
        self._algorithm, self._parameters, self._context = algorithm, parameters, context
        self._job, self._outputs = job, outputs
        self._staged: dict[str, Path] = {}
        self.results: dict[str, Any] = {}
        self._wanted: set[str] = set()
        for definition in algorithm.destinationParameterDefinitions():
            key = definition.name()
            given = evaluated(parameters.get(key), context)
            if isinstance(given, QgsProcessingOutputLayerDefinition):
                given = evaluated(given.sink, context)
            if given is None:
                continue
            self._wanted.add(key)
            in_memory = given == QgsProcessing.TEMPORARY_OUTPUT
            if str(given).startswith("ogr:"):
                place = QgsDataSourceUri(given.removeprefix("ogr:"))
                outputs.claim_layer(place.database() or given.removeprefix("ogr:"), place.table())
            if definition.type() == "sink" and (in_memory or _PROVIDER_PREFIX.match(str(given))):
                continue
            self.results[key] = self._file_name(key, definition.type())
            if definition.type() != "folderDestination":
                self._staged[key] = outputs.stage(self.results[key])

    def wants(self, *keys: str) -> bool:
        return bool(self._wanted.intersection(keys))

    def path(self, key: str) -> Path | None:
        """Where to write a file now; None if it was not asked for."""
        return self._staged.get(key)

    def path_in(self, key: str, name: str) -> Path:
        """Where to write, now, a file of an output folder."""
        return self._outputs.stage(Path(self.results[key]) / name)

    def written(self) -> dict[str, Any]:
        """The results, without any file that the run had no cause to write."""
        unwritten = {key for key, path in self._staged.items() if not any(path.parent.iterdir())}
        return {key: value for key, value in self.results.items() if key not in unwritten}

    def numbers(self, values: Mapping[str, float]) -> None:
        """Built-in floats, which is all that qgis_process can print; None where undefined."""
        self.results.update({k: float(v) if math.isfinite(v) else None for k, v in values.items()})

    def style_raster(self, key: str, palette: Palette) -> None:
        self.style(key, raster_style(palette))

    def style(self, key: str, qml: str) -> None:
        if key in self._staged:
            self._staged[key].with_suffix(".qml").write_text(qml, encoding="utf-8")
        if key in self.results:
            style_on_loading(self.results[key], qml, self._context)

    def table(
        self,
        key: str,
        rows: Iterable[Mapping[str, Any]],
        columns: Mapping[str, type] | None = None,
        crs: Crs | None = None,
        xy: tuple[str, str] = ("x", "y"),
    ) -> None:
        """Write rows, as points at `xy` if given a CRS. The first row can set the columns."""
        if key not in self._wanted:
            return
        rest = iter(rows)
        first = next(rest, None)
        if columns is None:
            columns = {name: _type_of(value) for name, value in (first or {"note": ""}).items()}
        names = [*columns, *(xy if crs is not None else ())]
        values = ([row[name] for name in names] for row in chain([first] if first else [], rest))
        if crs is not None:
            self.points(key, columns, values, crs)
        else:
            features = ((row, None) for row in values)
            self._write(
                key,
                _with_fields(QgsFields(), columns),
                QgsWkbTypes.Type.NoGeometry,
                _qgis_crs(Crs()),
                features,
            )

    def points(
        self, key: str, columns: Mapping[str, type], rows: Iterable[Sequence[Any]], crs: Crs
    ) -> None:
        """Write rows that hold the columns' values and then x and y."""
        features = ((row[:-2], _point(row[-2], row[-1])) for row in rows)
        self._write(
            key,
            _with_fields(QgsFields(), columns),
            QgsWkbTypes.Type.Point,
            _qgis_crs(crs),
            features,
        )

    def records(
        self,
        key: str,
        columns: Mapping[str, type],
        rows: Iterable[Sequence[Any]],
        table: Table,
        records: Records,
        crs: Crs,
    ) -> None:
        """As `points`, for the `records` of a table. A layer's stay located in a spreadsheet."""
        names = ("longitude", "latitude") if crs else ("x", "y")
        flat = self._is(key, *_WITHOUT_SHAPES)
        if flat and table.geometry_crs is not None and not set(names) & set(map(plain, columns)):
            x, y = crs.to(WGS84 if crs else crs, records.x, records.y)
            columns = {**columns, **dict.fromkeys(names, float)}
            rows = ((*row[:-2], *at, *row[-2:]) for row, *at in zip(rows, x.tolist(), y.tolist()))
        self.points(key, columns, rows, crs)

    def polygon(self, key: str, wkb: bytes, values: Mapping[str, Any], crs: Crs) -> None:
        shape, columns = QgsGeometry(), {name: _type_of(value) for name, value in values.items()}
        shape.fromWkb(wkb)
        features = [(list(values.values()), shape)]
        self._write(
            key, _with_fields(QgsFields(), columns), shape.wkbType(), _qgis_crs(crs), features
        )

    def copy(
        self,
        key: str,
        table: Table,
        rows: Iterable[tuple[Sequence[Any], Sequence[Any]]],
        added: Mapping[str, type],
    ) -> None:
        """Write a table's own rows, each paired with the values of the `added` columns."""
        if table.layer is None and self._is(key, ".csv"):
            # Text needs no conversion, and QGIS's writer would take most of the run.
            header = csv_header([*distinct_names(table.header), *added])
            self._write_csv(key, chain([header], ((*row, *more) for row, more in rows)))
            return
        if table.layer is None:
            fields = _with_fields(QgsFields(), dict.fromkeys(distinct_names(table.header), str))
            shape, crs = QgsWkbTypes.Type.NoGeometry, QgsCoordinateReferenceSystem()
            features = (([*row, *more], None) for row, more in rows)
        else:
            fields, shape, crs = (
                table.layer.fields(),
                table.layer.wkbType(),
                table.layer.sourceCrs(),
            )
            features = (([*row[:-1], *more], row[-1]) for row, more in rows)
        self._write(key, _with_fields(fields, added), shape, crs, features)

    def _write_csv(self, key: str, rows: Iterable[Sequence[Any]]) -> None:
        try:
            with self._staged[key].open("w", encoding="utf-8", newline="") as file:
                for batch in self._batches(key, rows):
                    file.write(csv_text(storable(batch, as_csv=True)))
        except OSError as error:
            raise _unwritable(key, str(error.strerror)) from error

    def _write(
        self,
        key: str,
        fields: QgsFields,
        shape: QgsWkbTypes.Type,
        crs: QgsCoordinateReferenceSystem,
        features: Iterable[tuple[Sequence[Any], QgsGeometry | None]],
    ) -> None:
        with thread_options(OGR_SQLITE_CACHE=_INDEX_CACHE_MB):
            sink = self._open_sink(key, fields, shape, crs)
        feature, nowhere, fast = QgsFeature(fields), QgsGeometry(), QgsFeatureSink.Flag.FastInsert
        count = 0
        failures: list[str] = []
        try:
            for batch in self._batches(key, features):
                count += len(batch)
                rows, geometries = zip(*batch)
                with failures_into(failures):
                    for values, geometry in zip(storable(rows, self._is(key, ".csv")), geometries):
                        feature.setAttributes(values)
                        feature.setGeometry(nowhere if geometry is None else geometry)
                        if not sink.addFeature(feature, fast):
                            raise _unwritable(key, sink.lastError())
        finally:  # or the traceback keeps the file open, and its space taken, until QGIS ends
            with failures_into(failures):
                sink.flushBuffer()
                del sink  # which closes the file
        if key in self._staged and not is_whole(self._staged[key], count, failures):
            raise _unwritable(key, tr("the file is incomplete; the disk may be full"))

    def _batches(self, key: str, items: Iterable[Any]) -> Iterator[list[Any]]:
        rest = iter(items)
        while batch := list(islice(rest, _BATCH)):
            if key in self._staged:
                self._job.check()
            yield batch

    def _is(self, key: str, *suffixes: str) -> bool:
        return key in self._staged and self._staged[key].suffix.lower() in suffixes

    def _file_name(self, key: str, kind: str) -> str:
        arguments = (self._parameters, key, self._context)
        if kind not in ("sink", "rasterDestination"):
            return self._algorithm.parameterAsFileOutput(*arguments)
        name = self._algorithm.parameterAsOutputLayer(*arguments)
        suffix = Path(name).suffix.lower()
        if kind == "rasterDestination" and suffix not in (".tif", ".tiff"):
            raise InputError(tr("{key} is written as a GeoTIFF. End its name with .tif.", key=key))
        if kind == "sink" and not QgsVectorFileWriter.driverForExtension(suffix):
            raise InputError(
                tr("{key} has no known format. End its name with .gpkg or .csv.", key=key)
            )
        return name

    def _open_sink(
        self,
        key: str,
        fields: QgsFields,
        shape: QgsWkbTypes.Type,
        crs: QgsCoordinateReferenceSystem,
    ) -> QgsFeatureSink:
        if key not in self._staged:
            self._job.check()
            sink, self.results[key] = self._algorithm.parameterAsSink(
                self._parameters, key, self._context, fields, shape, crs
            )
            return sink
        if self._is(key, ".csv"):
            fields = QgsFields(fields)
            names = csv_header(fields.names())
            for index in reversed(range(len(names))):  # a later column may hold the new name
                fields.rename(index, names[index])
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName = QgsVectorFileWriter.driverForExtension(
            self._staged[key].suffix.lower()
        )
        options.fileEncoding = "UTF-8"
        if options.driverName == "GPKG":
            # A copied column called fid may be text, or repeat for the parts of a multipoint.
            *_, key_column, shape_column = distinct_names([*fields.names(), "fid", "geom"])
            options.layerOptions = [f"FID={key_column}", f"GEOMETRY_NAME={shape_column}"]
        writer = QgsVectorFileWriter.create(
            str(self._staged[key]),
            fields,
            shape,
            crs,
            self._context.transformContext(),
            options,
        )
        if writer.hasError() != QgsVectorFileWriter.WriterError.NoError:
            raise _unwritable(key, writer.errorMessage())
        return writer


def _qgis_crs(crs: Crs) -> QgsCoordinateReferenceSystem:
    return QgsCoordinateReferenceSystem.fromWkt(crs.wkt)


def _with_fields(fields: QgsFields, columns: Mapping[str, type]) -> QgsFields:
    for name, value_type in columns.items():
        fields.append(field(name, value_type))
    return fields


def _point(x: float, y: float) -> QgsGeometry | None:
    return QgsGeometry.fromPointXY(QgsPointXY(x, y)) if math.isfinite(x + y) else None


def _type_of(value: object) -> type:
    return float if isinstance(value, float) else int if isinstance(value, int) else str


def _unwritable(key: str, reason: str) -> InputError:
    return InputError(
        tr("Cannot write {key} ({reason}). Try another path or format.", key=key, reason=reason)
    )
