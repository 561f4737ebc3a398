"""Sums over hinge functions, max(0, x − knot), for all knots at the cost of one."""

from __future__ import annotations

import numpy as np

# Beyond any real value in standard units, so that a broken line runs on straight to there.
FAR = 1e6


class Hinges:
    def __init__(self, column: np.ndarray, knots: np.ndarray) -> None:
        self.column, self.knots = column, knots
        self._knots_below = np.searchsorted(knots, column)

    def sums(self, weights: np.ndarray) -> np.ndarray:
        """Σ weight · max(0, x − knot) for each knot."""
        return self._above(weights * self.column) - self.knots * self._above(weights)

    def _above(self, weights: np.ndarray) -> np.ndarray:
        return np.bincount(self._knots_below, weights, len(self.knots) + 1)[:0:-1].cumsum()[::-1]
