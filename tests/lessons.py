"""Training data with known answers."""

import numpy as np
from helpers import sites
from sdm_workbench.sdm_plugin.job import Job
from sdm_workbench.sdm_plugin.models.learner import Lesson
from sdm_workbench.sdm_plugin.models.learners import LEARNERS
from sdm_workbench.sdm_plugin.models.training_set import TrainingSet
from sdm_workbench.sdm_plugin.rasters.crs import WGS84
from sdm_workbench.sdm_plugin.sites import Predictor

QUICK = {
    "RF_TREES": 60,
    "ET_TREES": 60,
    "GARP_RUNS": 4,
    "GARP_GENERATIONS": 15,
    "GBM_TREES": 30,
    "GBM_RATE": 0.1,
}
QUICK.update(GNNA_ITERATIONS=10, GNNA_EPOCHS=150, XGB_ROUNDS=30, XGB_RATE=0.15)


def named(count, categorical=()):
    return tuple(Predictor(f"p{index}", index in categorical) for index in range(count))


def lesson(presences, absences, categorical=(), seed=0, **settings):
    presences, absences = np.atleast_2d(presences) * 1.0, np.atleast_2d(absences) * 1.0
    predictors, rng = named(len(presences), categorical), np.random.default_rng(seed)
    return Lesson(predictors, presences, absences, absences, settings, rng, Job(1))


def fitted(name, presences, absences, **settings):
    """A function from values to the suitability that the learner gives them."""
    model = LEARNERS[name].fit(lesson(presences, absences, **settings)).fitted
    return lambda values, clamp=True: model.predict(np.atleast_2d(values) * 1.0, clamp)


def niche(presences=80, background=1000, seed=0):
    """p0 and p1 matter, with optima at 1 and −0.5; p2 is noise; p3 is a class, and 3 is avoided."""
    rng = np.random.default_rng(seed)

    def draw(count):
        return np.vstack([rng.uniform(-3, 3, (3, count)), rng.integers(1, 4, count)])

    candidates = draw(20_000)
    chance = true_suitability(candidates)
    chosen = rng.choice(20_000, presences, replace=False, p=chance / chance.sum())
    return candidates[:, chosen], draw(background)


def true_suitability(values):
    return np.exp(-((values[0] - 1) ** 2) - (values[1] + 0.5) ** 2) * (values[3] != 3)


def training_set(presences, background, categorical=(), **changes):
    absences = sites(background, 10_000)
    own = {"absences": (absences,), "absence_kind": "background", "background": absences, **changes}
    return TrainingSet(named(len(presences), categorical), sites(presences), crs=WGS84, **own)
