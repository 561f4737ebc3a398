"""Scores of suitability values. Presence is predicted at or above a threshold.

A score that the data leave undefined is NaN.
"""

from __future__ import annotations

import numpy as np

PEI_BINS = 100
LIKELIHOOD_RATIO_SENSITIVITY = 0.95
SCORE_NAMES = (
    "AUC",
    "TSS",
    "KAPPA",
    "SENSITIVITY",
    "SPECIFICITY",
    "LIKELIHOOD_RATIO",
    "PEI",
    "BOYCE",
    "RANGE_THRESHOLD",
)


class Roc:
    """How well suitability at presences stands above suitability at absences."""

    def __init__(self, presences: np.ndarray, absences: np.ndarray) -> None:
        self.presences = np.sort(presences).astype(float)
        self.absences = np.sort(absences).astype(float)

    def auc(self) -> float:
        below = np.searchsorted(self.absences, self.presences, "left")
        not_above = np.searchsorted(self.absences, self.presences, "right")
        return float((below + not_above).mean() / (2 * len(self.absences)))

    def rates(self, threshold: float) -> tuple[float, float]:
        """Sensitivity and specificity."""
        missed = np.searchsorted(self.presences, threshold) / len(self.presences)
        rejected = np.searchsorted(self.absences, threshold) / len(self.absences)
        return float(1 - missed), float(rejected)

    def max_tss_threshold(self) -> float:
        """The middle of the tied optima. Every optimum is some presence's score."""
        candidates = np.unique(self.presences)
        missed = np.searchsorted(self.presences, candidates)
        rejected = np.searchsorted(self.absences, candidates)
        # In integers, so that ties are exact.
        skill = rejected * len(self.presences) - missed * len(self.absences)
        best = candidates[skill == skill.max()]
        return float(best[(len(best) - 1) // 2])

    def sensitivity_threshold(self, sensitivity: float) -> float:
        """The highest threshold that reaches `sensitivity`."""
        kept = max(1, int(np.ceil(sensitivity * len(self.presences) - 1e-9)))
        return float(self.presences[-kept])

    def kappa(self, threshold: float) -> float:
        sensitivity, specificity = self.rates(threshold)
        prevalence = len(self.presences) / (len(self.presences) + len(self.absences))
        agreement = prevalence * sensitivity + (1 - prevalence) * specificity
        predicted = prevalence * sensitivity + (1 - prevalence) * (1 - specificity)
        chance = prevalence * predicted + (1 - prevalence) * (1 - predicted)
        return (agreement - chance) / (1 - chance)

    def likelihood_ratio(self) -> float:
        threshold = self.sensitivity_threshold(LIKELIHOOD_RATIO_SENSITIVITY)
        sensitivity, specificity = self.rates(threshold)
        return sensitivity / (1 - specificity) if specificity < 1 else np.nan


def pei_classes(suitability: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
    """Totals in classes of 0.01, lowest first."""
    # The nudge puts a float32 0.29, which is a shade under 0.29, in its own class.
    classes = (suitability.astype(float) * PEI_BINS + 1e-5).astype(np.intp).clip(0, PEI_BINS - 1)
    return np.bincount(classes, weights, PEI_BINS)


def pei(presences: np.ndarray, area_by_class: np.ndarray) -> float:
    """The area under the curve of presences captured against area, best class first."""
    share = pei_classes(presences)[::-1] / len(presences)
    return float((share.cumsum() - share / 2) @ area_by_class[::-1] / area_by_class.sum())


def boyce(presences: np.ndarray, background: np.ndarray) -> float:
    """The continuous Boyce index (Hirzel et al. 2006), over 101 windows of a tenth of the range."""
    presences, background = np.sort(presences).astype(float), np.sort(background).astype(float)
    low, high = min(presences[0], background[0]), max(presences[-1], background[-1])
    width = (high - low) / 10
    starts = np.linspace(low, high - width, 101)
    ends = np.append(starts[:-1] + width, high)
    found, available = (
        np.searchsorted(scores, ends, "right") - np.searchsorted(scores, starts)
        for scores in (presences, background)
    )
    ratio = found[available > 0] / available[available > 0]
    ratio = ratio[np.diff(ratio, append=-1) != 0]
    return spearman(ratio, np.arange(len(ratio)))


def pearson(first: np.ndarray, second: np.ndarray) -> float:
    if len(first) < 2 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return np.nan
    return float(np.corrcoef(first, second)[0, 1])


def ranks(values: np.ndarray) -> np.ndarray:
    """Tied values share their mean rank. Importing scipy.stats for this takes half a second."""
    _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts - 1) / 2)[position]


def spearman(first: np.ndarray, second: np.ndarray) -> float:
    return pearson(ranks(first), ranks(second))


def score(roc: Roc, threshold: float, background: np.ndarray) -> dict[str, float]:
    """Every score in SCORE_NAMES. For PEI and Boyce, the background stands for the area."""
    sensitivity, specificity = roc.rates(threshold)
    return {
        "AUC": roc.auc(),
        "TSS": sensitivity + specificity - 1,
        "KAPPA": roc.kappa(threshold),
        "SENSITIVITY": sensitivity,
        "SPECIFICITY": specificity,
        "LIKELIHOOD_RATIO": roc.likelihood_ratio(),
        "PEI": pei(roc.presences, pei_classes(background)),
        "BOYCE": boyce(roc.presences, background) if len(roc.presences) > 1 else np.nan,
        "RANGE_THRESHOLD": threshold,
    }
