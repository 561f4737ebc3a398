"""QGIS's writer says nothing when a file fails as it is closed, as on a full disk."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Sequence
from pathlib import Path

from osgeo import gdal

from ..sdm_plugin.rasters.gdal_calls import gdal_calls

_ZIPPED = (".xlsx", ".ods")
# Other formats may rightly drop or split a feature, or cannot be read at all.
_READ_BACK = (*_ZIPPED, ".gpkg", ".sqlite", ".fgb", ".shp", ".geojson", ".csv")


def is_whole(path: Path, rows: int, failures: Sequence[str]) -> bool:
    """Of a table that is alone in its folder, given what GDAL reported while writing it."""
    if not all(map(_can_grow, filter(Path.is_file, path.parent.iterdir()))):
        return False
    return path.suffix.lower() not in _READ_BACK or (not failures and _has_last_row(path, rows))


def _can_grow(path: Path) -> bool:
    """A file that was cut short, even within its last row, has no room for another byte."""
    size = path.stat().st_size
    try:
        with path.open("ab") as file:
            file.write(b" ")
    except OSError:
        return False
    os.truncate(path, size)
    return True


def _has_last_row(path: Path, rows: int) -> bool:
    suffix = path.suffix.lower()
    if suffix in _ZIPPED:
        return zipfile.is_zipfile(path)  # its directory comes last
    if not rows or suffix == ".sqlite":  # which reports its failures, and hides plain tables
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
