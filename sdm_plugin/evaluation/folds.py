"""Which sites each round of validation holds out."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Callable

import numpy as np

from ..chance import generator, lottery
from ..errors import InputError
from ..job import Job
from ..language import later, tr
from ..options import Option, Settings
from ..rasters.crs import Crs
from ..sites import Sites

SCHEMES = ("spatial", "kfold", "split", "none")
VALIDATION = Option("VALIDATION", later("Validation"), "spatial", choices=SCHEMES, advanced=False)
FOLDS = Option("FOLDS", later("Number of folds or splits"), 5, 1, 100)
TEST_SHARE = Option("TEST_SHARE", later("Share held out by each split"), 0.3, 0.05, 0.5)
BLOCK_KM = Option(
    "BLOCK_KM", later("Side of a spatial block in km (fitted if not set)"), None, 0.001, kind=float
)
LEAVE_ONE_OUT_BELOW = 15  # presences; five folds would then test on fewer than three
_BLOCKS_PER_FOLD = 3


@dataclass(frozen=True)
class Fold:
    held_presences: np.ndarray
    holds_out: Callable[[Sites], np.ndarray]  # for absences and background


@dataclass(frozen=True)
class Folds:
    folds: list[Fold]
    scheme: str
    description: str


def make_folds(presences: Sites, crs: Crs, settings: Settings, seed: int, job: Job) -> Folds:
    scheme, count = VALIDATION(settings), FOLDS(settings)
    if scheme == "none":
        return Folds([], scheme, tr("none"))
    if scheme == "split":
        return _splits(len(presences), count, TEST_SHARE(settings), seed)
    if count < 2:
        raise InputError(tr("Cross-validation needs FOLDS of 2 or more. Or use VALIDATION=split."))
    if len(presences) < max(LEAVE_ONE_OUT_BELOW, count):
        job.note(tr("With {count} presences, validation leaves one out.", count=len(presences)))
        held = np.eye(len(presences), dtype=bool)
        folds = [Fold(row, partial(_in_part, seed, i % 5, 5)) for i, row in enumerate(held)]
        return Folds(folds, "leave-one-out", tr("leave-one-out"))
    if scheme == "spatial":
        return _blocks(presences, crs, count, BLOCK_KM(settings), seed)
    part = generator(seed, "folds").permutation(len(presences)) % count
    folds = [Fold(part == index, partial(_in_part, seed, index, count)) for index in range(count)]
    return Folds(folds, scheme, tr("{count} random folds", count=count))


def _in_part(seed: int, part: int, parts: int, sites: Sites) -> np.ndarray:
    return (lottery(sites.ids, seed, "folds") * parts).astype(int) == part


def _splits(presences: int, count: int, share: float, seed: int) -> Folds:
    def holds_out(index: int, sites: Sites) -> np.ndarray:
        return lottery(sites.ids, seed, "split", index) < share

    held = max(1, round(share * presences))
    folds = [
        Fold(generator(seed, "split", i).permutation(presences) < held, partial(holds_out, i))
        for i in range(count)
    ]
    text = tr("{count} random splits, each holding out {share:.0%}", count=count, share=share)
    return Folds(folds, "split", text)


def _blocks(presences: Sites, crs: Crs, count: int, side_km: float | None, seed: int) -> Folds:
    """Square blocks, dealt out so that the folds hold similar numbers of presences."""

    def block_of(sites: Sites, side: float) -> np.ndarray:
        step = side / crs.km_per_unit
        row = np.floor(sites.y / step)
        narrowing = np.cos(np.radians((row + 0.5) * step)).clip(0.05) if crs.in_degrees else 1
        return (row * 2**26 + np.floor(sites.x * narrowing / step)).astype(np.int64)

    # The largest blocks that still give every fold several, and none a lion's share.
    span = max(np.ptp(presences.x), np.ptp(presences.y), 1e-9) * crs.km_per_unit
    for side in [side_km] if side_km else [float(f"{span / 1.25**n:.2g}") for n in range(5, 60)]:
        blocks, sizes = np.unique(block_of(presences, side), return_counts=True)
        enough = len(blocks) >= min(_BLOCKS_PER_FOLD * count, len(presences) / 2)
        if enough and sizes.max() <= 1.25 * len(presences) / count:
            break
    if len(blocks) < count:
        raise InputError(
            tr(
                "The presences fall in {blocks} spatial blocks, too few for {count} folds. Lower "
                "BLOCK_KM or FOLDS, or use VALIDATION=kfold.",
                blocks=len(blocks),
                count=count,
            )
        )
    dealt, totals = np.empty(len(blocks), int), np.zeros(count, int)
    for block in np.lexsort([lottery(blocks, seed, "blocks"), -sizes]):
        dealt[block] = totals.argmin()
        totals[dealt[block]] += sizes[block]

    def holds_out(index: int, sites: Sites) -> np.ndarray:
        own = block_of(sites, side)
        nearest = np.searchsorted(blocks, own).clip(max=len(blocks) - 1)
        by_chance = (lottery(own, seed, "blocks") * count).astype(int)
        return np.where(blocks[nearest] == own, dealt[nearest], by_chance) == index

    folds = [Fold(holds_out(index, presences), partial(holds_out, index)) for index in range(count)]
    text = tr("{count} folds of spatial blocks {side:,g} km wide", count=count, side=side)
    return Folds(folds, "spatial", text)
