"""Each model beside biomod2's.

    models.py speed      one 80/20 fit and one map per model, inside a running process
    models.py accuracy   mean held-out AUC on biomod2's own ten splits (an hour in R)

A second argument names a JSON file that keeps biomod2's results for later runs.
"""

from __future__ import annotations

import json
import resource
import sys
from pathlib import Path
from typing import Any

import numpy as np
import sklearn.svm
import sklearn.tree  # noqa: F401  (imported ahead, as R's packages are)
from harness import SCRATCH, SLOTHS, print_table, run_r, seconds_of, standard_rasters

from sdm_plugin.evaluation.metrics import Roc
from sdm_plugin.job import Job, serial_blas
from sdm_plugin.models.learners import LEARNERS
from sdm_plugin.models.prediction import map_model
from sdm_plugin.models.training import train
from sdm_plugin.models.training_set import TrainingSet
from sdm_plugin.rasters.crs import WGS84
from sdm_plugin.rasters.layers import RasterFile, open_layers
from sdm_plugin.rasters.stack import Stack
from sdm_plugin.records.records import Choices, read_records
from sdm_plugin.records.tables import open_table
from sdm_plugin.sites import Predictor, Sites
from sdm_plugin.study import Study

THEIR_NAMES = {"XGB": "XGBOOST", "MaxEnt": "MAXNET"}


def biomod2(mode: str) -> dict[str, Any]:
    path = Path(sys.argv[2]) if len(sys.argv) > 2 else SCRATCH / "biomod2.json"
    if not path.exists():
        run_r("biomod2.R", mode, SLOTHS, standard_rasters()[0].parent, path.resolve())
    return json.loads(path.read_text())


def fit(name: str, predictors: tuple[Predictor, ...], presences: Sites, background: Sites) -> Any:
    data = TrainingSet(predictors, presences, (background,), "background", background, WGS84)
    return train(data, {"MODELS": (name,), "VALIDATION": "none"}, Job()).model


def speed() -> None:
    theirs, job, choices = biomod2("models"), Job(), Choices()
    stack = Stack.align(open_layers([RasterFile(str(path)) for path in standard_rasters()]), job)
    study = Study.begin(
        stack, read_records(open_table(SLOTHS, choices.recognises), choices, job), {}, job
    )
    rng = np.random.default_rng(1)
    training = [
        own[rng.permutation(len(own)) < 0.8 * len(own)]
        for own in (study.presences, study.background(job))
    ]

    def fit_and_map(name: str) -> None:
        model = fit(name, stack.predictors, *training)
        map_model(model, stack, {"suitability": SCRATCH / "map.tif"}, {}, job)

    rows, totals = [], np.zeros(2)
    for name in LEARNERS:
        own, peer = (
            seconds_of(lambda name=name: fit_and_map(name)),
            theirs.get(THEIR_NAMES.get(name, name)),
        )
        if peer:
            totals += (own, sum(peer.values()))
        rows.append(
            [
                name,
                own,
                *([sum(peer.values()), f"{sum(peer.values()) / own:.0f}×"] if peer else ["", ""]),
            ]
        )
    rows.append(["biomod2's eleven", *totals, f"{totals[1] / totals[0]:.0f}×"])
    print_table(["Model", "Seconds", "biomod2", "Faster by"], rows)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def accuracy() -> None:
    theirs = biomod2("accuracy")
    values, present = np.array(theirs["values"], float).T, np.array(theirs["present"])
    sites = Sites(np.arange(len(present)), values, *np.zeros((2, len(present))))
    predictors = tuple(map(Predictor, theirs["names"]))

    def held_out_auc(name: str, training: np.ndarray) -> float:
        model = fit(name, predictors, sites[training & present], sites[training & ~present])
        scores = model.predict(values[:, ~training], Job())
        return Roc(scores[present[~training]], scores[~present[~training]]).auc()

    rows = []
    for name in LEARNERS:
        if peer := theirs["auc"].get(THEIR_NAMES.get(name, name)):
            own = np.mean([held_out_auc(name, np.array(split)) for split in theirs["training"]])
            rows.append([name, f"{own:.3f}", f"{np.mean(peer):.3f}", f"{own - np.mean(peer):+.3f}"])
    print_table(["Model", "Held-out AUC", "biomod2", "Difference"], rows)


with serial_blas():
    {"speed": speed, "accuracy": accuracy}[sys.argv[1]]()
