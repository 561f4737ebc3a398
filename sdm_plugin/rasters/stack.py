"""The predictor stack: a lazy, aligned view of any rasters, and the only reader of them."""

from __future__ import annotations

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
        self._idle_datasets: list[dict[str, gdal.Dataset]] = []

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

    def close(self) -> None:
        """Release the files, which Windows locks while they are open."""
        self._idle_datasets.clear()

    def __enter__(self) -> Stack:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def windows(self) -> list[Window]:
        width, height = self.tile_shape
        grid = self.grid
        return [
            Window(column, row, min(width, grid.width - column), min(height, grid.height - row))
            for row in range(0, grid.height, height)
            for column in range(0, grid.width, width)
        ]

    def read(self, window: Window) -> Tile:
        inside = self.area.covers(self.grid.crop(window)) if self.area else None
        if inside is not None and not inside.any():
            nothing = [inside] * len(self.layers)
            return Tile(self.grid, window, inside, nothing, nothing, self.layers)
        stored, valid = [], []
        with self._datasets() as datasets:
            for layer, offset in zip(self.layers, self._offsets):
                path = layer.file.path
                with gdal_calls(unreadable(path)):
                    if path not in datasets:
                        datasets[path] = open_dataset(path)
                    numbers, known = self._read_layer(layer, datasets[path], window, offset)
                stored.append(numbers)
                valid.append(known if inside is None else known & inside)
        return Tile(self.grid, window, np.logical_and.reduce(valid), stored, valid, self.layers)

    def sample(self, cells: np.ndarray, job: Job) -> np.ndarray:
        """Values at cells, NaN where a layer has none. Only the windows needed are read."""
        values = np.full((len(self.layers), len(cells)), np.nan)
        if not len(cells):
            return values
        row, column = np.divmod(cells, self.grid.width)
        tile_of = row // self.tile_shape[1] * self.grid.width + column // self.tile_shape[0]
        order = np.argsort(tile_of, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(tile_of[order])) + 1)

        def read_group(group: np.ndarray) -> np.ndarray:
            left, top = int(column[group].min()), int(row[group].min())
            across, down = column[group] - left, row[group] - top
            tile = self.read(Window(left, top, int(across.max()) + 1, int(down.max()) + 1))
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
        # Otherwise GDAL's block cache grows with the raster.
        for dataset in datasets.values():
            dataset.FlushCache()
        self._idle_datasets.append(datasets)


def _tile_shape(layers: Sequence[Layer], grid: Grid) -> tuple[int, int]:
    """Follow the files' own layout, so that no block is decompressed many times."""
    cells = max(TILE_SIDE**2, min(TILE_VALUES // len(layers), 4 * TILE_SIDE**2))
    in_strips = [layer.block[0] >= layer.grid.width for layer in layers]
    if all(in_strips) and grid.width <= cells:
        return grid.width, cells // grid.width
    height = 2 * TILE_SIDE if cells == 4 * TILE_SIDE**2 and not any(in_strips) else TILE_SIDE
    return cells // height // TILE_SIDE * TILE_SIDE, height
