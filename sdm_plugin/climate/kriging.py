"""Ordinary kriging of many fields from one set of sites.

In its dual form, a kriged surface is a constant plus a weighted sum of covariances with the sites,
so one solve serves every cell. Variogram ranges come from a fixed ladder, so that fields on the
same rung also share those covariances. Over a patch of cells, the sum for the far sites is smooth,
so it is interpolated, and only the near sites are taken cell by cell.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..job import Job
from ..language import later
from ..libraries import library
from ..matrices import product
from ..options import Option
from .patches import DISTANCES_AT_ONCE, SMOOTH_BEYOND, Patch, distances_km, from_centre

VARIOGRAM = Option(
    "VARIOGRAM", later("Variogram model"), "exponential", choices=("exponential", "spherical")
)
MOST_SITES = 3_000  # the solve takes the cube of this, and each patch a distance to every site
FEWEST_SITES = 4
SAME_PLACE_KM = 0.001
LAGS = 15
_LADDER = 2.0 ** np.arange(-6, 2.1, 0.5)  # in diameters of the network


class Variogram(NamedTuple):
    model: str
    nugget: float
    partial_sill: float
    range_km: float  # for the exponential model, where 95% of the partial sill is reached


def correlation(model: str, distances: np.ndarray, range_km: float | np.ndarray) -> np.ndarray:
    if model == "spherical":
        scaled = np.minimum(distances / range_km, 1)
        return 1 - scaled * (1.5 - 0.5 * scaled * scaled)
    scaled = distances * (-3 / range_km)
    return np.exp(scaled, out=scaled)


def fit_variogram(
    model: str, distances: np.ndarray, values: np.ndarray, ranges: np.ndarray
) -> Variogram:
    """Least squares on the binned semivariances, weighted by pairs over squared distance."""
    upper = np.triu(np.full(distances.shape, True), 1)
    apart, halves = distances[upper], np.subtract.outer(values, values)[upper] ** 2 / 2
    # Pairs beyond half the network's width join only its rims; a small network needs them too.
    reach = apart.max() / (2 if len(values) >= 20 else 1)
    near = apart <= max(reach, np.median(apart))
    apart, halves = apart[near], halves[near]
    lag = np.minimum(apart / apart.max() * LAGS, LAGS - 1).astype(int)
    pairs = np.bincount(lag)
    used = pairs > 0
    spans, semivariances = (np.bincount(lag, own)[used] / pairs[used] for own in (apart, halves))
    # Without the floor, one pair of near neighbours would outweigh all the rest.
    root = np.sqrt(pairs[used]) / np.maximum(spans, apart.max() / LAGS / 2)
    scale = semivariances.max() or 1
    fits = []
    for range_km in ranges:
        design = np.column_stack([root, root * (1 - correlation(model, spans, range_km))])
        parts, misfit = library("scipy.optimize").nnls(design, root * semivariances / scale)
        fits.append((misfit, Variogram(model, *map(float, (*parts * scale, range_km)))))
    return min(fits, key=lambda fit: fit[0])[1]


@dataclass(frozen=True)
class Surfaces:
    """Each field's surfaces: of its values, and of anything kriged with the same weights."""

    sites: np.ndarray
    variograms: list[Variogram]
    rungs: dict[float, list[int]]  # the fields of each range, from the longest
    weights: np.ndarray  # (fields, surfaces, sites), 0 at a field's gaps
    constants: np.ndarray  # (fields, surfaces)
    nuggets: np.ndarray  # by field, as a ratio to the partial sill
    errors: np.ndarray  # like weights: the value less its leave-one-out estimate; NaN at gaps

    @classmethod
    def fit(cls, sites: np.ndarray, values: np.ndarray, model: str, job: Job) -> Surfaces:
        """`values` is (fields, surfaces, sites). A field's first surface sets its variogram."""
        distances = distances_km(sites, sites)
        ranges = distances.max() * _LADDER
        weights, errors = np.zeros(values.shape), np.full(values.shape, np.nan)
        constants, nuggets, variograms = np.zeros(values.shape[:2]), np.zeros(len(values)), []
        for field, own in enumerate(values):
            has = np.flatnonzero(~np.isnan(own[0]))
            between = distances[np.ix_(has, has)]
            variogram = fit_variogram(model, between, own[0, has], ranges)
            variograms.append(variogram)
            # Bounded, so that neither a pure nugget nor none at all makes the system singular.
            sill = max(variogram.partial_sill, 1e-6 * variogram.nugget) or 1
            nuggets[field] = max(variogram.nugget / sill, 1e-9)
            system = np.ones((len(has) + 1, len(has) + 1))
            system[:-1, :-1] = correlation(model, between, variogram.range_km)
            system[np.diag_indices(len(has))] += nuggets[field]
            system[-1, -1] = 0
            inverse = np.linalg.inv(system)
            solved = own[:, has] @ inverse[:-1]
            weights[field][:, has], constants[field] = solved[:, :-1], solved[:, -1]
            # Dubrule (1983): leaving a site out needs no second solve.
            errors[field][:, has] = solved[:, :-1] / inverse.diagonal()[:-1]
            job.advance((field + 1) / len(values))
        rungs = {
            range_km: [field for field, own in enumerate(variograms) if own.range_km == range_km]
            for range_km in sorted({own.range_km for own in variograms}, reverse=True)
        }
        return cls(sites, variograms, rungs, weights, constants, nuggets, errors)

    def on(self, patch: Patch) -> np.ndarray:
        """(fields, surfaces, cells), within a millionth of the spread of the sites' values."""
        apart, radius = from_centre(self.sites, patch.nodes)
        rough = np.tile(apart < SMOOTH_BEYOND * radius + SAME_PLACE_KM, (len(self.rungs), 1))
        if self.variograms[0].model == "spherical":
            # Its curve also breaks at the range. The corner cells lie just beyond the nodes.
            rough |= np.abs(apart - np.c_[list(self.rungs)]) < 1.1 * radius
        smooth = np.repeat(self.constants[:, :, None], len(patch.nodes), axis=2)
        smooth = self._add(smooth, patch.nodes, ~rough)
        return self._add(patch.interpolate(smooth), patch.places, rough)

    def _add(self, result: np.ndarray, places: np.ndarray, used: np.ndarray) -> np.ndarray:
        """Add the terms of the (rungs, sites) that are `used`."""
        sites, step = np.flatnonzero(used.any(axis=0)), max(1, DISTANCES_AT_ONCE // len(places))
        for start in range(0, len(sites), step):
            some = sites[start : start + step]
            distances, weights = distances_km(self.sites[some], places), self.weights[:, :, some]
            for fields, own, alike in self._correlations(distances, used[:, some]):
                terms = weights[fields][:, :, own].reshape(len(fields) * result.shape[1], -1)
                for field, sums in zip(
                    fields, product(terms, alike).reshape(-1, *result.shape[1:])
                ):
                    result[field] += sums
            if distances.min() < SAME_PLACE_KM / 2:
                # Kriging honours a site's own value, nugget included.
                result += self.nuggets[:, None, None] * weights @ (distances < SAME_PLACE_KM / 2)
        return result

    def _correlations(
        self, distances: np.ndarray, used: np.ndarray
    ) -> Iterator[tuple[list[int], np.ndarray, np.ndarray]]:
        """For each rung: its fields, the sites that it uses, and their correlations."""
        model = self.variograms[0].model
        longer: dict[float, np.ndarray] = {}
        for (range_km, fields), own in zip(self.rungs.items(), used):
            if 2 * range_km in longer:
                alike = longer.pop(2 * range_km)
                alike *= alike
            else:
                alike = correlation(model, distances[own], range_km)
            if model == "exponential":
                # Half the range gives the square, which is ten times as fast as exp.
                longer[range_km] = alike
            yield fields, own, alike
