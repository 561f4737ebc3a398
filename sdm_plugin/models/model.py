"""A trained model: one or more fitted members and all that is needed to apply them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..job import Job
from ..sites import Predictor
from .kinds.plain import Fitted, Plain

ENSEMBLE_METHODS = ("mean", "weighted-mean", "median", "committee")
ENSEMBLE_NAME = "ensemble"
_CHUNK = 32_768  # sites at a time: in cache, yet enough that threads seldom wait for each other


@dataclass(frozen=True)
class Member(Plain):
    name: str
    fitted: Fitted
    low: float = 0.0  # the scores that become 0 and 1 on an ensemble's common scale
    high: float = 1.0
    threshold: float = 0.5  # on that scale, for the committee
    weight: float = 1.0

    def consistent(self, sizes: dict[str, int]) -> bool:
        return self.low < self.high and self.weight >= 0

    def rescale(self, scores: np.ndarray) -> np.ndarray:
        """As float32, like the map, so that a threshold means the same on both."""
        return ((scores - self.low) / (self.high - self.low)).clip(0, 1).astype(np.float32)


@dataclass(frozen=True)
class TrainingValues(Plain):
    """One predictor's training values. Sorted, so that the file gives away no record's place."""

    name: str
    categorical: bool
    classes: np.ndarray
    presences: np.ndarray
    background: np.ndarray

    SHAPES = {"classes": "f:classes", "presences": "f:presences", "background": "f:background"}

    def consistent(self, sizes: dict[str, int]) -> bool:
        return sizes["presences"] > 0 and sizes["background"] > 0


@dataclass(frozen=True)
class Model(Plain):
    inputs: tuple[TrainingValues, ...]
    members: tuple[Member, ...]
    ensemble: str
    range_threshold: float
    record: dict[str, Any]  # scores, settings, seed and versions: read by people, not by predict

    def consistent(self, sizes: dict[str, int]) -> bool:
        weighed = sum(member.weight for member in self.members) > 0
        return bool(self.inputs) and weighed and self.ensemble in ENSEMBLE_METHODS

    @property
    def predictors(self) -> tuple[Predictor, ...]:
        return tuple(Predictor(known.name, known.categorical) for known in self.inputs)

    def unseen(self, values: np.ndarray) -> np.ndarray:
        """Where each predictor holds a class that training never met."""
        unseen = np.zeros(values.shape, bool)
        for index, known in enumerate(self.inputs):
            if known.categorical:
                unseen[index] = ~np.isin(values[index], known.classes) & ~np.isnan(values[index])
        return unseen

    def member_scores(self, values: np.ndarray, job: Job, clamp: bool = True) -> np.ndarray:
        """(members, sites) on the common scale; NaN for a missing value or an unseen class."""
        scores = np.full((len(self.members), values.shape[1]), np.nan, np.float32)
        usable = np.flatnonzero(np.isfinite(values).all(axis=0) & ~self.unseen(values).any(axis=0))
        if len(usable) < values.shape[1]:
            values = values.take(usable, axis=1)
        for row, member in zip(scores, self.members):
            row[usable] = member.rescale(predict_in_chunks(member.fitted, values, job, clamp))
        return scores

    def predict(self, values: np.ndarray, job: Job, clamp: bool = True) -> np.ndarray:
        return combine(self.members, self.ensemble, self.member_scores(values, job, clamp))


def predict_in_chunks(
    fitted: Fitted, values: np.ndarray, job: Job, clamp: bool = True
) -> np.ndarray:
    scores = np.empty(values.shape[1])
    for start in range(0, len(scores), _CHUNK):
        job.check()
        scores[start : start + _CHUNK] = fitted.predict(values[:, start : start + _CHUNK], clamp)
    return scores


def combine(members: Sequence[Member], method: str, scores: np.ndarray) -> np.ndarray:
    """Join the members' scores, one row each, into the ensemble's."""
    if len(members) == 1:
        return scores[0]
    if method == "median":
        # A learner counts once, as the mean of its replicate draws.
        names = np.array([member.name for member in members])
        return np.median([scores[names == name].mean(axis=0) for name in set(names)], axis=0)
    total = np.zeros(scores.shape[1])
    for member, row in zip(members, scores):
        vote = np.heaviside(row - member.threshold, 1) if method == "committee" else row
        total += member.weight * vote.astype(float)
    return (total / sum(member.weight for member in members)).astype(np.float32)
