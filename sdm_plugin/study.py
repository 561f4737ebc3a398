"""A study: one species' presences in one region, and the steps that lead to a training set."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Callable

import numpy as np

from .absences import draws, points
from .absences.bias import Bias
from .absences.draws import COMBINE, METHOD, RELIABILITY_THRESHOLD, Recipe
from .absences.points import Drawn
from .absences.region import Region
from .absences.similarity import COMBINATIONS, Similarity
from .absences.sweep import Sweep, sweep
from .chance import SEED
from .errors import InputError
from .job import Job
from .language import later, tr
from .models.training_set import FEWEST_PRESENCES, TrainingSet
from .options import Option, Settings
from .rasters.landscape import Landscape
from .rasters.layers import Layer
from .rasters.stack import Stack
from .rasters.tiles import RasterOutput, write_rasters
from .records.locate import locate
from .records.records import Records
from .sites import Sites, among

ABSENCE_KIND = Option(
    "ABSENCE_KIND",
    later("Kind of absences (read from the points if not set)"),
    None,
    choices=draws.ABSENCE_KINDS,
    advanced=False,
    kind=str,
)
USE_SURVEYED = Option("USE_SURVEYED", later("Fit to the records that are marked absent"), False)
BACKGROUND_COUNT = Option(
    "BACKGROUND_COUNT", later("Number of background points to draw"), 10_000, 1, draws.MOST_DRAWN
)


@dataclass(frozen=True)
class Reliability:
    at: Callable[[Sites], np.ndarray]
    combine: str  # empty for a surface that the presences and predictors do not explain


@dataclass(frozen=True)
class Study:
    region: Region
    presences: Sites
    settings: Settings

    @classmethod
    def begin(
        cls, stack: Stack, records: Records, settings: Settings, job: Job, bias: Bias | None = None
    ) -> Study:
        landscape = Landscape.survey(stack, SEED(settings), job.part(0, 0.8))
        presences = locate(records, stack, job.part(0.8, 1), FEWEST_PRESENCES)
        if len(presences) > landscape.cell_count / 2:
            job.warn(
                tr(
                    "Most cells hold a presence. If a column says where the species is present "
                    "or absent, name it in STATUS_FIELD."
                )
            )
        return cls(Region(landscape, bias), presences, settings)

    @property
    def stack(self) -> Stack:
        return self.region.stack

    @property
    def landscape(self) -> Landscape:
        return self.region.landscape

    def map_reliability(self, path: Path | None, job: Job) -> None:
        similarity = Similarity(self.stack.predictors, self.presences, COMBINE(self.settings))
        outputs = [RasterOutput("reliability", path)]
        write_rasters(
            self.stack, lambda t: ([similarity.reliability(t.values)], None), outputs, job
        )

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
                return own
        job.warn(
            tr("RELIABILITY was not made from these presences and predictors. It is used as it is.")
        )
        quiet = job.within_worker()
        return Reliability(lambda sites: surface.sample(sites.ids, quiet)[0].astype(np.float32), "")

    def sweep(self, reliability: Reliability, job: Job) -> Sweep:
        source = self.region.source(0, job.part(0, 0.2))
        return sweep(
            self.landscape, source, self.presences, reliability.at, self.settings, job.part(0.2, 1)
        )

    def draw(self, job: Job, raster: Layer | None = None) -> tuple[Drawn, Sweep | None]:
        """Pseudo-absences by METHOD, and the sweep if one chose their threshold."""
        settings, swept = self.settings, None
        recipe, count = self._recipe(), draws.wanted_count(settings, self.presences)
        if recipe.method in draws.BY_SIMILARITY:
            reliability = self.reliability(job.part(0, 0.1), raster)
            threshold = RELIABILITY_THRESHOLD(settings)
            if threshold is None:
                swept = self.sweep(reliability, job.part(0.1, 0.9))
                threshold = swept.threshold
            recipe = replace(recipe, threshold=threshold, combine=reliability.combine)
            eligible = recipe.by_reliability(reliability.at, self.landscape.seed)
        else:
            eligible = recipe.eligible(self.landscape, self.presences, job)
        replicates, job = [], job.part(0.9, 1)
        for replicate in range(draws.REPLICATES(settings)):
            source = self.region.source(replicate, job)
            replicates.append(recipe.draw(source, self.presences, eligible, count, job))
            draws.account_for(replicates[-1], count, recipe, job)
        return Drawn(recipe, replicates, self.landscape.cell_count), swept

    def background(self, job: Job) -> Sites:
        """A sample of what is available, following the sampling bias if there is one."""
        count, recipe = BACKGROUND_COUNT(self.settings), Recipe(self._bias or "random")
        eligible = recipe.eligible(self.landscape, self.presences, job)
        sites = recipe.draw(self.region.source(0, job), self.presences, eligible, count, job)
        if not len(sites):
            draws.account_for(sites, count, recipe, job)
        job.note(tr("Drew {count:,} background points.", count=len(sites)))
        return sites

    def training_set(self, drawn: Drawn, job: Job) -> TrainingSet:
        return self._training_set(drawn.replicates, drawn.recipe.kind, drawn.recipe, None, job)

    def given_training_set(
        self, absences: Records | None, background: Records | None, job: Job
    ) -> TrainingSet:
        """From the user's points; what they do not give is drawn."""
        available = None if background is None else locate(background, self.stack, job.part(0, 0.3))
        if absences is None:
            job.note(tr("No ABSENCES are given, so the models are fitted to background points."))
            available = self.background(job) if available is None else available
            return self._training_set([available], "background", None, available, job)
        kind = ABSENCE_KIND(self.settings) or points.carried_kind(absences) or "background"
        job = job.part(0.3, 1)
        sites = [
            self.locate_absences(own, kind, job) for own in points.carried_replicates(absences)
        ]
        recipe = points.carried_recipe(absences)
        if kind == "pseudo" and recipe:
            self._refuse_another_region(absences, recipe)
        elif kind == "pseudo":
            job.warn(
                tr(
                    "{table} cannot be redrawn for each fold. If the presences guided its choice, "
                    "the scores are a little optimistic.",
                    table=absences.name,
                )
            )
        return self._training_set(sites, kind, recipe, available, job)

    def locate_absences(self, absences: Records, kind: str, job: Job) -> Sites:
        sites = locate(absences, self.stack, job)
        shared = among(sites.ids, self.presences.ids)
        if shared.all():
            raise InputError(
                tr(
                    "Every point of {table} shares a cell with a presence. Check ABSENCES.",
                    table=absences.name,
                )
            )
        if kind == "background" or not shared.any():
            return sites
        job.note(
            tr(
                "{count:,} absences share a cell with a presence and are dropped.",
                count=int(shared.sum()),
            )
        )
        return sites[~shared]

    @property
    def _bias(self) -> str:
        return self.region.bias.kind if self.region.bias else ""

    def _recipe(self) -> Recipe:
        method = METHOD(self.settings)
        if method in ("target-group", "bias") and method != self._bias:
            key = method.upper().replace("-", "_")
            raise InputError(tr("METHOD={method} needs {key}. Give it.", method=method, key=key))
        return Recipe(
            (self._bias or method) if method == "random" else method,
            dist_km=draws.DISTANCE_KM(self.settings) if method in draws.BY_DISTANCE else np.nan,
            max_km=draws.MAX_DISTANCE_KM(self.settings) if method == "disk" else np.nan,
            bias=self._bias,
        )

    def _refuse_another_region(self, absences: Records, recipe: Recipe) -> None:
        """Redraws and test background must come from where the points themselves did."""
        theirs = np.median(absences.columns["from_cells"])
        if abs(theirs / self.landscape.cell_count - 1) > 0.05:
            raise InputError(
                tr(
                    "{table} was drawn over {theirs:,.0f} cells, but these rasters have {ours:,}, "
                    "so scores would test another area. Give the same rasters and areas as for "
                    "the draw.",
                    table=absences.name,
                    theirs=theirs,
                    ours=self.landscape.cell_count,
                )
            )
        if recipe.bias != self._bias:
            raise InputError(
                tr(
                    "{table} was drawn with another sampling bias. Give the same BIAS or "
                    "TARGET_GROUP as for the draw.",
                    table=absences.name,
                )
            )

    def _training_set(
        self,
        absences: Sequence[Sites],
        kind: str,
        recipe: Recipe | None,
        background: Sites | None,
        job: Job,
    ) -> TrainingSet:
        def redraw(recipe: Recipe, replicate: int, presences: Sites, job: Job) -> Sites:
            source, count = self.region.source(replicate, job), len(absences[replicate])
            eligible = recipe.eligible(self.landscape, presences, job)
            return recipe.draw(
                source, self.presences, eligible, count, job, draws.fewest_cells(presences)
            )

        if background is None:
            background = absences[0] if kind == "background" else self.background(job)
        return TrainingSet(
            self.stack.predictors,
            self.presences,
            tuple(absences),
            kind,
            background,
            self.stack.grid.crs,
            partial(redraw, recipe) if recipe and kind == "pseudo" else None,
            recipe,
        )

    def _similarity(self, combine: str) -> Reliability:
        similarity = Similarity(self.stack.predictors, self.presences, combine)
        return Reliability(lambda sites: similarity.reliability(sites.values), combine)
