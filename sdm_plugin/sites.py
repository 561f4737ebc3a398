"""Places with their predictor values: the currency between rasters, tables and models."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Predictor(NamedTuple):
    name: str
    categorical: bool = False


@dataclass(frozen=True)
class Sites:
    ids: np.ndarray  # cell numbers, or row numbers of a table
    values: np.ndarray  # (predictors, sites)
    x: np.ndarray  # NaN where a table has no coordinates
    y: np.ndarray

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, which: np.ndarray | slice) -> Sites:
        if isinstance(which, slice):
            return Sites(self.ids[which], self.values[:, which], self.x[which], self.y[which])
        index = np.flatnonzero(which) if which.dtype == bool else which
        return Sites(self.ids[index], self.values.take(index, 1), self.x[index], self.y[index])

    def sorted(self) -> Sites:
        """In the order of their ids, so that no result depends on how they arrived."""
        return self[np.argsort(self.ids)]


def among(ids: np.ndarray, ordered: np.ndarray) -> np.ndarray:
    """np.isin for a sorted, non-empty `ordered`, without its cost of sorting both."""
    return ordered[np.searchsorted(ordered, ids).clip(max=len(ordered) - 1)] == ids
