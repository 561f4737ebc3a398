"""One run of GARP's genetic algorithm, in openModeller's form or DesktopGARP's."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...job import Job
from ..kinds.rules import ATOMIC, LOGIT, NEGATED, RANGE, applies

TRAINING_POINTS = 2500
POPULATION = 50
SIGNIFICANT = 2.7
_COPIED = 5
_CROSSINGS = 3
_UNBOUNDED = 1e30


class Population(NamedTuple):
    forms: np.ndarray
    present: np.ndarray
    genes: np.ndarray  # (rules, 2, predictors)
    fitness: np.ndarray
    significance: np.ndarray

    def take(self, which: np.ndarray | list[int]) -> Population:
        return Population(*(own[which] for own in self))

    def join(self, other: Population) -> Population:
        return Population(*map(np.concatenate, zip(self, other)))


class Evolution:
    def __init__(
        self, presences: np.ndarray, absences: np.ndarray, desktop: bool, rng: np.random.Generator
    ) -> None:
        """The points are in rule space."""
        self.desktop, self.rng = desktop, rng
        self.low, self.high = (1.0, 253.0) if desktop else (-1.0, 1.0)
        present = int(rng.binomial(TRAINING_POINTS, 0.5))
        drawn = [
            rng.integers(absences.shape[1], size=TRAINING_POINTS - present),
            rng.integers(presences.shape[1], size=present) + absences.shape[1],
        ]
        everything = np.hstack([absences, presences])
        self.sorted = [np.sort(everything[:, own], axis=1) for own in drawn]
        self.sample = everything[:, np.concatenate(drawn)]
        self.labels = np.arange(TRAINING_POINTS) >= len(drawn[0])
        # Rules are tested once on each distinct point, weighted by how often it was drawn.
        distinct, times = np.unique(np.concatenate(drawn), return_counts=True)
        self.points = np.ascontiguousarray(everything[:, distinct])
        is_presence = distinct >= absences.shape[1]
        self.times = np.array([times * ~is_presence, times * is_presence], np.float32).T
        unit = self.sample / (254 if desktop else 1)
        centred = np.array([own - own.mean(axis=1, keepdims=True) for own in (unit, unit**2)])
        slopes = centred @ self.labels / ((centred**2).sum(axis=2) + 1e-12)
        self.logit_genes = (
            np.floor(128 + 255 * slopes).clip(1, 253) if desktop else slopes.clip(-1, 1)
        )
        self.neutral = 128.0 if desktop else 0.0

    def run(self, generations: int, job: Job) -> Population:
        """The significant rules, fittest first, with genes as `applies` reads them."""
        offspring = self.fresh(POPULATION)
        archive, convergence, total = offspring.take([]), 1.0, 0
        for generation in range(1, generations + 1):
            job.check()
            archive, changes, counted = self.merge(archive, self.evaluate(offspring))
            total += counted
            convergence = (convergence + changes / total) / 2 if total else 1.0
            if convergence < 0.01 or generation == generations:
                break
            if self.desktop:
                archive = archive.take(np.arange(len(archive.forms) - len(archive.forms) // 10))
            offspring = self._copies(archive).join(self.fresh(POPULATION - _COPIED))
            self._mutate(offspring, (253 if self.desktop else 2) / generation)
            if not self.desktop:
                self._cross(offspring)
        archive = archive.take(archive.significance >= SIGNIFICANT)
        return archive._replace(genes=self.expressed(archive))

    def fresh(self, count: int) -> Population:
        rng, width = self.rng, len(self.sample)
        example = rng.integers(TRAINING_POINTS, size=count)
        if self.desktop:
            forms, present = np.arange(count) % 4, self.labels[example]
        else:
            forms = rng.integers(3, size=count)
            present = np.where(forms == LOGIT, rng.random(count) < 0.5, forms == RANGE)
        # A negated rule predicts its class outside the box of the other class.
        boxed = present != (forms == NEGATED)
        tails = rng.uniform(0, 0.1, (count, 1, width))
        shares, columns = np.concatenate([tails, 1 - tails], axis=1), np.arange(width)
        boxes = [own[columns, (shares * (own.shape[1] - 1)).astype(int)] for own in self.sorted]
        genes = np.where(boxed[:, None, None], boxes[1], boxes[0]).astype(float)
        genes[forms == ATOMIC] = self.sample.T[example[forms == ATOMIC], None]
        genes[forms == LOGIT] = self.logit_genes
        idle = np.full((count, 1, width), True)
        idle[np.arange(count)[:, None], 0, rng.integers(width, size=(count, width))] = False
        resting = np.where((forms == LOGIT)[:, None, None], self.neutral, [[self.low], [self.high]])
        return Population(forms, present, np.where(idle, resting, genes), *np.zeros((2, count)))

    def active(self, rules: Population) -> np.ndarray:
        """(rules, 2, predictors): the genes that have an effect."""
        bounded = (rules.genes[:, :1] > self.low) | (rules.genes[:, 1:] < self.high)
        weighty = np.abs(rules.genes - self.neutral) >= (10 if self.desktop else 0.05)
        return np.where((rules.forms == LOGIT)[:, None, None], weighty, bounded)

    def expressed(self, rules: Population) -> np.ndarray:
        units = [[1 / 254], [1 / 254**2]] if self.desktop else 1
        bounds = np.where(self.active(rules), rules.genes, [[-_UNBOUNDED], [_UNBOUNDED]])
        return np.where(
            (rules.forms == LOGIT)[:, None, None], (rules.genes - self.neutral) * units, bounds
        )

    def evaluate(self, rules: Population) -> Population:
        covered = applies(rules.forms, self.expressed(rules), self.points) @ self.times
        covers = covered.sum(axis=1).astype(float)
        right = np.where(rules.present, covered[:, 1], covered[:, 0]).astype(float)
        prior = np.where(rules.present, self.labels.mean(), 1 - self.labels.mean())
        if self.desktop:
            # The counts of a fresh bootstrap, drawn directly.
            accuracy = right / covers.clip(1)
            covers = self.rng.binomial(TRAINING_POINTS, covers / TRAINING_POINTS)
            right = self.rng.binomial(covers, accuracy)
        z = (
            (right - prior * covers)
            / np.sqrt(covers.clip(1) * prior * (1 - prior))
            * (covers >= 10)
        )
        fitness = z * right / covers.clip(1) if self.desktop else z
        return rules._replace(fitness=fitness, significance=z)

    def merge(self, archive: Population, offspring: Population) -> tuple[Population, int, int]:
        """The fittest of each sort of rule, and the two counts that measure convergence."""
        both, old = archive.join(offspring), len(archive.forms)
        marks = np.column_stack(
            [both.forms, both.present, self.active(both).reshape(len(both.forms), -1)]
        )
        sorts = [row.tobytes() for row in marks]
        best: dict[bytes, int] = {}
        for index in np.argsort(-both.fitness, kind="stable").tolist():
            best.setdefault(sorts[index], index)
        # Absence rules score higher when the range is small. Unchecked, they fill the archive
        # and the map is empty, so each class has half the places.
        ranked, known = np.array(list(best.values())), set(sorts[:old])
        present = both.present[ranked]
        place = np.where(present, present.cumsum(), (~present).cumsum())
        kept = ranked[place <= POPULATION // 2].tolist()
        matched = sum(sort in known for sort in sorts[old:])
        if not self.desktop:
            return both.take(kept), matched, matched
        entered = [index for index in kept if index >= old]
        inserted = sum(sorts[index] not in known for index in entered)
        return both.take(kept), matched + inserted, len(entered)

    def _copies(self, archive: Population) -> Population:
        """Stochastic universal sampling."""
        wheel = np.cumsum(archive.fitness - archive.fitness.min() + 1e-9)
        pointers = (np.arange(_COPIED) + self.rng.random()) / _COPIED * wheel[-1]
        return archive.take(np.searchsorted(wheel, pointers))

    def _mutate(self, rules: Population, temperature: float) -> None:
        rows, columns = np.arange(POPULATION), self.rng.integers(len(self.sample), size=POPULATION)
        pairs = rules.genes[rows, :, columns] + self.rng.uniform(
            -temperature, temperature, (POPULATION, 2)
        )
        pairs = (pairs.round() if self.desktop else pairs).clip(self.low, self.high)
        pairs[rules.forms != LOGIT] = np.sort(pairs[rules.forms != LOGIT], axis=1)
        pairs[rules.forms == ATOMIC] = pairs[rules.forms == ATOMIC, :1]
        rules.genes[rows, :, columns] = pairs

    def _cross(self, rules: Population) -> None:
        for pair in self.rng.integers(POPULATION, size=(_CROSSINGS, 2)):
            start, end = np.sort(self.rng.integers(len(self.sample) + 1, size=2))
            rules.genes[pair, :, start:end] = rules.genes[pair[::-1], :, start:end]
