"""A kernel density of records: a surface of sampling effort for biased draws."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import later, tr
from ..libraries import kd_tree
from ..options import Option, Settings
from ..rasters.grid import bilinear
from ..rasters.stack import Stack, Tile
from ..rasters.tiles import RasterOutput, write_rasters
from ..records.locate import cells_of
from ..records.records import Records

BANDWIDTH_KM = Option(
    "BANDWIDTH_KM",
    later("Bandwidth in km (Scott's rule if not set)"),
    None,
    0.001,
    3000,
    advanced=False,
    kind=float,
)
_REACH = 4.5  # bandwidths
_BATCH = 2048


def map_density(
    records: Records, stack: Stack, path: Path | None, settings: Settings, job: Job
) -> float:
    """Write records per 1,000 km², by a Gaussian kernel on the globe. Returns about its peak."""
    grid = stack.grid
    if not grid.crs:
        raise InputError(tr("Distances in km need the rasters' CRS. Assign it."))
    inside = records[cells_of(records, grid) >= 0]
    if not len(inside):
        raise InputError(
            tr("No point of {table} lies on the rasters. Check its CRS.", table=records.name)
        )
    places = (records.crs or grid.crs).on_globe(inside.x, inside.y)
    cell_km = max(grid.cell_size) * grid.crs.km_per_unit
    scott = np.sqrt(places.var(axis=0).sum() / 2) * len(places) ** (-1 / 6)
    bandwidth = max(BANDWIDTH_KM(settings) or scott, cell_km / 2)
    job.note(
        tr(
            "Density of {count:,} records, with a bandwidth of {km:.4g} km.",
            count=len(places),
            km=bandwidth,
        )
    )
    # Records much closer than the bandwidth act as one, and so do cells.
    _, cube = np.unique(np.floor(places / (bandwidth / 4)), axis=0, return_inverse=True)
    counts = np.bincount(cube.ravel())
    tree = kd_tree(np.column_stack([np.bincount(cube.ravel(), axis) / counts for axis in places.T]))
    step = max(1, int(bandwidth / cell_km / 5))

    def at_nodes(columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        x, y = grid.coordinates(*(own.ravel() * step + 0.5 for own in np.meshgrid(columns, rows)))
        nodes, sums = np.nan_to_num(grid.crs.on_globe(x, y)), []
        for batch in np.array_split(nodes, 1 + len(nodes) // _BATCH):
            job.check()
            pairs = kd_tree(batch).sparse_distance_matrix(
                tree, _REACH * bandwidth, output_type="ndarray"
            )
            kernel = counts[pairs["j"]] * np.exp(-0.5 * (pairs["v"] / bandwidth) ** 2)
            sums.append(np.bincount(pairs["i"], kernel, len(batch)))
        return np.concatenate(sums).reshape(len(rows), -1) * 1000 / (2 * np.pi * bandwidth**2)

    def density(tile: Tile) -> tuple[list[np.ndarray], float]:
        if not len(tile.places):
            return [np.empty(0)], 0.0
        row, column = (own / step for own in np.divmod(tile.cells, grid.width))
        columns, rows = (np.arange(int(own.min()), int(own.max()) + 2) for own in (column, row))
        values = bilinear(at_nodes(columns, rows), row - rows[0], column - columns[0])
        return [values], float(values.max())

    return max(write_rasters(stack, density, [RasterOutput("record_density", path)], job)[1])
