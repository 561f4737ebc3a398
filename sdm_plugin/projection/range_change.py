"""What a range loses, keeps and gains between two binary maps, by true area."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import tr
from ..rasters.alignment import common_grid, with_known_crs
from ..rasters.crs import MEAN_RADIUS_KM, WGS84
from ..rasters.grid import Grid, Window
from ..rasters.layers import Layer
from ..rasters.stack import Stack, Tile
from ..rasters.study_area import StudyArea
from ..rasters.tiles import RasterOutput, map_tiles, write_rasters

# The first four are the map's codes plus 2. The codes are biomod2's: future − 2 × current.
LOST, KEPT, NEVER, GAINED, UNCOMPARED_RANGE, UNCOMPARED_REST = range(6)
# What is summed for each of those classes, each weighted by cell area.
AREA, GLOBE, LATITUDE, AREA_WITH_HEIGHT, HEIGHT = 0, slice(1, 4), 4, 5, 6
_TALLY_SHAPE = (6, 7)
MOST_ZONES = 5_000
MEASURES = (
    *("LOST_KM2", "KEPT_KM2", "GAINED_KM2", "UNCOMPARED_KM2", "UNCOMPARED_RANGE_KM2"),
    *("CURRENT_KM2", "FUTURE_KM2", "FUTURE_NO_DISPERSAL_KM2"),
    *("LOSS_PERCENT", "GAIN_PERCENT", "CHANGE_PERCENT", "CHANGE_NO_DISPERSAL_PERCENT"),
    *("SHIFT_KM", "SHIFT_BEARING", "NORTHWARD_SHIFT_KM", "ELEVATION_SHIFT"),
    *("SHIFT_NO_DISPERSAL_KM", "ELEVATION_SHIFT_NO_DISPERSAL"),
)


@dataclass(frozen=True)
class Change:
    grid: Grid
    preview: np.ndarray
    whole: dict[str, float]  # MEASURES, NaN where undefined
    zones: dict[str, dict[str, float]]

    def rows(self) -> list[dict[str, object]]:
        return [
            {"zone": zone, **{key.lower(): value for key, value in measures.items()}}
            for zone, measures in [(tr("Whole map"), self.whole), *self.zones.items()]
        ]


def range_change(
    current: Layer,
    future: Layer,
    path: Path | None,
    job: Job,
    dem: Layer | None = None,
    zones: Mapping[str, StudyArea] | None = None,
) -> Change:
    """The map of change, on the current map's grid, and its measures."""
    zones = zones or {}
    if len(zones) > MOST_ZONES:
        raise InputError(
            tr("ZONES holds more than {most:,} zones. Group them by ZONE_FIELD.", most=MOST_ZONES)
        )
    for layer in (current, future):
        if layer.nodata in (0, 1):
            raise InputError(
                tr(
                    "{name} declares {value:g} as NoData, so its cells of that value would not be "
                    "compared. Give it another NoData value, such as 255.",
                    name=layer.name,
                    value=layer.nodata,
                )
            )
    maps = [replace(layer, categorical=True) for layer in (current, future)]
    layers = with_known_crs([*maps, *([dem] if dem else [])], job)
    for other in layers[1:]:
        common_grid([layers[0], other])  # refuses what does not overlap
    grid, future_grid = (layer.grid.north_up() for layer in layers[:2])
    offset = future_grid.offset_in(grid)
    if offset is None:
        job.note(tr("{name} is resampled to the current map's grid.", name=future.name))

    with Stack(layers, grid) as stack:
        placed = _place(zones, grid)

        def compare(tile: Tile) -> tuple[list[np.ndarray], dict[int, np.ndarray]]:
            now, then = (_binary(tile, index) for index in (0, 1))
            codes = then - 2 * now
            classes = np.where(now == 1, UNCOMPARED_RANGE, UNCOMPARED_REST)
            classes = np.where(np.isnan(codes), classes, codes + 2).astype(int)
            heights = tile.layer_values(2) if dem else None
            return [codes], _tallies(tile, classes, heights, placed)

        output = RasterOutput("range_change", path, "int16")
        previews, parts = write_rasters(
            stack, compare, [output], job.part(0, 0.9), lambda valid: valid[0] | valid[1]
        )
    if offset != (0, 0) or future_grid.width > grid.width or future_grid.height > grid.height:
        parts += _beyond(layers[1], grid, zones, job.part(0.9, 1))
    totals = np.zeros((1 + len(zones), *_TALLY_SHAPE))
    for part in parts:
        for index, tally in part.items():
            totals[index] += tally
    if not totals[0, :UNCOMPARED_RANGE, AREA].any():
        raise InputError(tr("No cell has data in both maps. Check their extents and CRS."))
    whole, *by_zone = map(_measures, totals)
    if whole["UNCOMPARED_RANGE_KM2"]:
        job.warn(
            tr(
                "{area:,.0f} km² of the current range has no data in the future map. It counts "
                "as uncompared, not as lost.",
                area=whole["UNCOMPARED_RANGE_KM2"],
            )
        )
    return Change(grid, previews[0], whole, dict(zip(zones, by_zone)))


