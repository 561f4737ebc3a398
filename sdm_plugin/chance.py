"""All chance comes from one seed, through streams that do not disturb each other."""

from __future__ import annotations

import zlib

import numpy as np

from .language import later
from .options import Option

SEED = Option("SEED", later("Random seed"), 1, 0, 2**31 - 1)


def generator(seed: int, *purpose: object) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(repr(purpose).encode())])


def lottery(ids: np.ndarray, seed: int, *purpose: object) -> np.ndarray:
    """Give each integer id a uniform number in (0, 1) that depends on no other id.

    This is what frees draws from the tile size, the thread count and the order of rows.
    The mixing function is SplitMix64.
    """
    state = ids.astype(np.uint64)
    state *= np.uint64(0x9E3779B97F4A7C15)
    state += np.uint64(generator(seed, *purpose).integers(2**63))
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= state >> np.uint64(shift)
        state *= np.uint64(factor)
    state ^= state >> np.uint64(31)
    return ((state >> np.uint64(12)).view(np.int64) + 0.5) * 2.0**-52
