"""Accuracy on the independent surveys of Elith et al. (2020): 112 species in three regions.

nceas.py default   mean AUC of the default models, through sdm:fittable and sdm:predicttable
nceas.py choose    the same when the members are chosen leaving one region out
nceas.py speed     time per species beside maxent.jar, on every eighth species
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas
from harness import DATA, SCRATCH, Workbench, in_qgis, measure, print_table, r_home, seconds_of

from sdm_plugin.evaluation.metrics import Roc
from sdm_plugin.job import Job
from sdm_plugin.models.model_file import load_model

CATEGORICAL = ("ontveg", "age", "toxicats")
CANDIDATES = ("GAM", "RF", "MaxEnt", "DOMAIN", "ET", "KLR", "Gaussian")
MODEL, SURVEY = SCRATCH / "model.sdm", SCRATCH / "survey.csv"


class Case(NamedTuple):
    region: str
    species: str
    background: str
    fitting: dict[str, Any]
    survey: pandas.DataFrame


def cases() -> Iterator[Case]:
    """The target group is every distinct site of the species' taxonomic group."""
    for folder in sorted(path for path in (DATA / "nceas").iterdir() if path.is_dir()):
        fields = list(pandas.read_csv(folder / "background.csv", nrows=1).columns[2:])
        for group, records in pandas.read_csv(folder / "presences.csv").groupby("group"):
            survey = pandas.read_csv(folder / f"survey_{group}.csv")
            survey[fields].to_csv(SURVEY, index=False)
            records.drop_duplicates(["x", "y"]).to_csv(SCRATCH / "group.csv", index=False)
            backgrounds = {
                "given": folder / "background.csv",
                "target group": SCRATCH / "group.csv",
            }
            for species in records.species.unique():
                for name, path in backgrounds.items():
                    fitting = {
                        "PRESENCES": folder / "presences.csv",
                        "SPECIES": species,
                        "ABSENCES": path,
                    }
                    fitting.update(
                        FIELDS=fields,
                        CATEGORICAL_FIELDS=[own for own in fields if own in CATEGORICAL],
                    )
                    yield Case(folder.name, species, name, {**fitting, "MODEL": MODEL}, survey)


def auc(case: Case, scores: np.ndarray) -> float:
    """A site whose class the model never met counts as unsuitable."""
    scores, present = np.nan_to_num(scores), case.survey[case.species].to_numpy() > 0
    return Roc(scores[present], scores[~present]).auc()


def show(title: str, table: pandas.Series) -> None:
    rows = [
        [name, *(f"{mean:.3f}" for mean in own.groupby(level=0).mean()), f"{own.mean():.4f}"]
        for name, own in table.groupby(level=2)
    ]
    print_table([title, *table.index.levels[0], "All"], rows)


def default() -> None:
    run, found, scored = in_qgis(), {}, SCRATCH / "scored.csv"
    for case in cases():
        # Validation gives scores and never changes the model, so it is skipped.
        run("sdm:fittable", **case.fitting, VALIDATION="none")
        run("sdm:predicttable", MODEL=MODEL, INPUT=SURVEY, OUTPUT=scored)
        found[case[:3]] = auc(case, pandas.read_csv(scored).suitability.to_numpy())
    show("Default", pandas.Series(found))


def choose() -> None:
    run, found = in_qgis(), {}
    ensembles = [own for size in range(3, 8) for own in combinations(CANDIDATES, size)]
    for case in cases():
        run("sdm:fittable", **case.fitting, MODELS=list(CANDIDATES), VALIDATION="none")
        model = load_model(MODEL)
        values = case.survey[[name for name, _ in model.predictors]].to_numpy(float).T
        scores = dict(zip((own.name for own in model.members), model.member_scores(values, Job())))
        found[case[:3]] = [auc(case, sum(scores.get(name, 0) for name in own)) for own in ensembles]
    table, held_out = (
        pandas.DataFrame(list(found.values()), pandas.MultiIndex.from_tuples(found)),
        [],
    )
    for region in table.index.levels[0]:
        best = table.drop(region).mean().idxmax()
        held_out.append(table.loc[[region], best])
        print(f"Without {region}: {', '.join(ensembles[best])}")
    show("Leaving one region out", pandas.concat(held_out))
    for best in table.mean().nlargest(3).index:
        show(", ".join(ensembles[best]), table[best])


def maxent_seconds(case: Case) -> float:
    fields, folder = case.fitting["FIELDS"], SCRATCH / "maxent"
    folder.mkdir(exist_ok=True)
    records = pandas.read_csv(case.fitting["PRESENCES"])
    tables = {
        "samples": records[records.species == case.species],
        "background": pandas.read_csv(case.fitting["ABSENCES"]),
        "survey": case.survey,
    }
    for name, table in tables.items():
        table.assign(species=name)[["species", "x", "y", *fields]].to_csv(
            SCRATCH / f"{name}-swd.csv", index=False
        )
    jar = next(Path(r_home(), "lib", "R", "library", "dismo").rglob("maxent.jar"))
    command = [
        r_home() / "bin" / "java",
        "-Djava.awt.headless=true",
        "-jar",
        jar,
        "-z",
        "-a",
        "-r",
        "-o",
        folder,
    ]
    command += [
        "-s",
        SCRATCH / "samples-swd.csv",
        "-e",
        SCRATCH / "background-swd.csv",
        "-j",
        SCRATCH / "survey-swd.csv",
    ]
    command += [
        "nowarnings",
        "nopictures",
        "noplots",
        *(f"togglelayertype={own}" for own in case.fitting["CATEGORICAL_FIELDS"]),
    ]
    return measure(command).seconds


def speed() -> None:
    run, ours, times, scored = in_qgis(), Workbench(), [], SCRATCH / "scored.csv"
    predicting = {"MODEL": MODEL, "INPUT": SURVEY, "OUTPUT": scored}

    def in_process(case: Case, **settings: str) -> float:
        return seconds_of(
            lambda: (
                run("sdm:fittable", **case.fitting, **settings),
                run("sdm:predicttable", **predicting),
            )
        )

    for index, case in enumerate(cases()):
        if index % 16 == 0:
            if not times:
                in_process(case, VALIDATION="none")
            apart = ours.cost("sdm:fittable", **case.fitting, VALIDATION="none").seconds
            apart += ours.cost("sdm:predicttable", **predicting).seconds
            times.append(
                [maxent_seconds(case), in_process(case, VALIDATION="none"), in_process(case), apart]
            )
    means = np.mean(times, axis=0)
    titles = [
        "maxent.jar",
        "Default, in a running QGIS",
        "The same, with five-fold validation",
        "Default, starting qgis_process twice",
    ]
    print_table(
        ["Fit and predict", "Seconds per species", "Share of Maxent's"],
        zip(titles, means, means / means[0]),
    )


{"default": default, "choose": choose, "speed": speed}[sys.argv[1]]()
