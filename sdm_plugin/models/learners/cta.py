"""One classification tree, pruned by cross-validation as rpart's are."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...language import later
from ...libraries import library
from ...options import Option
from ..kinds.trees import Tree, Trees
from ..learner import Fit, Learner, Lesson
from ..tree_growing import from_sklearn, ranked_features

DEPTH = Option("CTA_DEPTH", later("CTA: greatest depth"), 10, 1, 30)
LEAF = Option("CTA_LEAF", later("CTA: fewest sites in a leaf"), 5, 1, 10_000)
COMPLEXITY = Option("CTA_COMPLEXITY", later("CTA: least gain worth a split"), 0.001, 1e-6, 0.5)
_FOLDS = 5


def fit(lesson: Lesson) -> Fit:
    ranking, features = ranked_features(lesson)
    rows, labels, weights = np.ascontiguousarray(features.T), lesson.labels, lesson.weights
    by_class = np.array([weights * (1 - labels), weights * labels])
    costs = np.geomspace(COMPLEXITY(lesson.settings), 0.5, 40)

    def grow(chosen: np.ndarray) -> tuple[Any, Tree, np.ndarray]:
        lesson.job.check()
        model = library("sklearn.tree").DecisionTreeRegressor(
            max_depth=DEPTH(lesson.settings),
            min_samples_leaf=LEAF(lesson.settings),
            random_state=lesson.rng.integers(2**31),
        )
        model.fit(rows[chosen], labels[chosen], weights[chosen])
        tree = from_sklearn(model)
        errors = model.tree_.weighted_n_node_samples * np.minimum(tree.value, 1 - tree.value)
        return model, tree, _splits_worth_keeping(tree, errors, costs * errors[0])

    # Presences come first, so dealing each class in turn keeps some in every fold.
    fold = np.argsort(np.lexsort([lesson.rng.random(len(labels)), labels])) % _FOLDS
    losses = np.zeros((2, len(costs)))  # the sums of the error and of its square
    for index in range(_FOLDS):
        model, tree, splitting = grow(fold != index)
        paths = model.decision_path(rows[fold == index]).T
        for power, loss in enumerate(losses, 1):
            absent, present = (paths @ own[fold == index] ** power for own in by_class)
            loss += np.where(tree.value >= 0.5, absent, present) @ _leaves(tree, splitting)
    _, tree, splitting = grow(np.full(len(labels), True))
    bound = losses[0] + np.sqrt(np.maximum(losses[1] - losses[0] ** 2 / len(labels), 0))
    best = len(costs) - 1 - np.argmin(bound[::-1])
    return Fit(Trees.join(ranking, [_pruned(tree, splitting[:, best])]))


def _splits_worth_keeping(tree: Tree, errors: np.ndarray, costs: np.ndarray) -> np.ndarray:
    """(nodes, costs): cost-complexity pruning. The root always keeps its split."""
    best = errors[:, None] + costs
    splitting = np.full(best.shape, False)
    for node in np.flatnonzero(tree.left >= 0)[::-1]:
        children = best[tree.left[node]] + best[tree.right[node]]
        splitting[node] = (children < best[node]) | (node == 0)
        best[node] = np.minimum(best[node], children)
    return splitting


def _reached(tree: Tree, splitting: np.ndarray) -> np.ndarray:
    reached = np.full(splitting.shape, True)
    for node in np.flatnonzero(tree.left >= 0):
        reached[[tree.left[node], tree.right[node]]] = reached[node] & splitting[node]
    return reached


def _leaves(tree: Tree, splitting: np.ndarray) -> np.ndarray:
    return _reached(tree, splitting) & ~splitting


def _pruned(tree: Tree, splitting: np.ndarray) -> Tree:
    kept = _reached(tree, splitting)
    number = kept.cumsum() - 1
    left, right = (np.where(splitting, number[child], -1) for child in (tree.left, tree.right))
    return Tree(*(own[kept] for own in tree._replace(left=left, right=right)))


CTA = Learner("CTA", fit, options=(DEPTH, LEAF, COMPLEXITY), uses_sklearn=True)
