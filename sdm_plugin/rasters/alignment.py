"""Choosing the common grid of several layers, and resampling a layer onto it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from osgeo import gdal

from ..errors import InputError
from ..job import Job
from ..language import tr
from .crs import WGS84
from .gdal_calls import must
from .grid import ALIGNMENT_TOLERANCE, Grid, Window
from .layers import Layer

MOST_SOURCE_CELLS = 2**21  # read at once while resampling
_LATTICE = 21


def with_known_crs(layers: Sequence[Layer], job: Job) -> list[Layer]:
    """Give a CRS to layers that state none, as ESRI ASCII grids often do."""
    stated = sorted({layer.grid for layer in layers if layer.grid.crs}, key=_coarsest_first)
    result = []
    for layer in layers:
        if not layer.grid.crs:
            west, south, east, north = layer.grid.bounds
            degrees = west >= -181 and east <= 361 and south >= -91 and north <= 91
            fitting = [grid.crs for grid in stated if grid.crs.in_degrees == degrees]
            if fitting or degrees:
                crs = fitting[0] if fitting else WGS84
                layer = replace(layer, grid=replace(layer.grid, crs=crs))
                job.warn(
                    tr(
                        "{name} has no CRS and was read as {crs}. If that is wrong, assign its "
                        "CRS.",
                        name=layer.name,
                        crs=crs.name,
                    )
                )
            elif stated:
                raise InputError(tr("{name} has no CRS. Assign it one.", name=layer.name))
        result.append(layer)
    return result


def common_grid(layers: Sequence[Layer]) -> Grid:
    """The grid that most continuous layers share, cut to where all layers overlap.

    Among equally common grids the coarsest wins, so the order of the list never matters.
    """
    _refuse_mixed_longitudes(layers)
    voters = [layer for layer in layers if not layer.categorical] or layers
    counts = Counter(layer.grid.north_up() for layer in voters)
    votes = {
        grid: sum(count for other, count in counts.items() if grid.offset_in(other) is not None)
        for grid in counts
    }
    grid = min(votes, key=lambda grid: (-votes[grid], _coarsest_first(grid)))
    for layer in layers:
        window = _overlap(grid, layer.grid)
        if window is None:
            raise InputError(
                tr(
                    "{name} ({path}) does not overlap the other rasters. Check its CRS, or leave "
                    "it out.",
                    name=layer.name,
                    path=layer.file.path,
                )
            )
        grid = grid.crop(window)
    return grid


def resampling(layer: Layer, grid: Grid) -> str:
    """GDAL's name for the method that brings `layer` onto `grid`."""
    if _cell_km2(layer.grid) < 0.5 * _cell_km2(grid):
        return "mode" if layer.categorical else "average"
    return "near" if layer.categorical else "bilinear"


def resample(layer: Layer, dataset: gdal.Dataset, target: Grid, method: str) -> np.ndarray:
    """The layer's stored numbers on `target`, with NaN where it has none."""
    column, row = layer.grid.position(*target.crs.to(layer.grid.crs, *target.lattice(_LATTICE)))
    window = layer.grid.window_over(column, row, 2)
    if window and not target.crs.same_as(layer.grid.crs):
        # Edges bend between the lattice's points.
        window = layer.grid.window_over(column, row, 2 + max(window[2:]) / (_LATTICE - 1))
    if window is None:
        return np.full((target.height, target.width), np.nan)
    if window.width * window.height > MOST_SOURCE_CELLS and target.size > 1:
        axis, halves = _halves(target)
        return np.concatenate([resample(layer, dataset, half, method) for half in halves], axis)
    # Warping a cleaned copy keeps NaN, NoData and masked cells alike out of the averages.
    stored, valid = layer.read(dataset, window)
    dataset.FlushCache()
    source = in_memory(layer.grid.crop(window), gdal.GDT_Float64)
    source.GetRasterBand(1).WriteArray(np.where(valid, stored, np.nan))
    result = in_memory(target, gdal.GDT_Float64)
    result.GetRasterBand(1).Fill(np.nan)  # GDAL leaves it untouched if the source only adjoins it
    options = gdal.WarpOptions(
        resampleAlg=method,
        srcNodata="nan",
        dstNodata="nan",
        # An exact transform and a fixed kernel make a cell independent of its window.
        errorThreshold=0,
        warpOptions=["INIT_DEST=NO_DATA", "XSCALE=1", "YSCALE=1"],
    )
    must(gdal.Warp(result, source, options=options) or None)
    return result.ReadAsArray()


def in_memory(grid: Grid, data_type: int) -> gdal.Dataset:
    dataset = must(gdal.GetDriverByName("MEM").Create("", grid.width, grid.height, 1, data_type))
    dataset.SetGeoTransform(grid.transform)
    dataset.SetProjection(grid.crs.wkt)
    return dataset


def _halves(grid: Grid) -> tuple[int, list[Grid]]:
    width, height = grid.width, grid.height
    if width > height:
        windows = [Window(0, 0, width // 2, height), Window(width // 2, 0, -(-width // 2), height)]
    else:
        windows = [Window(0, 0, width, height // 2), Window(0, height // 2, width, -(-height // 2))]
    return int(width > height), [grid.crop(window) for window in windows]


def _overlap(grid: Grid, other: Grid) -> Window | None:
    if other.crs.same_as(grid.crs):
        return grid.window_over(*grid.position(*other.lattice(2)), -ALIGNMENT_TOLERANCE)
    # A global layer does not project onto a local grid, nor does a coarse lattice find a small
    # layer, so look from both sides.
    x, y = grid.lattice(101)
    covered = other.cells_at(*grid.crs.to(other.crs, x, y)) >= 0
    inner_x, inner_y = other.crs.to(grid.crs, *other.lattice(101))
    inside = grid.cells_at(inner_x, inner_y) >= 0
    position = grid.position(np.r_[x[covered], inner_x[inside]], np.r_[y[covered], inner_y[inside]])
    return grid.window_over(*position, max(grid.width, grid.height) / 100)


def _cell_km2(grid: Grid) -> float:
    area = grid.cell_size[0] * grid.cell_size[1] * grid.crs.km_per_unit**2
    if grid.crs.in_degrees:
        area *= np.cos(np.radians((grid.bounds.south + grid.bounds.north) / 2))
    return float(area)


def _coarsest_first(grid: Grid) -> tuple[float, tuple[float, ...], int, str]:
    return -_cell_km2(grid), grid.transform, grid.size, grid.crs.definition


def _refuse_mixed_longitudes(layers: Sequence[Layer]) -> None:
    degrees = [layer for layer in layers if layer.grid.crs.in_degrees]
    eastern = [layer for layer in degrees if layer.grid.bounds.east > 185]
    western = [layer for layer in degrees if layer.grid.bounds.west < -5]
    if eastern and western and eastern[0].grid != western[0].grid:
        raise InputError(
            tr(
                "{eastern} counts longitude from 0 to 360° and {western} from −180 to 180°. "
                "Warp one to the other's convention.",
                eastern=eastern[0].name,
                western=western[0].name,
            )
        )
