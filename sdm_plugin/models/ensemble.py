"""From fitted learners to a model: common scale, weights and the range threshold."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..chance import generator
from ..errors import FitError, InputError
from ..evaluation.adaptive_threshold import adaptive_threshold
from ..evaluation.folds import make_folds
from ..evaluation.metrics import Roc, score
from ..job import Job, Message
from ..language import later, tr
from ..options import Option, Settings
from ..sites import Sites
from .learner import Fit, Learner, Lesson
from .model import ENSEMBLE_METHODS, Member, combine, predict_in_chunks
from .training_set import TrainingSet

ENSEMBLE = Option("ENSEMBLE", later("Join several models by"), "mean", choices=ENSEMBLE_METHODS)
ENSEMBLE_SCORE = Option(
    "ENSEMBLE_SCORE", later("Score for weights and the cut-off"), "TSS", choices=("TSS", "AUC")
)
SCORE_CUTOFF = Option(
    "SCORE_CUTOFF", later("Keep only models that score above"), None, -1, 1, kind=float
)
RANGE_RULE = Option(
    "RANGE_RULE",
    later("Rule for the range threshold"),
    "auto",
    choices=("auto", "adaptive", "max-tss", "sensitivity", "tenth-percentile"),
)
RANGE_SENSITIVITY = Option("RANGE_SENSITIVITY", later("Sensitivity for that rule"), 0.95, 0.01, 1)
RANGE_THRESHOLD = Option(
    "RANGE_THRESHOLD", later("Range threshold (overrides the rule)"), None, 0, 1, kind=float
)


@dataclass(frozen=True)
class Candidate:
    """A fitted member, with its scores at the training and test sites on the common scale."""

    member: Member
    fit: Fit
    notes: list[Message]
    presences: np.ndarray
    absences: np.ndarray
    background: np.ndarray
    tests: list[np.ndarray]  # as TrainingSet.held_out_by


@dataclass(frozen=True)
class Task:
    learner: Learner
    replicate: int
    fold: int  # 0 for the final fit
    data: TrainingSet
    tests: list[Sites]


def fit_candidate(task: Task, alone: bool, settings: Settings, seed: int, job: Job) -> Candidate:
    """Fit one learner. A model that stands `alone` keeps its own scale."""
    data, learner = task.data, task.learner
    absences = data.absences[task.replicate]
    if not len(absences) or not len(data.background):
        raise FitError(tr("no absences are left to train on"))
    contrast = absences if learner.needs == "absences" else data.background
    rng = generator(seed, learner.name, task.replicate, task.fold)
    lesson = Lesson(
        data.predictors,
        data.presences.values,
        contrast.values,
        data.background.values,
        settings,
        rng,
        job,
        partial(_inner_folds, data, contrast, seed, job),
    )
    try:
        fit = learner.fit(lesson)
    except np.linalg.LinAlgError as error:
        raise FitError(tr("its equations have no solution for these data")) from error

    def predict(sites: Sites, known: np.ndarray | None = None) -> np.ndarray:
        return predict_in_chunks(fit.fitted, sites.values, job) if known is None else known

    at_presences = predict(data.presences, fit.presence_scores)
    # Every replicate is scored on the first draw, so that their scores can be joined.
    own_draw = contrast is data.absences[0]
    at_absences = predict(data.absences[0], fit.absence_scores if own_draw else None)
    shared = data.background is data.absences[0]
    at_background = at_absences if shared else predict(data.background)
    seen = np.concatenate([at_presences, at_absences, at_background])
    if not np.isfinite(seen).all():
        raise FitError(tr("it gives no finite suitability for these data"))
    member = Member(learner.name, fit.fitted)
    if np.ptp(seen) < 1e-12:
        if not alone:
            raise FitError(tr("it found no signal, and predicts the same everywhere"))
        job.warn(tr("it found no signal, and predicts the same everywhere"))
    elif not alone:
        # Held-out scores understate the top of the scale, which real cells would then overflow.
        seen = np.concatenate([seen, predict(data.presences)])
        member = replace(member, low=float(seen.min()), high=float(seen.max()))
    at_presences, at_absences = member.rescale(at_presences), member.rescale(at_absences)
    member = replace(member, threshold=Roc(at_presences, at_absences).max_tss_threshold())
    tests = [member.rescale(predict(sites)) for sites in task.tests]
    return Candidate(
        member, fit, job.messages, at_presences, at_absences, member.rescale(at_background), tests
    )


def _inner_folds(
    data: TrainingSet, contrast: Sites, seed: int, job: Job
) -> list[tuple[np.ndarray, np.ndarray]]:
    if not data.located:
        raise InputError(tr("Tuning by spatial blocks needs coordinates. Set X_FIELD and Y_FIELD."))
    folds = make_folds(data.presences, data.crs, {"FOLDS": 4}, seed, job.within_worker()).folds
    return [(fold.held_presences, fold.holds_out(contrast)) for fold in folds]


def with_range_rule(settings: Settings, data: TrainingSet) -> Settings:
    """RANGE_RULE=auto is adaptive for the auto method's pseudo-absences, and otherwise max-tss."""
    if RANGE_RULE(settings) != "auto":
        return settings
    adaptive = data.recipe is not None and data.recipe.method == "auto"
    return {**settings, RANGE_RULE.key: "adaptive" if adaptive else "max-tss"}


