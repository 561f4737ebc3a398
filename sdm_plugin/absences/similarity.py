"""How unlike the presences a place is: the reliability of Wang, Xu and Liu (2023)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Callable

import numpy as np

from ..sites import Predictor, Sites

COMBINATIONS = ("mean", "minimum", "geometric")
_STEPS_PER_BANDWIDTH = 32  # keeps the table within 3e-4 of the direct sum
# The geometric mean feels the far tails, so the kernel runs until float64 gives out.
_REACH = 37 * _STEPS_PER_BANDWIDTH
_KERNEL = np.exp(-0.5 * (np.arange(-_REACH, _REACH + 1) / _STEPS_PER_BANDWIDTH) ** 2)

Curve = Callable[[np.ndarray], np.ndarray]


class Similarity:
    """One curve per predictor, from 0 to 1 at the value most typical of the presences."""

    def __init__(self, predictors: Sequence[Predictor], presences: Sites, combine: str) -> None:
        self.combine = combine
        self._curves = [
            _class_share(values) if p.categorical or np.ptp(values) == 0 else _density(values)
            for p, values in zip(predictors, presences.values)
        ]

    def reliability(self, values: np.ndarray) -> np.ndarray:
        """As float32, so that a threshold picks the same cells here as on the saved raster."""
        each = (curve(row) for curve, row in zip(self._curves, values))
        total = np.full(values.shape[1], 0.0 if self.combine == "mean" else 1.0)
        for similarity in each:
            if self.combine == "mean":
                total += similarity / len(values)
            elif self.combine == "minimum":
                np.minimum(total, similarity, out=total)
            else:
                total *= similarity ** (1 / len(values))
        return np.maximum(1 - total, 0).astype(np.float32)


def _density(presences: np.ndarray) -> Curve:
    """A Gaussian kernel density, tabulated so that its cost per cell ignores the record count."""
    bandwidth = presences.std(ddof=1) * (4 / (3 * len(presences))) ** 0.2
    step, low = bandwidth / _STEPS_PER_BANDWIDTH, presences.min()
    share, below = np.modf((presences - low) / step)
    bins = below.astype(np.intp)
    counts = np.bincount(np.r_[bins, bins + 1], np.r_[1 - share, share])
    table = np.pad(np.convolve(counts, _KERNEL), 1)
    table = table / table.max()
    slopes = np.diff(table, append=0)

    def similarity(values: np.ndarray) -> np.ndarray:
        position = np.clip((values - low) / step + (_REACH + 1), 0, len(table) - 1)
        index = position.astype(np.intp)
        return table.take(index) + slopes.take(index) * (position - index)

    return similarity


def _class_share(presences: np.ndarray) -> Curve:
    classes, counts = np.unique(presences, return_counts=True)

    def similarity(values: np.ndarray) -> np.ndarray:
        index = np.searchsorted(classes, values).clip(max=len(classes) - 1)
        return np.where(classes[index] == values, counts[index] / counts.max(), 0)

    return similarity
