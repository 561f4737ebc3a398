"""MaxEnt: maxnet's features and penalties, with the exact maximum-entropy objective."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ...errors import FitError, InputError
from ...evaluation.metrics import Roc
from ...language import later, tr
from ...matrices import product
from ...options import Option
from ..kinds.additive import Additive
from ..learner import Fit, Learner, Lesson
from .maxent_features import Features

FEATURES = Option(
    "MAXENT_FEATURES", later("MaxEnt: features (auto, auto-3.3, or letters from LQHPT)"), "auto"
)
MULTIPLIER = Option(
    "MAXENT_MULTIPLIER", later("MaxEnt: regularisation multiplier"), 1.0, 0.01, 1000
)
OUTPUT = Option(
    "MAXENT_OUTPUT", later("MaxEnt: output"), "cloglog", choices=("cloglog", "logistic", "raw")
)
TUNE = Option("MAXENT_TUNE", later("MaxEnt: tune features and multiplier by spatial folds"), False)
_TUNING_GRID = [(c, m) for c in ("L", "LQ", "LQH", "LQHP") for m in (4.0, 2.0, 1.0, 0.5)]
_MOST_STEPS = 200
_TOLERANCE = 1e-3  # of each feature's penalty


def feature_classes(choice: str, presences: int) -> str:
    """Maxent's defaults by sample size. Before version 3.4 they included thresholds."""
    if choice in ("auto", "auto-3.3"):
        richest = "LQHP" if choice == "auto" else "LQHPT"
        return ("L", "LQ", "LQH", richest)[np.searchsorted([10, 15, 80], presences, "right")]
    if not set(choice.upper()) <= set("LQHPT"):
        raise InputError(
            tr("MAXENT_FEATURES is '{value}'. Give auto, or letters from LQHPT.", value=choice)
        )
    return choice.upper()


def fit(lesson: Lesson) -> Fit:
    classes = feature_classes(FEATURES(lesson.settings), lesson.presences.shape[1])
    multiplier = MULTIPLIER(lesson.settings)
    if TUNE(lesson.settings):
        classes, multiplier = tune(lesson, (classes, multiplier))
    return Fit(train(lesson, classes, multiplier, OUTPUT(lesson.settings)))


def tune(lesson: Lesson, untuned: tuple[str, float]) -> tuple[str, float]:
    """The features and multiplier with the best mean AUC over spatial folds; the simplest on a tie.

    It sees only the lesson's own sites, so the scores of an outer validation stay honest.
    """
    scores: dict[tuple[str, float], list[float]] = {own: [] for own in (*_TUNING_GRID, untuned)}
    for presences, absences in lesson.folds():
        if absences.all() or not absences.any() or (~presences).sum() < 2:
            continue
        part = replace(
            lesson,
            presences=lesson.presences[:, ~presences],
            absences=lesson.absences[:, ~absences],
            job=lesson.job.within_worker(),
        )
        tests = lesson.presences[:, presences], lesson.absences[:, absences]
        for candidate, found in scores.items():
            model = train(part, *candidate, "raw")
            found.append(Roc(*(model.linear_predictor(own, True) for own in tests)).auc())
    if not scores[untuned]:
        raise FitError(tr("no spatial fold holds background to tune on"))
    best = max(scores, key=lambda candidate: sum(scores[candidate]))
    lesson.job.note(
        tr(
            "tuning chose the features {classes} and a multiplier of {multiplier:g} (AUC "
            "{auc:.3f}; untuned {before:.3f})",
            classes=best[0],
            multiplier=best[1],
            auc=np.mean(scores[best]),
            before=np.mean(scores[untuned]),
        )
    )
    return best


def with_presences(background: np.ndarray, presences: np.ndarray) -> np.ndarray:
    """The background, and the presences whose values it does not already hold."""
    near = background[:, np.isin(background[0], presences[0])]
    known = {column.tobytes() for column in near.T}
    new = [column.tobytes() not in known for column in presences.T]
    return np.concatenate([background, presences[:, new]], axis=1)


