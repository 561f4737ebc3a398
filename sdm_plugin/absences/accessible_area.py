"""The area that a species could have reached, as polygons around its records."""

from __future__ import annotations

import numpy as np
from osgeo import ogr

from ..job import Job
from ..language import later, tr
from ..options import Option
from ..rasters.crs import MEAN_RADIUS_KM, WGS84
from ..rasters.gdal_calls import gdal_calls, must
from ..records.thinning import thin

SHAPE = Option("SHAPE", later("Shape"), "buffer", choices=("buffer", "hull"), advanced=False)
BUFFER_KM = Option("BUFFER_KM", later("Buffer in km"), 300.0, 0.001, 10_000, advanced=False)
_SIDE_POINTS = 37


def accessible_area(lon: np.ndarray, lat: np.ndarray, shape: str, km: float, job: Job) -> bytes:
    """A multipolygon in WGS 84, as WKB: geodesic discs around the points, or their convex hull."""
    # Points this close together move the outline by at most 2% of the buffer.
    chosen = thin(WGS84.on_globe(lon, lat), km / 50, job)
    lon, lat = _unwrapped(lon[chosen]), lat[chosen]
    with gdal_calls(tr("Cannot build the accessible area. Check the records' coordinates.")):
        discs = ogr.Geometry(ogr.wkbMultiPolygon)
        for centre in zip(lon, lat):
            discs.AddGeometry(_disc(*centre, km))
        job.advance(0.5)
        area = must(discs.ConvexHull() if shape == "hull" else discs.UnionCascaded())
        pieces = ogr.Geometry(ogr.wkbMultiPolygon)
        for shift in (-360, 0, 360):
            world = _polygon(np.array([-180, 180, 180, -180]) - shift, np.array([-90, -90, 90, 90]))
            for piece in _polygons(must(area.Intersection(world))):
                pieces.AddGeometry(_shifted(piece, shift))
        return bytes(ogr.ForceToMultiPolygon(must(pieces.UnionCascaded())).ExportToWkb())


def _unwrapped(lon: np.ndarray) -> np.ndarray:
    """Longitudes that run on across 180° if that keeps them closer together."""
    ordered = np.sort((lon + 180) % 360 - 180)
    west = ordered[np.diff(ordered, prepend=ordered[-1] - 360).argmax()]
    return west + (lon - west + 1e-9) % 360


def _disc(lon: float, lat: float, km: float) -> ogr.Geometry:
    """Built from its width at each latitude, which also holds for a disc over a pole."""
    radius, centre = km / MEAN_RADIUS_KM, np.radians(lat)
    rows = (centre + radius * np.cos(np.linspace(0, np.pi, _SIDE_POINTS))).clip(
        -np.pi / 2, np.pi / 2
    )
    share = (np.sin(radius / 2) ** 2 - np.sin((rows - centre) / 2) ** 2) / (
        np.cos(rows) * np.cos(centre)
    )
    half = np.degrees(2 * np.arcsin(np.sqrt(share.clip(0, 1))))
    return _polygon(
        np.r_[lon + half, lon - half[::-1]], np.degrees(np.r_[rows, rows[::-1]])
    ).Buffer(0)


def _polygon(x: np.ndarray, y: np.ndarray) -> ogr.Geometry:
    polygon = ogr.Geometry(ogr.wkbPolygon)
    polygon.AddGeometry(_ring(x, y))
    return polygon


def _ring(x: np.ndarray, y: np.ndarray) -> ogr.Geometry:
    ring = ogr.Geometry(ogr.wkbLinearRing)
    for point in zip(x.astype(float).tolist(), y.astype(float).tolist()):
        ring.AddPoint_2D(*point)
    ring.CloseRings()
    return ring


def _polygons(shape: ogr.Geometry) -> list[ogr.Geometry]:
    if shape.GetGeometryType() == ogr.wkbPolygon:
        return [] if shape.IsEmpty() else [shape.Clone()]
    return [polygon for part in shape for polygon in _polygons(part)]


def _shifted(polygon: ogr.Geometry, degrees: float) -> ogr.Geometry:
    moved = ogr.Geometry(ogr.wkbPolygon)
    for ring in polygon:
        x, y = np.array(ring.GetPoints()).T
        moved.AddGeometry(_ring(x + degrees, y))
    return moved
