"""The rules that make a cell eligible as a pseudo-absence, and the draw itself."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..chance import generator
from ..errors import InputError
from ..job import Job
from ..language import later, tr
from ..models.kinds.envelope import Percentiles
from ..models.learner import Lesson
from ..options import Option, Settings
from ..rasters.crs import chord_km
from ..rasters.landscape import Eligible, Landscape
from ..sites import Sites
from .similarity import COMBINATIONS, Similarity

METHODS = ("auto", "similarity", "random", "geographic", "environmental")
ABSENCE_KINDS = ("background", "pseudo", "surveyed")
MOST_DRAWN = 1_000_000
METHOD = Option("METHOD", later("Pseudo-absence method"), "auto", choices=METHODS, advanced=False)
COUNT = Option("COUNT", later("Number of pseudo-absences"), 10_000, 1, MOST_DRAWN, advanced=False)
COUNT_PER_PRESENCE = Option(
    "COUNT_PER_PRESENCE",
    later("Pseudo-absences per presence (overrides the number)"),
    None,
    0.01,
    10_000,
    kind=float,
)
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
MARGINAL_BIOCLIM = 0.1  # flexsdm's cut-off on the rescaled score


@dataclass(frozen=True)
class Recipe:
    """How points were drawn: enough to draw them again from other presences."""

    method: str
    threshold: float = np.nan
    combine: str = ""
    distance_km: float = np.nan

    @property
    def kind(self) -> str:
        return "background" if self.method == "random" else "pseudo"

    def eligible(self, landscape: Landscape, presences: Sites, job: Job) -> Eligible:
        if self.method == "random":
            return lambda sites: np.full(len(sites), True)
        if self.method == "geographic":
            distance = _distance_to(presences, landscape)
            return lambda sites: distance(sites) > chord_km(self.distance_km)
        if self.method == "environmental":
            return _marginal(landscape, presences, job)
        similarity = Similarity(landscape.stack.predictors, presences, self.combine)
        return lambda sites: similarity.reliability(sites.values) >= np.float32(self.threshold)

    def describe(self) -> str:
        if self.method == "random":
            return tr("hold no presence")
        if self.method == "geographic":
            return tr("lie more than {km:g} km from every presence", km=self.distance_km)
        if self.method == "environmental":
            return tr("lie at or beyond the margin of the presences' BIOCLIM envelope")
        return tr("have a reliability of at least {threshold:g}", threshold=self.threshold)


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


def unoccupied(sites: Sites, presences: Sites) -> np.ndarray:
    nearest = np.searchsorted(presences.ids, sites.ids).clip(max=len(presences) - 1)
    return presences.ids[nearest] != sites.ids


def draw(
    landscape: Landscape,
    presences: Sites,
    eligible: Eligible,
    count: int,
    job: Job,
    enough: int | None = None,
) -> Sites:
    """Eligible cells that hold none of `presences`, in the order of their numbers."""

    def free(sites: Sites) -> np.ndarray:
        return eligible(sites) & unoccupied(sites, presences)

    return landscape.draw(count, free, job, enough).sorted()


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


def _distance_to(presences: Sites, landscape: Landscape) -> Eligible:
    """The straight line through the globe, in km, from each site to its nearest presence."""
    from scipy.spatial import cKDTree

    crs = landscape.stack.grid.crs
    if not crs:
        raise InputError(tr("Distances in km need the rasters' CRS. Assign it."))
    tree = cKDTree(crs.on_globe(presences.x, presences.y))
    return lambda sites: tree.query(np.nan_to_num(crs.on_globe(sites.x, sites.y)))[0]


def _marginal(landscape: Landscape, presences: Sites, job: Job) -> Eligible:
    pool = landscape.pool.values
    rng = generator(landscape.seed)
    lesson = Lesson(landscape.stack.predictors, presences.values, pool, pool, {}, rng, job)
    if all(predictor.categorical for predictor in lesson.predictors):
        raise InputError(tr("An envelope needs a continuous predictor. Add one, or change METHOD."))
    lesson.job = job.within_worker()
    bioclim = Percentiles.around(lesson.coding(classes="none", standardise=False), presences.values)
    scores = bioclim.predict(lesson.values, clamp=False)
    cutoff = scores.min() + MARGINAL_BIOCLIM * np.ptp(scores)
    return lambda sites: bioclim.predict(sites.values, clamp=False) <= cutoff
