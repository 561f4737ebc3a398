"""The species of an experiment: how each gives presences, and how a model of it is scored."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..absences.bias import Bias
from ..chance import lottery
from ..errors import InputError
from ..evaluation.metrics import Roc, pei, pei_classes
from ..job import Job
from ..language import tr
from ..models.model import Model
from ..rasters.landscape import Landscape
from ..rasters.stack import Stack
from ..records.locate import on_data
from ..sites import Sites, among
from .species import VirtualSpecies

SCORES = ("tss", "esp", "d", "commission", "omission", "auc", "kappa", "likelihood_ratio", "pei")
SCORED_CELLS = 20_000


@dataclass(frozen=True)
class Test:
    """Where a model is scored. For a real species, `absences` may be background."""

    presences: Sites
    absences: Sites
    area: tuple[Sites, np.ndarray]
    probability: np.ndarray | None = None  # the virtual truth over `area`
    occupied: np.ndarray | None = None

    def score(self, model: Model, rows: list[int], job: Job) -> dict[str, float]:
        """`rows` picks the model's predictors from the stack's."""

        def predict(sites: Sites) -> np.ndarray:
            return np.nan_to_num(model.predict(sites.values[rows], job))

        (cells, areas), threshold = self.area, float(np.float32(model.range_threshold))
        mapped = predict(cells)
        if self.occupied is None:
            roc = Roc(predict(self.presences), predict(self.absences))
            sensitivity, specificity = roc.rates(threshold)
            scores = {}
        else:
            roc, predicted = Roc(mapped[self.occupied], mapped[~self.occupied]), mapped >= threshold
            neither, missed, added, shared = np.bincount(2 * predicted + self.occupied, areas, 4)
            sensitivity, specificity = shared / (shared + missed), neither / (neither + added)
            ours, truth = (
                own * areas / max(own @ areas, 1e-300) for own in (mapped, self.probability)
            )
            scores = {
                "esp": 2 * shared / (2 * shared + missed + added),
                "d": 1 - np.abs(ours - truth).sum() / 2,
                "esp_everywhere": 2 * (shared + missed) / (shared + missed + areas.sum()),
            }
        return {
            "tss": sensitivity + specificity - 1,
            **scores,
            "commission": 1 - specificity,
            "omission": 1 - sensitivity,
            "auc": roc.auc(),
            "kappa": roc.kappa(threshold),
            "likelihood_ratio": roc.likelihood_ratio(),
            "pei": pei(roc.presences, pei_classes(mapped, areas)),
            "peak": float(mapped.max()),
        }


def moved(sites: Sites, stack: Stack, job: Job) -> Sites:
    """Those of the sites that lie on another cut of the same rasters, under its cell numbers."""
    return on_data(stack.grid.cells_at(sites.x, sites.y), stack, job)[0]


def pick(sites: Sites, count: int, weights: np.ndarray, seed: int, *purpose: object) -> Sites:
    """A weighted draw. A smaller sample is part of a larger one, which sharpens their contrast."""
    sites, weights = sites[weights > 0], weights[weights > 0]
    if len(sites) < max(count, 3):
        raise InputError(tr("only {count} presences are available", count=len(sites)))
    tickets = -np.log(lottery(sites.ids, seed, *purpose)) / weights
    return sites[np.argsort(tickets)[: count or None]].sorted()


@dataclass(frozen=True)
class Virtual:
    species: VirtualSpecies
    prevalence: float
    whole: Stack  # whose cell numbers decide where the species is

    def trial(
        self,
        training: Landscape,
        testing: Landscape,
        count: int,
        bias: Bias | None,
        key: object,
        job: Job,
    ) -> tuple[Sites, Test]:
        sites, areas = training.area_sample(len(training.pool))
        weights = self._truth(sites, job)[1] * areas * (bias.weight(sites.ids) if bias else 1)
        presences = pick(sites, count, weights, testing.seed, "sample", key)
        area = testing.area_sample(SCORED_CELLS)
        probability, occupied = self._truth(area[0], job)
        if occupied.all() or not occupied.any():
            raise InputError(tr("the species is everywhere or nowhere in the test area"))
        return presences, Test(area[0][occupied], area[0][~occupied], area, probability, occupied)

    def _truth(self, sites: Sites, job: Job) -> tuple[np.ndarray, np.ndarray]:
        probability = np.nan_to_num(self.species.model.predict(sites.values, job))
        cells = self.whole.grid.cells_at(sites.x, sites.y)
        return probability, self.species.occupies(cells, probability)


@dataclass(frozen=True)
class Real:
    presences: Sites
    test_presences: Sites | None  # None to hold out a share of the presences
    test_absences: Sites | None  # None to test against background
    test_share: float
    prevalence: float = np.nan

    def trial(
        self,
        training: Landscape,
        testing: Landscape,
        count: int,
        bias: Bias | None,
        key: object,
        job: Job,
    ) -> tuple[Sites, Test]:
        known, held, seed = self.presences, self.test_presences, testing.seed
        if held is None:
            order = np.argsort(lottery(known.ids, seed, "held out", key))
            cut = max(1, round(self.test_share * len(known)))
            held, known = known[order[:cut]], known[order[cut:]]
        sites = moved(known, training.stack, job)
        weights = bias.weight(sites.ids) if bias else np.ones(len(sites))
        presences = pick(sites, count, weights, seed, "sample", key)
        # No cell that trained the model may test it.
        trained = moved(presences, testing.stack, job).ids
        held, area = moved(held, testing.stack, job), testing.area_sample(SCORED_CELLS)
        held = held[~np.isin(held.ids, trained)]
        absences = (
            area[0] if self.test_absences is None else moved(self.test_absences, testing.stack, job)
        )
        if not len(held) or not len(absences):
            raise InputError(tr("the test area holds no independent presences, or no absences"))
        return presences, Test(held, absences[~among(absences.ids, held.ids)], area)
