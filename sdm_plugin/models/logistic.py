"""Penalised, weighted logistic regression by Newton's method, shared by the regression models."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..matrices import product

# On standardised terms: keeps separated data finite, and stays within 0.002 of R's glm.
RIDGE = 3e-4
_MOST_STEPS = 100


class LogisticFit(NamedTuple):
    coefficients: np.ndarray
    information: np.ndarray  # the Hessian of the loss, without the penalty
    deviance: float


def expit(eta: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(np.minimum(-eta, 700)))


def ridge(terms: int, strength: float = RIDGE) -> np.ndarray:
    """A penalty on every term but the first, the intercept."""
    return np.diag(np.r_[0, np.full(terms - 1, strength)])


def log_loss(eta: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
    """The weighted loss, and the probabilities that come with it at little cost."""
    eta = np.maximum(eta, -700)
    total = np.exp(-eta)
    total += 1
    return float(weights @ np.log(total) + (weights - weights * labels) @ eta), 1 / total


def fit_logistic(
    terms: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    penalty: np.ndarray,
    start: np.ndarray | None = None,
    tolerance: float = 1e-8,
) -> LogisticFit:
    """Minimise the weighted log-loss plus ½ βᵀ·penalty·β. `terms` has the shape (terms, sites)."""

    def assess(beta: np.ndarray) -> tuple[float, np.ndarray]:
        loss, probability = log_loss(product(beta, terms), labels, weights)
        return loss + beta @ penalty @ beta / 2, probability

    beta = np.zeros(len(terms)) if start is None else start
    objective, probability = assess(beta)
    if start is not None and objective > np.log(2) * weights.sum():
        return fit_logistic(terms, labels, weights, penalty, None, tolerance)
    for _ in range(_MOST_STEPS):
        gradient = product(terms, weights * (probability - labels)) + penalty @ beta
        curvature = weights * probability * (1 - probability)
        # Most absences lie far from the boundary and add next to nothing to the curvature.
        # Leaving them out changes the steps, not the optimum.
        near = np.flatnonzero(curvature > 10 * tolerance * curvature.mean())
        scaled = terms.take(near, axis=1)
        scaled *= np.sqrt(curvature[near])
        information = product(scaled, scaled.T)
        step = np.linalg.solve(information + penalty + 1e-12 * np.eye(len(beta)), gradient)
        gain, length = gradient @ step, 1.0
        while (trial := assess(beta - length * step))[0] > objective and length > 1e-9:
            length /= 2
        beta, (objective, probability) = beta - length * step, trial
        if gain < tolerance * (1 + objective):
            break
    return LogisticFit(beta, information, 2 * objective - beta @ penalty @ beta)


def independent_terms(terms: np.ndarray) -> np.ndarray:
    """Indices of the terms that are not sums of earlier ones."""
    gram = product(terms, terms.T)
    sizes = gram.diagonal().copy()
    kept = []
    for index in range(len(gram)):
        if gram[index, index] > 1e-9 * sizes[index]:
            kept.append(index)
            gram -= np.outer(gram[index], gram[index] / gram[index, index])
    return np.array(kept)
