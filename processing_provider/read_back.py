"""QGIS's writer says nothing when a file fails as it is closed, as on a full disk."""

from __future__ import annotations

import zipfile
from pathlib import Path

from osgeo import gdal

from ..sdm_plugin.rasters.gdal_calls import gdal_calls

_ZIPPED = (".xlsx", ".ods")
# Other formats may rightly drop or split a feature, or cannot be read at all.
CHECKED = (*_ZIPPED, ".gpkg", ".shp", ".geojson", ".csv")


def is_whole(path: Path, rows: int) -> bool:
    suffix = path.suffix.lower()
    if suffix in _ZIPPED:
        return zipfile.is_zipfile(path)  # its directory comes last
    if not rows:
        return True
    if suffix == ".shp" and not path.exists():
        path = path.with_suffix(".dbf")  # all there is of a table without shapes
    with gdal_calls(path.name):
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR)
        layer = dataset.GetLayer(0) if dataset else None
        if layer is None:
            return False
        layer.SetNextByIndex(rows - 1)
        return layer.GetNextFeature() is not None
