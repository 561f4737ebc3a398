"""Surveys of a known range, with the faults that real surveys have."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..absences.bias import Bias
from ..chance import SEED, lottery
from ..errors import InputError
from ..job import Job
from ..language import later, tr
from ..options import Option, Settings
from ..rasters.landscape import Landscape
from ..rasters.stack import Stack
from ..sites import Sites

RECORDS = Option("COUNT", later("Number of records"), 100, 1, 1_000_000, advanced=False)
SURVEY = Option(
    "SURVEY",
    later("Kind of survey"),
    "presence-only",
    choices=("presence-only", "presence-absence"),
    advanced=False,
)
DETECTION = Option(
    "DETECTION", later("Chance of detecting the species where it is"), 1.0, 0.001, 1, advanced=False
)
ERROR_RATE = Option("ERROR_RATE", later("Chance that a record is a false presence"), 0.0, 0, 1)
REGION_WEIGHT = Option(
    "REGION_WEIGHT", later("Effort in the favoured region, against 1 outside"), 50.0, 0, 1e9
)


def survey(
    stack: Stack, bias: Bias | None, region: Stack | None, settings: Settings, job: Job
) -> Iterator[dict[str, Any]]:
    """Records from a one-layer stack of 0 and 1. `region` is the same layer, cut to a region."""
    count, seed, grid, quiet = RECORDS(settings), SEED(settings), stack.grid, job.within_worker()

    def effort(cells: np.ndarray) -> np.ndarray:
        weights = bias.weight(cells) if bias else np.ones(len(cells))
        if region:
            inside = ~np.isnan(region.sample(region.grid.cells_at(*grid.centres(cells)), quiet)[0])
            weights = weights * np.where(inside, REGION_WEIGHT(settings), 1)
        return weights

    landscape = Landscape.survey(stack, seed, job.part(0, 0.4))
    if not np.isin(landscape.pool.values, (0, 1)).all():
        raise InputError(
            tr("RANGE must hold only 0 and 1. Give a virtual species' range, not its probability.")
        )
    # Its own tickets, or the records would be the very cells that background draws take first.
    weight = effort if bias or region else None
    source = landscape.reshuffled(-1, weight, job.part(0.4, 0.8))

    def luck(sites: Sites, purpose: str) -> np.ndarray:
        return lottery(sites.ids, seed, purpose)

    def anywhere(sites: Sites) -> np.ndarray:
        return np.full(len(sites), True)

    job, detection, error = job.part(0.8, 1), DETECTION(settings), ERROR_RATE(settings)
    if SURVEY(settings) == "presence-absence":
        drawn = source.draw(count, anywhere, job)
        seen = np.where(
            drawn.values[0] == 1, luck(drawn, "detected") < detection, luck(drawn, "error") < error
        )
        groups = [(drawn, seen)]
        found = len(drawn)
    else:
        true = source.draw(count - round(error * count), lambda sites: sites.values[0] == 1, job)
        mistaken = true[:0]
        if error:
            mistaken = landscape.reshuffled(-2, weight, job).draw(
                round(error * count), lambda sites: ~np.isin(sites.ids, true.ids), job
            )
        found = len(true) + len(mistaken)
        groups = [
            (own, anywhere(own)) for own in (true[luck(true, "detected") < detection], mistaken)
        ]
    if not any(len(sites) for sites, _ in groups):
        raise InputError(tr("The survey found nothing. Check RANGE, the effort and DETECTION."))
    if found < count:
        job.warn(
            tr(
                "Only {found:,} cells could be surveyed, of {count:,} asked for.",
                found=found,
                count=count,
            )
        )
    job.note(
        tr(
            "The survey holds {count:,} presences.",
            count=int(sum(seen.sum() for _, seen in groups)),
        )
    )
    return (
        {"x": x, "y": y, "presence": int(present), "truth": int(truth)}
        for sites, seen in groups
        for x, y, present, truth in zip(sites.x.tolist(), sites.y.tolist(), seen, sites.values[0])
    )
