"""Training: validate the learners on shared folds, then refit them to all the records."""

from __future__ import annotations

import sys
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np

from .. import VERSION
from ..absences.sweep import Sweep
from ..chance import SEED
from ..errors import FitError, InputError
from ..evaluation.explanation import explain
from ..evaluation.folds import VALIDATION, Folds, make_folds
from ..evaluation.metrics import SCORE_NAMES
from ..job import Job
from ..language import later, tr
from ..options import Option, Settings
from ..predictors.reduction import Reduction
from ..report.provenance import summary, versions
from . import ensemble
from .ensemble import ENSEMBLE, ENSEMBLE_SCORE, Candidate, Task
from .learner import Learner
from .learners import DEFAULT_MODELS, LEARNERS
from .model import ENSEMBLE_NAME, Model, TrainingValues
from .training_set import TrainingSet

MODELS = Option(
    "MODELS",
    later("Models (several make an ensemble)"),
    DEFAULT_MODELS,
    choices=tuple(LEARNERS),
    many=True,
    advanced=False,
)
SCORE_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("model", "fold"), str),
    **dict.fromkeys(map(str.lower, SCORE_NAMES), float),
    "tested_against": str,
}
Row = dict[str, Any]


@dataclass(frozen=True)
class Training:
    model: Model
    data: TrainingSet
    scores: list[Row]  # by model and fold, then each model's mean and sd

    def annotate(self, species: str, sweep: Sweep | None, job: Job, explained: bool) -> None:
        """Complete the model's record; if `explained`, with importance and response curves too."""
        record = self.model.record
        record.update(species=species, sweep=sweep.rows if sweep else [], log=job.messages)
        record.update(summary(self.model), versions=versions())
        if explained:
            rows = [self.data.predictors.index(predictor) for predictor in self.model.predictors]
            sides = (self.data.presences.values[rows], self.data.background.values[rows])
            record.update(explain(self.model, *sides, job))

    @property
    def summary(self) -> dict[str, float]:
        """The mean held-out scores of the model as a whole."""
        means = [row for row in self.scores if row["fold"] == "mean"]
        whole = means[-1] if means else {}
        scores = {name: whole.get(name.lower(), np.nan) for name in SCORE_NAMES}
        return {**scores, "RANGE_THRESHOLD": self.model.range_threshold}


def chosen_learners(settings: Settings) -> list[Learner]:
    """In the registry's order. Refuses at once if a package that one needs is missing."""
    learners = [learner for name, learner in LEARNERS.items() if name in MODELS(settings)]
    blocked = [learner.name for learner in learners if learner.uses_sklearn]
    if blocked and not has_sklearn():
        raise InputError(
            tr(
                "scikit-learn is needed for {models} and is not installed. {step} Or set MODELS to "
                "any of these, which run without it: {others}.",
                models=", ".join(blocked),
                step=sklearn_install_step(),
                others=", ".join(name for name, own in LEARNERS.items() if not own.uses_sklearn),
            )
        )
    return learners


def has_sklearn() -> bool:
    try:
        return find_spec("sklearn") is not None
    except ImportError:
        return False


def sklearn_install_step() -> str:
    if sys.platform == "win32":
        return tr(
            "In the OSGeo4W Shell, run 'python -m pip install scikit-learn', then restart QGIS."
        )
    if sys.platform == "darwin":
        return tr("Install scikit-learn with the qpip plugin, then restart QGIS.")
    return tr(
        "Run 'sudo apt install python3-sklearn', or 'conda install scikit-learn' in a conda "
        "environment, then restart QGIS."
    )