def _binary(tile: Tile, index: int) -> np.ndarray:
    values = tile.layer_values(index)
    if len(other := values[(values != 0) & (values != 1) & ~np.isnan(values)]):
        raise InputError(
            tr(
                "{name} holds {value:g}, but a range map holds only 0 and 1. Give the RANGE "
                "output of a model, not its suitability.",
                name=tile.layers[index].name,
                value=other[0],
            )
        )
    return values


Placed = dict[int, tuple[StudyArea, Window]]


def _place(zones: Mapping[str, StudyArea], grid: Grid) -> Placed:
    """The zones that reach the grid, numbered from 1."""
    found = {number: zone.over(grid, "ZONES") for number, zone in enumerate(zones.values(), 1)}
    placed = {number: (zone, window) for number, (zone, window) in found.items() if window}
    if zones and not placed:
        raise InputError(tr("ZONES has no polygon over the maps. Check its CRS and its selection."))
    return placed


def _beyond(
    future: Layer, grid: Grid, zones: Mapping[str, StudyArea], job: Job
) -> list[dict[int, np.ndarray]]:
    """Tallies of the future map's cells that lie off the current map's grid."""
    with Stack([future], future.grid.north_up()) as stack:
        placed = _place(zones, stack.grid)

        def count(tile: Tile) -> dict[int, np.ndarray]:
            off = grid.cells_at(*tile.grid.crs.to(grid.crs, *tile.grid.centres(tile.cells))) < 0
            tile.places = tile.places[off]
            return _tallies(tile, np.full(len(tile.places), UNCOMPARED_REST), None, placed)

        return list(map_tiles(stack, count, job))


def _tallies(
    tile: Tile, classes: np.ndarray, heights: np.ndarray | None, zones: Placed
) -> dict[int, np.ndarray]:
    """The sums of each class: for the whole tile at 0, and for each zone that it meets."""
    cells = tile.cells
    terms = np.zeros((_TALLY_SHAPE[1], len(cells)))
    in_range = np.isin(classes, (LOST, KEPT, GAINED))
    lon, lat = _radians(tile.grid, cells[in_range])
    terms[AREA] = 1
    terms[GLOBE, in_range] = np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)
    terms[LATITUDE, in_range] = lat
    if heights is not None:
        terms[AREA_WITH_HEIGHT], terms[HEIGHT] = ~np.isnan(heights), np.nan_to_num(heights)
    terms *= tile.grid.areas_km2(cells)

    def tally(which: np.ndarray | slice) -> np.ndarray:
        return np.array([np.bincount(classes[which], row[which], 6) for row in terms]).T

    tallies = {0: tally(slice(None))}
    for number, (zone, window) in zones.items():
        if len(cells) and _meet(window, tile.window):
            inside = zone.covers(tile.grid.crop(tile.window)).take(tile.places)
            tallies[number] = tally(np.flatnonzero(inside))
    return tallies


def _meet(first: Window, second: Window) -> bool:
    return all(
        first[axis] < second[axis] + second[axis + 2]
        and second[axis] < first[axis] + first[axis + 2]
        for axis in (0, 1)
    )


def _radians(grid: Grid, cells: np.ndarray) -> np.ndarray:
    """Longitude and latitude. A grid without a CRS is laid on the equator, in metres."""
    x, y = grid.centres(cells)
    if not grid.crs:
        west, south, _, _ = grid.bounds
        return np.array([x - west, y - south]) * grid.crs.km_per_unit / MEAN_RADIUS_KM
    return np.nan_to_num(np.radians((x, y) if grid.crs.in_degrees else grid.crs.to(WGS84, x, y)))


def _measures(tally: np.ndarray) -> dict[str, float]:
    lost, kept, _, gained, uncompared_range, uncompared_rest = tally[:, AREA]
    now, then, stayed = tally[LOST] + tally[KEPT], tally[KEPT] + tally[GAINED], tally[KEPT]

    def share(part: float, whole: float) -> float:
        return part / whole if whole else np.nan

    def shift(sums: np.ndarray, term: int, weight: int) -> float:
        return share(sums[term], sums[weight]) - share(now[term], now[weight])

    values = (
        *(lost, kept, gained, uncompared_range + uncompared_rest, uncompared_range),
        *(lost + kept, kept + gained, kept),
        *(100 * share(area, lost + kept) for area in (lost, gained, gained - lost, 0 - lost)),
        *_journey(now, then),
        shift(then, LATITUDE, AREA) * MEAN_RADIUS_KM,
        shift(then, HEIGHT, AREA_WITH_HEIGHT),
        _journey(now, stayed)[0],
        shift(stayed, HEIGHT, AREA_WITH_HEIGHT),
    )
    return dict(zip(MEASURES, map(float, values)))


def _journey(start: np.ndarray, end: np.ndarray) -> tuple[float, float]:
    """Great-circle distance in km and bearing in degrees between two centroids on the sphere."""
    if not (start[AREA] and end[AREA]):
        return np.nan, np.nan
    a, b = (sums[GLOBE] / np.linalg.norm(sums[GLOBE]) for sums in (start, end))
    distance = MEAN_RADIUS_KM * np.arctan2(np.linalg.norm(np.cross(a, b)), a @ b)
    east = np.cross([0, 0, 1], a)
    bearing = np.round(np.degrees(np.arctan2(b @ east, b @ np.cross(a, east))), 6) % 360
    return distance, bearing if distance > 1e-6 else np.nan
