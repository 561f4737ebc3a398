"""A map that is already on disk, read back for a report or a preview."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass

import numpy as np

from ..job import Job
from ..rasters.grid import Grid
from ..rasters.layers import Layer
from ..rasters.stack import Stack, Tile
from ..rasters.tiles import RasterOutput, write_rasters


@dataclass(frozen=True)
class FinishedMap:
    grid: Grid
    preview: np.ndarray
    km2: float
    km2_reaching: np.ndarray  # the true area at or above each level, over every cell

    @classmethod
    def read(cls, layer: Layer, job: Job, levels: Sequence[float] = ()) -> FinishedMap:
        """`levels` ascend, and are compared as float32, like the thresholds that made the map."""
        edges = np.array(levels, np.float32)

        def measure(tile: Tile) -> tuple[list[np.ndarray], np.ndarray]:
            (values,) = tile.values
            passed = np.searchsorted(edges, values.astype(np.float32), "right")
            areas = layer.grid.areas_km2(tile.cells)
            return [values], np.bincount(passed, areas, len(edges) + 1)

        with closing(Stack([layer], layer.grid)) as stack:
            (preview,), areas = write_rasters(stack, measure, [RasterOutput(layer.name)], job)
        reaching = np.sum(areas, axis=0)[::-1].cumsum()[::-1]
        return cls(layer.grid, preview, float(reaching[0]), reaching[1:])
