"""Polygons that limit a stack. A cell is inside when its centre is."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from osgeo import gdal, ogr

from ..errors import InputError
from ..language import tr
from .alignment import in_memory
from .crs import Crs
from .gdal_calls import gdal_calls, must, must_have_succeeded
from .grid import ALIGNMENT_TOLERANCE, Grid, Window


@dataclass(frozen=True)
class StudyArea:
    polygons: tuple[bytes, ...]  # WKB
    crs: Crs
    name: str = "STUDY_AREA"
    within: StudyArea | None = None  # another area that a cell must also be in

    def on(self, grid: Grid) -> tuple[StudyArea, Grid]:
        """The polygons in the grid's CRS, and the part of the grid that they span."""
        within, grid = self.within.on(grid) if self.within else (None, grid)
        area, window = self.over(grid, self.name)
        if window is None:
            raise InputError(
                tr(
                    "{key} has no polygon over the rasters. Check its CRS and its selection.",
                    key=self.name,
                )
            )
        return replace(area, within=within), grid.crop(window)

    def over(self, grid: Grid, key: str) -> tuple[StudyArea, Window | None]:
        """As `on`, with no window where the polygons miss the grid. `key` names them in errors."""
        polygons, x, y = [], [], []
        with gdal_calls(tr("Cannot place {key} on the rasters. Check the CRS of both.", key=key)):
            source, target = self.crs.reference(), grid.crs.reference()
            shapes = [must(ogr.CreateGeometryFromWkb(w)).GetLinearGeometry() for w in self.polygons]
            if self.crs.in_degrees and grid.crs and not grid.crs.in_degrees:
                shapes = _near(shapes, *grid.crs.to(self.crs, *grid.lattice(101)))
            for polygon in shapes:
                if self.crs and not self.crs.same_as(grid.crs):
                    # Straight edges bend when projected.
                    west, east, south, north = polygon.GetEnvelope()
                    polygon.Segmentize(max(east - west, north - south) / 200)
                    polygon.AssignSpatialReference(source)
                    if polygon.TransformTo(target):
                        must(None)
                west, east, south, north = polygon.GetEnvelope()
                if west < 0 and _runs_to_360(grid):
                    west, east = (west + 360, east + 360) if east < 0 else (0, 360)
                x += [west, east]
                y += [south, north]
                polygons.append(bytes(polygon.ExportToWkb()))
        window = grid.window_over(*grid.position(np.array(x), np.array(y)), -ALIGNMENT_TOLERANCE)
        return StudyArea(tuple(polygons), grid.crs, key), window

    def covers(self, grid: Grid) -> np.ndarray:
        """Which cells of `grid`, in the polygons' CRS, are inside."""
        with gdal_calls(tr("Cannot rasterise {key}. Repair its geometries.", key=self.name)):
            # GDAL 3.11 merged the vector "Memory" driver into "MEM".
            driver = "MEM" if int(gdal.VersionInfo()) >= 3110000 else "Memory"
            store = gdal.GetDriverByName(driver).Create("", 0, 0, 0, gdal.GDT_Unknown)
            layer = store.CreateLayer("area", self.crs.reference() if self.crs else None)
            for wkb in self.polygons:
                feature = ogr.Feature(layer.GetLayerDefn())
                feature.SetGeometryDirectly(ogr.CreateGeometryFromWkb(wkb))
                layer.CreateFeature(feature)
            mask = in_memory(grid, gdal.GDT_Byte)
            gdal.RasterizeLayer(mask, [1], layer, burn_values=[1])
            if _runs_to_360(grid):
                mask.SetGeoTransform((grid.transform[0] - 360, *grid.transform[1:]))
                gdal.RasterizeLayer(mask, [1], layer, burn_values=[1])
            must_have_succeeded()
            inside = mask.ReadAsArray() > 0
        return inside & self.within.covers(grid) if self.within else inside


def _near(shapes: list[ogr.Geometry], lon: np.ndarray, lat: np.ndarray) -> list[ogr.Geometry]:
    """The parts of shapes around some places. A local projection folds the rest of the globe."""
    if np.isnan(lon).all():
        return []
    (west, east), (south, north) = (
        np.nanpercentile(own, [0, 100]) + np.array([-1, 1]) * np.ptp(own[np.isfinite(own)]) / 4
        for own in (lon, lat)
    )
    box = ogr.CreateGeometryFromWkt(
        f"POLYGON(({west} {south},{east} {south},{east} {north},{west} {north},{west} {south}))"
    )
    parts = []
    for shape in shapes:
        left, right, bottom, top = shape.GetEnvelope()
        inside = west <= left and right <= east and south <= bottom and top <= north
        # Longitudes past 180° are not comparable with the box's.
        part = shape if inside or right > 181 else must(must(shape.MakeValid()).Intersection(box))
        if part.GetDimension() == 2 and not part.IsEmpty():
            parts.append(part)
    return parts


def _runs_to_360(grid: Grid) -> bool:
    return grid.crs.in_degrees and grid.bounds.east > 180.001
