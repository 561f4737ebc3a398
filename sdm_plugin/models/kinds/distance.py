"""Models that measure the way to the nearest presences in environmental space."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...libraries import kd_tree, library
from .coding import Coding
from .plain import Fitted

NORMS = {"euclidean": 2.0, "manhattan": 1.0, "chebyshev": np.inf}
DECAYS = ("linear", "unclipped", "chi-square", "gaussian")
_TAIL = 1e-3


@dataclass(frozen=True)
class Distance(Fitted):
    """Falls with the distance to the centroid of the nearest `neighbours` points.

    "linear" reaches 0 at `reach`. "unclipped" squeezes what would fall below 0.001 into the space
    above 0, which keeps the order. "chi-square" is the upper tail of the squared distance, with
    `reach` degrees of freedom. "gaussian", which only model files of version 0.1 hold, has `reach`
    as its standard deviation.
    """

    coding: Coding
    projection: np.ndarray
    points: np.ndarray  # already projected
    norm: str
    neighbours: int
    decay: str
    reach: float

    SHAPES = {"projection": "f:columns,axes", "points": "f:points,axes"}

    def consistent(self, sizes: dict[str, int]) -> bool:
        known = self.norm in NORMS and self.decay in DECAYS
        sized = 0 < self.neighbours <= sizes["points"] and sizes["axes"] > 0
        return known and sized and self.reach > 0

    def predict(self, values: np.ndarray, clamp: bool) -> np.ndarray:
        return self._score(self.coding.columns(values).T @ self.projection, skip=0)

    def left_out_scores(self) -> np.ndarray | None:
        """Each point's score from those unlike it, since its own distance is always zero."""
        distinct, which = np.unique(self.points, axis=0, return_inverse=True)
        if len(distinct) <= self.neighbours:
            return None
        return replace(self, points=distinct)._score(distinct, skip=1)[which.ravel()]

    def _score(self, sites: np.ndarray, skip: int) -> np.ndarray:
        distance = self._distance(sites, skip)
        if self.decay == "chi-square":
            return library("scipy.special").chdtrc(self.reach, distance**2)
        if self.decay == "gaussian":
            return np.exp(-0.5 * (distance / self.reach) ** 2)
        score = 1 - distance / self.reach
        if self.decay == "linear":
            return np.maximum(score, 0)
        return np.maximum(score, _TAIL / (1 + np.maximum(_TAIL - score, 0)))

    def _distance(self, sites: np.ndarray, skip: int) -> np.ndarray:
        norm = NORMS[self.norm]
        if len(self.points) == 1:
            return np.linalg.norm(sites - self.points, norm, axis=1)
        tree = kd_tree(self.points)
        if self.neighbours == 1:
            farthest = self.reach if self.decay == "linear" else np.inf
            return tree.query(sites, [1 + skip], p=norm, distance_upper_bound=farthest)[0][:, 0]
        nearest = tree.query(sites, self.neighbours + skip, p=norm)[1][:, skip:]
        centroids = sum(self.points[column] for column in nearest.T) / self.neighbours
        return np.linalg.norm(sites - centroids, norm, axis=1)
