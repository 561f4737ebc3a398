"""Random cells of a stack, drawn by true area in bounded memory.

Every cell holds a ticket that depends only on the seed, its number and its area
(Efraimidis and Spirakis 2006). A draw takes the eligible cells with the lowest tickets. One
pass keeps the lowest tickets of all, and most draws are then answered from that pool with
exactly the cells that another pass would find.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable

import numpy as np

from ..chance import lottery
from ..errors import InputError
from ..job import Job
from ..language import tr
from ..sites import Sites
from .layers import refuse_undeclared_nodata
from .stack import Stack, Tile
from .tiles import map_tiles

POOL_SIZE = 100_000
Eligible = Callable[[Sites], np.ndarray]
Weight = Callable[[np.ndarray], np.ndarray]  # of cell numbers, per unit area


@dataclass(frozen=True)
class Landscape:
    stack: Stack
    seed: int
    pool: Sites  # lowest ticket first
    tickets: np.ndarray
    cell_count: int
    area_km2: float
    valid_by_layer: np.ndarray
    valid_in_any: int
    replicate: int = 0
    weight: Weight | None = None

    @classmethod
    def survey(cls, stack: Stack, seed: int, job: Job, size: int = POOL_SIZE) -> Landscape:
        """Pool the valid cells, and say what each layer's gaps cost."""
        stack.keep_tiles_if_small()
        landscape = _scan(stack, seed, size, job)
        for layer, count in zip(stack.layers, landscape.valid_by_layer):
            if not count:
                raise InputError(
                    tr(
                        "{name} ({path}) is all NoData in the study area. Leave it out, or check "
                        "the area.",
                        name=layer.name,
                        path=layer.file.path,
                    )
                )
            if count < landscape.valid_in_any:
                job.note(
                    tr(
                        "{name} lacks {count:,} cells that other layers have.",
                        name=layer.name,
                        count=landscape.valid_in_any - count,
                    )
                )
        if not landscape.cell_count:
            raise InputError(
                tr("No cell has data in every raster. Leave out those with the largest gaps.")
            )
        for layer, lowest in zip(stack.layers, landscape.pool.values.min(axis=1)):
            refuse_undeclared_nodata(layer.name, lowest)
        job.note(tr("{count:,} cells have data in every raster.", count=landscape.cell_count))
        return landscape

    @property
    def complete(self) -> bool:
        return len(self.pool) == self.cell_count

    def within(self, eligible: Eligible, job: Job, size: int = POOL_SIZE) -> Landscape:
        """Read the rasters again, and pool the eligible cells only."""
        return _scan(self.stack, self.seed, size, job, eligible, self.replicate, self.weight)

    def reshuffled(self, replicate: int, weight: Weight | None, job: Job) -> Landscape:
        """Read the rasters again, with fresh tickets or with chances that follow `weight`."""
        return _scan(self.stack, self.seed, POOL_SIZE, job, None, replicate, weight)

    def draw(self, count: int, eligible: Eligible, job: Job, enough: int | None = None) -> Sites:
        """`count` eligible cells, or all there are.

        With `enough`, settle for that many from the pool rather than read the rasters again.
        """
        found = np.empty(0, int)
        start, step = 0, count + count // 4
        while len(found) < count and start < len(self.pool):
            found = np.r_[found, start + np.flatnonzero(eligible(self.pool[start : start + step]))]
            start, step = start + step, 2 * step
        if self.complete or len(found) >= min(count, enough or count):
            return self.pool[found[:count]]
        return self.within(eligible, job, count).pool

    def area_sample(self, count: int) -> tuple[Sites, np.ndarray]:
        """Up to `count` cells, and the area in km² that each stands for."""
        count = min(count, len(self.pool))
        sample = self.pool[:count]
        areas = self.stack.grid.areas_km2(sample.ids)
        if count < self.cell_count:
            areas = areas / -np.expm1(-areas * self.tickets[count - 1])
        return sample, areas


def _scan(
    stack: Stack,
    seed: int,
    size: int,
    job: Job,
    eligible: Eligible | None = None,
    replicate: int = 0,
    weight: Weight | None = None,
) -> Landscape:
    # Workers may see an outdated, higher cut-off; that costs time and changes no result.
    cutoff = np.inf

    def lowest_in(tile: Tile) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
        cells, places = tile.cells, tile.places
        if eligible and len(cells):
            chosen = eligible(stack.sites(cells, tile.values))
            cells, places = cells[chosen], places[chosen]
        areas = stack.grid.areas_km2(cells)
        chances = areas
        if weight:
            chances = areas * weight(cells)
            cells, places, areas, chances = (
                own[chances > 0] for own in (cells, places, areas, chances)
            )
        tickets = -np.log(lottery(cells, seed, "cells", replicate)) / chances
        low = np.flatnonzero(tickets <= cutoff)
        valid = [np.logical_or.reduce(tile.valid_by_layer), *tile.valid_by_layer]
        totals = np.array([len(cells), areas.sum(), *map(np.count_nonzero, valid)])
        return (tickets[low], cells[low], tile.values_at(places[low])), totals

    def keep_lowest(parts: list[tuple[np.ndarray, ...]]) -> tuple[np.ndarray, ...]:
        merged = tuple(np.concatenate(arrays, axis=-1) for arrays in zip(*parts))
        if len(merged[0]) <= size:
            return merged
        low = np.argpartition(merged[0], size - 1)[:size]
        return tuple(array.take(low, -1) for array in merged)

    parts: list[tuple[np.ndarray, ...]] = []
    totals = np.zeros(3 + len(stack.layers))
    held = 0
    for part, tile_totals in map_tiles(stack, lowest_in, job):
        totals += tile_totals
        parts.append(part)
        held += len(part[0])
        if held > 1.5 * size:
            parts, held = [keep_lowest(parts)], size
            cutoff = parts[0][0].max()
    tickets, cells, values = keep_lowest(parts)
    order = np.argsort(tickets)
    return Landscape(
        stack=stack,
        seed=seed,
        pool=stack.sites(cells[order], values.take(order, 1)),
        tickets=tickets[order],
        cell_count=int(totals[0]),
        area_km2=float(totals[1]),
        valid_in_any=int(totals[2]),
        valid_by_layer=totals[3:].astype(np.int64),
        replicate=replicate,
        weight=weight,
    )
