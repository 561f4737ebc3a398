"""What the tree learners share: ranked classes, and trees taken from scikit-learn."""

from __future__ import annotations

from typing import Any

import numpy as np

from .kinds.trees import Ranking, Tree
from .learner import Lesson, class_weights


def ranked_features(lesson: Lesson) -> tuple[Ranking, np.ndarray]:
    """Classes are ordered by their share of presences, which gives the best two-way cut."""
    lesson.coding()  # reports constant predictors, and fails if all are
    weights = class_weights(lesson.labels)
    rows: list[tuple[int, float, float]] = []
    for index, predictor in enumerate(lesson.predictors):
        if predictor.categorical:
            levels, level_of = np.unique(lesson.values[index], return_inverse=True)
            # One imaginary site of each kind keeps rare classes from the extremes.
            present = np.bincount(level_of, lesson.labels) + 0.5
            rows += zip(
                [index] * len(levels), levels, present / (np.bincount(level_of, weights) + 1)
            )
    table = np.reshape(rows, (-1, 3))
    ranking = Ranking(table[:, 0].astype(np.int64), table[:, 1], table[:, 2])
    return ranking, ranking.features(lesson.values)


def from_sklearn(model: Any) -> Tree:
    """A regression tree on 0/1 labels, whose variance criterion is Gini's by another name."""
    own = model.tree_
    arrays = (own.feature, own.threshold, own.children_left, own.children_right, own.value[:, 0, 0])
    return Tree(*map(np.array, arrays))
