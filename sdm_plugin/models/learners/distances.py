"""DOMAIN (Carpenter et al. 1993), Environmental Distance and the Climate Space Model."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...errors import FitError
from ...language import later, tr
from ...options import Option
from ..kinds.coding import Coding
from ..kinds.distance import Distance
from ..learner import Fit, Learner, Lesson

METRIC = Option(
    "DISTANCE_METRIC",
    later("EnvironmentalDistance: metric"),
    "euclidean",
    choices=("euclidean", "gower", "chebyshev", "mahalanobis"),
)
NEIGHBOURS = Option(
    "DISTANCE_NEIGHBOURS", later("EnvironmentalDistance: nearest presences (0 for all)"), 1, 0, 200
)
REACH = Option(
    "DISTANCE_REACH", later("EnvironmentalDistance: reach, as a share of the longest"), 0.1, 1e-3, 1
)
COMPONENTS = Option("CSM_COMPONENTS", later("CSM: components (0 to choose them)"), 0, 0, 200)
_MOST_MAHALANOBIS_PREDICTORS = 24  # its longest distance takes 2^(p − 1) trials
_SHUFFLES = 8


def _unit_range(coding: Coding) -> Coding:
    return replace(coding, centre=coding.low, scale=coding.high - coding.low)


def fit_domain(lesson: Lesson) -> Fit:
    coding = _unit_range(lesson.coding(lesson.presences, classes="none"))
    points, width = coding.columns(lesson.presences).T, len(coding)
    model = Distance(coding, np.eye(width), points, "manhattan", 1, "unclipped", float(width))
    return Fit(model, model.left_out_scores())


def fit_environmental_distance(lesson: Lesson) -> Fit:
    coding = _unit_range(lesson.coding(classes="none"))
    points, width = coding.columns(lesson.presences).T, len(coding)
    metric, share = METRIC(lesson.settings), REACH(lesson.settings)
    projection, decay = np.eye(width), "linear"
    norm, longest = {"gower": ("manhattan", width), "chebyshev": ("chebyshev", 1)}.get(
        metric, ("euclidean", width**0.5)
    )
    reach = share * longest
    if metric == "mahalanobis":
        projection = _whitening(np.atleast_2d(np.cov(points.T, bias=True)))
        decay = "chi-square" if share == 1 else decay
        reach = width if share == 1 else share * _longest_diagonal(projection)
    points, neighbours = points @ projection, NEIGHBOURS(lesson.settings)
    if not 0 < neighbours < len(points):
        points, neighbours = points.mean(axis=0, keepdims=True), 1
    model = Distance(coding, projection, points, norm, neighbours, decay, float(reach))
    return Fit(model, model.left_out_scores())


def fit_csm(lesson: Lesson) -> Fit:
    coding = lesson.coding(lesson.presences, classes="none")
    columns = coding.columns(lesson.presences)

    def correlation(rows: np.ndarray) -> np.ndarray:
        return rows @ rows.T / (rows.shape[1] - 1)

    kept = COMPONENTS(lesson.settings)
    if not kept:
        shuffled = [lesson.rng.permuted(columns, axis=1) for _ in range(_SHUFFLES)]
        real, *chance = (np.linalg.eigvalsh(correlation(own))[::-1] for own in (columns, *shuffled))
        kept = int(
            np.cumprod(real > np.mean(chance, 0) + 2 * np.std(chance, 0, ddof=1) + 1e-9).sum()
        )
        if not kept:
            lesson.job.warn(tr("no component stands out from chance, so the first is kept"))
    projection = _whitening(correlation(columns))[:, : max(kept, 1)]
    axes = projection.shape[1]
    return Fit(
        Distance(coding, projection, np.zeros((1, axes)), "euclidean", 1, "chi-square", float(axes))
    )


def _whitening(covariance: np.ndarray) -> np.ndarray:
    """Principal axes over their standard deviations, largest first, without the empty ones."""
    variances, axes = np.linalg.eigh(covariance)
    real = np.flatnonzero(variances > max(1e-10 * variances.max(), 1e-20))[::-1]
    if not len(real):
        raise FitError(tr("the presences all have the same values"))
    return axes[:, real] / np.sqrt(variances[real])


def _longest_diagonal(projection: np.ndarray) -> float:
    if len(projection) > _MOST_MAHALANOBIS_PREDICTORS:
        raise FitError(
            tr(
                "the Mahalanobis metric takes at most {most} predictors",
                most=_MOST_MAHALANOBIS_PREDICTORS,
            )
        )

    def corners(rows: np.ndarray) -> np.ndarray:
        return (2 * (np.arange(2 ** len(rows))[:, None] >> np.arange(len(rows)) & 1) - 1) @ rows

    inner = corners(projection[1:13]) + projection[0]
    return max(
        float(np.linalg.norm(inner + outer, axis=1).max()) for outer in corners(projection[13:])
    )


DOMAIN = Learner("DOMAIN", fit_domain, "presences")
ENVIRONMENTAL_DISTANCE = Learner(
    "EnvironmentalDistance", fit_environmental_distance, "presences", (METRIC, NEIGHBOURS, REACH)
)
CSM = Learner("CSM", fit_csm, "presences", (COMPONENTS,))
