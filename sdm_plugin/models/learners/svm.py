"""A two-class support vector machine with Platt probabilities, as in openModeller."""

from __future__ import annotations

import numpy as np

from ...language import later, tr
from ...libraries import library
from ...options import Option
from ..kinds.additive import Additive
from ..kinds.network import Network
from ..learner import Fit, Learner, Lesson
from ..logistic import fit_logistic, ridge

KERNEL = Option("SVM_KERNEL", later("SVM: kernel"), "radial", choices=("radial", "linear", "cubic"))
COST = Option("SVM_COST", later("SVM: cost"), 1.0, 1e-4, 1e4)
GAMMA = Option("SVM_GAMMA", later("SVM: gamma (0 for 1/p)"), 0.0, 0, 1e3)
MOST_DRAWN = 3000  # of each class, since the fit's time grows with the square
_FOLDS = 5


def fit(lesson: Lesson) -> Fit:
    sides = (lesson.presences, lesson.absences)
    count = min(sides[0].shape[1], sides[1].shape[1], MOST_DRAWN)
    if count < sides[0].shape[1]:
        lesson.job.note(tr("trained on {count:,} presences, to match its absences", count=count))
    values = np.hstack([lesson.rng.permutation(side, axis=1)[:, :count] for side in sides])
    coding, labels = lesson.coding(values), np.repeat([1.0, 0.0], count)
    rows, kernel = coding.columns(values).T, KERNEL(lesson.settings)
    gamma = GAMMA(lesson.settings) or 1 / len(lesson.predictors)
    name = {"radial": "rbf", "linear": "linear", "cubic": "poly"}[kernel]
    machine = library("sklearn.svm").SVC(C=COST(lesson.settings), kernel=name, gamma=gamma)
    held_out, fold = np.zeros(2 * count), np.tile(np.arange(count) % _FOLDS, 2)
    for index in range(_FOLDS if count >= 2 * _FOLDS else 0):
        lesson.job.check()
        machine.fit(rows[fold != index], labels[fold != index])
        held_out[fold == index] = machine.decision_function(rows[fold == index])
    machine.fit(rows, labels)
    offset, slope = _platt(held_out, labels)
    if slope <= 0:  # too few sites to cross-validate; a negative slope would invert the map
        offset, slope = _platt(machine.decision_function(rows), labels)
    vectors, output = machine.support_vectors_, slope * machine.dual_coef_[0]
    intercept = float(offset + slope * machine.intercept_[0])
    if kernel == "linear":
        return Fit(Additive.of_curves(coding, intercept, (output @ vectors)[:, None], {}))
    if kernel == "cubic":
        return Fit(
            Network(coding, gamma * vectors, np.zeros(len(output)), output, intercept, "cubic")
        )
    return Fit(Network.of_gaussians(coding, vectors, gamma, output, intercept))


def _platt(decisions: np.ndarray, labels: np.ndarray) -> np.ndarray:
    softened = (labels * len(labels) / 2 + 1) / (len(labels) / 2 + 2)
    terms = np.array([np.ones(len(labels)), decisions])
    return fit_logistic(terms, softened, np.ones(len(labels)), ridge(2)).coefficients


SVM = Learner("SVM", fit, options=(KERNEL, COST, GAMMA), uses_sklearn=True)
