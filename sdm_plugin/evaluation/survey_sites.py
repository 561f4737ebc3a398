"""Where to survey next: promising or doubtful cells, apart from each other and from the records."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import later, tr
from ..libraries import kd_tree
from ..options import Option, Settings
from ..rasters.crs import chord_km
from ..rasters.stack import Stack, Tile
from ..rasters.tiles import map_tiles
from ..records.locate import cells_of
from ..records.records import Records
from ..records.thinning import first_of_each

SITES = Option("COUNT", later("Number of sites"), 20, 1, 1000, advanced=False)
SPACING_KM = Option(
    "SPACING_KM", later("Least distance between sites (km)"), 10.0, 0.001, 5000, advanced=False
)
FROM_RECORDS_KM = Option(
    "FROM_RECORDS_KM",
    later("Least distance from a record (km; the spacing if not set)"),
    None,
    0,
    5000,
    kind=float,
)
GOAL = Option(
    "GOAL",
    later("Look for"),
    "auto",
    choices=("auto", "suitability", "disagreement", "both"),
    advanced=False,
)
_CUBES_PER_SPACING = 4
_CUBES_PER_SITE = 300  # more than one site can ever rule out


def survey_sites(
    stack: Stack, records: Records, settings: Settings, job: Job
) -> list[dict[str, Any]]:
    """The stack holds SUITABILITY and, perhaps, UNCERTAINTY. With both, the goals take turns."""
    grid, names = stack.grid, [layer.name for layer in stack.layers]
    if not grid.crs:
        raise InputError(tr("Distances in km need the rasters' CRS. Assign it."))
    goal = (
        GOAL(settings) if GOAL(settings) != "auto" else "both" if len(names) > 1 else "suitability"
    )
    if goal != "suitability" and len(names) < 2:
        raise InputError(tr("GOAL={goal} needs the UNCERTAINTY map of an ensemble.", goal=goal))
    goals = {"suitability": [0], "disagreement": [1], "both": [0, 1]}[goal]
    count, spacing, clearance = (
        SITES(settings),
        chord_km(SPACING_KM(settings)),
        FROM_RECORDS_KM(settings),
    )
    clearance = spacing if clearance is None else chord_km(clearance)
    recorded = (records.crs or grid.crs).on_globe(records.x, records.y)
    visited, occupied = (
        kd_tree(recorded[np.isfinite(recorded).all(axis=1)]),
        np.unique(cells_of(records, grid)),
    )

    def shortlist(table: np.ndarray, row: int) -> np.ndarray:
        """The best cell of each small cube, best first. Rows: cell, place on the globe, values."""
        table = table[:, np.lexsort([table[0], -table[4 + row]])]
        best = first_of_each(*np.floor(table[1:4] * _CUBES_PER_SPACING / spacing))
        return table[:, best[: count * _CUBES_PER_SITE]]

    # The least value that can still make each list. A thread may see an old one, which is lower.
    floors = np.full(len(goals), np.finfo(float).tiny)

    def candidates(tile: Tile) -> list[np.ndarray]:
        cells, values, floor = tile.cells, tile.values, floors.copy()
        hopeful = (values[goals] >= floor[:, None]).any(axis=0)
        cells, values = cells[hopeful], values[:, hopeful]
        places = np.nan_to_num(grid.crs.on_globe(*grid.centres(cells)))
        far = visited.query(places, distance_upper_bound=clearance)[0] > clearance
        table = np.vstack([cells, places.T, values])[:, far & ~np.isin(cells, occupied)]
        return [shortlist(table[:, table[4 + row] >= low], row) for row, low in zip(goals, floor)]

    lists = [np.empty((4 + len(names), 0)) for _ in goals]
    for found in map_tiles(stack, candidates, job):
        for turn, (row, more) in enumerate(zip(goals, found)):
            if more.size:
                lists[turn] = shortlist(np.hstack([lists[turn], more]), row)
            if lists[turn].shape[1] == count * _CUBES_PER_SITE:
                floors[turn] = lists[turn][4 + row, -1]
    rows: list[dict[str, Any]] = []
    while len(rows) < count and (turns := [turn for turn, own in enumerate(lists) if own.size]):
        turn = turns[len(rows) % len(turns)]
        site = lists[turn][:, 0]
        lists = [own[:, np.linalg.norm(own[1:4].T - site[1:4], axis=1) > spacing] for own in lists]
        x, y = grid.centres(site[0].astype(np.int64))
        reason = ("suitability", "disagreement")[goals[turn]]
        values = dict(zip(map(str.lower, names), site[4:].tolist()))
        rows.append(
            {"rank": len(rows) + 1, "reason": reason, **values, "x": float(x), "y": float(y)}
        )
    if not rows:
        raise InputError(
            tr("No suitable cell is far enough from the records. Lower FROM_RECORDS_KM.")
        )
    if len(rows) < count:
        job.warn(tr("Only {count} sites fit at this spacing.", count=len(rows)))
    return rows
