"""np.searchsorted for many values among few cuts, several times faster and with the same answer."""

from __future__ import annotations

import numpy as np

_BUCKETS = 2**14


class Intervals:
    """Values fall into even buckets, and only those that share one with a cut are searched for."""

    def __init__(self, cuts: np.ndarray) -> None:
        self._cuts = cuts
        finite = cuts[np.isfinite(cuts)].astype(float)
        low, high = finite[[0, -1]] if len(finite) else (0, 0)
        self._low = float(low)
        self._per_unit = (_BUCKETS - 4) / float(high - low or 1)
        held = np.bincount(self._bucket(finite), minlength=_BUCKETS)
        below = held.cumsum() + np.count_nonzero(cuts == -np.inf)
        self._known = np.where(held, -1, below).astype(np.int32)

    def of(self, values: np.ndarray) -> np.ndarray:
        """The number of cuts below each finite value."""
        found = self._known.take(self._bucket(values))
        unsure = np.flatnonzero(found < 0)
        found[unsure] = self._cuts.searchsorted(values[unsure])
        return found

    def _bucket(self, values: np.ndarray) -> np.ndarray:
        """Rounding never reverses the order of two values, which is all that `of` relies on."""
        place = (values.astype(float) - self._low) * self._per_unit + 2
        return np.minimum(np.maximum(place, 0, out=place), _BUCKETS - 1, out=place).astype(np.intp)
