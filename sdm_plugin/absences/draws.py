"""The rules that make a cell eligible as a pseudo-absence, and the draw itself."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Callable

import numpy as np

from ..chance import generator, lottery
from ..errors import InputError
from ..job import Job
from ..language import later, tr
from ..libraries import kd_tree
from ..models.kinds.envelope import Percentiles
from ..models.learner import Lesson
from ..models.learners.envelopes import QUANTILE, envelope
from ..options import Option, Settings
from ..rasters.crs import chord_km
from ..rasters.landscape import Eligible, Landscape
from ..sites import Sites, among
from .clusters import one_per_cluster
from .similarity import COMBINATIONS, Similarity

BY_SIMILARITY = ("auto", "similarity")
AS_BACKGROUND = ("random", "target-group", "bias")
BY_DISTANCE = ("geographic", "disk", "geographic-environmental", "k-means")
METHODS = (*BY_SIMILARITY, "random", "geographic", "environmental", "target-group", "bias")
ALL_METHODS = (*METHODS, "disk", "sre", "geographic-environmental", "k-means")
ABSENCE_KINDS = ("background", "pseudo", "surveyed")
MOST_DRAWN = 1_000_000
MARGINAL_BIOCLIM = 0.1  # flexsdm's cut-off on the rescaled score
# Of the cells below the reliability threshold, the share that auto keeps eligible. With none, a
# model never learns which of the presence-like places the species avoids.
AUTO_SHARE = 0.15
_CANDIDATES_PER_CLUSTER = 4

METHOD = Option(
    "METHOD", later("Pseudo-absence method"), "auto", choices=ALL_METHODS, advanced=False
)
COUNT = Option("COUNT", later("Number of pseudo-absences"), 10_000, 1, MOST_DRAWN, advanced=False)
COUNT_PER_PRESENCE = Option(
    "COUNT_PER_PRESENCE",
    later("Pseudo-absences per presence (overrides the number)"),
    None,
    0.01,
    10_000,
    kind=float,
)
REPLICATES = Option("REPLICATES", later("Number of replicate draws"), 1, 1, 20)
COMBINE = Option(
    "COMBINE", later("Combine the predictors' similarities by"), "mean", choices=COMBINATIONS
)
RELIABILITY_THRESHOLD = Option(
    "RELIABILITY_THRESHOLD",
    later("Reliability threshold (chosen by PEI if not set)"),
    None,
    0,
    1,
    kind=float,
)
DISTANCE_KM = Option("DISTANCE_KM", later("Least distance from a presence (km)"), 20.0, 0, 20_000)
MAX_DISTANCE_KM = Option(
    "MAX_DISTANCE_KM", later("Greatest distance from a presence, for disk (km)"), 500.0, 0, 20_000
)


@dataclass(frozen=True)
class Recipe:
    """How points were drawn: enough to draw them again from other presences."""

    method: str
    threshold: float = np.nan
    combine: str = ""
    dist_km: float = np.nan
    max_km: float = np.nan
    bias: str = ""

    @property
    def kind(self) -> str:
        return "background" if self.method in AS_BACKGROUND else "pseudo"

    def eligible(self, landscape: Landscape, presences: Sites, job: Job) -> Eligible:
        if self.method in BY_SIMILARITY:
            similarity = Similarity(landscape.stack.predictors, presences, self.combine)
            return self.by_reliability(lambda s: similarity.reliability(s.values), landscape.seed)
        rules: list[Eligible] = []
        if self.method in BY_DISTANCE:
            rules.append(self._far_enough(landscape, presences))
        if self.method in ("environmental", "geographic-environmental", "k-means", "sre"):
            rules.append(_outside_envelope(landscape, presences, self.method == "sre", job))
        return lambda sites: np.logical_and.reduce(
            [np.full(len(sites), True), *(r(sites) for r in rules)]
        )

    def by_reliability(self, reliability: Callable[[Sites], np.ndarray], seed: int) -> Eligible:
        def eligible(sites: Sites) -> np.ndarray:
            values = reliability(sites)
            reached = values >= np.float32(self.threshold)
            if self.method != "auto":
                return reached
            return reached | ((lottery(sites.ids, seed, "auto") < AUTO_SHARE) & ~np.isnan(values))

        return eligible

    def draw(
        self,
        source: Landscape,
        presences: Sites,
        eligible: Eligible,
        count: int,
        job: Job,
        enough: int | None = None,
    ) -> Sites:
        """Eligible cells that hold none of `presences`, in the order of their numbers."""

        def free(sites: Sites) -> np.ndarray:
            return eligible(sites) & ~among(sites.ids, presences.ids)

        if self.method != "k-means":
            return source.draw(count, free, job, enough).sorted()
        candidates = source.draw(
            max(20_000, _CANDIDATES_PER_CLUSTER * count), free, job, enough or count
        )
        continuous = [not predictor.categorical for predictor in source.stack.predictors]
        return candidates[one_per_cluster(candidates.values[continuous], count, job)].sorted()

    def describe(self) -> str:
        """Completes "cells that …"."""
        far = tr("lie more than {km:g} km from every presence", km=self.dist_km)
        marginal = tr("lie at or beyond the margin of the presences' BIOCLIM envelope")
        both = tr("{first} and {second}", first=far, second=marginal)
        similar = tr("have a reliability of at least {threshold:g}", threshold=self.threshold)
        return {
            "similarity": similar,
            "auto": tr(
                "{rule}, or are among a random {share:.0%} of the rest",
                rule=similar,
                share=AUTO_SHARE,
            ),
            "random": tr("hold no presence"),
            "target-group": tr("hold a record of the target group but no presence"),
            "bias": tr("have some sampling effort and no presence"),
            "geographic": far,
            "environmental": marginal,
            "disk": tr(
                "lie {near:g} to {far:g} km from the nearest presence",
                near=self.dist_km,
                far=self.max_km,
            ),
            "sre": tr("lie outside the presences' surface range envelope"),
            "geographic-environmental": both,
            "k-means": both,
        }[self.method]

    def _far_enough(self, landscape: Landscape, presences: Sites) -> Eligible:
        crs = landscape.stack.grid.crs
        if not crs:
            raise InputError(tr("Distances in km need the rasters' CRS. Assign it."))
        tree = kd_tree(crs.on_globe(presences.x, presences.y))
        farthest = chord_km(self.max_km) if self.method == "disk" else np.inf

        def eligible(sites: Sites) -> np.ndarray:
            chords = tree.query(np.nan_to_num(crs.on_globe(sites.x, sites.y)))[0]
            return (chords > chord_km(self.dist_km)) & (chords <= farthest)

        return eligible


def wanted_count(settings: Settings, presences: Sites) -> int:
    ratio = COUNT_PER_PRESENCE(settings)
    count = COUNT(settings) if ratio is None else max(1, round(ratio * len(presences)))
    if count > MOST_DRAWN:
        raise InputError(
            tr("At most {most:,} points can be drawn. Lower COUNT_PER_PRESENCE.", most=MOST_DRAWN)
        )
    return count


def fewest_cells(presences: Sites) -> int:
    """Fewer eligible cells than this cannot describe where the species is absent."""
    return max(100, len(presences))


def account_for(drawn: Sites, count: int, recipe: Recipe, job: Job) -> None:
    """Say what was drawn, and refuse an empty draw."""
    facts = {"drawn": len(drawn), "count": count, "rule": recipe.describe()}
    if not len(drawn):
        raise InputError(
            tr("No free cells {rule}. Relax that setting, or enlarge the study area.", **facts)
        )
    if len(drawn) < count:
        job.warn(tr("Only {drawn:,} cells {rule}. All are taken, of {count:,} asked for.", **facts))
    else:
        job.note(tr("Drew {drawn:,} cells that {rule}.", **facts))


def _outside_envelope(landscape: Landscape, presences: Sites, sre: bool, job: Job) -> Eligible:
    pool, predictors = landscape.pool.values, landscape.stack.predictors
    if all(predictor.categorical for predictor in predictors):
        raise InputError(tr("An envelope needs a continuous predictor. Add one, or change METHOD."))
    lesson = Lesson(predictors, presences.values, pool, pool, {}, generator(0), job.within_worker())
    if sre:
        trimmed = envelope(lesson, QUANTILE.default, all_or_nothing=True)
        return lambda sites: trimmed.predict(sites.values, clamp=False) == 0
    bioclim = Percentiles.around(lesson.coding(classes="none", standardise=False), presences.values)
    scores = bioclim.predict(lesson.values, clamp=False)
    cutoff = scores.min() + MARGINAL_BIOCLIM * np.ptp(scores)
    return lambda sites: bioclim.predict(sites.values, clamp=False) <= cutoff