def train(data: TrainingSet, settings: Settings, job: Job) -> Training:
    settings = ensemble.with_range_rule(settings, data)
    learners, seed = chosen_learners(settings), SEED(settings)
    reduction = Reduction.choose(data, settings, job)
    inputs = tuple(_training_values(data, index) for index in reduction.kept)
    if VALIDATION(settings) == "spatial" and not data.located:
        raise InputError(
            tr("Spatial validation needs coordinates. Set X_FIELD and Y_FIELD, or use kfold.")
        )
    folds = make_folds(data.presences, data.crs, settings, seed, job)
    if ensemble.needs_scores(settings) and not folds.folds:
        raise InputError(
            tr("A weighted mean or SCORE_CUTOFF needs held-out scores. Choose a VALIDATION.")
        )
    final, *by_fold = _fit_all(data, reduction, learners, folds, settings, job)
    joined = len(learners) > 1
    rows = _member_scores(by_fold, final, {} if joined else settings)
    quality = _mean_scores(rows, settings)
    members = ensemble.select(final, quality, settings)
    if not members:
        raise ensemble.nothing_passes(quality, settings)
    if dropped := {c.member.name for c in final} - {c.member.name for c in members}:
        job.warn(tr("Left out for their low scores: {names}.", names=", ".join(sorted(dropped))))
    if joined:
        rows += _ensemble_scores(by_fold, final, rows, settings)
    scores = _with_spread(rows, data.tested_against)
    record = {
        "version": VERSION,
        "seed": seed,
        "settings": _in_force(settings, learners),
        "validation": folds.description,
        "presences": len(data.presences),
        "absences": len(data.absences[0]),
        "absence_kind": data.absence_kind,
        "recipe": asdict(data.recipe) if data.recipe else None,
        "replicates": len(data.absences),
        "background": len(data.background),
        "scores": scores,
        "coefficients": next((c.fit.coefficients for c in final if c.fit.coefficients), []),
    }
    method = ENSEMBLE(settings)
    threshold = ensemble.range_threshold(members, method, settings)
    model = Model(
        inputs, tuple(reduction.from_raw(c.member) for c in members), method, threshold, record
    )
    training = Training(model, data, scores)
    _announce(training, folds, job)
    return training


def _in_force(settings: Settings, learners: list[Learner]) -> dict[str, Any]:
    """Without the settings of models that were not asked for."""
    idle = {option.key for learner in LEARNERS.values() for option in learner.options}
    idle -= {option.key for learner in learners for option in learner.options}
    return {key: value for key, value in settings.items() if key not in idle}


def _training_values(data: TrainingSet, index: int) -> TrainingValues:
    values = [np.sort(sites.values[index]) for sites in (data.presences, data.background)]
    return TrainingValues(*data.predictors[index], data.classes(index), *values)


def _fit_all(
    data: TrainingSet,
    reduction: Reduction,
    learners: list[Learner],
    folds: Folds,
    settings: Settings,
    job: Job,
) -> list[list[Candidate]]:
    """The final candidates, then each fold's. A learner that fails leaves the rest standing."""
    seen = job.part(0, 0.05).map(lambda f: data.seen_by(f, job.within_worker()), folds.folds)
    rounds = [(data, []), *zip(list(seen), map(data.held_out_by, folds.folds))]
    rounds = [
        (reduction.training_set(part), list(map(reduction.sites, tests))) for part, tests in rounds
    ]
    tasks = [
        Task(learner, replicate, fold, part, tests)
        for learner in learners
        for fold, (part, tests) in enumerate(rounds)
        for replicate in range(len(data.absences) if learner.needs == "absences" else 1)
    ]
    alone = len(learners) == 1

    def attempt(task: Task) -> Candidate | str:
        if not all(map(len, task.tests)):
            return tr("the fold holds no absences to test against")
        try:
            return ensemble.fit_candidate(
                task, alone, settings, SEED(settings), job.within_worker()
            )
        except FitError as error:
            return str(error)

    candidates: list[list[Candidate]] = [[] for _ in rounds]
    failures: dict[tuple[str, str], list[int]] = defaultdict(list)
    for task, result in zip(tasks, job.part(0.05, 1).map(attempt, tasks)):
        if isinstance(result, str):
            failures[task.learner.name, result].append(task.fold)
            continue
        candidates[task.fold].append(result)
        for message in result.notes if not task.fold else ():
            # In an ensemble, other members make up for what one of them leaves out.
            (job.warn if message.warning and alone else job.note)(
                f"{task.learner.name}: {message.text}."
            )
    fatal = [
        tr("{model} cannot be fitted: {reason}.", model=name, reason=reason)
        for (name, reason), failed in failures.items()
        if 0 in failed
    ]
    if not candidates[0]:
        raise FitError(" ".join([*fatal, tr("Try other MODELS, or more records or predictors.")]))
    for text in fatal:
        job.warn(text)
    for (name, reason), failed in failures.items():
        if 0 not in failed:
            which = ", ".join(map(str, sorted(set(failed))))
            job.warn(
                tr(
                    "{model} has no score in fold {folds}: {reason}.",
                    model=name,
                    folds=which,
                    reason=reason,
                )
            )
    return candidates


