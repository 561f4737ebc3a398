"""A range threshold that allows for how widespread the species is.

Maximum TSS against background treats every background point as absent. For a widespread species
most of them are not, and the range comes out too small. This rule maximises
sensitivity − price × area instead, and lowers the price of area as the presences spread over
more of the landscape. The constants were chosen on virtual species other than those of the
benchmark.
"""

from __future__ import annotations

import math

import numpy as np

# How rare the species looks, and the price of area there. Rarity is the share of presences in
# the best 15% of the area, plus their scatter: a rare species' stray records fall anywhere.
RARITY, PRICE = (1.04, 1.29), (0.61, 1.11)
_BEST_AREA, _SCATTER_WEIGHT = 0.15, 0.69
_SMOOTHING = 0.8  # of the usual kernel bandwidth
_Z = np.linspace(-6, 6, 1201)
_NORMAL = np.array([math.erfc(-z / math.sqrt(2)) / 2 for z in _Z])
_MOST_PRESENCES = 2000


def adaptive_threshold(presences: np.ndarray, background: np.ndarray) -> float:
    """Only ranks count, so the rule suits any model's scale."""
    presences = np.sort(presences)[:: 1 + len(presences) // _MOST_PRESENCES]
    background = np.sort(background)
    below = np.searchsorted(background, presences) + np.searchsorted(background, presences, "right")
    outranked = 1 - (below + 1) / (2 * len(background) + 2)
    picks = background[np.linspace(0, len(background) - 1, 201).astype(int)]
    candidates = np.union1d(picks, presences[:: 1 + len(presences) // 50])
    area = 1 - np.searchsorted(background, candidates) / len(background)
    # A few presences give a jagged curve, so it is smoothed on the probit scale.
    z = np.interp(outranked, _NORMAL, _Z)
    bandwidth = _SMOOTHING * z.std() * len(z) ** -0.2 + 1e-3
    reached = (np.interp(area, _NORMAL, _Z)[:, None] - z) / bandwidth
    sensitivity = np.interp(reached, _Z, _NORMAL).mean(axis=1)
    rarity = (outranked < _BEST_AREA).mean() + _SCATTER_WEIGHT * z.std()
    worth = sensitivity - np.interp(rarity, RARITY, PRICE) * area
    # Presences above all the background share one rank, which must not set them apart.
    return float(min(candidates[worth.argmax()], np.median(presences)))
