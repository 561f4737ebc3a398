"""A lattice of cells in a CRS. Cells are numbered row by row from the top left."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..language import tr
from .crs import Crs, zone_km2

# In cells. Wide enough for CHELSA, whose grid is 1/60 of a cell off WorldClim's.
ALIGNMENT_TOLERANCE = 0.02
# A projection whose cells differ by less than this is treated as equal-area.
AREA_TOLERANCE = 0.02
_AREA_KNOTS = 33


class Window(NamedTuple):
    column: int
    row: int
    width: int
    height: int


class Bounds(NamedTuple):
    west: float
    south: float
    east: float
    north: float


@dataclass(frozen=True)
class Grid:
    crs: Crs
    transform: tuple[float, ...]  # GDAL's six coefficients
    width: int
    height: int

    @property
    def size(self) -> int:
        return self.width * self.height

    @property
    def cell_size(self) -> tuple[float, float]:
        _, a, b, _, c, d = self.transform
        return float(np.hypot(a, c)), float(np.hypot(b, d))

    @property
    def bounds(self) -> Bounds:
        x, y = self.lattice(2)
        return Bounds(x.min(), y.min(), x.max(), y.max())

    def coordinates(self, column: np.ndarray, row: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x0, a, b, y0, c, d = self.transform
        return x0 + a * column + b * row, y0 + c * column + d * row

    def position(self, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fractional column and row."""
        x0, a, b, y0, c, d = self.transform
        determinant = a * d - b * c
        dx, dy = x - x0, y - y0
        return (d * dx - b * dy) / determinant, (a * dy - c * dx) / determinant

    def lattice(self, points: int) -> tuple[np.ndarray, np.ndarray]:
        """Coordinates of points × points places spread from edge to edge."""
        row, column = np.mgrid[0 : self.height : points * 1j, 0 : self.width : points * 1j]
        return self.coordinates(column.ravel(), row.ravel())

    def centres(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        row, column = np.divmod(cells, self.width)
        return self.coordinates(column + 0.5, row + 0.5)

    def cells_at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The cell under each point, or -1. A point on a border goes east and south."""
        if self.crs.in_degrees:
            # Grids from 0 to 360° take western longitudes, and the other way round.
            west = self.bounds.west
            x = np.where(np.abs(x) > 360, np.nan, x + 360 * (x < west) - 360 * (x >= west + 360))
        # The nudge keeps rounding error from moving a point that lies on a border.
        column, row = (np.floor(part + 1e-9) for part in self.position(x, y))
        inside = (column >= 0) & (column < self.width) & (row >= 0) & (row < self.height)
        return np.where(inside, row * self.width + column, -1).astype(np.int64)

    def crop(self, window: Window) -> Grid:
        x, y = self.coordinates(np.array(window.column), np.array(window.row))
        _, a, b, _, c, d = self.transform
        return Grid(self.crs, (float(x), a, b, float(y), c, d), window.width, window.height)

    def window_over(self, column: np.ndarray, row: np.ndarray, margin: float) -> Window | None:
        """The cells spanned by fractional positions, widened by `margin` cells."""
        known = np.isfinite(column)
        if not known.any():
            return None
        left, top = (max(0, int(np.floor(p[known].min() - margin))) for p in (column, row))
        right = min(self.width, int(np.ceil(column[known].max() + margin)))
        bottom = min(self.height, int(np.ceil(row[known].max() + margin)))
        if right <= left or bottom <= top:
            return None
        return Window(left, top, right - left, bottom - top)

    def north_up(self) -> Grid:
        _, a, b, _, c, d = self.transform
        if a > 0 > d and b == c == 0:
            return self
        (dx, dy), (west, south, east, north) = self.cell_size, self.bounds
        return replace(
            self,
            transform=(west, dx, 0.0, north, 0.0, -dy),
            width=round((east - west) / dx),
            height=round((north - south) / dy),
        )

    def offset_in(self, other: Grid) -> tuple[int, int] | None:
        """The column and row of our first cell in `other`, if the two share their cells."""
        if not self.crs.same_as(other.crs):
            return None
        column, row = other.position(*self.lattice(2))
        left, top = round(column[0]), round(row[0])
        errors = (
            column - left - np.array([0, 1, 0, 1]) * self.width,
            row - top - np.array([0, 0, 1, 1]) * self.height,
        )
        return (left, top) if np.abs(errors).max() < ALIGNMENT_TOLERANCE else None

    def areas_km2(self, cells: np.ndarray) -> np.ndarray:
        """The true area of each cell of a north-up grid."""
        if self.crs.in_degrees:
            return self._row_areas[cells // self.width]
        knots = self._projected_areas
        if knots is None:
            return np.full(len(cells), self._nominal_area)
        row, column = np.divmod(cells, self.width)
        spans = _AREA_KNOTS - 1
        return bilinear(
            knots, (row + 0.5) * spans / self.height, (column + 0.5) * spans / self.width
        )

    def describe(self) -> str:
        return tr(
            "{width:,} × {height:,} cells of {dx:.6g} × {dy:.6g} in {crs}",
            width=self.width,
            height=self.height,
            dx=self.cell_size[0],
            dy=self.cell_size[1],
            crs=self.crs.name,
        )

    @property
    def _nominal_area(self) -> float:
        return self.cell_size[0] * self.cell_size[1] * self.crs.km_per_unit**2

    @cached_property
    def _row_areas(self) -> np.ndarray:
        edges = self.transform[3] + self.transform[5] * np.arange(self.height + 1)
        return np.maximum(-np.diff(zone_km2(edges)) * self.cell_size[0], 1e-15)

    @cached_property
    def _projected_areas(self) -> np.ndarray | None:
        """Cell areas on a coarse lattice, for projections such as Mercator that distort them."""
        if not self.crs or not self.crs.reference().IsProjected():
            return None
        (x, y), (dx, dy) = self.lattice(_AREA_KNOTS), self.cell_size
        step = 0.01 / self.crs.km_per_unit
        origin = self.crs.on_globe(x, y)
        east, north = self.crs.on_globe(x + step, y), self.crs.on_globe(x, y + step)
        areas = np.linalg.norm(np.cross(east - origin, north - origin), axis=1) * dx * dy / step**2
        areas[~(areas > 0)] = self._nominal_area
        if np.abs(areas / self._nominal_area - 1).max() < AREA_TOLERANCE:
            return None
        return areas.reshape(_AREA_KNOTS, _AREA_KNOTS)


def bilinear(table: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Values between a table's entries, short of its last row and column."""
    i, j = rows.astype(np.intp), columns.astype(np.intp)
    down, across = rows - i, columns - j
    upper = table[i, j] * (1 - across) + table[i, j + 1] * across
    lower = table[i + 1, j] * (1 - across) + table[i + 1, j + 1] * across
    return upper * (1 - down) + lower * down
