"""Statistical comparison of an experiment's levels.

Fits to the same species are not independent, so each test works on one mean per unit: the species
or, with fewer than five of them, each replicate of each.
"""

from __future__ import annotations

import warnings
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any, Callable

import numpy as np

from ..evaluation.metrics import ranks
from ..language import later
from ..libraries import library
from ..options import Option, Settings
from .design import FACTORS
from .subjects import SCORES

Row = dict[str, Any]
LEVEL_SCORE = Option(
    "LEVEL_SCORE", later("Score to test against a fixed level"), "auc", choices=SCORES
)
LEVEL = Option("LEVEL", later("That level"), 0.7)
TESTED = ("tss", "esp", "d", "auc", "kappa", "likelihood_ratio", "pei")
TEST_COLUMNS: dict[str, type] = {
    **dict.fromkeys(("factor", "score", "test", "first", "second"), str),
    "units": int,
    **dict.fromkeys(("difference", "lower", "upper", "p", "p_holm"), float),
}
_FEWEST_SPECIES = 5


def varied_factors(rows: Sequence[Row]) -> list[str]:
    return [factor for factor in FACTORS if len({str(row[factor]) for row in rows}) > 1]


def unit_means(rows: Sequence[Row], factor: str, score: str) -> dict[str, dict[object, float]]:
    """Each level's mean score in each unit, over the crossings that every level has a score for."""
    by_species = len({row["species"] for row in rows}) >= _FEWEST_SPECIES
    others = ["species", "replicate", *(own for own in FACTORS if own != factor)]
    crossings: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        if np.isfinite(row[score]):
            crossings[tuple(str(row[own]) for own in others)].append(row)
    most = max(map(len, crossings.values()), default=0)
    values: dict[str, dict[object, list[float]]] = {
        str(row[factor]): defaultdict(list) for row in rows
    }
    for own in crossings.values():
        for row in own if len(own) == most else ():
            values[str(row[factor])][row["species"], by_species or row["replicate"]].append(
                row[score]
            )
    return {
        level: {unit: float(np.mean(own)) for unit, own in units.items()}
        for level, units in values.items()
        if units
    }


def mean_ranks(means: dict[str, dict[object, float]]) -> list[float]:
    """1 is the highest score. NaN where the levels share no units."""
    shared = [
        unit for unit in next(iter(means.values())) if all(unit in own for own in means.values())
    ]
    table = [ranks(-np.array([own[unit] for own in means.values()])) for unit in shared]
    return np.mean(table, axis=0).tolist() if shared else [np.nan] * len(means)


def tests(rows: Sequence[Row], settings: Settings) -> list[Row]:
    """ANOVA, paired t and Wilcoxon tests, corrected by Holm's method per factor and score."""
    stats = library("scipy.stats")
    table: list[Row] = []
    for factor in varied_factors(rows) or ["model"]:
        for score in dict.fromkeys((*TESTED, LEVEL_SCORE(settings))):
            means = unit_means(rows, factor, score)
            if len(means) > 1:
                groups = [list(own.values()) for own in means.values()]
                anova = {
                    "test": "ANOVA",
                    "units": sum(map(len, groups)),
                    "p": _p(stats.f_oneway, *groups),
                }
                table += _corrected([anova], factor, score)
            pairs = {
                (first, second): np.array(
                    [means[first][u] - means[second][u] for u in means[first] if u in means[second]]
                )
                for first, second in combinations(means, 2)
            }
            level = LEVEL(settings)
            fixed = {
                (name, f"level {level:g}"): np.array(list(own.values())) - level
                for name, own in means.items()
            }
            for family in (pairs, fixed if score == LEVEL_SCORE(settings) else {}):
                for name, test in (
                    ("t", lambda d: stats.ttest_1samp(d, 0)),
                    ("Wilcoxon", stats.wilcoxon),
                ):
                    own = [
                        {
                            "test": name,
                            "first": a,
                            "second": b,
                            **paired_interval(d),
                            "p": _p(test, d) if d.any() else 1.0,
                        }
                        for (a, b), d in family.items()
                        if len(d) > 1
                    ]
                    table += _corrected(own, factor, score)
    return table


def paired_interval(differences: np.ndarray) -> Row:
    """The mean difference and its 95% interval."""
    stats = library("scipy.stats")
    count, mean = len(differences), float(differences.mean())
    half = float(stats.t.ppf(0.975, count - 1) * differences.std(ddof=1) / np.sqrt(count))
    return {"units": count, "difference": mean, "lower": mean - half, "upper": mean + half}


def _p(test: Callable[..., Any], *samples: object) -> float:
    # scipy warns of small or constant samples; the table gives their sizes, and a blank for NaN.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return float(test(*samples).pvalue)


def _corrected(family: list[Row], factor: str, score: str) -> list[Row]:
    blank = {key: "" if kind is str else np.nan for key, kind in TEST_COLUMNS.items()}
    rows = [{**blank, "factor": factor, "score": score, **row} for row in family]
    known, highest = (
        sorted((row for row in rows if np.isfinite(row["p"])), key=lambda row: row["p"]),
        0.0,
    )
    for place, row in enumerate(known):
        row["p_holm"] = highest = min(1.0, max(highest, (len(known) - place) * row["p"]))
    return rows
