"""Logistic regression on polynomial and categorical terms, optionally chosen stepwise."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...language import later, tr
from ...matrices import product
from ...options import Option
from ..kinds.additive import Additive
from ..kinds.coding import Coding
from ..learner import Fit, Learner, Lesson
from ..logistic import RIDGE, LogisticFit, expit, fit_logistic, independent_terms, ridge

DEGREE = Option("GLM_DEGREE", later("GLM: polynomial degree"), 2, 1, 4)
STEPWISE = Option(
    "GLM_STEPWISE", later("GLM: stepwise selection"), "none", choices=("none", "aic", "bic")
)
_NORMAL_975 = 1.959964


def polynomial_terms(
    coding: Coding, values: np.ndarray, degree: int, clamp: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The terms, intercept first, and the column and power of each."""
    columns = coding.columns(values, clamp)
    curved = np.flatnonzero(~coding.is_class)
    blocks, origins = [np.ones((1, values.shape[1])), columns], [(-1, 0)]
    origins += [(column, 1) for column in range(len(coding))]
    for power in range(2, degree + 1):
        blocks.append(columns[curved] ** power)
        origins += [(column, power) for column in curved.tolist()]
    return np.concatenate(blocks), np.array(origins)


def fit(lesson: Lesson) -> Fit:
    coding, degree = lesson.coding(classes="contrasts"), DEGREE(lesson.settings)
    terms, origins = polynomial_terms(coding, lesson.values, degree)
    names = ["(intercept)"] + [
        lesson.column_name(coding, column) + (f"^{power}" if power > 1 else "")
        for column, power in origins[1:]
    ]
    kept = independent_terms(terms)
    if redundant := [name for index, name in enumerate(names) if index not in kept]:
        lesson.job.note(tr("left out {terms}, a sum of other terms", terms=", ".join(redundant)))
    if STEPWISE(lesson.settings) != "none":
        kept = _stepwise(lesson, terms, kept, coding.source[origins[:, 0]], origins[:, 1])
    terms, origins = terms[kept], origins[kept]
    result = fit_logistic(terms, lesson.labels, lesson.weights, ridge(len(kept)))
    powers = np.zeros((len(coding), degree))
    powers[origins[1:, 0], origins[1:, 1] - 1] = result.coefficients[1:]
    rows = _intervals(lesson, terms, result)
    for row, index, (column, _) in zip(rows, kept, origins):
        scaled = column >= 0 and not coding.is_class[column]
        row["term"] = names[index]
        row["centre"] = float(coding.centre[column]) if scaled else np.nan
        row["scale"] = float(coding.scale[column]) if scaled else np.nan
    return Fit(Additive.of_curves(coding, result.coefficients[0], powers, {}), coefficients=rows)


def _stepwise(
    lesson: Lesson, terms: np.ndarray, usable: np.ndarray, source: np.ndarray, power: np.ndarray
) -> np.ndarray:
    """From the intercept, add or drop whichever step most lowers the criterion.

    A step is one degree of one predictor, so a square never stands without its linear term and
    the classes of a categorical predictor move together.
    """
    cost = 2 if STEPWISE(lesson.settings) == "aic" else np.log(lesson.weights.sum())
    tried: dict[tuple[int, ...], tuple[float, np.ndarray, np.ndarray]] = {}

    def criterion(degrees: tuple[int, ...], start: np.ndarray) -> float:
        if degrees not in tried:
            lesson.job.check()
            kept = usable[power[usable] <= np.array(degrees)[source[usable]]]
            result = fit_logistic(
                terms[kept], lesson.labels, lesson.weights, ridge(len(kept)), start[kept], 1e-6
            )
            beta = np.zeros(len(terms))
            beta[kept] = result.coefficients
            tried[degrees] = (result.deviance + cost * len(kept), kept, beta)
        return tried[degrees][0]

    current = (0,) * len(lesson.predictors)
    criterion(current, np.zeros(len(terms)))
    while True:
        value, kept, beta = tried[current]
        steps = [
            (*current[:index], degree, *current[index + 1 :])
            for index in range(len(current))
            for degree in range(DEGREE(lesson.settings) + 1)
            if degree != current[index]
        ]
        scores = [criterion(step, beta) for step in steps]
        if min(scores) >= value - 1e-3:
            return kept
        current = steps[int(np.argmin(scores))]


def _intervals(lesson: Lesson, terms: np.ndarray, result: LogisticFit) -> list[dict[str, Any]]:
    """95% Wald intervals from the sandwich variance, because class weights are not counts."""
    beta = result.coefficients
    inverse = np.linalg.pinv(result.information + ridge(len(beta)))
    scores = terms * (lesson.weights * (lesson.labels - expit(beta @ terms)))
    errors = np.sqrt(np.abs((inverse @ product(scores, scores.T) @ inverse).diagonal()))
    # Where the ridge rather than the data holds a coefficient, an interval would mislead.
    errors[inverse.diagonal() * RIDGE > 0.02] = np.nan
    return [
        {"estimate": b, "std_error": e, "lower": b - _NORMAL_975 * e, "upper": b + _NORMAL_975 * e}
        for b, e in zip(beta.tolist(), errors.tolist())
    ]


GLM = Learner("GLM", fit, options=(DEGREE, STEPWISE))
