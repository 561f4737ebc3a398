"""Boosted trees: Friedman's stochastic GBM, and XGBoost's second-order, regularised form.

Grown here on histograms, because scikit-learn's fast booster can neither subsample nor give up
its trees, and its other one is seventeen times slower.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...language import later
from ...options import Option
from ..kinds.trees import Tree, Trees
from ..learner import Fit, Learner, Lesson
from ..logistic import expit
from ..tree_growing import ranked_features

GBM_TREES = Option("GBM_TREES", later("GBM: number of trees"), 250, 1, 20_000)
GBM_RATE = Option("GBM_RATE", later("GBM: learning rate"), 0.01, 1e-5, 1)
GBM_SPLITS = Option("GBM_SPLITS", later("GBM: splits in each tree"), 7, 1, 63)
GBM_SUBSAMPLE = Option("GBM_SUBSAMPLE", later("GBM: share of sites for each tree"), 0.5, 0.05, 1)
XGB_ROUNDS = Option("XGB_ROUNDS", later("XGB: number of rounds"), 60, 1, 20_000)
XGB_RATE = Option("XGB_RATE", later("XGB: learning rate"), 0.05, 1e-5, 1)
XGB_DEPTH = Option("XGB_DEPTH", later("XGB: depth of each tree"), 3, 1, 8)
XGB_L2 = Option("XGB_L2", later("XGB: penalty on leaf values"), 1.0, 0, 1e6)
_BINS = 96


@dataclass(frozen=True)
class Plan:
    trees: int
    rate: float
    splits: int
    depth: int
    subsample: float
    l2: float
    second_order: bool  # cut by curvature, as XGBoost does, rather than by least squares
    least_leaf: float  # in sites; in curvature if second_order


def fit_gbm(lesson: Lesson) -> Fit:
    trees, rate, splits, share = (option(lesson.settings) for option in GBM.options)
    return boost(lesson, Plan(trees, rate, splits, splits, share, 0, False, 5))


def fit_xgb(lesson: Lesson) -> Fit:
    rounds, rate, depth, l2 = (option(lesson.settings) for option in XGB.options)
    return boost(lesson, Plan(rounds, rate, 2**depth - 1, depth, 1, l2, True, 1))


def boost(lesson: Lesson, plan: Plan) -> Fit:
    ranking, features = ranked_features(lesson)
    labels, weights = lesson.labels, lesson.weights
    cuts = [_cuts(row, labels) for row in features]
    bins = np.array([np.searchsorted(own, row) for own, row in zip(cuts, features)])
    grower = _Grower(bins, cuts, plan)
    intercept = np.log(weights @ labels / (weights @ (1 - labels)))
    eta, trees = np.full(len(labels), intercept), []
    for _ in range(plan.trees):
        lesson.job.check()
        probability = expit(eta)
        gradient, curvature = (
            weights * (labels - probability),
            weights * probability * (1 - probability),
        )
        sampled = lesson.rng.random(len(labels)) < plan.subsample
        trees.append(grower.grow(gradient, curvature, weights, sampled, eta))
    return Fit(Trees.join(ranking, trees, intercept, logit=True))


def _cuts(row: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Midway between values: all of them, or quantiles of the presences and of the absences."""
    distinct = np.unique(row).astype(float)
    middles = (distinct[1:] + distinct[:-1]) / 2
    if len(middles) < _BINS:
        return middles
    levels = np.linspace(0, 1, _BINS // 2 - 1)
    marks = np.concatenate([np.quantile(row[labels == side], levels) for side in (0, 1)])
    below_presences = np.searchsorted(middles, row[labels == 1].min()) - 1
    chosen = np.append(np.searchsorted(middles, marks), below_presences)
    return middles[np.unique(chosen.clip(0, len(middles) - 1))]


@dataclass
class _Leaf:
    node: int
    depth: int
    sites: np.ndarray
    sample: np.ndarray
    histogram: np.ndarray  # (channels, features, bins), summed from the lowest bin
    gain: float = 0
    cut: int = 0


class _Grower:
    def __init__(self, bins: np.ndarray, cuts: list[np.ndarray], plan: Plan) -> None:
        self.bins, self.cuts, self.plan = bins.astype(np.uint8), cuts, plan
        self.slots = np.ascontiguousarray(bins.T) + _BINS * np.arange(len(bins))

    def grow(
        self,
        gradient: np.ndarray,
        curvature: np.ndarray,
        weights: np.ndarray,
        sampled: np.ndarray,
        eta: np.ndarray,
    ) -> Tree:
        """Grow one tree, best split first, and add its values to `eta`."""
        plan = self.plan
        channels = (gradient, curvature) if plan.second_order else (gradient, weights, None)
        size = 2 * plan.splits + 1
        feature, left, right = np.full((3, size), -1)
        threshold, value = np.zeros((2, size))
        sample = np.flatnonzero(sampled)
        leaves = [self._leaf(0, 0, np.arange(len(eta)), sample, self._histogram(channels, sample))]
        for node in range(1, size, 2):
            parent = max(leaves, key=lambda leaf: leaf.gain)
            if parent.gain <= 1e-12:
                break
            column, cut = divmod(parent.cut, _BINS)
            feature[parent.node], threshold[parent.node] = column, self.cuts[column][cut]
            left[parent.node], right[parent.node] = node, node + 1
            sites, samples = (self._part(own, column, cut) for own in (parent.sites, parent.sample))
            # Count the smaller child, and get the other by subtraction.
            small = int(len(samples[1]) < len(samples[0]))
            counted = self._histogram(channels, samples[small])
            leaves = [leaf for leaf in leaves if leaf is not parent]
            for side in (0, 1):
                own = counted if side == small else parent.histogram - counted
                leaves.append(
                    self._leaf(node + side, parent.depth + 1, sites[side], samples[side], own)
                )
        for leaf in leaves:
            newton = gradient[leaf.sample].sum() / (curvature[leaf.sample].sum() + plan.l2 + 1e-9)
            value[leaf.node] = plan.rate * np.clip(newton, -20, 20)
            eta[leaf.sites] += value[leaf.node]
        used = 2 * len(leaves) - 1
        return Tree(*(own[:used] for own in (feature, threshold, left, right, value)))

    def _part(self, sites: np.ndarray, column: int, cut: int) -> tuple[np.ndarray, np.ndarray]:
        low = self.bins[column].take(sites) <= cut
        return sites.compress(low), sites.compress(~low)

    def _histogram(self, channels: tuple[np.ndarray | None, ...], sample: np.ndarray) -> np.ndarray:
        slots, width = self.slots.take(sample, axis=0).ravel(), len(self.bins)
        sums = [
            np.bincount(
                slots, None if own is None else own.take(sample).repeat(width), width * _BINS
            )
            for own in channels
        ]
        return np.array(sums, float).reshape(len(sums), width, _BINS).cumsum(axis=2)

    def _leaf(
        self, node: int, depth: int, sites: np.ndarray, sample: np.ndarray, below: np.ndarray
    ) -> _Leaf:
        leaf = _Leaf(node, depth, sites, sample, below)
        if depth < self.plan.depth:
            total, l2 = below[:, 0, -1], self.plan.l2 + 1e-9
            above = total[:, None, None] - below
            gains = below[0] ** 2 / (below[1] + l2) + above[0] ** 2 / (above[1] + l2)
            gains[np.minimum(below[-1], above[-1]) < self.plan.least_leaf] = -np.inf
            leaf.cut = int(gains.argmax())
            leaf.gain = gains.flat[leaf.cut] - total[0] ** 2 / (total[1] + l2)
        return leaf


GBM = Learner("GBM", fit_gbm, options=(GBM_TREES, GBM_RATE, GBM_SPLITS, GBM_SUBSAMPLE))
XGB = Learner("XGB", fit_xgb, options=(XGB_ROUNDS, XGB_RATE, XGB_DEPTH, XGB_L2))
