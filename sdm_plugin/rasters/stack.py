"""The predictor stack: a lazy, aligned view of any rasters, and the only reader of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from osgeo import gdal

from ..errors import InputError
from ..job import Job
from ..language import tr
from ..sites import Predictor, Sites
from .alignment import common_grid, resample, resampling, with_known_crs
from .gdal_calls import gdal_calls
from .grid import Grid, Window
from .layers import Layer, natural_order, open_dataset, unreadable
from .study_area import StudyArea

MOST_PREDICTORS = 200
MOST_CELLS = 20_000_000_000  # twenty times the globe at 30 arc-seconds
TILE_SIDE = 256
TILE_VALUES = 2**21  # cells × layers held by one thread
_KEPT_VALUES = 2**25  # the largest stack whose tiles stay in memory between passes
_STRIP_VALUES = 2**23  # decompressed at once from a file that is stored in whole rows


@dataclass
class Tile:
    """The cells of a window that are valid in every layer.

    Nothing here is a cached_property, whose lock would queue the threads before Python 3.12.
    """

    grid: Grid
    window: Window
    valid: np.ndarray  # (height, width)
    stored: list[np.ndarray]  # by layer, (height, width)
    valid_by_layer: list[np.ndarray]
    layers: Sequence[Layer]

    def __post_init__(self) -> None:
        self.places = np.flatnonzero(self.valid)

    @property
    def cells(self) -> np.ndarray:
        column, row, width, _ = self.window
        skipped = self.places // width * (self.grid.width - width)
        return self.places + skipped + (row * self.grid.width + column)

    @property
    def values(self) -> np.ndarray:
        return self.values_at(self.places)

    def layer_values(self, index: int) -> np.ndarray:
        """One layer at the tile's places, NaN where it has no value."""
        values = self.layers[index].unpack(self.stored[index].take(self.places)).astype(float)
        return np.where(self.valid_by_layer[index].take(self.places), values, np.nan)

    def values_at(self, places: np.ndarray) -> np.ndarray:
        values = np.empty((len(self.layers), len(places)))
        for row, layer, stored in zip(values, self.layers, self.stored):
            row[:] = layer.unpack(stored.take(places))
        return values


