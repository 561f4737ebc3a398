"""Layers as paths, so that work in the background never touches one that could be removed."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsFields,
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsRasterLayer,
    QgsVectorFileWriter,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from ..sdm_plugin.errors import Cancelled, InputError
from ..sdm_plugin.language import tr


def file_name(text: str) -> str:
    """Safe on every platform, whatever the user called a layer or a species."""
    return re.sub(r"[^\w-]+", "_", text).strip("_")[:60] or "study"


@dataclass
class _VectorCopy:
    features: QgsVectorLayerFeatureSource  # a snapshot, which outlives its layer
    fields: QgsFields
    shape: Any
    crs: QgsCoordinateReferenceSystem

    def prepare(
        self, path: str, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        if Path(path).exists():
            return
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName, options.layerName = "GPKG", Path(path).stem
        options.layerOptions = ["FID=sdm_fid"]  # the layer's own fid may repeat
        partial = str(Path(path).with_suffix(".partial.gpkg"))
        writer = QgsVectorFileWriter.create(
            partial, self.fields, self.shape, self.crs, context.transformContext(), options
        )
        for feature in self.features.getFeatures(QgsFeatureRequest()):
            if feedback.isCanceled():
                raise Cancelled
            if not writer.addFeature(feature):
                raise InputError(
                    tr(
                        "Cannot copy the layer {name} ({reason}). Export it as a GeoPackage.",
                        name=options.layerName,
                        reason=writer.errorMessage(),
                    )
                )
        del writer
        os.replace(partial, path)


@dataclass
class _RasterSettings:
    """What the project says about a raster, and its file does not."""

    crs: QgsCoordinateReferenceSystem
    missing: list[Any]

    def prepare(
        self, path: str, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        layer = QgsRasterLayer(path, Path(path).stem)
        layer.setCrs(self.crs)
        layer.dataProvider().setUserNoDataValue(1, self.missing)
        context.temporaryLayerStore().addMapLayer(layer)


class Sources:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._special: dict[str, _VectorCopy | _RasterSettings] = {}

    def path_of(self, layer: QgsMapLayer) -> str:
        """The layer's own file if that holds what the user sees; else a copy, made when needed."""
        path, provider = layer.source(), layer.dataProvider()
        if not layer.isValid():
            return path
        reassigned = layer.crs().isValid() and layer.crs() != provider.crs()
        if not isinstance(layer, QgsVectorLayer):
            self._special.pop(path, None)
            if (missing := provider.userNoDataValues(1)) or reassigned:
                self._special[path] = _RasterSettings(layer.crs(), missing)
            return path
        changed = reassigned or layer.isModified() or layer.fields() != provider.fields()
        if layer.providerType() == "ogr" and not changed:
            return path
        path = str(Path(tempfile.mkdtemp(dir=self._folder), f"{file_name(layer.name())}.gpkg"))
        snapshot = QgsVectorLayerFeatureSource(layer)
        self._special[path] = _VectorCopy(snapshot, layer.fields(), layer.wkbType(), layer.crs())
        return path

    def among(self, values: Iterable[Any]) -> dict[str, _VectorCopy | _RasterSettings]:
        """The paths that need preparing before an algorithm can read them."""
        return {path: self._special[path] for path in each_of(values) if path in self._special}

    def settings_of(self, path: str) -> str:
        """A raster's CRS and NoData, as text, if the project sets them and the file does not."""
        if not isinstance(own := self._special.get(path), _RasterSettings):
            return ""
        return repr((own.crs.toWkt(), [(span.min(), span.max()) for span in own.missing]))


def each_of(values: Iterable[Any]) -> list[Any]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]
