"""Square patches of cells, over which anything smooth follows from its values at a few nodes."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..job import Job
from ..libraries import library
from ..matrices import product
from ..rasters.crs import Crs
from ..rasters.stack import Tile

SIDE = 64  # cells
DISTANCES_AT_ONCE = 2**18
# Chebyshev's nodes. With ten, a function of the distance to a site that is SMOOTH_BEYOND radii from
# the centre is interpolated to about 8 digits.
SMOOTH_BEYOND = 3
_NODES = SIDE / 2 * (1 + np.cos(np.pi * (np.arange(10) + 0.5) / 10))
_LAGRANGE = np.array(
    [
        np.prod([(np.arange(SIDE) + 0.5 - b) / (a - b) for b in _NODES if b != a], axis=0)
        for a in _NODES
    ]
)  # (nodes, cells) along one side


def places_km(crs: Crs, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Positions whose straight distances are km: through the globe, for degrees."""
    return crs.on_globe(x, y) if crs.in_degrees else np.column_stack([x, y]) * crs.km_per_unit


def distances_km(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return library("scipy.spatial.distance").cdist(first, second)


def from_centre(sites: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, float]:
    """How far each site is from the centre of some places, and how far the farthest place is."""
    centre = np.full((1, len(places)), 1 / len(places)) @ places
    return distances_km(centre, sites)[0], float(distances_km(centre, places).max())


@dataclass(frozen=True)
class Patch:
    """The valid cells that a tile has in one square. The nodes span the whole square."""

    indices: np.ndarray  # among the tile's valid cells
    places: np.ndarray
    nodes: np.ndarray
    rows: slice  # of the square, that the tile covers
    columns: slice
    valid: np.ndarray  # (rows, columns)

    def interpolate(self, at_nodes: np.ndarray) -> np.ndarray:
        """From (..., nodes) to (..., cells)."""
        down = _LAGRANGE[:, self.rows].T @ at_nodes.reshape(-1, len(_NODES), len(_NODES))
        values = product(down.reshape(-1, len(_NODES)), _LAGRANGE[:, self.columns])
        values = values.reshape(*at_nodes.shape[:-1], -1)
        return values if self.valid.all() else values.compress(self.valid.ravel(), axis=-1)


def patches(tile: Tile, job: Job) -> Iterator[Patch]:
    """The squares are counted from the CRS's origin, so neither tiles nor the extent move them."""
    grid = tile.grid.crop(tile.window)
    places = places_km(grid.crs, *tile.grid.centres(tile.cells))
    indices = np.cumsum(tile.valid).reshape(tile.valid.shape) - 1
    # The origin is often on a cell's edge or centre, where rounding error would decide.
    first = [int(np.floor(part + 0.29)) % -SIDE for part in grid.position(*np.zeros(2))]
    node_row, node_column = (part.ravel() for part in np.meshgrid(_NODES, _NODES, indexing="ij"))
    for top in range(first[1], grid.height, SIDE):
        for left in range(first[0], grid.width, SIDE):
            job.check()
            part = np.s_[max(top, 0) : top + SIDE, max(left, 0) : left + SIDE]
            valid = tile.valid[part]
            if valid.any():
                own = indices[part][valid]
                nodes = places_km(grid.crs, *grid.coordinates(left + node_column, top + node_row))
                rows, columns = (
                    slice(max(-top, 0), grid.height - top),
                    slice(max(-left, 0), grid.width - left),
                )
                yield Patch(own, places.take(own, axis=0), nodes, rows, columns, valid)
