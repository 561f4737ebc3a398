"""Lapse rates: the slope of a field on height among the nearest stations that record it."""

from __future__ import annotations

import numpy as np

from ..language import later
from ..matrices import product
from ..options import Option
from .patches import DISTANCES_AT_ONCE, distances_km, from_centre

LAPSE_STATIONS = Option(
    "LAPSE_STATIONS", later("Nearest stations that give the lapse rate"), 12, 3, 3000
)
# In the DEM's units. Among stations with a smaller standard deviation of height, a slope is noise.
LEAST_RELIEF = 20
_FEW_PLACES = 256


class LapseRates:
    def __init__(
        self, sites: np.ndarray, values: np.ndarray, heights: np.ndarray, nearest: int
    ) -> None:
        """`values` and `heights` are (fields, sites), NaN at gaps."""
        self.sites, self.nearest = sites, nearest
        has = ~np.isnan(values)
        v, h = (np.nan_to_num(a - np.nanmean(a, axis=1, keepdims=True)) for a in (values, heights))
        self._moments = np.stack([has, h, h * h, v, h * v], axis=1)  # (fields, 5, sites)
        self._totals = self._moments.sum(axis=2, keepdims=True)
        self.overall = _slopes(self._totals, np.zeros(1))
        # Fields with the same gaps have the same nearest sites.
        self._has, self._pattern_of = np.unique(has, axis=0, return_inverse=True)
        self._last = np.minimum(nearest, self._has.sum(axis=1)) - 1

    def at(self, places: np.ndarray) -> np.ndarray:
        """(fields, places). Fastest for places that lie close together."""
        apart, radius = from_centre(self.sites, places)
        sites = np.flatnonzero(self._within_reach(apart, apart + 2.001 * radius).any(axis=0))
        if len(places) > max(_FEW_PLACES, DISTANCES_AT_ONCE // len(sites)):
            order = np.argsort(places[:, np.ptp(places, axis=0).argmax()])
            halves = [self.at(places[half]) for half in np.array_split(order, 2)]
            return np.hstack(halves).take(np.argsort(order), axis=1)
        distances = distances_km(self.sites[sites], places)
        closest, farthest = distances.min(axis=1), distances.max(axis=1)
        possible = self._within_reach(closest, farthest, sites).any(axis=0)
        certain = np.searchsorted(np.sort(closest), farthest, "right") <= self.nearest
        # Places that rank the doubtful sites alike have the same nearest ones.
        first, kind = _alike_in_order(distances[possible & ~certain])
        rates = _slopes(self._sums(distances.take(first, axis=1), sites), self.overall)
        return rates.take(kind, axis=1)

    def left_out(self) -> np.ndarray:
        """(fields, sites): the rate at each site from the others alone."""
        distances = distances_km(self.sites, self.sites)
        np.fill_diagonal(distances, np.inf)
        sums = self._sums(distances, np.arange(len(distances)))
        return _slopes(sums, _slopes(self._totals - self._moments, np.zeros(1)))

    def _within_reach(
        self, closest: np.ndarray, farthest: np.ndarray, sites: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """(patterns, sites): which can be among the nearest, given bounds on their distances."""
        has, order = self._has[:, sites], np.argsort(farthest)
        last = (has[:, order].cumsum(axis=1) > self._last[:, None]).argmax(axis=1)
        return has & (closest <= farthest[order[last], None])

    def _sums(self, distances: np.ndarray, sites: np.ndarray) -> np.ndarray:
        """The moments of the nearest to each place, from the (sites, places) distances."""
        sums = np.empty((*self._moments.shape[:2], distances.shape[1]))
        reach = self._within_reach(distances.min(axis=1), distances.max(axis=1), sites)
        moments = self._moments[:, :, sites]
        for pattern, (some, last) in enumerate(zip(reach, self._last)):
            own, fields = distances[some], self._pattern_of.ravel() == pattern
            near = (own <= np.partition(own, last, axis=0)[last]) & (own < np.inf)
            found = product(moments[fields][:, :, some].reshape(-1, len(own)), near.astype(float))
            sums[fields] = found.reshape(-1, *sums.shape[1:])
        return sums


def _alike_in_order(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Group the columns that rank the rows alike, ties included: one of each, and each's group."""
    ranks = np.zeros(distances.shape, np.uint16)
    for row in distances:
        ranks += distances > row
    # Most places are like the one before, which spares sorting them.
    differs = np.r_[True, (ranks[:, 1:] != ranks[:, :-1]).any(axis=0)]
    starts = np.flatnonzero(differs)
    if len(starts) == 1:
        return starts, differs.cumsum() - 1
    keys = np.ascontiguousarray(ranks[:, starts].T).view(f"S{2 * len(ranks)}").ravel()
    _, first, group = np.unique(keys, return_index=True, return_inverse=True)
    return starts[first], group[differs.cumsum() - 1]


def _slopes(sums: np.ndarray, on_level_ground: np.ndarray) -> np.ndarray:
    count, h, hh, v, hv = sums.swapaxes(0, 1)
    spread = hh - h * h / count
    enough = spread > count * LEAST_RELIEF**2
    return np.where(enough, (hv - h * v / count) / np.where(enough, spread, 1), on_level_ground)
