"""GARP's ordered rule sets."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .coding import Coding
from .plain import Fitted, within

RANGE, NEGATED, LOGIT, ATOMIC = range(4)


def rule_space(columns: np.ndarray, in_bytes: bool) -> np.ndarray:
    """Columns scaled to −1…1, as they are or as DesktopGARP's whole numbers from 1 to 253."""
    return (np.floor(127 + 126 * columns) if in_bytes else columns).astype(np.float32)


def applies(forms: np.ndarray, genes: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(rules, points). Genes, shaped (rules, 2, columns), are bounds or logit coefficients."""
    result = np.empty((len(forms), points.shape[1]), bool)
    logit, genes = forms == LOGIT, genes.astype(np.float32)
    if logit.any():
        result[logit] = genes[logit, 0] @ points + genes[logit, 1] @ (points * points) >= 0
    if not logit.all():
        bounds = genes[~logit, :, :, None]
        inside = ((points >= bounds[:, 0]) & (points <= bounds[:, 1])).all(axis=1)
        result[~logit] = inside != (forms[~logit, None] == NEGATED)
    return result


@dataclass(frozen=True)
class Rules(Fitted):
    """The share of rule sets whose first applicable rule predicts presence."""

    coding: Coding
    in_bytes: bool
    sets: int
    member_of: np.ndarray
    forms: np.ndarray
    present: np.ndarray
    genes: np.ndarray

    SHAPES = {
        "member_of": "i:rules",
        "forms": "i:rules",
        "present": "b:rules",
        "genes": "f:rules,2,columns",
    }

    def consistent(self, sizes: dict[str, int]) -> bool:
        return self.sets > 0 and within(self.member_of, self.sets) and within(self.forms, 4)

    def predict(self, values: np.ndarray, clamp: bool) -> np.ndarray:
        points = rule_space(self.coding.columns(values, clamp), self.in_bytes)
        votes = np.zeros(points.shape[1])
        for own in np.unique(self.member_of[self.present]):
            rules = np.flatnonzero(self.member_of == own)
            rules = rules[: np.flatnonzero(self.present[rules])[-1] + 1]
            undecided, left = np.arange(len(votes)), points
            # A few rules at a time, because the first ones settle most sites.
            for some in np.array_split(rules, range(4, len(rules), 4)):
                applying = applies(self.forms[some], self.genes[some], left)
                still = np.full(len(undecided), True)
                for row, present in zip(applying, self.present[some]):
                    if present:
                        votes[undecided[row & still]] += 1
                    still &= ~row
                undecided, left = undecided[still], left.compress(still, axis=1)
        return votes / self.sets
