"""How unlike the training data a place is: MESS (Elith et al. 2010), as dismo computes it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..language import later
from ..models.model import Model
from ..options import Option, Settings

MESS_REFERENCE = Option(
    "MESS_REFERENCE",
    later("Training sites that MESS compares with"),
    "presences",
    choices=("presences", "background", "all"),
)


@dataclass(frozen=True)
class Novelty:
    """Categorical and constant predictors take no part. Values are (predictors, sites)."""

    references: dict[int, np.ndarray]  # sorted, by the predictor's place in the model

    @classmethod
    def of(cls, model: Model, settings: Settings) -> Novelty:
        references = {}
        for index, known in enumerate(model.inputs):
            parts = {"presences": known.presences, "background": known.background}
            parts["all"] = np.r_[known.presences, known.background]
            values = parts[MESS_REFERENCE(settings)]
            if not known.categorical and values.min() < values.max():
                references[index] = np.sort(values)
        return cls(references)

    def outside(self, values: np.ndarray) -> np.ndarray:
        """Where MESS is negative, at a fraction of its cost."""
        outside = np.full(values.shape[1], False)
        for index, reference in self.references.items():
            outside |= (values[index] < reference[0]) | (values[index] > reference[-1])
        return outside

    def mess(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """MESS, and the number from 1 of the most dissimilar predictor; a tie goes to the first."""
        lowest, which = np.full(values.shape[1], np.inf), np.full(values.shape[1], np.nan)
        for index, reference in self.references.items():
            own = similarity(values[index], reference)
            np.putmask(which, own < lowest, index + 1)
            np.minimum(lowest, own, out=lowest)
        return np.where(np.isnan(which), np.nan, lowest), which


def similarity(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    low, high, count = reference[0], reference[-1], len(reference)
    below = np.arange(count + 1)
    by_rank = 200 * np.minimum(below, count - below) / count
    beyond = np.minimum(np.minimum(values - low, high - values), 0)
    return by_rank[reference.searchsorted(values, "right")] + beyond * (100 / (high - low))