class Stack:
    """Layers on one grid. Safe to read from several threads."""

    def __init__(self, layers: Sequence[Layer], grid: Grid, area: StudyArea | None = None) -> None:
        self.layers = list(layers)
        self.grid = grid
        self.area = area
        self.predictors = tuple(Predictor(layer.name, layer.categorical) for layer in layers)
        self.tile_shape = _tile_shape(layers, grid)
        self._offsets = [grid.offset_in(layer.grid) for layer in layers]
        self._last_of_file = {layer.file.path: index for index, layer in enumerate(layers)}
        self._idle_datasets: list[dict[str, gdal.Dataset]] = []
        self._kept: dict[Window, Tile | None] = {}

    @classmethod
    def align(cls, layers: Sequence[Layer], job: Job, area: StudyArea | None = None) -> Stack:
        """Put layers on their common grid, sorted by name so that their order never matters."""
        if not 0 < len(layers) <= MOST_PREDICTORS:
            raise InputError(
                tr(
                    "PREDICTORS holds {count} bands. Give between 1 and {most}.",
                    count=len(layers),
                    most=MOST_PREDICTORS,
                )
            )
        layers = with_known_crs(sorted(layers, key=lambda layer: natural_order(layer.name)), job)
        grid = common_grid(layers)
        if area:
            area, grid = area.on(grid)
        if grid.size > MOST_CELLS:
            raise InputError(
                tr(
                    "The rasters span {count:,} cells, and the limit is {most:,}. Set a STUDY_AREA "
                    "or use coarser rasters.",
                    count=grid.size,
                    most=MOST_CELLS,
                )
            )
        job.note(tr("Grid: {grid}.", grid=grid.describe()))
        for layer in layers:
            if grid.offset_in(layer.grid) is None:
                job.note(
                    tr(
                        "{name} is resampled to that grid ({method}).",
                        name=layer.name,
                        method=resampling(layer, grid),
                    )
                )
        return cls(layers, grid, area)

    def beside(self, layer: Layer, job: Job) -> Stack:
        """Another layer, seen on this stack's grid."""
        return Stack(with_known_crs([layer, *self.layers], job)[:1], self.grid)

    def for_writing(self, bands: int) -> Stack:
        """For an output of many more bands than the stack has: small tiles, and never thin ones."""
        stack = Stack(self.layers, self.grid, self.area)
        stack.tile_shape = (_tile_cells(bands) // TILE_SIDE**2 * TILE_SIDE, TILE_SIDE)
        return stack

    def close(self) -> None:
        """Release the tiles, and the files, which Windows locks while they are open."""
        self._idle_datasets.clear()
        self._kept.clear()

    def __enter__(self) -> Stack:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def keep_tiles_if_small(self) -> None:
        """For work that makes several passes. A country cut from global strips is slow to read."""
        if not self._kept and self.grid.size * len(self.layers) <= _KEPT_VALUES:
            self._kept = dict.fromkeys(self.windows())

    def windows(self) -> list[Window]:
        width, height = self.tile_shape
        return [
            self._window_at(column, row)
            for row in range(0, self.grid.height, height)
            for column in range(0, self.grid.width, width)
        ]

    def _window_at(self, column: int, row: int) -> Window:
        (width, height), grid = self.tile_shape, self.grid
        left, top = column - column % width, row - row % height
        return Window(left, top, min(width, grid.width - left), min(height, grid.height - top))

    def read(self, window: Window) -> Tile:
        tile = self._kept.get(window) or self._read(window)
        if window in self._kept:
            self._kept[window] = tile
        return tile

    def _read(self, window: Window) -> Tile:
        inside = self.area.covers(self.grid.crop(window)) if self.area else None
        if inside is not None and not inside.any():
            nothing = [inside] * len(self.layers)
            return Tile(self.grid, window, inside, nothing, nothing, self.layers)
        stored, valid = [], []
        with self._datasets() as datasets:
            for index, (layer, offset) in enumerate(zip(self.layers, self._offsets)):
                path = layer.file.path
                with gdal_calls(unreadable(path)):
                    if path not in datasets:
                        datasets[path] = open_dataset(path)
                    numbers, known = self._read_layer(layer, datasets[path], window, offset)
                    # Otherwise GDAL's block cache grows with the raster.
                    if index == self._last_of_file[path]:
                        datasets[path].FlushCache()
                stored.append(numbers)
                valid.append(known if inside is None else known & inside)
        return Tile(self.grid, window, np.logical_and.reduce(valid), stored, valid, self.layers)

    def sample(self, cells: np.ndarray, job: Job) -> np.ndarray:
        """Values at cells; NaN where a layer has none, or for -1. Reads only the windows needed."""
        values = np.full((len(self.layers), len(cells)), np.nan)
        inside = np.flatnonzero(cells >= 0)
        if not len(inside):
            return values
        row, column = np.divmod(cells, self.grid.width)
        tile_of = row // self.tile_shape[1] * self.grid.width + column // self.tile_shape[0]
        order = inside[np.argsort(tile_of[inside], kind="stable")]
        groups = np.split(order, np.flatnonzero(np.diff(tile_of[order])) + 1)

        def read_group(group: np.ndarray) -> np.ndarray:
            left, top = int(column[group].min()), int(row[group].min())
            right, bottom = int(column[group].max()) + 1, int(row[group].max()) + 1
            tile = self._kept.get(self._window_at(left, top)) or self._read(
                Window(left, top, right - left, bottom - top)
            )
            across, down = column[group] - tile.window.column, row[group] - tile.window.row
            places = down * tile.window.width + across
            known = [valid.take(places) for valid in tile.valid_by_layer]
            return np.where(known, tile.values_at(places), np.nan)

        for group, found in zip(groups, job.map(read_group, groups)):
            values[:, group] = found
        return values

    def sites(self, cells: np.ndarray, values: np.ndarray) -> Sites:
        return Sites(cells, values, *self.grid.centres(cells))

    def _read_layer(
        self, layer: Layer, dataset: gdal.Dataset, window: Window, offset: tuple[int, int] | None
    ) -> tuple[np.ndarray, np.ndarray]:
        if offset is not None:
            own = Window(window.column + offset[0], window.row + offset[1], *window[2:])
            right, bottom = own.column + own.width, own.row + own.height
            if min(own) >= 0 and right <= layer.grid.width and bottom <= layer.grid.height:
                return layer.read(dataset, own)
        method = resampling(layer, self.grid) if offset is None else "near"
        stored = resample(layer, dataset, self.grid.crop(window), method)
        return stored, ~np.isnan(stored)

    @contextmanager
    def _datasets(self) -> Iterator[dict[str, gdal.Dataset]]:
        """Lend open files to one thread, since GDAL's datasets cannot be shared."""
        try:
            datasets = self._idle_datasets.pop()
        except IndexError:
            datasets = {}
        yield datasets
        self._idle_datasets.append(datasets)


def _tile_cells(bands: int) -> int:
    return max(TILE_SIDE**2, min(TILE_VALUES // bands, 4 * TILE_SIDE**2))


def _tile_shape(layers: Sequence[Layer], grid: Grid) -> tuple[int, int]:
    """Follow the files' own layout, so that no block is decompressed many times."""
    cells = _tile_cells(len(layers))
    in_strips = [layer.block[0] >= layer.grid.width for layer in layers]
    if all(in_strips) and grid.width <= cells:
        row_values: Counter[str] = Counter()
        for layer in layers:
            row_values[layer.file.path] += layer.grid.width
        return grid.width, max(
            1, min(cells // grid.width, _STRIP_VALUES // max(row_values.values()))
        )
    height = 2 * TILE_SIDE if cells == 4 * TILE_SIDE**2 and not any(in_strips) else TILE_SIDE
    return cells // height // TILE_SIDE * TILE_SIDE, height
