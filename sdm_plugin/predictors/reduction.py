"""Selection and PCA as part of training.

Both look at the background alone, so they leak nothing about held-out presences.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..job import Job
from ..models.kinds.on_axes import OnAxes
from ..models.model import Member
from ..models.training_set import TrainingSet
from ..options import Settings
from ..sites import Predictor, Sites
from .pca import PCA, PCA_AXES, principal_components
from .selection import SELECTION, select


@dataclass(frozen=True)
class Reduction:
    kept: list[int]  # the raw predictors that the model needs
    predictors: tuple[Predictor, ...]  # what the learners see
    axes: tuple[np.ndarray, np.ndarray] | None = None

    @classmethod
    def choose(cls, data: TrainingSet, settings: Settings, job: Job) -> Reduction:
        kept = list(range(len(data.predictors)))
        if SELECTION(settings) != "none":
            kept = select(data.predictors, data.background.values, settings, job).kept
        predictors = tuple(data.predictors[index] for index in kept)
        if PCA(settings) == "none":
            return cls(kept, predictors)
        rotate, values = PCA(settings) == "varimax", data.background.values[kept]
        found = principal_components(predictors, values, PCA_AXES(settings), rotate, job)
        classes = [index for index, own in enumerate(predictors) if own.categorical]
        weights = np.vstack([found.weights, np.eye(len(kept))[classes]])
        seen = (*map(Predictor, found.axes), *(predictors[index] for index in classes))
        return cls(kept, seen, (weights, np.pad(found.offsets, (0, len(classes)))))

    def sites(self, sites: Sites) -> Sites:
        values = sites.values[self.kept]
        return replace(
            sites, values=self.axes[0] @ values + self.axes[1][:, None] if self.axes else values
        )

    def training_set(self, data: TrainingSet) -> TrainingSet:
        if self.predictors == data.predictors and not self.axes:
            return data
        absences, shared = (
            tuple(map(self.sites, data.absences)),
            data.background is data.absences[0],
        )
        return replace(
            data,
            predictors=self.predictors,
            presences=self.sites(data.presences),
            absences=absences,
            background=absences[0] if shared else self.sites(data.background),
        )

    def from_raw(self, member: Member) -> Member:
        return replace(member, fitted=OnAxes(*self.axes, member.fitted)) if self.axes else member
