"""Selection of predictors by pairwise correlation or by variance inflation."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from ..evaluation.metrics import ranks
from ..job import Job
from ..language import later, tr
from ..options import Option, Settings
from ..sites import Predictor

RULES = ("pearson", "spearman", "vif")
SELECTION = Option(
    "SELECTION", later("Drop correlated predictors by"), "none", choices=("none", *RULES)
)
SELECTION_THRESHOLD = Option(
    "SELECTION_THRESHOLD",
    later("Highest correlation or VIF allowed (0.7 or 10 if not set)"),
    None,
    0,
    1e6,
    kind=float,
)
FORCED = Option(
    "FORCED", later("Predictors to keep regardless, separated by commas"), None, kind=str
)
STRONG_CORRELATION = 0.7  # Dormann et al. (2013)
HIGH_VIF = 10.0


@dataclass(frozen=True)
class Selection:
    kept: list[int]
    rows: list[dict[str, Any]]  # one for each predictor
    names: list[str]  # of the continuous predictors that vary
    correlations: np.ndarray


def varying(predictors: Sequence[Predictor], values: np.ndarray) -> list[int]:
    """The continuous predictors that are not constant."""
    return [i for i, own in enumerate(predictors) if not own.categorical and np.ptp(values[i]) > 0]


def correlations(values: np.ndarray, rule: str = "pearson") -> np.ndarray:
    if not len(values):
        return np.empty((0, 0))
    return np.atleast_2d(np.corrcoef(list(map(ranks, values)) if rule == "spearman" else values))


def inflation(matrix: np.ndarray) -> np.ndarray:
    """Each variable's VIF. One that is a sum of others gets a huge one rather than an error."""
    return np.linalg.inv(matrix + 1e-10 * np.eye(len(matrix))).diagonal()


def selection_limit(settings: Settings) -> float:
    usual = HIGH_VIF if SELECTION(settings) == "vif" else STRONG_CORRELATION
    return usual if (given := SELECTION_THRESHOLD(settings)) is None else given


def select(
    predictors: Sequence[Predictor], values: np.ndarray, settings: Settings, job: Job
) -> Selection:
    """Drop the worst offender, one at a time. Categorical predictors always stay."""
    rule, limit = SELECTION(settings), selection_limit(settings)
    if limit < 1 if rule == "vif" else limit > 1:
        raise InputError(
            tr("SELECTION_THRESHOLD must be 0 to 1 for a correlation, or 1 or more for VIF.")
        )
    usable = varying(predictors, values)
    names, matrix = [predictors[index].name for index in usable], correlations(values[usable], rule)
    wanted = _forced(predictors, settings)
    forced = np.array([name.casefold() in wanted for name in names], bool)
    reasons = {
        p.name: tr("constant") for p in predictors if not p.categorical and p.name not in names
    }
    left = np.arange(len(names))
    while len(left) > 1:
        own = matrix[np.ix_(left, left)]
        strength = np.abs(own - np.eye(len(left)))
        offence = (inflation(own) if rule == "vif" else strength.max(axis=1)) * ~forced[left]
        if offence.max() <= limit:
            break
        # Of a pair, the one that goes is the one more like all the rest.
        worst = int(np.lexsort([strength.mean(axis=1), offence.round(9)])[-1])
        partner = strength[worst].argmax()
        reasons[names[left[worst]]] = (
            f"VIF {offence[worst]:.3g}"
            if rule == "vif"
            else tr("r = {r:.2f} with {name}", r=own[worst, partner], name=names[left[partner]])
        )
        left = np.delete(left, worst)
    # One that went for a partner who later went too may come back.
    for index in range(len(names)) if rule != "vif" else ():
        if index not in left and np.abs(matrix[index, left]).max() <= limit:
            left = np.append(left, index)
            del reasons[names[index]]
    vifs = dict(
        zip((names[index] for index in left), inflation(matrix[np.ix_(left, left)]).tolist())
    )
    rows = [
        {
            "predictor": name,
            "kept": int(name not in reasons),
            "reason": reasons.get(name, ""),
            "vif": vifs.get(name, np.nan),
        }
        for name, _ in predictors
    ]
    kept = [index for index, row in enumerate(rows) if row["kept"]]
    if not kept:
        raise InputError(tr("Every predictor is constant in the study area. Check PREDICTORS."))
    job.note(
        tr(
            "Predictors kept: {kept}. Dropped: {dropped}.",
            kept=", ".join(predictors[index].name for index in kept),
            dropped=", ".join(f"{name} ({reason})" for name, reason in reasons.items())
            or tr("none"),
        )
    )
    return Selection(kept, rows, names, matrix)


def _forced(predictors: Sequence[Predictor], settings: Settings) -> set[str]:
    wanted = {name.strip().casefold() for name in (FORCED(settings) or "").split(",")} - {""}
    if unknown := wanted - {predictor.name.casefold() for predictor in predictors}:
        raise InputError(
            tr(
                "FORCED names {unknown}, but the predictors are {names}.",
                unknown=", ".join(sorted(unknown)),
                names=", ".join(predictor.name for predictor in predictors),
            )
        )
    return wanted
