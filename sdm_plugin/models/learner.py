"""What a learner is given and what it gives back."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Callable

import numpy as np

from ..errors import FitError
from ..job import Job
from ..language import later, tr
from ..options import Option, Settings
from ..sites import Predictor
from .kinds.coding import Coding
from .kinds.plain import Fitted

WEIGHTED = Option("WEIGHTED", later("Weight absences so that both classes weigh the same"), True)


@dataclass
class Lesson:
    """The data of one fit. `absences` is the background for learners that need background."""

    predictors: tuple[Predictor, ...]
    presences: np.ndarray
    absences: np.ndarray
    background: np.ndarray
    settings: Settings
    rng: np.random.Generator
    job: Job  # its messages become the model's notes
    # For tuning: which presences and absences each of a few spatial folds holds out.
    folds: Callable[[], list[tuple[np.ndarray, np.ndarray]]] = list

    def __post_init__(self) -> None:
        self.values = np.concatenate([self.presences, self.absences], axis=1)
        self.labels = np.repeat([1.0, 0.0], [self.presences.shape[1], self.absences.shape[1]])
        self.weights = class_weights(self.labels, WEIGHTED(self.settings))

    def coding(
        self, over: np.ndarray | None = None, classes: str = "all", standardise: bool = True
    ) -> Coding:
        """Columns for the predictors that vary `over` some values, by default the training data.

        `classes` is "all" for an indicator per class, "contrasts" to leave out a reference class,
        or "none" for models that cannot use categorical predictors.
        """
        columns: list[tuple[Any, ...]] = []
        for index, (predictor, row) in enumerate(
            zip(self.predictors, self.values if over is None else over)
        ):
            low, high = row.min(), row.max()
            if predictor.categorical and classes == "none":
                self.job.warn(tr("left out {name}, as it takes no classes", name=predictor.name))
            elif high - low <= 1e-12 * abs(high):
                self.job.note(tr("left out {name}, which is constant", name=predictor.name))
            elif predictor.categorical:
                levels = np.unique(row)
                if classes == "contrasts":
                    levels = np.delete(levels, self._best_sampled(index, levels))
                columns += [(index, True, level, 1.0, 0.0, 1.0) for level in levels]
            else:
                centre, scale = (row.mean(), row.std(ddof=1)) if standardise else (0.0, 1.0)
                columns.append((index, False, centre, scale, low, high))
        if not columns:
            raise FitError(tr("no predictor that it can use varies in the training data"))
        return Coding(*map(np.array, zip(*columns)))

    def column_name(self, coding: Coding, column: int) -> str:
        name = self.predictors[coding.source[column]].name
        return f"{name}={coding.centre[column]:g}" if coding.is_class[column] else name

    def _best_sampled(self, predictor: int, levels: np.ndarray) -> int:
        """The class best represented on both sides, which makes the steadiest reference."""
        shares = [
            (side[predictor] == levels[:, None]).mean(axis=1)
            for side in (self.presences, self.absences)
        ]
        return int(np.argmax(np.minimum(*shares) + 1e-9 * shares[1]))


@dataclass
class Fit:
    fitted: Fitted
    # For models that recall their training data: each site's score as if it had been left out.
    presence_scores: np.ndarray | None = None
    absence_scores: np.ndarray | None = None
    coefficients: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class Learner:
    name: str
    fit: Callable[[Lesson], Fit]
    needs: str = "absences"  # or "background", or "presences" alone
    options: tuple[Option, ...] = ()
    uses_sklearn: bool = False


def class_weights(labels: np.ndarray, balanced: bool = True) -> np.ndarray:
    """Presences weigh 1, and absences together as much as the presences."""
    ratio = labels.sum() / (len(labels) - labels.sum()) if balanced else 1.0
    return np.where(labels == 1, 1.0, ratio)
