"""The tile runner: maps a function over a stack and writes the rasters that it yields."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, TypeVar

import numpy as np
from osgeo import gdal, gdal_array

from ..job import Job
from ..language import tr
from .gdal_calls import gdal_calls, must, must_have_succeeded
from .grid import Window
from .layers import CATEGORICAL_TAG
from .stack import TILE_SIDE, Stack, Tile

Summary = TypeVar("Summary")
PREVIEW_SIDE = 1000
NODATA = {"float32": -9999, "float64": -9999, "uint8": 255, "int16": -9999}


@dataclass
class RasterOutput:
    """One raster to compute: a band for each description. Without a path, only a preview is kept.

    Give it a path from `Outputs.stage`, which makes the write whole or absent.
    """

    description: str | Sequence[str]
    path: Path | None = None
    dtype: str = "float32"
    categorical: Sequence[str] = ()  # the descriptions of bands that hold classes

    @property
    def bands(self) -> Sequence[str]:
        return [self.description] if isinstance(self.description, str) else self.description


def map_tiles(stack: Stack, function: Callable[[Tile], Summary], job: Job) -> Iterator[Summary]:
    """Apply `function` to every tile on the job's threads; results come in a fixed order."""
    return job.map(lambda window: function(stack.read(window)), stack.windows())


def write_rasters(
    stack: Stack,
    function: Callable[[Tile], tuple[Sequence[np.ndarray], Summary]],
    outputs: Sequence[RasterOutput],
    job: Job,
    wanted: Callable[[list[np.ndarray]], np.ndarray] | None = None,
) -> tuple[list[np.ndarray], list[Summary]]:
    """Write what `function` gives for each tile's valid cells: an array per output, NaN for NoData.

    The array of an output with several bands is (bands, cells). Returns a small preview of each
    output's first band, and the summaries that `function` gave.

    `wanted` chooses other cells than those valid in every layer, given where each layer is valid.
    """

    def compute(tile: Tile) -> tuple[Window, list[np.ndarray], Summary]:
        if wanted:
            tile = replace(tile, valid=wanted(tile.valid_by_layer))
        results, summary = function(tile)
        blocks = []
        for output, result in zip(outputs, results):
            nodata = NODATA[output.dtype]
            block = np.full((len(output.bands), *tile.valid.shape), nodata, output.dtype)
            for band, row in zip(block, np.atleast_2d(result)):
                band.ravel()[tile.places] = np.where(np.isnan(row), nodata, row)
            blocks.append(block)
        return tile.window, blocks, summary

    writers = [_Writer(output, stack, job.threads) for output in outputs]
    summaries = []
    try:
        for window, blocks, summary in map_tiles(stack, compute, job):
            summaries.append(summary)
            for writer, block in zip(writers, blocks):
                writer.write(window, block)
    finally:
        for writer in writers:
            writer.close()
    return [writer.preview for writer in writers], summaries


class _Writer:
    def __init__(self, output: RasterOutput, stack: Stack, threads: int) -> None:
        grid = stack.grid
        self.nodata = NODATA[output.dtype]
        self.step = -(-max(grid.width, grid.height) // PREVIEW_SIDE)
        shape = (-(-grid.height // self.step), -(-grid.width // self.step))
        self.preview = np.full(shape, np.nan, np.float32)
        self.dataset = None
        if output.path is None:
            return
        self.failure = tr(
            "Cannot write {name}. Check the folder and its free space.", name=output.path.name
        )
        # Blocks must not straddle tiles: a compressed block written twice is stored twice.
        width, height = stack.tile_shape
        tiled = width % TILE_SIDE == height % TILE_SIDE == 0
        options = ["TILED=YES"] if tiled else [f"BLOCKYSIZE={min(height, grid.height)}"]
        options += ["COMPRESS=DEFLATE", "ZLEVEL=1", "BIGTIFF=IF_SAFER", "INTERLEAVE=BAND"]
        options += [f"NUM_THREADS={threads}"]  # or compression holds up the workers
        data_type = gdal_array.NumericTypeCodeToGDALTypeCode(np.dtype(output.dtype).type)
        with gdal_calls(self.failure):
            driver = gdal.GetDriverByName("GTiff")
            size = (grid.width, grid.height, len(output.bands))
            self.dataset = must(driver.Create(str(output.path), *size, data_type, options))
            self.dataset.SetGeoTransform(grid.transform)
            self.dataset.SetProjection(grid.crs.wkt)
            for number, description in enumerate(output.bands, 1):
                self.dataset.GetRasterBand(number).SetNoDataValue(self.nodata)
                self.dataset.GetRasterBand(number).SetDescription(description)
                if description in output.categorical:
                    self.dataset.GetRasterBand(number).SetMetadataItem(CATEGORICAL_TAG, "YES")

    def write(self, window: Window, block: np.ndarray) -> None:
        step = self.step
        few = block[0, -window.row % step :: step, -window.column % step :: step]
        top, left = -(-window.row // step), -(-window.column // step)
        shown = np.where(few == self.nodata, np.nan, few)
        self.preview[top : top + few.shape[0], left : left + few.shape[1]] = shown
        if self.dataset is not None:
            with gdal_calls(self.failure):
                for number, band in enumerate(block, 1):
                    self.dataset.GetRasterBand(number).WriteArray(band, window.column, window.row)
                self.dataset.FlushCache()
                must_have_succeeded()

    def close(self) -> None:
        """Every tile was flushed and checked, so all that can fail here has been reported."""
        with gdal_calls(""):
            self.dataset = None
