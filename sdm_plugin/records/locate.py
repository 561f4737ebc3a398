"""From records to cells of the grid, with an account of those that are dropped."""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import tr
from ..rasters.crs import WGS84
from ..rasters.grid import Grid
from ..rasters.stack import Stack
from ..sites import Sites
from .records import Records


def cells_of(records: Records, grid: Grid, swapped: bool = False) -> np.ndarray:
    """The cell under each record, or -1."""
    x, y = (records.y, records.x) if swapped else (records.x, records.y)
    if records.crs and not grid.crs:
        raise InputError(
            tr(
                "The rasters have no CRS, so {table} cannot be placed on them. Assign their CRS.",
                table=records.name,
            )
        )
    return grid.cells_at(*(records.crs or grid.crs).to(grid.crs, x, y))


def locate(records: Records, stack: Stack, job: Job, fewest: int = 1) -> Sites:
    """The distinct cells that hold a record and have every predictor, in order."""
    cells = cells_of(records, stack.grid)
    sites, usable = on_data(cells, stack, job)
    located = int((np.isfinite(records.x) & np.isfinite(records.y)).sum())
    inside, on_valid = int((cells >= 0).sum()), int(usable.sum())
    account = tr(
        "{table}: {used:,} of {total:,} records are used. Dropped: {blank:,} without coordinates, "
        "{outside:,} outside the study area, {nodata:,} on NoData, {repeated:,} in a cell that "
        "already has one.",
        table=records.name,
        used=len(sites),
        total=len(records),
        blank=len(records) - located,
        outside=located - inside,
        nodata=inside - on_valid,
        repeated=on_valid - len(sites),
    )
    if on_valid < located / 2:
        refuse_swapped(records, on_valid, stack, job)
    if len(sites) < fewest:
        remedy = tr(
            "At least {fewest} distinct cells are needed. Add records, or check their CRS.",
            fewest=fewest,
        )
        raise InputError(f"{account} {remedy}")
    job.note(account)
    if on_valid < located / 2:
        job.warn(
            tr("Most records of {table} fall off the rasters. Check their CRS.", table=records.name)
        )
    return sites


def on_data(cells: np.ndarray, stack: Stack, job: Job) -> tuple[Sites, np.ndarray]:
    """The distinct valid cells among `cells`, and which of `cells` are valid."""
    distinct = np.unique(cells[cells >= 0])
    values = stack.sample(distinct, job)
    sites = stack.sites(distinct, values)[~np.isnan(values).any(axis=0)]
    return sites, np.isin(cells, sites.ids)


def refuse_swapped(records: Records, usable: int, stack: Stack, job: Job) -> None:
    if_swapped = int(on_data(cells_of(records, stack.grid, swapped=True), stack, job)[1].sum())
    if if_swapped > max(2 * usable, np.isfinite(records.x).sum() / 2):
        raise InputError(
            tr(
                "Only {usable:,} records of {table} fall on the rasters, but {swapped:,} would "
                "with longitude and latitude swapped. Swap the two columns, or set X_FIELD and "
                "Y_FIELD.",
                usable=usable,
                table=records.name,
                swapped=if_swapped,
            )
        )


def longitudes_and_latitudes(
    records: Records, stack: Stack | None, job: Job
) -> tuple[np.ndarray, np.ndarray]:
    """Of the records that have a real place, and that lie on the rasters if there are any."""
    crs = records.crs or (stack.grid.crs if stack else records.crs)
    if not crs:
        raise InputError(
            tr("{table} has x and y but no CRS. Give PREDICTORS to supply it.", table=records.name)
        )
    if stack:
        records = records[np.isin(cells_of(records, stack.grid), locate(records, stack, job).ids)]
    lon, lat = crs.to(WGS84, records.x, records.y)
    real = (np.abs(lon) <= 360) & (np.abs(lat) <= 90)
    if not real.any():
        raise InputError(
            tr("{table} has no usable coordinates. Check its CRS.", table=records.name)
        )
    return lon[real], lat[real]
