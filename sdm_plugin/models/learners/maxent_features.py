"""MaxEnt's features and their penalties, as maxnet defines them."""

from __future__ import annotations

from dataclasses import replace
from itertools import combinations

import numpy as np

from ...errors import FitError
from ...language import tr
from ...matrices import product
from ..hinges import Hinges
from ..kinds.additive import Additive
from ..kinds.coding import Coding

KNOTS = 50
_STEP_WIDTH = 1e-6  # of the range: a threshold is a very steep ramp
# Presence counts, and the regularisation at each (Phillips and Dudík 2008).
TABLES: dict[str, tuple[list[float], list[float]]] = {
    "L": ([10, 30, 100], [1, 0.2, 0.05]),
    "Q": ([0, 10, 17, 30, 100], [1.3, 0.8, 0.5, 0.25, 0.05]),
    "P": ([0, 10, 17, 30, 100], [2.6, 1.6, 0.9, 0.55, 0.05]),
    "H": ([0], [0.5]),
    "T": ([0, 100], [2, 1]),
    "C": ([0, 10, 17], [0.65, 0.5, 0.25]),
}


class Features:
    """Each feature is clip((v − low)/(high − low), 0, 1), for v a column or the product of two.

    None is stored: their means come from sums over hinges, and the few that matter are built
    when asked for.
    """

    def __init__(self, coding: Coding, background: np.ndarray, classes: str) -> None:
        self.coding, self.classes = coding, classes
        self.background = coding.columns(background)
        rows = [row for column in range(len(coding)) for row in self._ramps(column)]
        continuous = np.flatnonzero(~coding.is_class).tolist()
        pairs = [("Q", column, column) for column in continuous]
        pairs += [("P", *pair) for pair in combinations(continuous, 2)]
        for letter, first, second in (pair for pair in pairs if pair[0] in classes):
            both = self.background[first] * self.background[second]
            if np.ptp(both) > 0:
                rows.append((letter, first, second, both.min(), both.max()))
        if not rows:
            raise FitError(tr("these predictors give no {classes} features", classes=classes))
        table = np.array(rows, object).T
        self.letter: np.ndarray = table[0].astype(str)
        self.first: np.ndarray = table[1].astype(np.int64)
        self.second: np.ndarray = table[2].astype(np.int64)
        self.low: np.ndarray = table[3].astype(float)
        self.high: np.ndarray = table[4].astype(float)
        self._products = np.flatnonzero(self.second >= 0)
        self._hinges = []
        for column in np.unique(self.first[self.second < 0]):
            own = np.flatnonzero((self.first == column) & (self.second < 0))
            knots, ends = np.unique([self.low[own], self.high[own]], return_inverse=True)
            self._hinges.append((own, Hinges(self.background[column], knots), ends.reshape(2, -1)))

    def __len__(self) -> int:
        return len(self.letter)

    def at(self, which: np.ndarray, columns: np.ndarray) -> np.ndarray:
        values = columns[self.first[which]]
        products = self.second[which] >= 0
        values[products] *= columns[self.second[which][products]]
        values -= self.low[which, None]
        values /= (self.high - self.low)[which, None]
        return values.clip(0, 1, out=values)

    def means(self, shares: np.ndarray) -> np.ndarray:
        """Every feature's mean over the background, under weights that sum to 1."""
        excess = np.empty(len(self))
        for own, hinges, (low, high) in self._hinges:
            sums = hinges.sums(shares)
            excess[own] = sums[low] - sums[high]
        if len(own := self._products):
            moments = product(self.background * shares, self.background.T)
            excess[own] = moments[self.first[own], self.second[own]] - self.low[own]
        return excess / (self.high - self.low)

    def targets(self, presences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Every feature's mean over the presences, and its penalty at a multiplier of 1."""
        columns, count = self.coding.columns(presences), presences.shape[1]
        mean, spread = np.empty((2, len(self)))
        for some in np.array_split(np.arange(len(self)), 1 + len(self) * count // 2**20):
            values = self.at(some, columns)
            mean[some], spread[some] = values.mean(axis=1), values.std(axis=1, ddof=1)
        richest = next((letter for letter in "PQ" if letter in self.classes), "L")
        by_letter = {
            letter: np.interp(count, *TABLES[richest if letter in "LQP" else letter])
            for letter in TABLES
        }
        spread = np.where(self.letter == "H", np.maximum(spread, count**-0.5), spread)
        penalty = np.array([by_letter[letter] for letter in self.letter]) * spread / np.sqrt(count)
        penalty[(self.letter == "T") & (spread == 0)] = 1
        return mean, np.maximum(penalty, 0.001)

    def collapse(self, weights: np.ndarray) -> Additive:
        """The weighted sum of the features, as one broken line per column and a few products."""
        slopes, powers = weights / (self.high - self.low), np.zeros((len(self.coding), 1))
        # Linear features and products run on beyond the background unless the user clamps.
        unbounded = (self.letter == "L") | (self.second >= 0)
        linear = np.flatnonzero(self.letter == "L")
        powers[self.first[linear], 0] = slopes[linear]
        curves = {}
        for column in np.unique(self.first[~unbounded & (weights != 0)]).tolist():
            own = np.flatnonzero(~unbounded & (weights != 0) & (self.first == column))
            knots = np.unique([self.low[own], self.high[own]])
            curves[column] = (knots, weights[own] @ self.at(own, np.tile(knots, (column + 1, 1))))
        lines = Additive.of_curves(
            self.coding, -(slopes * self.low)[unbounded].sum(), powers, curves
        )
        own = self._products[weights[self._products] != 0]
        pairs = np.column_stack([self.first[own], self.second[own]])
        products = np.column_stack([slopes[own], self.low[own], self.high[own]])
        return replace(lines, pairs=pairs, products=products)

    def _ramps(self, column: int) -> list[tuple[str, int, int, float, float]]:
        if self.coding.is_class[column]:
            return [("C", column, -1, 0.0, 1.0)]
        low, high = self.background[column].min(), self.background[column].max()
        knots, steps = np.linspace(low, high, KNOTS), np.linspace(low, high, KNOTS + 2)[1:-1]
        ramps = [("L", low, high)]
        ramps += [("H", knot, high) for knot in knots[:-1]]
        ramps += [("H", low, knot) for knot in knots[1:-1]]
        ramps += [("T", step, step + _STEP_WIDTH * (high - low)) for step in steps]
        return [(letter, column, -1, a, b) for letter, a, b in ramps if letter in self.classes]
