"""Kernel logistic regression: a smooth surface over all the predictors at once."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...language import later
from ...matrices import product
from ...options import Option
from ..kinds.coding import Coding
from ..kinds.network import Network
from ..learner import WEIGHTED, Fit, Learner, Lesson, class_weights
from ..logistic import fit_logistic, ridge

PENALTY = Option("KLR_PENALTY", later("KLR: penalty"), 0.5, 1e-4, 1e4)
WIDTH = Option("KLR_WIDTH", later("KLR: kernel width in standard deviations"), 1.4, 0.05, 100)
_CENTRES = (80, 60)  # among the presences, and among the absences
_MOST_SITES = 4000  # of each class


def fit(lesson: Lesson) -> Fit:
    """A Laplacian kernel, approximated on a sample of centres (Nyström's method)."""
    sides = [
        lesson.rng.permutation(own, axis=1)[:, :_MOST_SITES]
        for own in (lesson.presences, lesson.absences)
    ]
    coding = _by_relevance(lesson.coding(), lesson.values, *sides)
    present, absent = map(coding.columns, sides)
    centres = np.unique(np.hstack([present[:, : _CENTRES[0]], absent[:, : _CENTRES[1]]]).T, axis=0)
    gamma = 1 / (WIDTH(lesson.settings) ** 2 * len(lesson.predictors))
    units = replace(
        Network.of_gaussians(coding, centres, gamma, np.zeros(len(centres)), 0),
        activation="laplacian",
    )
    sizes, axes = np.linalg.eigh(units.hidden(centres.T))
    usable = sizes > 1e-6 * sizes[-1]
    whitening = axes[:, usable] / np.sqrt(sizes[usable])
    labels = np.repeat([1.0, 0.0], [present.shape[1], absent.shape[1]])
    terms = np.vstack(
        [np.ones(len(labels)), product(whitening.T, units.hidden(np.hstack([present, absent])))]
    )
    weights, penalty = (
        class_weights(labels, WEIGHTED(lesson.settings)),
        ridge(len(terms), PENALTY(lesson.settings)),
    )
    beta = fit_logistic(terms, labels, weights, penalty, tolerance=1e-5).coefficients
    return Fit(replace(units, output=whitening @ beta[1:], intercept=float(beta[0])))


def _by_relevance(
    coding: Coding, values: np.ndarray, presences: np.ndarray, absences: np.ndarray
) -> Coding:
    """Stretch each predictor by how far it alone parts the classes (Kuiper's statistic).

    One that varies with others stretches further: it follows a main gradient of the region.
    """
    continuous = np.flatnonzero(~coding.is_class)
    if not len(continuous):
        return coding
    relevance = np.empty(len(continuous))
    for place, source in enumerate(coding.source[continuous]):
        sides = [np.sort(own[source]) for own in (presences, absences)]
        first, second = (
            np.searchsorted(own, np.concatenate(sides), "right") / len(own) for own in sides
        )
        relevance[place] = np.ptp(first - second) + 1e-3
    correlations = np.corrcoef(values[coding.source[continuous]])
    relevance *= np.linalg.norm(np.atleast_2d(correlations), axis=0)
    scale = coding.scale.copy()
    scale[continuous] *= np.sqrt((relevance**2).mean()) / relevance
    return replace(coding, scale=scale)


KLR = Learner("KLR", fit, options=(PENALTY, WIDTH))
