"""OMGARP and DKGARP, each as the best subset of several runs (Anderson et al. 2003)."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ...language import later
from ...options import Option
from ..kinds.coding import Coding
from ..kinds.rules import Rules, rule_space
from ..learner import Fit, Learner, Lesson
from .garp_evolution import Evolution, Population

RUNS = Option("GARP_RUNS", later("GARP: number of runs"), 20, 1, 200)
GENERATIONS = Option("GARP_GENERATIONS", later("GARP: most generations"), 400, 1, 5000)
_LOWEST_OMISSION = 20  # runs kept before they are ranked by area
_AREA_CELLS = 10_000


def fit(desktop: bool, lesson: Lesson) -> Fit:
    coding = lesson.coding(np.hstack([lesson.values, lesson.background]), classes="none")
    coding = replace(
        coding, centre=(coding.high + coding.low) / 2, scale=(coding.high - coding.low) / 2
    )
    absences = rule_space(coding.columns(lesson.absences), desktop)
    area = lesson.rng.permutation(lesson.background, axis=1)[:, :_AREA_CELLS]
    runs = []
    for _ in range(RUNS(lesson.settings)):
        training, test = np.array_split(lesson.rng.permutation(lesson.presences, axis=1), 2, axis=1)
        evolution = Evolution(
            rule_space(coding.columns(training), desktop), absences, desktop, lesson.rng
        )
        rules = evolution.run(GENERATIONS(lesson.settings), lesson.job)
        model = _as_model(coding, desktop, [rules])
        runs.append((1 - model.predict(test, True).mean(), model.predict(area, True).mean(), rules))
    runs = sorted(sorted(runs, key=lambda run: run[0])[:_LOWEST_OMISSION], key=lambda run: run[1])
    middle = runs[len(runs) // 4 : len(runs) - len(runs) // 4]
    return Fit(_as_model(coding, desktop, [rules for _, _, rules in middle]))


def _as_model(coding: Coding, desktop: bool, sets: list[Population]) -> Rules:
    forms, present, genes, _, _ = map(np.concatenate, zip(*sets))
    member_of = np.repeat(np.arange(len(sets)), [len(rules.forms) for rules in sets])
    return Rules(coding, desktop, len(sets), member_of, forms, present, genes)


OMGARP = Learner("OMGARP", partial(fit, False), options=(RUNS, GENERATIONS))
DKGARP = Learner("DKGARP", partial(fit, True), options=(RUNS, GENERATIONS))
