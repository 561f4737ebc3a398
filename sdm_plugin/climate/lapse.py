"""Lapse rates: the slope of a field on height among the nearest stations that record it."""

from __future__ import annotations

import numpy as np

from ..language import later
from ..options import Option

LAPSE_STATIONS = Option(
    "LAPSE_STATIONS", later("Nearest stations that give the lapse rate"), 12, 3, 3000
)
# In the DEM's units. Among stations with a smaller standard deviation of height, a slope is noise.
LEAST_RELIEF = 20


class LapseRates:
    def __init__(self, values: np.ndarray, heights: np.ndarray, nearest: int) -> None:
        """Both arrays are (fields, sites), NaN at gaps."""
        self.nearest = nearest
        has = ~np.isnan(values)
        v, h = (np.nan_to_num(a - np.nanmean(a, axis=1, keepdims=True)) for a in (values, heights))
        self._moments = np.stack([has, h, h * h, v, h * v], axis=1)  # (fields, 5, sites)
        self._totals = self._moments.sum(axis=2, keepdims=True)
        self.overall = _slopes(self._totals, np.zeros(1))
        patterns, pattern_of = np.unique(has, axis=0, return_inverse=True)
        self._groups = [
            (np.flatnonzero(sites), np.flatnonzero(pattern_of.ravel() == index))
            for index, sites in enumerate(patterns)
        ]

    def at(self, distances: np.ndarray) -> np.ndarray:
        """(fields, places), from the (sites, places) distances."""
        return _slopes(self._sums(distances), self.overall)

    def left_out(self, between: np.ndarray) -> np.ndarray:
        """(fields, sites): the rate at each site from the others alone."""
        distances = np.where(np.eye(len(between), dtype=bool), np.inf, between)
        return _slopes(self._sums(distances), _slopes(self._totals - self._moments, np.zeros(1)))

    def _sums(self, distances: np.ndarray) -> np.ndarray:
        sums = np.empty((*self._moments.shape[:2], distances.shape[1]))
        closest, farthest = distances.min(axis=1), distances.max(axis=1)
        for sites, fields in self._groups:
            last = min(self.nearest, len(sites)) - 1
            # In a compact patch, few sites can be among the nearest to any of its places.
            sites = sites[closest[sites] <= np.partition(farthest[sites], last)[last]]
            own = distances[sites]
            near = (own <= np.partition(own, last, axis=0)[last]) & (own < np.inf)
            moments = self._moments[fields][:, :, sites].reshape(-1, len(sites))
            sums[fields] = (moments @ near.astype(float)).reshape(len(fields), 5, -1)
        return sums


def _slopes(sums: np.ndarray, on_level_ground: np.ndarray) -> np.ndarray:
    count, h, hh, v, hv = sums.swapaxes(0, 1)
    spread = hh - h * h / count
    enough = spread > count * LEAST_RELIEF**2
    return np.where(enough, (hv - h * v / count) / np.where(enough, spread, 1), on_level_ground)
