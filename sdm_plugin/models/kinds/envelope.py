"""Models that judge each predictor against the presences' own values."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .coding import Coding
from .plain import Fitted


@dataclass(frozen=True)
class Percentiles(Fitted):
    """dismo's BIOCLIM: twice the tail share of the most marginal predictor."""

    coding: Coding
    presences: np.ndarray  # each row sorted

    SHAPES = {"presences": "f:columns,presences"}

    @classmethod
    def around(cls, coding: Coding, presences: np.ndarray) -> Percentiles:
        return cls(coding, np.sort(coding.columns(presences), axis=1))

    def consistent(self, sizes: dict[str, int]) -> bool:
        return sizes["presences"] > 0

    def predict(self, values: np.ndarray, clamp: bool) -> np.ndarray:
        count = self.presences.shape[1]
        tails = np.full(values.shape[1], count)
        for column, known in zip(self.coding.columns(values), self.presences):
            twice = np.searchsorted(known, column, "left") + np.searchsorted(known, column, "right")
            np.minimum(tails, np.minimum(twice, 2 * count - twice), out=tails)
        return tails / count


@dataclass(frozen=True)
class Envelope(Fitted):
    """A range for each predictor: 1 inside all of them, or the share of them that a site is in."""

    coding: Coding
    bounds: np.ndarray
    all_or_nothing: bool

    SHAPES = {"bounds": "f:columns,2"}

    def predict(self, values: np.ndarray, clamp: bool) -> np.ndarray:
        columns = self.coding.columns(values)
        inside = (columns >= self.bounds[:, :1]) & (columns <= self.bounds[:, 1:])
        return inside.all(axis=0).astype(float) if self.all_or_nothing else inside.mean(axis=0)
