"""Every algorithm through qgis_process, at its defaults.

The tiny input has 9,775 valid cells and the large one ten million, ten times the standard job.
Name the algorithms to time, or none for all. Those that make their inputs run too, unreported.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas
from harness import DATA, SCRATCH, SLOTHS, Workbench, gdal, print_table, standard_rasters

MONTHLY = [f"{name}_{month:02}" for name in ("tmin", "tmax", "prec") for month in range(1, 13)]


def steps(folder: Path, cell: float) -> Iterator[tuple[str, dict[str, Any]]]:
    def out(**names: str) -> dict[str, Path]:
        return {key: folder / name for key, name in names.items()}

    stack = {"PREDICTORS": standard_rasters(cell)}
    sloths, model = {"PRESENCES": SLOTHS}, out(MODEL="m.sdm")
    study = {**sloths, **stack}
    yield "listspecies", {**sloths, **out(OUTPUT="species.csv")}
    yield "checkdata", {**study, **out(OUTPUT="check.gpkg")}
    yield "clean", {**study, "THIN_KM": 5, **out(OUTPUT="clean.gpkg", REJECTED="rejected.gpkg")}
    yield "stack", {**stack, **out(OUTPUT="stack.tif")}
    yield "selectpredictors", {**stack, **out(TABLE="kept.csv", REPORT="r.html")}
    yield "pca", {**stack, **out(OUTPUT="pca.tif", REPORT="r.html")}
    yield "accessiblearea", {**study, **out(OUTPUT="area.gpkg")}
    yield "recorddensity", {"POINTS": SLOTHS, **stack, **out(OUTPUT="density.tif")}
    yield "reliability", {**study, **out(OUTPUT="reliability.tif")}
    study_with = {**study, **out(RELIABILITY="reliability.tif")}
    yield "peithreshold", {**study_with, **out(OUTPUT="sweep.csv", REPORT="r.html")}
    yield "pseudoabsences", {**study_with, "RELIABILITY_THRESHOLD": 0.3, **out(OUTPUT="a.gpkg")}
    yield "fit", {**study, **model, **out(ABSENCES="a.gpkg")}
    maps = out(OUTPUT="s.tif", RANGE="range.tif", UNCERTAINTY="u.tif")
    yield "predict", {**model, **stack, **maps}
    yield "matchpredictors", {**model, **stack, **out(OUTPUT="matches.csv")}
    yield "report", {**model, **sloths, **out(SUITABILITY="s.tif", REPORT="r.html")}
    yield "workflow", {**study, **out(OUTPUT="w.tif", REPORT="r.html")}
    yield "evaluate", {**sloths, **out(SUITABILITY="s.tif")}
    yield (
        "surveysites",
        {**sloths, **out(SUITABILITY="s.tif", UNCERTAINTY="u.tif", OUTPUT="sites.gpkg")},
    )
    yield "sample", {**stack, **out(POINTS="a.gpkg", OUTPUT="absences.csv")}
    yield "sample", {**stack, "POINTS": SLOTHS, **out(OUTPUT="presences.csv")}
    fields = [path.stem for path in stack["PREDICTORS"]]
    yield (
        "fittable",
        {
            "FIELDS": fields,
            **out(PRESENCES="presences.csv", ABSENCES="absences.csv", MODEL="t.sdm"),
        },
    )
    yield "predicttable", {**model, **out(INPUT="absences.csv", OUTPUT="scored.csv")}
    yield "virtualspecies", {**stack, "PREVALENCE": 0.3, **out(OUTPUT="p.tif", RANGE="true.tif")}
    yield "samplespecies", out(RANGE="true.tif", OUTPUT="survey.gpkg")
    yield "comparemaps", out(PREDICTED="s.tif", REFERENCE="p.tif")
    yield "rangechange", out(CURRENT="range.tif", FUTURE="true.tif", OUTPUT="change.tif")
    yield (
        "scenarios",
        {
            **model,
            **stack,
            "FUTURES": stack["PREDICTORS"],
            **out(OUTPUT="agreement.tif", FOLDER="futures"),
        },
    )
    yield (
        "experiment",
        {**stack, "SPECIES_COUNT": 2, "REPLICATES": 1, **out(OUTPUT="fits.csv", REPORT="r.html")},
    )
    pandas.read_csv(SLOTHS).assign(species=["a1", "a2"] * 58).to_csv(
        folder / "two.csv", index=False
    )
    yield "batch", {**stack, **out(PRESENCES="two.csv", FOLDER="batch", RICHNESS="richness.tif")}
    side, colorado = round(50 / cell), DATA / "colorado"
    gdal.Warp(
        str(folder / "dem.tif"),
        str(colorado / "elevation.tif"),
        width=side,
        height=side,
        resampleAlg="bilinear",
    )
    stations = {
        "STATIONS": colorado / "stations.csv",
        "FIELDS": MONTHLY,
        "ELEVATION_FIELD": "elevation",
    }
    yield "downscale", {**stations, **out(DEM="dem.tif", OUTPUT="monthly.tif")}
    months = dict.fromkeys(("TMIN", "TMAX", "PRECIPITATION"), folder / "monthly.tif")
    yield "bioclim", {**months, **out(OUTPUT="bio.tif")}
    yield (
        "deltachange",
        out(
            BASELINE="monthly.tif", HISTORICAL="coarse.tif", FUTURE="coarse.tif", OUTPUT="delta.tif"
        ),
    )


def leading_to(names: list[str], folder: Path, cell: float) -> list[tuple[str, dict[str, Any]]]:
    """The named steps and all that they need. A file is made by the first step to mention it."""
    every, makers = list(steps(folder, cell)), {}
    if unknown := set(names) - {name for name, _ in every}:
        sys.exit(f"No such algorithm: {', '.join(unknown)}")
    files = [
        [path for path in own.values() if isinstance(path, Path) and not path.exists()]
        for _, own in every
    ]
    for index, paths in enumerate(files):
        makers = {**dict.fromkeys(paths, index), **makers}
    needed = {index for index, (name, _) in enumerate(every) if name in names or not names}
    for index in reversed(range(len(every))):
        if index in needed:
            needed.update(makers[path] for path in files[index] if path.suffix != ".html")
    return [every[index] for index in sorted(needed)]


ours, costs, chosen = Workbench(), {}, [name.removeprefix("sdm:") for name in sys.argv[1:]]
for cell in (0.5, 0.015625):
    (folder := SCRATCH / str(cell)).mkdir()
    for name, parameters in leading_to(chosen, folder, cell):
        if name == "deltachange":
            coarse, fine = (str(parameters[key]) for key in ("HISTORICAL", "BASELINE"))
            gdal.Translate(coarse, fine, width=10, height=10)
        costs.setdefault(name, {}).setdefault(cell, ours.cost(f"sdm:{name}", **parameters))
        print(name, cell, costs[name][cell], file=sys.stderr)
rows = (
    [f"`{name}`", tiny.seconds, large.seconds, round(large.megabytes)]
    for name, own in costs.items()
    if name in chosen or not chosen
    for tiny, large in [own.values()]
)
print_table(["Algorithm", "Tiny (s)", "Large (s)", "Large (MB)"], rows)