def train(lesson: Lesson, classes: str, multiplier: float, output: str) -> Additive:
    background = with_presences(lesson.absences, lesson.presences)
    coding = lesson.coding(background, standardise=False)
    # Scaled but not centred, because products depend on where zero lies.
    features = Features(
        replace(coding, scale=np.maximum(-coding.low, coding.high)), background, classes
    )
    means, penalties = features.targets(lesson.presences)
    model = features.collapse(solve(features, means, multiplier * penalties, lesson))
    log_total, raw = _normalise(model.linear_predictor(background, clamp=True))
    entropy = -(raw @ np.log(raw + 1e-300))
    intercept = model.intercept - log_total + (0 if output == "raw" else entropy)
    link = {"cloglog": "cloglog", "logistic": "logit", "raw": "log"}[output]
    return replace(model, intercept=float(intercept), link=link)


def solve(
    features: Features, means: np.ndarray, penalties: np.ndarray, lesson: Lesson
) -> np.ndarray:
    """Proximal Newton steps, each over the features in use and those most out of balance."""
    weights, eta = np.zeros(len(features)), np.zeros(features.background.shape[1])
    objective, raw = _normalise(eta)
    # Neighbouring hinges are near twins, so only the best of each family enters at a time.
    family = features.first * 3 + (features.second >= 0) + 2 * (features.low > features.high / 2)
    for _ in range(_MOST_STEPS):
        lesson.job.check()
        gradient = features.means(raw) - means
        used = weights != 0
        imbalance = np.abs(gradient + penalties * np.sign(weights)) / penalties - ~used
        if imbalance.max() < _TOLERANCE:
            break
        waiting = np.flatnonzero(~used & (imbalance > 0))
        waiting = waiting[np.argsort(-imbalance[waiting], kind="stable")]
        own = np.r_[np.flatnonzero(used), waiting[np.unique(family[waiting], return_index=True)[1]]]
        values = features.at(own, features.background)
        near = np.flatnonzero(raw > 1e-3 / len(raw))  # the rest add nothing to the curvature
        centred = (values.take(near, axis=1) - (gradient + means)[own, None]) * np.sqrt(raw[near])
        curvature = product(centred, centred.T) + 1e-7 * np.eye(len(own))
        linear = gradient[own] - curvature @ weights[own]
        step = _lasso(curvature, linear, penalties[own], weights[own]) - weights[own]
        change = product(step, values)
        for length in 0.5 ** np.arange(30):
            trial = weights[own] + length * step
            log_total, shares = _normalise(eta + length * change)
            value = log_total - means[own] @ trial + penalties[own] @ np.abs(trial)
            if value < objective:
                break
        else:
            break
        weights[own], eta, objective, raw = trial, eta + length * change, value, shares
    return weights


def _normalise(eta: np.ndarray) -> tuple[float, np.ndarray]:
    top = eta.max()
    raw = np.exp(np.maximum(eta - top, -200))
    total = raw.sum()
    return top + np.log(total), raw / total


def _lasso(
    curvature: np.ndarray, linear: np.ndarray, penalties: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """Minimise ½ xᵀ·curvature·x + linear·x + penalties·|x| by an active-set method."""
    x, signs = start.copy(), np.sign(start)
    for _ in range(10 * len(x)):
        on = np.flatnonzero(signs)
        target = np.linalg.solve(curvature[on][:, on], -(linear + penalties * signs)[on])
        crossing = np.flatnonzero(target * signs[on] < 0)
        if len(crossing):
            reach = x[on][crossing] / (x[on] - target)[crossing]
            x[on] += reach.min() * (target - x[on])
            x[on[crossing[reach.argmin()]]] = signs[on[crossing[reach.argmin()]]] = 0
            continue
        x[on] = target
        gradient = curvature @ x + linear
        excess = np.where(signs == 0, np.abs(gradient) / penalties, 0)
        if excess.max() < 1 + _TOLERANCE / 10:
            break
        signs[excess.argmax()] = -np.sign(gradient[excess.argmax()])
    return x


MAXENT = Learner("MaxEnt", fit, "background", (FEATURES, MULTIPLIER, OUTPUT, TUNE))
