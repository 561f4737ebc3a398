"""Five published designs, rerun with sdm:experiment. Usage: papers.py NAME [REPORT_FOLDER]"""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import pandas
from harness import DATA, SCRATCH, SLOTHS, in_qgis, landscapes, print_table

from sdm_plugin.presets import PRESETS

run, reports = in_qgis(), Path(sys.argv[2]) if len(sys.argv) > 2 else SCRATCH
AMERICAS = landscapes()["americas"]["PREDICTORS"]
CALIFORNIA = landscapes()["california"]
WORLD = sorted((DATA / "world" / "current").glob("*.tif"))
FOUR_METHODS = "random,geographic,environmental,similarity"


def experiment(title: str, **settings: Any) -> pandas.DataFrame:
    run("sdm:experiment", **settings, OUTPUT=SCRATCH / "rows.csv", REPORT=reports / f"{title}.html")
    table = pandas.read_csv(SCRATCH / "rows.csv")
    print(f"\n{title}: {len(table)} fits, {table.failure.notna().sum()} failed")
    return table


def show(table: pandas.DataFrame, by: str, scores: list[str], how: str = "mean") -> None:
    summary = table.groupby(by, sort=False)[scores].agg(how)
    print_table(
        [f"{by} ({how})", *scores],
        ([name, *(f"{v:.3f}" for v in row)] for name, row in summary.iterrows()),
    )


def model_settings(preset: str) -> dict[str, Any]:
    prefixes = ("GLM_", "GBM_", "XGB_", "RF_", "MAXENT_", "MODELS")
    return {key: value for key, value in PRESETS[preset].items() if key.startswith(prefixes)}


def boxes(name: str, **areas: tuple[float, float, float, float]) -> Path:
    features = [
        {
            "type": "Feature",
            "properties": {"name": title},
            "geometry": {
                "type": "Polygon",
                "coordinates": [[[w, s], [e, s], [e, n], [w, n], [w, s]]],
            },
        }
        for title, (w, s, e, n) in areas.items()
    ]
    (SCRATCH / f"{name}.geojson").write_text(
        json.dumps({"type": "FeatureCollection", "features": features})
    )
    return SCRATCH / f"{name}.geojson"


def mammals(*names: str) -> Path:
    """The atlas' presences and absences, a row for each species and cell."""
    table = pandas.read_csv(DATA / "world" / "mammals.csv")
    table.melt(["X_WGS84", "Y_WGS84"], names, "species", "presence").to_csv(
        SCRATCH / "mammals.csv", index=False
    )
    return SCRATCH / "mammals.csv"


def similarity() -> None:
    glm = {"METHODS": FOUR_METHODS, "MODELS": "GLM", "WEIGHTINGS": "unweighted"}
    design = {
        "PREVALENCES": "0.4,0.7",
        "ALPHA": -0.1,
        "SAMPLE_SIZES": "30,50,100,300",
        "REPLICATES": 1,
    }
    table = experiment("similarity", **CALIFORNIA, **glm, **design, SPECIES_COUNT=5)
    show(table, "method", ["tss", "d", "esp", "omission"])
    table = experiment(
        "similarity-sloth",
        PREDICTORS=AMERICAS,
        PRESENCES=SLOTHS,
        **glm,
        SAMPLE_SIZES="0",
        REPLICATES=10,
    )
    show(table, "method", ["tss", "pei", "auc"])


def nine_models() -> None:
    areas = boxes("areas", small=(5, 45, 45, 60), large=(-15, 35, 90, 72))
    table = experiment(
        "nine-models",
        PREDICTORS=WORLD,
        PRESENCES=mammals("VulpesVulpes"),
        TRAINING_AREAS=areas,
        AREA_FIELD="name",
        PREDICTOR_SETS="all; bio11,bio12; pca:3",
        SAMPLE_SIZES="10,20,40",
        METHODS="random",
        REPLICATES=2,
        **model_settings("nine-models"),
    )
    for factor in ("training_area", "sample_size", "predictors", "model"):
        show(table, factor, ["auc", "likelihood_ratio"])


def background() -> None:
    table = experiment(
        "background",
        PREDICTORS=AMERICAS,
        PREDICTOR_SETS="bio1,bio12",
        RESPONDS_TO="bio1,bio12",
        MEANS="150,800",
        WIDTHS="40,300",
        PREVALENCES="0.08",
        SPECIES_COUNT=1,
        SAMPLE_SIZES="300",
        METHODS="random",
        COUNTS="50,100,250,500,1000,2500,5000",
        WEIGHTINGS="weighted,unweighted",
        REPLICATES=40,
        SAME_PRESENCES=True,
        OPTIMUM_OF="bio1",
    )
    for weighting, own in table.groupby("weighting"):
        print(f"\n{weighting}")
        show(own, "count", ["optimum", "peak"])
        show(own, "count", ["optimum"], "std")


def grey_wolf() -> None:
    settings = {
        **model_settings("grey-wolf"),
        "MODELS": "GNNA,GLM,GBM,RF,MaxEnt",
        "METHODS": "random",
    }
    settings.update(COUNTS="3x", WEIGHTINGS="unweighted", SAMPLE_SIZES="0", TEST_SHARE=0.2)
    settings["VARIANTS"] = (
        "BPNN: MODELS=GNNA GNNA_SEARCH=off; GNNA as printed: MODELS=GNNA GNNA_SEARCH=as-printed"
    )
    for title, records in (("sloth", SLOTHS), ("potato", DATA / "americas" / "acaule.csv")):
        table = experiment(
            f"grey-wolf-{title}", PREDICTORS=AMERICAS, PRESENCES=records, REPLICATES=12, **settings
        )
        show(table, "model", ["auc", "kappa", "tss"], "median")
    regions = {
        "TRAINING_AREAS": boxes("native", south=(-82, -56, -32, 8)),
        "TEST_AREA": boxes("invaded", north=(-125, 8.5, -60, 40)),
    }
    table = experiment(
        "grey-wolf-transfer",
        PREDICTORS=AMERICAS,
        PRESENCES=SLOTHS,
        TEST_RECORDS=SLOTHS,
        **regions,
        REPLICATES=12,
        **settings,
    )
    show(table, "model", ["auc", "tss"], "median")


def ensemble() -> None:
    """Three splits choose the ensemble's members rather than ten, and GBM takes larger steps."""
    settings = {
        **model_settings("biomod2-ensemble"),
        "GBM_TREES": 250,
        "GBM_RATE": 0.01,
        "RF_TREES": 100,
    }
    table = experiment(
        "ensemble",
        PREDICTORS=CALIFORNIA["PREDICTORS"],
        BREADTH="narrow",
        CONVERSION="threshold",
        PREVALENCES="0.05",
        SPECIES_COUNT=5,
        SAMPLE_SIZES="5,20,50,100,200",
        METHODS="random",
        COUNTS="100x",
        REPLICATES=1,
        MODELS_AS="both",
        SCORE_CUTOFF=0.8,
        FOLDS=3,
        TEST_SHARE=0.2,
        **settings,
    )
    wide = table.pivot_table("esp", "model", "sample_size", sort=False)
    print_table(["ESP", *map(str, wide.columns)], ([name, *row] for name, row in wide.iterrows()))
    print(table[table.failure.notna()].groupby(["model", "sample_size"]).size())


STUDIES = (similarity, nine_models, background, grey_wolf, ensemble)
{study.__name__.replace("_", "-"): study for study in STUDIES}[sys.argv[1]]()
