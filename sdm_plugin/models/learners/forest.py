"""Random forests, by default down-sampled: each tree draws as many absences as presences."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...language import later
from ...libraries import library
from ...options import Option
from ..kinds.trees import Trees
from ..learner import Fit, Learner, Lesson
from ..model import predict_in_chunks
from ..tree_growing import from_sklearn, ranked_features

TREES = Option("RF_TREES", later("RF: number of trees"), 500, 10, 5000)
CANDIDATES = Option("RF_CANDIDATES", later("RF: predictors tried at a split (0 for √p)"), 0, 0, 200)
LEAF = Option("RF_LEAF", later("RF: largest node that is not split"), 1, 1, 10_000)
DOWN_SAMPLE = Option("RF_DOWN_SAMPLE", later("RF: down-sample the absences"), True)
ET_TREES = Option("ET_TREES", later("ET: number of trees"), 128, 10, 5000)
# Of each class, per tree. More would make the forest slow to map and no more accurate.
MOST_DRAWN = 1500
FEWEST_VOTERS = 5


def fit_rf(lesson: Lesson) -> Fit:
    settings, width = lesson.settings, len(lesson.predictors)
    candidates = min(CANDIDATES(settings) or int(width**0.5), width)
    shape = {"max_features": candidates, "min_samples_split": LEAF(settings) + 1}
    return grow(lesson, TREES(settings), MOST_DRAWN if DOWN_SAMPLE(settings) else None, shape)


def fit_extra_trees(lesson: Lesson) -> Fit:
    """Each cut is the best of one random cut on each of √p predictors (Geurts et al. 2006)."""
    # Smaller samples give a smoother forest, which ranks no worse and maps several times faster.
    most = min(int(6 * lesson.presences.shape[1] ** 0.5), MOST_DRAWN)
    shape = {"max_features": "sqrt", "splitter": "random"}
    return grow(lesson, ET_TREES(lesson.settings), most, shape)


def grow(lesson: Lesson, count: int, most_drawn: int | None, shape: dict[str, Any]) -> Fit:
    """Each tree draws alike from both classes, up to `most_drawn`; if None, from all the sites."""
    regressor: Any = library("sklearn.tree").DecisionTreeRegressor

    class Unchecked(regressor):
        def _validate_params(self) -> None:
            """Checking the same settings again takes longer than growing a small tree."""

    ranking, features = ranked_features(lesson)
    rows, labels, presences = (
        np.ascontiguousarray(features.T),
        lesson.labels,
        lesson.presences.shape[1],
    )
    model = Unchecked(**shape, random_state=np.random.RandomState(lesson.rng.integers(2**31)))
    trees = []
    # Sites with the same values are one place to a tree, so they are out of bag only together.
    place = np.unique(rows.view(f"S{rows[0].nbytes}").ravel(), return_inverse=True)[1]
    in_bag, in_bag_votes = np.zeros((2, len(labels)))
    for _ in range(count):
        lesson.job.check()
        if most_drawn:
            drawn = min(presences, len(labels) - presences, most_drawn)
            sides = (0, presences), (presences, len(labels))
            bag = np.concatenate([lesson.rng.integers(a, b, drawn) for a, b in sides])
        else:
            bag = lesson.rng.integers(len(labels), size=len(labels))
        sample = rows[bag]
        tree = from_sklearn(model.fit(sample, labels[bag], check_input=False))
        votes = tree.value > 0.5
        trees.append(tree._replace(value=votes / count))
        in_bag[place[bag]] += 1  # once, however often it was drawn
        in_bag_votes[place[bag]] += votes[model.tree_.apply(sample)]
    forest = Trees.join(ranking, trees)
    mapped = predict_in_chunks(forest, lesson.values, lesson.job)
    left_out, other_votes = count - in_bag[place], np.round(mapped * count) - in_bag_votes[place]
    # Few trees miss a place of many sites, and their noisy vote could put a threshold above it.
    enough = left_out >= max(min(count // 10, FEWEST_VOTERS), 1)
    scores = np.where(enough, other_votes / left_out.clip(1), mapped)
    return Fit(forest, scores[:presences], scores[presences:])


ET = Learner("ET", fit_extra_trees, options=(ET_TREES,), uses_sklearn=True)
RF = Learner("RF", fit_rf, options=(TREES, CANDIDATES, LEAF, DOWN_SAMPLE), uses_sklearn=True)
