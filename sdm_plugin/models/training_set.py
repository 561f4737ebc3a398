"""The sites that a model is trained on, and the part of them that each fold may see."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Callable

import numpy as np

from ..absences.draws import Recipe
from ..errors import InputError
from ..evaluation.folds import Fold
from ..job import Job
from ..language import tr
from ..rasters.crs import Crs
from ..sites import Predictor, Sites

FEWEST_PRESENCES = 3
MOST_CLASSES = 200


@dataclass(frozen=True)
class TrainingSet:
    predictors: tuple[Predictor, ...]
    presences: Sites
    absences: tuple[Sites, ...]  # one per replicate draw
    absence_kind: str
    background: Sites
    crs: Crs
    # Draws a replicate's pseudo-absences again, knowing only the presences that it is given.
    redraw: Callable[[int, Sites, Job], Sites] | None = None
    recipe: Recipe | None = None

    def classes(self, index: int) -> np.ndarray:
        """The classes that a predictor takes anywhere in the set; empty if it is continuous."""
        predictor = self.predictors[index]
        if not predictor.categorical:
            return np.empty(0)
        everywhere = (self.presences, self.background, *self.absences)
        classes = np.unique(np.concatenate([sites.values[index] for sites in everywhere]))
        if len(classes) > MOST_CLASSES:
            raise InputError(
                tr(
                    "{name} has {count:,} classes, and the limit is {most}. Merge some, or give it "
                    "as a continuous predictor.",
                    name=predictor.name,
                    count=len(classes),
                    most=MOST_CLASSES,
                )
            )
        return classes

    def seen_by(self, fold: Fold, job: Job) -> TrainingSet:
        presences, absences = self.presences[~fold.held_presences], self.absences
        if self.redraw:
            absences = tuple(self.redraw(index, presences, job) for index in range(len(absences)))
        background = self.background[~fold.holds_out(self.background)]
        absences = tuple(
            background if sites is self.background else sites[~fold.holds_out(sites)]
            for sites in absences
        )
        return replace(self, presences=presences, absences=absences, background=background)

    def held_out_by(self, fold: Fold) -> list[Sites]:
        """Test presences and background, then surveyed absences if there are any.

        Pseudo-absences never test a model: they were chosen for being easy to tell apart.
        """
        others = [self.background, *(self.absences if self.absence_kind == "surveyed" else ())]
        return [self.presences[fold.held_presences], *(s[fold.holds_out(s)] for s in others)]

    @property
    def tested_against(self) -> str:
        lacks_background = self.background is self.absences[0]
        return (
            self.absence_kind
            if self.absence_kind == "surveyed" or lacks_background
            else "background"
        )

    @property
    def located(self) -> bool:
        return all(np.isfinite(s.x + s.y).all() for s in (self.presences, self.background))
