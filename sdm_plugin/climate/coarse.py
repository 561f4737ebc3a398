"""A climate model's coarse grid, cut to a fine one, and interpolation from it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import tr
from ..rasters.grid import Grid, Window
from ..rasters.layers import Layer
from ..rasters.stack import Stack

MOST_VALUES = 50_000_000  # coarse cells × bands, all held in memory
REACH = 2  # coarse cells over which a value is carried into a gap, such as a masked coast


@dataclass(frozen=True)
class Coarse:
    grid: Grid
    fine: Grid
    shift: float  # takes the fine grid's longitudes to the coarse grid's convention
    window: Window  # on a global grid, it may run over the seam

    @classmethod
    def around(cls, fine: Grid, grid: Grid, bands: int) -> Coarse:
        x, y = fine.crs.to(grid.crs, *fine.lattice(51))
        known = np.isfinite(x)
        x, y, shift, window = x[known], y[known], 0.0, None
        if len(x):
            west, _, east, _ = grid.bounds
            if grid.crs.in_degrees:
                shift = 360 * round((west + east - x.min() - x.max()) / 720)
            column, row = grid.position(x + shift, y)
            window = grid.window_over(column, row, REACH)
            if window and grid.crs.in_degrees and abs(east - west - 360) < grid.cell_size[0] / 2:
                left = int(np.floor(column.min())) - REACH
                window = window._replace(column=left, width=int(column.max()) + REACH + 1 - left)
        if window is None:
            raise InputError(tr("HISTORICAL does not overlap BASELINE. Check the CRS of both."))
        if window.width * window.height * bands > MOST_VALUES:
            raise InputError(
                tr(
                    "HISTORICAL holds more than {most:,} values over BASELINE. Give fewer bands at "
                    "a time, or set a STUDY_AREA.",
                    most=MOST_VALUES,
                )
            )
        return cls(grid, fine, shift, window)

    @property
    def cells(self) -> np.ndarray:
        """(rows, columns) of cell numbers."""
        column, row, width, height = self.window
        columns = np.arange(column, column + width) % self.grid.width
        return np.arange(row, row + height)[:, None] * self.grid.width + columns

    def read(self, layers: Sequence[Layer], job: Job) -> np.ndarray:
        with Stack(layers, self.grid) as stack:
            return stack.sample(self.cells.ravel(), job).reshape(-1, *self.cells.shape)

    def bilinear(self, fields: np.ndarray, cells: np.ndarray) -> np.ndarray:
        """(fields, cells) at fine cells; level beyond the outer centres, and NaN off the grid."""
        x, y = self.fine.crs.to(self.grid.crs, *self.fine.centres(cells))
        left, top, width, height = self.window
        column, row = self.grid.position(x + self.shift, y)
        column, row = column - left, row - top
        inside = (column >= 0) & (column <= width) & (row >= 0) & (row <= height)
        across, j = np.modf(np.where(inside, column - 0.5, 0).clip(0, width - 1))
        down, i = np.modf(np.where(inside, row - 0.5, 0).clip(0, height - 1))
        corner = (i * width + j).astype(int)
        east, south = across > 0, (down > 0) * width
        corners = (corner, corner + east, corner + south, corner + south + east)
        across[~inside] = np.nan
        result = np.empty((len(fields), len(cells)), np.float32)
        for own, field in zip(result, fields):
            a, b, c, d = (field.take(index) for index in corners)
            own[:] = (a + (b - a) * across) * (1 - down) + (c + (d - c) * across) * down
        return result


def filled(field: np.ndarray) -> np.ndarray:
    """With gaps filled from their neighbours' mean, as far as REACH."""
    height, width = field.shape
    for _ in range(REACH):
        padded = np.pad(field, 1, constant_values=np.nan)
        total, count = np.zeros((2, height, width))
        for row, column in np.ndindex(3, 3):
            neighbour = padded[row : row + height, column : column + width]
            total += np.nan_to_num(neighbour)
            count += ~np.isnan(neighbour)
        field = np.where(np.isnan(field), total / np.where(count, count, np.nan), field)
    return field
