"""Why a model predicts what it does: permutation importance and response curves."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..chance import generator
from ..job import Job
from ..models.model import ENSEMBLE_NAME, Model, combine
from .metrics import pearson

SHUFFLES = 3
CURVE_POINTS = 101
_SITES = 1000  # of each class
Row = dict[str, Any]


def explain(
    model: Model, presences: np.ndarray, background: np.ndarray, job: Job
) -> dict[str, list[Row]]:
    """Rows of importance and of curves: for each member and, last, for the model as a whole."""
    seed = model.record["seed"]
    rng = generator(seed, "importance")
    sample = np.hstack(
        [rng.permutation(side, axis=1)[:, :_SITES] for side in (presences, background)]
    )
    original = _by_model(model, sample, job)

    def vary(index: int) -> list[tuple[Row, Row]]:
        known, stream = model.inputs[index], generator(seed, "importance", index)
        shuffled = np.tile(sample, SHUFFLES)
        shuffled[index] = np.concatenate(
            [stream.permutation(sample[index]) for _ in range(SHUFFLES)]
        )
        along, profile = _profile(model, index)
        results = []
        for name, scores in _by_model(model, np.hstack([shuffled, profile]), job).items():
            *repeats, curve = np.split(scores, np.arange(1, SHUFFLES + 1) * sample.shape[1])
            row: Row = {"model": name, "predictor": known.name}
            points = {**row, "values": along.tolist(), "suitability": curve.tolist()}
            points.update(
                categorical=known.categorical,
                typical=np.percentile(known.presences, [5, 95]).tolist(),
            )
            row = {
                **row,
                "importance": _importance(original[name], repeats),
                "optimum": _optimum(along, curve),
            }
            results.append((row, points))
        return results

    by_model = [pair for own in zip(*job.map(vary, range(len(model.inputs)))) for pair in own]
    return {"importance": [row for row, _ in by_model], "curves": [curve for _, curve in by_model]}


def optimum_of(model: Model, name: str | None, job: Job) -> float:
    """NaN if the model does not use that predictor."""
    names = [predictor.name for predictor in model.predictors]
    if name not in names:
        return np.nan
    along, profile = _profile(model, names.index(name), 10 * CURVE_POINTS)
    return _optimum(along, model.predict(profile, job))


def _profile(model: Model, index: int, points: int = CURVE_POINTS) -> tuple[np.ndarray, np.ndarray]:
    """One predictor's values from end to end, and sites that differ in nothing else.

    The others stay where the species typically is, so that a curve has room to rise.
    """
    typical = [
        _commonest(own.presences) if own.categorical else np.median(own.presences)
        for own in model.inputs
    ]
    known = model.inputs[index]
    seen = np.r_[known.presences, known.background]
    along = known.classes if known.categorical else np.linspace(seen.min(), seen.max(), points)
    profile = np.repeat(np.array(typical)[:, None], len(along), axis=1)
    profile[index] = along
    return along, profile


def curve_rows(curves: list[Row]) -> Iterator[Row]:
    for curve in curves:
        for value, suitability in zip(curve["values"], curve["suitability"]):
            yield {
                "model": curve["model"],
                "predictor": curve["predictor"],
                "value": value,
                "suitability": suitability,
            }


def _by_model(model: Model, values: np.ndarray, job: Job) -> dict[str, np.ndarray]:
    scores = model.member_scores(values, job)
    names = np.array([member.name for member in model.members])
    result = {name: scores[names == name].mean(axis=0) for name in dict.fromkeys(names.tolist())}
    whole = ENSEMBLE_NAME if len(result) > 1 else model.members[0].name
    return {**result, whole: combine(model.members, model.ensemble, scores)}


def _importance(original: np.ndarray, shuffled: list[np.ndarray]) -> float:
    """biomod2's measure, but with Pearson's r throughout, and 0 for a constant model."""
    if np.ptp(original) == 0:
        return 0.0
    likeness = np.nan_to_num([pearson(original, own) for own in shuffled])
    return float(np.mean(1 - likeness.clip(0, 1)))


def _optimum(along: np.ndarray, curve: np.ndarray) -> float:
    """The middle of the curve's top; NaN if it is flat."""
    top = along[curve == curve.max()]
    return float(top[len(top) // 2]) if len(top) < len(along) else np.nan


def _commonest(values: np.ndarray) -> float:
    classes, counts = np.unique(values, return_counts=True)
    return classes[counts.argmax()]
