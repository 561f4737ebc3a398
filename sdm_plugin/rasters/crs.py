"""Coordinate reference systems as plain values that threads can share."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from osgeo import osr

from ..language import tr
from .gdal_calls import gdal_calls, must

EQUATORIAL_RADIUS_KM = 6378.137
ECCENTRICITY_SQUARED = 0.00669437999014
MEAN_RADIUS_KM = 6371.0088


@dataclass(frozen=True)
class Crs:
    """A CRS as WKT or an authority code; empty if unknown. x is always east."""

    definition: str = ""

    def __bool__(self) -> bool:
        return bool(self.definition)

    def reference(self) -> osr.SpatialReference:
        with gdal_calls(tr("A CRS is not valid. Assign the layer a known CRS.")):
            reference = osr.SpatialReference()
            if self and reference.SetFromUserInput(self.definition):
                must(None)
            reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
        return reference

    @cached_property
    def wkt(self) -> str:
        return self.reference().ExportToWkt(["FORMAT=WKT2_2018"]) if self else ""

    @cached_property
    def name(self) -> str:
        return self.reference().GetName() if self else tr("no CRS")

    @cached_property
    def in_degrees(self) -> bool:
        return bool(self and self.reference().IsGeographic())

    @cached_property
    def km_per_unit(self) -> float:
        if self.in_degrees:
            return float(np.radians(MEAN_RADIUS_KM))
        return self.reference().GetLinearUnits() / 1000 if self else 0.001

    def same_as(self, other: Crs) -> bool:
        return self == other or (bool(self and other) and _equivalent(self, other))

    def to(self, target: Crs, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Transform points; those that the target cannot hold become NaN."""
        if self.same_as(target) or not len(x):
            return x, y
        failure = tr(
            "Cannot transform from {source} to {target}. Check each layer's CRS.",
            source=self.name,
            target=target.name,
        )
        with gdal_calls(failure):
            transform = must(
                osr.CreateCoordinateTransformation(self.reference(), target.reference())
            )
            moved = np.array(transform.TransformPoints(np.column_stack([x, y]).tolist()))
        moved[~np.isfinite(moved).all(axis=1)] = np.nan
        return moved[:, 0], moved[:, 1]

    def on_globe(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """Earth-centred positions in km on the WGS 84 ellipsoid, shape (points, 3)."""
        lon, lat = np.radians((x, y) if self.in_degrees else self.to(WGS84, x, y))
        radius = EQUATORIAL_RADIUS_KM / np.sqrt(1 - ECCENTRICITY_SQUARED * np.sin(lat) ** 2)
        ring = radius * np.cos(lat)
        height = radius * (1 - ECCENTRICITY_SQUARED) * np.sin(lat)
        return np.column_stack([ring * np.cos(lon), ring * np.sin(lon), height])


WGS84 = Crs("EPSG:4326")


@cache
def _equivalent(first: Crs, second: Crs) -> bool:
    options = [
        "IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES",
        "CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS",
    ]
    return bool(first.reference().IsSame(second.reference(), options))


def chord_km(distance_km: float) -> float:
    """The straight line through the globe that spans a distance along its surface."""
    return 2 * MEAN_RADIUS_KM * float(np.sin(min(distance_km / MEAN_RADIUS_KM, np.pi) / 2))


def zone_km2(latitude: np.ndarray) -> np.ndarray:
    """The ellipsoid's area from the equator to a latitude, per degree of longitude."""
    e = np.sqrt(ECCENTRICITY_SQUARED)
    sine = np.sin(np.radians(np.clip(latitude, -90, 90)))
    authalic = sine / (1 - (e * sine) ** 2) + np.arctanh(e * sine) / e
    return np.radians(1) * EQUATORIAL_RADIUS_KM**2 * (1 - e * e) * authalic / 2
