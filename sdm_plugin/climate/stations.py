"""Weather stations from a table: where they stand, how high, and what they recorded."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import tr
from ..rasters.stack import Stack
from ..records.locate import cells_of, refuse_swapped
from ..records.records import Choices, read_records
from ..records.tables import Table
from .kriging import FEWEST_SITES, MOST_SITES, SAME_PLACE_KM
from .patches import places_km
from .variables import Variable

MOST_FIELDS = 200
# What weather archives write in place of a missing value.
MISSING_MARKS = (-99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -99999, -32768)
FEET_PER_METRE = 3.28084


@dataclass(frozen=True)
class Stations:
    """Distinct sites. Values and heights are (fields, sites), NaN at a field's gaps."""

    fields: list[str]
    variables: list[Variable]
    sites: np.ndarray
    values: np.ndarray
    heights: np.ndarray


def read_stations(
    table: Table,
    choices: Choices,
    fields: Sequence[str],
    height_field: str,
    rain_fields: Sequence[str],
    dem: Stack,
    job: Job,
) -> Stations:
    """`rain_fields` are those of `fields` that hold precipitation under a name that hides it."""
    columns = list(dict.fromkeys(map(table.column, fields)))
    if len(columns) > MOST_FIELDS:
        raise InputError(tr("FIELDS holds more than {most}. Split the run.", most=MOST_FIELDS))
    names, rainy = [table.header[index] for index in columns], set(map(table.column, rain_fields))
    variables = [
        own._replace(kind="prec", rest=own.series) if index in rainy else own
        for index, own in zip(columns, map(Variable.named, names))
    ]
    wanted = [table.header[table.column(height_field)], *names]
    records = read_records(table, choices, job, numbers=wanted, statuses=False)
    numbers = np.array([records.columns[name] for name in wanted])
    marked = np.isin(numbers.astype(np.float32), np.array(MISSING_MARKS, np.float32))
    if marked.any():
        listed = ", ".join(f"{mark:g}" for mark in np.unique(numbers[marked]))
        job.note(tr("{table}: {marks} is read as missing.", table=table.name, marks=listed))
    numbers[marked | np.isinf(numbers)] = np.nan
    cells, ground = cells_of(records, dem.grid), np.full(len(records), np.nan)
    ground[cells >= 0] = dem.sample(cells[cells >= 0], job)[0]
    refuse_swapped(records, int(np.isfinite(ground).sum()), dem, job)
    heights = _heights(numbers[0], ground, table.name, job)
    x, y = (records.crs or dem.grid.crs).to(dem.grid.crs, records.x, records.y)
    usable = np.isfinite(x + y + heights) & ~(dem.grid.crs.in_degrees & (np.abs(y) > 90))
    if not usable.all():
        job.warn(
            tr(
                "{table}: {count:,} stations lack coordinates or a height, and are left out.",
                table=table.name,
                count=int((~usable).sum()),
            )
        )
    values = numbers[1:, usable]
    sites, site_of = _distinct(places_km(dem.grid.crs, x[usable], y[usable]), table.name, job)
    heights = np.where(np.isnan(values), np.nan, heights[usable])
    stations = Stations(names, variables, sites, _means(values, site_of), _means(heights, site_of))
    _check_fields(stations, table.name)
    _refuse_distant(sites, dem, table.name)
    return stations


def _heights(given: np.ndarray, ground: np.ndarray, table: str, job: Job) -> np.ndarray:
    high = (np.minimum(given, ground) > 0) & (np.maximum(given, ground) > 100)
    if high.sum() >= 3:
        ratio = np.median(given[high] / ground[high])
        # A coarse DEM can be well off a valley's stations, but not by these factors.
        factor = max(ratio, 1 / ratio)
        if factor > 8 or abs(factor / FEET_PER_METRE - 1) < 0.2:
            raise InputError(
                tr(
                    "The heights in {table} are {ratio:.3g} times the DEM's. Check "
                    "ELEVATION_FIELD: give both in metres or both in feet, with no thousands mark.",
                    table=table,
                    ratio=ratio,
                )
            )
    if count := int((np.isnan(given) & ~np.isnan(ground)).sum()):
        job.note(tr("{count:,} stations have no height, and take the DEM's.", count=count))
    return np.where(np.isnan(given), ground, given)


def _distinct(places: np.ndarray, table: str, job: Job) -> tuple[np.ndarray, np.ndarray]:
    """The distinct places, in an order that the table's does not affect, and each station's."""
    _, first, site_of = np.unique(
        np.round(places / SAME_PLACE_KM), axis=0, return_index=True, return_inverse=True
    )
    if len(first) > MOST_SITES:
        raise InputError(
            tr(
                "{table} holds {count:,} stations, and the limit is {most:,}. Select those in and "
                "around the DEM.",
                table=table,
                count=len(first),
                most=MOST_SITES,
            )
        )
    job.note(
        tr(
            "{table}: {count:,} stations at {sites:,} places. Those at one place are averaged.",
            table=table,
            count=len(places),
            sites=len(first),
        )
    )
    return places[first], site_of.ravel()


def _means(values: np.ndarray, site_of: np.ndarray) -> np.ndarray:
    sums, counts = (
        np.array([np.bincount(site_of, row) for row in part])
        for part in (np.nan_to_num(values), ~np.isnan(values))
    )
    return sums / np.where(counts, counts, np.nan)


def _check_fields(stations: Stations, table: str) -> None:
    for name, variable, values in zip(stations.fields, stations.variables, stations.values):
        known = values[~np.isnan(values)]
        if len(known) < FEWEST_SITES:
            raise InputError(
                tr(
                    "{table} gives {field} at {count} places, and kriging needs at least {fewest}. "
                    "Leave it out of FIELDS.",
                    table=table,
                    field=name,
                    count=len(known),
                    fewest=FEWEST_SITES,
                )
            )
        if variable.is_precipitation and known.min() < 0:
            raise InputError(
                tr(
                    "{field} is read as precipitation, but holds {value:g}. Leave missing values "
                    "blank; if it is something else, rename it.",
                    field=name,
                    value=known.min(),
                )
            )


def _refuse_distant(sites: np.ndarray, dem: Stack, table: str) -> None:
    """Stations may surround a small DEM without standing on it, so they need only be near."""
    land = places_km(dem.grid.crs, *dem.grid.lattice(21))
    gaps = np.maximum(land.min(axis=0) - sites.max(axis=0), sites.min(axis=0) - land.max(axis=0))
    if (gap := np.linalg.norm(np.maximum(gaps, 0))) > np.linalg.norm(np.ptp(sites, axis=0)):
        raise InputError(
            tr(
                "The stations of {table} lie at least {distance:,.0f} km from the DEM. Check their "
                "coordinates, and the CRS of both.",
                table=table,
                distance=gap,
            )
        )
