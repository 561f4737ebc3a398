"""A bell curve around the presences on each predictor, and the geometric mean of the bells.

It does not contrast presences with absences, so it steadies an ensemble whose other members do.
"""

from __future__ import annotations

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from ..kinds.additive import Additive
from ..learner import Fit, Learner, Lesson

_SCORES = np.linspace(-2.5, 2.5, 41)  # further out, too few sites are left to rank
_SHARES = np.array([NormalDist().cdf(score) for score in _SCORES])
# Without a share of their own, the presences of a rare habitat would all lie beyond the scale.
_PRESENCES_SHARE = 0.25
# Of the variance. The bells should rule out the far tails, not rank the middle of the niche.
_WIDENING = 2


def fit(lesson: Lesson) -> Fit:
    coding = lesson.coding(classes="none", standardise=False)
    count, curves = lesson.presences.shape[1], {}
    for column, source in enumerate(coding.source):
        knots, scores = normal_scores(lesson.presences[source], lesson.absences[source])
        own = np.interp(lesson.presences[source], knots, scores)
        # A few presences understate their spread, so it is padded, the less the more there are.
        variance = _WIDENING * (own.var(ddof=1) + 2 / count)
        curves[column] = (knots, -0.5 * (scores - own.mean()) ** 2 / variance / len(coding))
    bells = Additive.of_curves(coding, 0, np.zeros((len(coding), 1)), curves)
    return Fit(replace(bells, link="log"))


def normal_scores(presences: np.ndarray, background: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A broken line from a predictor's values to their ranks, on the scale of a standard normal.

    A bell fits a skewed predictor, such as rainfall or slope, only on this scale.
    """
    counts = np.array([len(presences), len(background)])
    values, place = np.unique(np.r_[presences, background], return_inverse=True)
    weights = np.repeat([_PRESENCES_SHARE, 1 - _PRESENCES_SHARE] / counts, counts)
    shares = np.bincount(place, weights)
    ranks = shares.cumsum() - shares / 2
    knots = np.unique(np.searchsorted(ranks, _SHARES).clip(max=len(values) - 1))
    return values[knots], np.interp(ranks[knots], _SHARES, _SCORES)


GAUSSIAN = Learner("Gaussian", fit, "presences")