def needs_scores(settings: Settings) -> bool:
    return ENSEMBLE(settings) == "weighted-mean" or SCORE_CUTOFF(settings) is not None


def select(
    candidates: Sequence[Candidate], scores: Mapping[str, float], settings: Settings
) -> list[Candidate]:
    """Those that pass the cut-off, weighted by their learner's held-out score if that is asked."""
    cutoff, weighted = SCORE_CUTOFF(settings), ENSEMBLE(settings) == "weighted-mean"
    names = [candidate.member.name for candidate in candidates]
    kept = []
    for candidate, name in zip(candidates, names):
        own = scores.get(name, np.nan)
        if (cutoff is None or own > cutoff) and (not weighted or own > 0):
            # A learner counts once, however many replicate draws it was fitted to.
            weight = (own if weighted else 1.0) / names.count(name)
            kept.append(replace(candidate, member=replace(candidate.member, weight=weight)))
    return kept


def nothing_passes(scores: Mapping[str, float], settings: Settings) -> InputError:
    return InputError(
        tr(
            "No model has a held-out {score} above {cutoff:g}: {scores}. Lower SCORE_CUTOFF, or "
            "improve the records or predictors.",
            score=ENSEMBLE_SCORE(settings),
            cutoff=SCORE_CUTOFF(settings) or 0,
            scores=", ".join(f"{name} {value:.3f}" for name, value in scores.items()),
        )
    )


def range_threshold(candidates: Sequence[Candidate], method: str, settings: Settings) -> float:
    if RANGE_THRESHOLD(settings) is not None:
        return float(RANGE_THRESHOLD(settings))
    members = [candidate.member for candidate in candidates]
    presences, absences, background = (
        combine(members, method, np.array(rows))
        for rows in zip(*((c.presences, c.absences, c.background) for c in candidates))
    )
    if RANGE_RULE(settings) == "adaptive":
        return adaptive_threshold(presences, background)
    roc = Roc(presences, absences)
    if RANGE_RULE(settings) in ("auto", "max-tss"):
        return roc.max_tss_threshold()
    fixed = RANGE_RULE(settings) == "sensitivity"
    return roc.sensitivity_threshold(RANGE_SENSITIVITY(settings) if fixed else 0.9)


def held_out_scores(
    candidates: Sequence[Candidate], method: str, settings: Settings
) -> dict[str, float]:
    """Scores of the joined candidates at their test sites, at the threshold from training."""
    members = [candidate.member for candidate in candidates]
    tests = [
        combine(members, method, np.array(rows)) for rows in zip(*(c.tests for c in candidates))
    ]
    threshold = np.float32(range_threshold(candidates, method, settings))
    return score(Roc(tests[0], tests[-1]), float(threshold), tests[1])
