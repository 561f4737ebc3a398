"""A study: one species' presences on one stack, and the steps that lead to a training set."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable

import numpy as np

from .absences import draws
from .absences.draws import COMBINE, DISTANCE_KM, METHOD, RELIABILITY_THRESHOLD, Recipe
from .absences.points import Drawn, carried_kind, carried_recipe
from .absences.similarity import COMBINATIONS, Similarity
from .absences.sweep import Sweep, sweep
from .chance import SEED
from .errors import InputError
from .job import Job
from .language import later, tr
from .models.training_set import FEWEST_PRESENCES, TrainingSet
from .options import Option, Settings
from .rasters.landscape import Eligible, Landscape
from .rasters.layers import Layer
from .rasters.stack import Stack
from .rasters.tiles import RasterOutput, write_rasters
from .records.locate import locate
from .records.records import Records
from .sites import Sites

ABSENCE_KIND = Option(
    "ABSENCE_KIND",
    later("Kind of absences (read from the points if not set)"),
    None,
    choices=draws.ABSENCE_KINDS,
    advanced=False,
    kind=str,
)
BACKGROUND_COUNT = Option(
    "BACKGROUND_COUNT", later("Number of background points to draw"), 10_000, 1, 1_000_000
)


@dataclass(frozen=True)
class Reliability:
    at: Callable[[Sites], np.ndarray]
    combine: str  # empty for a surface that the presences and predictors do not explain

    def reaches(self, threshold: float) -> Eligible:
        return lambda sites: self.at(sites) >= np.float32(threshold)


@dataclass(frozen=True)
class Study:
    stack: Stack
    presences: Sites
    landscape: Landscape
    settings: Settings

    @classmethod
    def begin(cls, stack: Stack, records: Records, settings: Settings, job: Job) -> Study:
        landscape = Landscape.survey(stack, SEED(settings), job.part(0, 0.8))
        presences = locate(records, stack, job.part(0.8, 1), FEWEST_PRESENCES)
        return cls(stack, presences, landscape, settings)

    def reliability(self, job: Job, raster: Layer | None = None) -> Reliability:
        """From the presences, or from a raster.

        A raster that this study would itself produce is recognised, so that validation can
        rebuild it from each fold's presences.
        """
        if raster is None:
            return self._similarity(COMBINE(self.settings))
        surface = self.stack.beside(raster, job)
        trial = self.landscape.pool[:2000]
        found = surface.sample(trial.ids, job)[0]
        if np.isnan(found).all() or np.nanmin(found) < -1e-6 or np.nanmax(found) > 1 + 1e-6:
            raise InputError(
                tr(
                    "RELIABILITY ({path}) must hold values from 0 to 1 over the predictors. Make "
                    "it with sdm:reliability.",
                    path=raster.file.path,
                )
            )
        for own in map(self._similarity, dict.fromkeys([COMBINE(self.settings), *COMBINATIONS])):
            if np.allclose(found, own.at(trial), rtol=0, atol=1e-6):
                surface.close()
                return own
        job.warn(
            tr("RELIABILITY was not made from these presences and predictors. It is used as it is.")
        )
        quiet = job.within_worker()
        return Reliability(lambda sites: surface.sample(sites.ids, quiet)[0].astype(np.float32), "")

    def sweep(self, reliability: Reliability, job: Job) -> Sweep:
        return sweep(self.landscape, self.presences, reliability.at, self.settings, job)

    def draw(self, job: Job, raster: Layer | None = None) -> tuple[Drawn, Sweep | None]:
        """Pseudo-absences by METHOD, and the sweep if one chose their threshold."""
        method, swept = METHOD(self.settings), None
        count = draws.wanted_count(self.settings, self.presences)
        if method in ("auto", "similarity"):
            reliability = self.reliability(job.part(0, 0.1), raster)
            threshold = RELIABILITY_THRESHOLD(self.settings)
            if threshold is None:
                swept = self.sweep(reliability, job.part(0.1, 0.9))
                threshold = swept.threshold
            recipe = Recipe(method, threshold, reliability.combine)
            eligible = reliability.reaches(threshold)
        else:
            distance = DISTANCE_KM(self.settings) if method == "geographic" else np.nan
            recipe = Recipe(method, distance_km=distance)
            eligible = recipe.eligible(self.landscape, self.presences, job)
        sites = draws.draw(self.landscape, self.presences, eligible, count, job.part(0.9, 1))
        draws.account_for(sites, count, recipe, job)
        return Drawn(recipe, [sites], self.landscape.cell_count), swept

    def background(self, job: Job) -> Sites:
        count, recipe = BACKGROUND_COUNT(self.settings), Recipe("random")
        eligible = recipe.eligible(self.landscape, self.presences, job)
        sites = draws.draw(self.landscape, self.presences, eligible, count, job)
        if not len(sites):
            draws.account_for(sites, count, recipe, job)
        job.note(tr("Drew {count:,} background points.", count=len(sites)))
        return sites

    def training_set(self, drawn: Drawn, job: Job, background: Sites | None = None) -> TrainingSet:
        return self._training_set(
            tuple(drawn.replicates), drawn.recipe.kind, drawn.recipe, background, job
        )

    def given_training_set(
        self, absences: Records | None, background: Records | None, job: Job
    ) -> TrainingSet:
        """From the user's points; what they do not give is drawn."""
        available = None if background is None else locate(background, self.stack, job.part(0, 0.3))
        if absences is None:
            job.note(tr("No ABSENCES are given, so the models are fitted to background points."))
            available = self.background(job) if available is None else available
            return self._training_set((available,), "background", None, available, job)
        kind = ABSENCE_KIND(self.settings) or carried_kind(absences) or "background"
        sites = self.locate_absences(absences, kind, job.part(0.3, 1))
        recipe = carried_recipe(absences) if kind == "pseudo" else None
        if recipe and not np.allclose(
            absences.columns["from_cells"], self.landscape.cell_count, 0.05
        ):
            raise InputError(
                tr(
                    "{table} was drawn over {theirs:,.0f} cells, but these rasters have {ours:,}, "
                    "so scores would test another area. Give the same rasters and STUDY_AREA as "
                    "for the draw.",
                    table=absences.name,
                    theirs=absences.columns["from_cells"][0],
                    ours=self.landscape.cell_count,
                )
            )
        if kind == "pseudo" and not recipe:
            job.warn(
                tr(
                    "{table} cannot be redrawn for each fold. If the presences guided its choice, "
                    "the scores are a little optimistic.",
                    table=absences.name,
                )
            )
        return self._training_set((sites,), kind, recipe, available, job)

    def locate_absences(self, absences: Records, kind: str, job: Job) -> Sites:
        sites = locate(absences, self.stack, job)
        free = draws.unoccupied(sites, self.presences)
        if not free.any():
            raise InputError(
                tr(
                    "Every point of {table} shares a cell with a presence. Check ABSENCES.",
                    table=absences.name,
                )
            )
        if kind == "background" or free.all():
            return sites
        job.note(
            tr(
                "{count:,} absences share a cell with a presence and are dropped.",
                count=int((~free).sum()),
            )
        )
        return sites[free]

    def _training_set(
        self,
        absences: tuple[Sites, ...],
        kind: str,
        recipe: Recipe | None,
        background: Sites | None,
        job: Job,
    ) -> TrainingSet:
        def redraw(recipe: Recipe, replicate: int, presences: Sites, job: Job) -> Sites:
            eligible = recipe.eligible(self.landscape, presences, job)
            count, enough = len(absences[replicate]), draws.fewest_cells(presences)
            return draws.draw(self.landscape, self.presences, eligible, count, job, enough)

        if background is None:
            background = absences[0] if kind == "background" else self.background(job)
        return TrainingSet(
            self.stack.predictors,
            self.presences,
            absences,
            kind,
            background,
            self.stack.grid.crs,
            partial(redraw, recipe) if recipe and kind == "pseudo" else None,
        )

    def _similarity(self, combine: str) -> Reliability:
        similarity = Similarity(self.stack.predictors, self.presences, combine)
        return Reliability(lambda sites: similarity.reliability(sites.values), combine)

    def map_reliability(self, path: Path | None, job: Job) -> None:
        similarity = Similarity(self.stack.predictors, self.presences, COMBINE(self.settings))
        outputs = [RasterOutput("reliability", path)]
        write_rasters(
            self.stack, lambda t: ([similarity.reliability(t.values)], None), outputs, job
        )