def _row(model: str, fold: int, scores: dict[str, float]) -> Row:
    return {"model": model, "fold": str(fold), **{k.lower(): v for k, v in scores.items()}}


def _member_scores(
    by_fold: list[list[Candidate]], final: list[Candidate], settings: Settings
) -> list[Row]:
    rows = []
    for name in dict.fromkeys(candidate.member.name for candidate in final):
        for fold, candidates in enumerate(by_fold, 1):
            if own := [candidate for candidate in candidates if candidate.member.name == name]:
                rows.append(
                    _row(name, fold, ensemble.held_out_scores(own, ENSEMBLE(settings), settings))
                )
    return rows


def _mean_scores(rows: Iterable[Row], settings: Settings) -> dict[str, float]:
    by_model = defaultdict(list)
    for row in rows:
        by_model[row["model"]].append(row[ENSEMBLE_SCORE(settings).lower()])
    return {name: float(np.mean(values)) for name, values in by_model.items()}


def _ensemble_scores(
    by_fold: list[list[Candidate]], final: list[Candidate], rows: list[Row], settings: Settings
) -> list[Row]:
    """Each fold's members are chosen and weighted by the other folds, never by its own tests."""
    names = {candidate.member.name for candidate in final}
    result = []
    for fold, candidates in enumerate(by_fold, 1):
        others = _mean_scores([row for row in rows if row["fold"] != str(fold)] or rows, settings)
        members = ensemble.select(
            [c for c in candidates if c.member.name in names], others, settings
        )
        if members:
            scores = ensemble.held_out_scores(members, ENSEMBLE(settings), settings)
            result.append(_row(ENSEMBLE_NAME, fold, scores))
    return result


def _with_spread(rows: list[Row], against: str) -> list[Row]:
    table = []
    for name in dict.fromkeys(row["model"] for row in rows):
        own = [row for row in rows if row["model"] == name]
        mean, spread = ({"model": name, "fold": label} for label in ("mean", "sd"))
        for key in map(str.lower, SCORE_NAMES):
            values = [row[key] for row in own if np.isfinite(row[key])]
            mean[key] = float(np.mean(values)) if values else np.nan
            spread[key] = float(np.std(values, ddof=1)) if len(values) > 1 else np.nan
        table += [*own, mean, spread]
    return [{**row, "tested_against": against} for row in table]


def _announce(training: Training, folds: Folds, job: Job) -> None:
    if training.scores:
        job.note(
            tr(
                "Held-out AUC {AUC:.3f} and TSS {TSS:.3f}, against {absences} ({validation}).",
                **training.summary,
                absences=describe_absences(training.data.tested_against),
                validation=folds.description,
            )
        )
    job.note(tr("Range threshold: {threshold:.4g}.", threshold=training.model.range_threshold))


def describe_absences(kind: str) -> str:
    return {
        "background": tr("background points"),
        "pseudo": tr("pseudo-absences"),
        "surveyed": tr("surveyed absences"),
    }[kind]
