"""Sums of decision trees: CTA, GBM, XGB and forests."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..logistic import expit
from .boxes import Boxes
from .plain import Fitted, Plain, within

# Box tables cost time and memory per leaf, and walking costs time per level.
MOST_BOX_SIDES = 2_000_000


class Tree(NamedTuple):
    """Nodes, the root first and children after their parent. A leaf's children are −1."""

    feature: np.ndarray
    threshold: np.ndarray  # at or below it, go left
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray


@dataclass(frozen=True)
class Ranking(Plain):
    """Replaces each class by a number, so that one cut can part good classes from poor ones."""

    predictor: np.ndarray
    level: np.ndarray
    rank: np.ndarray

    SHAPES = {"predictor": "i:levels", "level": "f:levels", "rank": "f:levels"}

    def consistent(self, sizes: dict[str, int]) -> bool:
        return within(self.predictor, sizes["predictors"])

    def features(self, values: np.ndarray) -> np.ndarray:
        """As float32, in which scikit-learn chooses its cuts. Unranked classes rank lowest."""
        features = values.astype(np.float32)
        for index in np.unique(self.predictor):
            levels, ranks = self.level[self.predictor == index], self.rank[self.predictor == index]
            at = np.searchsorted(levels, values[index]).clip(max=len(levels) - 1)
            features[index] = np.where(levels[at] == values[index], ranks[at], -1)
        return features


@dataclass(frozen=True)
class Trees(Fitted):
    ranking: Ranking
    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray
    intercept: float
    logit: bool  # otherwise the sum is itself the suitability

    SHAPES = {
        "roots": "i:trees",
        **dict.fromkeys(("feature", "left", "right"), "i:nodes"),
        **dict.fromkeys(("threshold", "value"), "f:nodes"),
    }

    @classmethod
    def join(
        cls, ranking: Ranking, trees: Sequence[Tree], intercept: float = 0.0, logit: bool = False
    ) -> Trees:
        sizes = [len(tree.left) for tree in trees]
        roots = np.cumsum([0, *sizes[:-1]])
        feature, threshold, left, right, value = map(np.concatenate, zip(*trees))
        leaf, shift = left < 0, np.repeat(roots, sizes)
        left, right = (np.where(leaf, -1, child + shift) for child in (left, right))
        cuts = np.where(leaf, 0, feature), np.where(leaf, 0.0, threshold)
        return cls(ranking, roots, *cuts, left, right, value * leaf, float(intercept), logit)

    def consistent(self, sizes: dict[str, int]) -> bool:
        """Every node has one parent that comes before it, so that every walk ends."""
        inner = np.flatnonzero(self.left >= 0)
        reached = np.sort(np.concatenate([self.roots, self.left[inner], self.right[inner]]))
        return (
            sizes["trees"] > 0
            and np.array_equal(reached, np.arange(sizes["nodes"]))
            and bool((np.minimum(self.left, self.right)[inner] > inner).all())
            and within(self.feature, sizes["predictors"])
        )

    def predict(self, values: np.ndarray, clamp: bool) -> np.ndarray:
        features = self.ranking.features(values)
        total = self.walk(features) if self._boxes is None else self._boxes.total(features)
        total += self.intercept
        return expit(total) if self.logit else total

    def walk(self, features: np.ndarray) -> np.ndarray:
        count = features.shape[1]
        total, flat = np.zeros(count), features.ravel()
        for root in self.roots:
            sites, nodes = np.arange(count), np.full(count, root)
            while len(sites):
                done = self.left[nodes] < 0
                total[sites[done]] += self.value[nodes[done]]
                sites, nodes = sites[~done], nodes[~done]
                low = flat[self.feature[nodes] * count + sites] <= self.threshold[nodes]
                nodes = np.where(low, self.left[nodes], self.right[nodes])
        return total

    @cached_property
    def _boxes(self) -> Boxes | None:
        """Each leaf that adds anything, as a box in the space of the features."""
        adding, width = (self.left < 0) & (self.value != 0), int(self.feature.max()) + 1
        if adding.sum() * width > MOST_BOX_SIDES:
            return None
        # Rounding a cut down to float32 leaves every float32 on the side it was on.
        cuts = self.threshold.astype(np.float32)
        cuts = np.where(cuts > self.threshold, np.nextafter(cuts, np.float32(-np.inf)), cuts)
        nodes = self.roots
        trees = np.arange(len(nodes))
        sides = np.tile(np.array([[-np.inf], [np.inf]], np.float32), (len(nodes), 1, width))
        leaves, boxes, owners = [], [], []
        while len(nodes):
            leaves.append(nodes[adding[nodes]])
            boxes.append(sides[adding[nodes]])
            owners.append(trees[adding[nodes]])
            inner = self.left[nodes] >= 0
            trees = np.tile(trees[inner], 2)
            nodes, below, above = nodes[inner], sides[inner], sides[inner]
            rows, feature = np.arange(len(nodes)), self.feature[nodes]
            below[rows, 1, feature] = np.minimum(below[rows, 1, feature], cuts[nodes])
            above[rows, 0, feature] = np.maximum(above[rows, 0, feature], cuts[nodes])
            nodes = np.concatenate([self.left[nodes], self.right[nodes]])
            sides = np.concatenate([below, above])
        return Boxes(
            np.concatenate(boxes), self.value[np.concatenate(leaves)], np.concatenate(owners)
        )
