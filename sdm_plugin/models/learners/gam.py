"""A logistic GAM: one penalised thin-plate spline per predictor, smoothed by REML."""

from __future__ import annotations

from typing import Callable

import numpy as np

from ...language import later
from ...matrices import product
from ...options import Option
from ..hinges import FAR
from ..kinds.additive import Additive
from ..learner import Fit, Learner, Lesson
from ..logistic import RIDGE, fit_logistic

BASIS = Option("GAM_BASIS", later("GAM: basis size of each spline"), 10, 3, 30)
SMOOTHING = Option("GAM_SMOOTHING", later("GAM: extra smoothing (mgcv's gamma)"), 1.0, 0.1, 100)
# Without a floor, a larger background would always mean a rougher curve.
_LEAST_DISPERSION = 0.2
_TABLE_POINTS = 200
_MOST_UPDATES = 30
Basis = Callable[[np.ndarray], np.ndarray]


def spline_basis(column: np.ndarray, size: int) -> Basis | None:
    """Natural cubic splines beyond the line, scaled so that |coefficients|² is their curvature."""
    distinct = np.unique(column)
    if len(distinct) < 3:
        return None
    knots = np.quantile(distinct, np.linspace(0, 1, min(size, len(distinct))))
    straight = np.column_stack([np.ones(len(knots)), knots])
    natural = np.linalg.qr(straight, mode="complete")[0][:, 2:]
    curvature, axes = np.linalg.eigh(natural.T @ np.abs(knots[:, None] - knots) ** 3 @ natural)
    usable = curvature > 1e-10 * curvature.max()
    transform = (natural @ axes[:, usable] / np.sqrt(curvature[usable])).T

    def raw(at: np.ndarray) -> np.ndarray:
        distance = np.abs(knots[:, None] - at)
        return product(transform, distance * distance * distance)

    # With the trend taken out, the linear term alone carries the slope.
    trend = np.polyfit(knots, raw(knots).T, 1)
    return lambda at: raw(at) - trend[0][:, None] * at - trend[1][:, None]


def fit(lesson: Lesson) -> Fit:
    coding = lesson.coding()
    columns = coding.columns(lesson.values)
    bases = {
        index: basis
        for index in np.flatnonzero(~coding.is_class).tolist()
        if (basis := spline_basis(columns[index], BASIS(lesson.settings)))
    }
    blocks = [basis(columns[index]) for index, basis in bases.items()]
    terms = np.concatenate([np.ones((1, columns.shape[1])), columns, *blocks])
    # Terms that share a smoothing parameter: a spline's, or a categorical predictor's classes.
    groups = np.concatenate(
        [
            [-1],
            np.where(coding.is_class, coding.source, -1),
            *(np.full(len(block), coding.source[index]) for index, block in zip(bases, blocks)),
        ]
    )
    beta = _smooth(lesson, terms, groups)
    starts = np.cumsum([1 + len(coding), *map(len, blocks)])
    curves = {}
    for (index, basis), start, end in zip(bases.items(), starts, starts[1:]):
        at = np.unique(
            np.quantile(np.unique(columns[index]), np.linspace(0, 1, _TABLE_POINTS // 2))
        )
        at = np.union1d(at, np.linspace(at[0], at[-1], _TABLE_POINTS // 2))
        heights = beta[start:end] @ basis(np.r_[at[0] - 1, at, at[-1] + 1])
        heights[[0, -1]] = heights[[1, -2]] + (heights[[0, -1]] - heights[[1, -2]]) * FAR
        curves[index] = (np.r_[at[0] - FAR, at, at[-1] + FAR], heights)
    return Fit(Additive.of_curves(coding, beta[0], beta[1 : 1 + len(coding), None], curves))


def _smooth(lesson: Lesson, terms: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Raise the restricted likelihood by Fellner–Schall updates (Wood and Fasiolo 2017).

    The family is quasi-binomial, because a down-weighted background varies less than counts do.
    """
    labels, weights = lesson.labels, lesson.weights
    penalty = np.where(groups < 0, RIDGE, 0.3)
    penalty[0] = 0
    beta, freedom = None, np.zeros(len(terms))
    for _ in range(_MOST_UPDATES):
        lesson.job.check()
        result = fit_logistic(terms, labels, weights, np.diag(penalty), beta, 1e-3)
        beta, previous = result.coefficients, freedom
        variances = np.linalg.inv(result.information + np.diag(penalty + 1e-9)).diagonal()
        freedom = 1 - penalty * variances
        if np.abs(freedom - previous).max() < 0.02:
            break
        pearson = weights @ np.exp(np.minimum((1 - 2 * labels) * (beta @ terms), 10)) / len(labels)
        dispersion = np.clip(pearson, _LEAST_DISPERSION, 1) * SMOOTHING(lesson.settings)
        for group in np.unique(groups[groups >= 0]):
            own = groups == group
            wanted = dispersion * freedom[own].sum() / (beta[own] @ beta[own] + 1e-12)
            penalty[own] = np.clip(wanted, 1e-3, 1e6)
    return fit_logistic(terms, labels, weights, np.diag(penalty), beta, 1e-6).coefficients


GAM = Learner("GAM", fit, options=(BASIS, SMOOTHING))
