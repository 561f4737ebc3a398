"""Additive MARS (Friedman 1991), and flexible discriminant analysis on the same basis."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...language import later
from ...matrices import product
from ...options import Option
from ..hinges import FAR, Hinges
from ..kinds.additive import Additive
from ..kinds.coding import Coding
from ..learner import Fit, Learner, Lesson
from ..logistic import fit_logistic, ridge

TERMS = Option("MARS_TERMS", later("MARS and FDA: most terms (0 for the usual rule)"), 0, 0, 201)
PENALTY = Option("MARS_PENALTY", later("MARS and FDA: cost of a knot in GCV"), 2.0, 0, 20)
_LEAST_GAIN = 0.001  # in R²
_SPANNED = 1e-8
_END_SHARE = 0.005


class Hinge(NamedTuple):
    column: int
    knot: float
    sign: int

    def at(self, values: np.ndarray) -> np.ndarray:
        return np.maximum(0, self.sign * (values - self.knot))


def fit_mars(lesson: Lesson) -> Fit:
    coding, hinges, terms = _basis(lesson, lesson.weights)
    beta = fit_logistic(terms, lesson.labels, lesson.weights, ridge(len(terms))).coefficients
    return Fit(_broken_lines(coding, hinges, beta))


def fit_fda(lesson: Lesson) -> Fit:
    """As in mda, the basis ignores case weights. They set only the prior."""
    coding, hinges, terms = _basis(lesson, np.ones(len(lesson.labels)))
    beta = np.linalg.lstsq(terms.T, lesson.labels, rcond=None)[0]
    fitted, present = beta @ terms, lesson.labels == 1
    high, low = fitted[present].mean(), fitted[~present].mean()
    variance = ((fitted - np.where(present, high, low)) ** 2).sum() / (len(fitted) - 2)
    slope = (high - low) / max(variance, 1e-6)
    beta *= slope
    prior = np.log(lesson.weights[present].sum() / lesson.weights[~present].sum())
    beta[0] += prior - slope * (high + low) / 2
    return Fit(_broken_lines(coding, hinges, beta))


def _basis(lesson: Lesson, weights: np.ndarray) -> tuple[Coding, list[Hinge], np.ndarray]:
    coding = lesson.coding()
    columns, weights = coding.columns(lesson.values), weights / weights.sum()
    hinges = _forward(lesson, columns, weights)
    terms = np.array([np.ones(len(weights)), *(h.at(columns[h.column]) for h in hinges)])
    kept = _backward(terms, lesson.labels, weights, PENALTY(lesson.settings))
    return coding, [hinges[index - 1] for index in kept[1:]], terms[kept]


def _knots(column: np.ndarray, predictors: int) -> np.ndarray:
    """Friedman's spacing. A knot at the minimum makes the term linear, as a class needs."""
    # Among thousands of background points, his ten or so end sites would let one presence count.
    end_span = int(max(3 - np.log2(0.05 / predictors), _END_SHARE * len(column)))
    span = max(1, int(-np.log2(-np.log(0.95) / (predictors * len(column))) / 2.5))
    ordered = np.sort(column)
    return np.unique(np.r_[ordered[0], ordered[end_span:-end_span:span]])


def _forward(lesson: Lesson, columns: np.ndarray, weights: np.ndarray) -> list[Hinge]:
    """Add the pair of hinges that most lowers the squared error, again and again.

    A pair spans the same space as x and one hinge h. For every candidate this tracks x·x, h·x and
    h·h with the chosen terms projected out, so that a step needs no regression.
    """
    most = TERMS(lesson.settings) or min(200, max(20, 2 * len(columns))) + 1
    candidates = [Hinges(column, _knots(column, len(columns))) for column in columns]
    xx = (columns * columns) @ weights
    hx = [own.sums(weights * own.column) for own in candidates]
    hh = [cross - own.knots * own.sums(weights) for own, cross in zip(candidates, hx)]
    residual, orthonormal, chosen = lesson.labels.copy(), np.empty((0, len(weights))), []

    def include(term: np.ndarray) -> bool:
        nonlocal orthonormal
        term = term - (orthonormal @ (weights * term)) @ orthonormal
        if (size := weights @ term**2) < _SPANNED:
            return False
        term /= np.sqrt(size)
        orthonormal, weighted = np.vstack([orthonormal, term]), weights * term
        residual[:] -= (weighted @ residual) * term
        for index, own in enumerate(candidates):
            along_x, along_h = weighted @ own.column, own.sums(weighted)
            xx[index] -= along_x**2
            hx[index] -= along_h * along_x
            hh[index] -= along_h**2
        return True

    include(np.ones(len(weights)))
    total = weights @ residual**2
    # As in earth, a pair takes two places even when only one of its hinges is new.
    for _ in range((most - 1) // 2):
        lesson.job.check()
        best, weighted = (0.0, 0, 0.0), weights * residual
        for index, own in enumerate(candidates):
            rx, per_xx = weighted @ own.column, 1 / xx[index] if xx[index] > _SPANNED else 0
            spare = hh[index] - hx[index] ** 2 * per_xx
            gains = (own.sums(weighted) - hx[index] * rx * per_xx) ** 2 / np.maximum(
                spare, _SPANNED
            )
            gains = gains * (spare > _SPANNED) + rx**2 * per_xx
            best = max(best, (gains.max(), index, own.knots[gains.argmax()]))
        gain, column, knot = best
        pair = (Hinge(column, knot, sign) for sign in (1, -1))
        chosen += [hinge for hinge in pair if include(hinge.at(columns[column]))]
        if gain < _LEAST_GAIN * total:
            break
    return chosen


def _backward(terms: np.ndarray, labels: np.ndarray, weights: np.ndarray, cost: float) -> list[int]:
    """Delete terms one at a time, and keep the subset with the lowest GCV."""
    gram, moments = product(terms * weights, terms.T), terms @ (weights * labels)
    kept, subsets = list(range(len(terms))), []
    while True:
        inverse = np.linalg.pinv(gram[np.ix_(kept, kept)], hermitian=True)
        beta = inverse @ moments[kept]
        error = max(weights @ labels - beta @ moments[kept], 1e-12)
        spare = 1 - (len(kept) + cost * (len(kept) - 1) / 2) / len(labels)
        subsets.append((error / spare**2 if spare > 0 else np.inf, list(kept)))
        if len(kept) == 1:
            return min(subsets)[1]
        del kept[1 + int(np.argmin((beta**2 / inverse.diagonal())[1:]))]


def _broken_lines(coding: Coding, hinges: list[Hinge], beta: np.ndarray) -> Additive:
    curves = {}
    for column in {hinge.column for hinge in hinges}:
        own = [(hinge, b) for hinge, b in zip(hinges, beta[1:]) if hinge.column == column]
        knots = np.unique([hinge.knot for hinge, _ in own])
        # The near points keep interpolation exact where the data are.
        knots = np.r_[-FAR, knots[0] - 10, knots, knots[-1] + 10, FAR]
        curves[column] = (knots, np.sum([b * hinge.at(knots) for hinge, b in own], axis=0))
    return Additive.of_curves(coding, beta[0], np.empty((len(coding), 0)), curves)


MARS = Learner("MARS", fit_mars, options=(TERMS, PENALTY))
FDA = Learner("FDA", fit_fda, options=(TERMS, PENALTY))
