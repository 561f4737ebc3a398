"""Bioclim and MESS beside dismo, and kriging beside PyKrige, on a million cells.

Name the parts to run, or none for all: bioclim, mess, kriging, units.
"""

from __future__ import annotations

import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from harness import (
    DATA,
    SCRATCH,
    Cost,
    Workbench,
    print_table,
    run_python_peer,
    run_r,
    seconds_of,
    standard_rasters,
)
from osgeo import gdal

from sdm_plugin.climate.bioclim import monthly_layers, write_bioclim
from sdm_plugin.job import Job, serial_blas
from sdm_plugin.models.model import TrainingValues
from sdm_plugin.models.model_file import load_model
from sdm_plugin.projection.novelty import Novelty
from sdm_plugin.projection.units import Spread, unit_problems
from sdm_plugin.rasters.layers import Layer, RasterFile, open_layers
from sdm_plugin.rasters.stack import Stack
from sdm_plugin.rasters.tiles import RasterOutput, write_rasters

STATIONS, REFERENCE = DATA / "colorado" / "stations.csv", DATA / "americas" / "reference"
FIELDS = [f"{kind}_{month:02}" for kind in ("tmin", "tmax", "prec") for month in range(1, 13)]
DEM, MONTHLY, OURS, THEIRS = (SCRATCH / f"{name}.tif" for name in ("dem", "monthly", "a", "b"))
WORKBENCH = Workbench()


def layers(*paths: Path) -> list[Layer]:
    return open_layers([RasterFile(str(path)) for path in paths])


@cache
def downscale() -> Cost:
    size = {"width": 1250, "height": 800}
    gdal.Warp(str(DEM), str(DATA / "colorado" / "elevation.tif"), resampleAlg="bilinear", **size)
    inputs = {"STATIONS": STATIONS, "FIELDS": FIELDS, "ELEVATION_FIELD": "elevation", "DEM": DEM}
    return WORKBENCH.cost("sdm:downscale", **inputs, OUTPUT=MONTHLY)


def compare(peer: str, ours: Cost, theirs: Cost, *more: list[Any]) -> None:
    rows = [
        ["whole process, s", ours.seconds, theirs.seconds, theirs.seconds / ours.seconds],
        *more,
        ["peak memory, MB", round(ours.megabytes), round(theirs.megabytes), ""],
    ]
    print_table(["", "SDM Workbench", peer, "times faster"], rows)


def compare_with_dismo(part: str, ours: Cost, seconds: float, table: Path, *rasters: Path) -> None:
    theirs = run_r("climate.R", part, table, THEIRS, SCRATCH / "seconds", *rasters)
    their_seconds = float((SCRATCH / "seconds").read_text())
    working = ["files to file without start-up, s", seconds, their_seconds, their_seconds / seconds]
    compare(f"dismo {part}", ours, theirs, working)
    a, b = (gdal.Open(str(path)).ReadAsArray() for path in (OURS, THEIRS))
    both = (a != -9999) & (b != -9999) & np.isfinite(b)
    print(f"Largest difference in {both.sum():,} values: {np.abs(a[both] - b[both]).max():.2g}")


def bioclim() -> None:
    downscale()
    inputs = dict.fromkeys(("TMIN", "TMAX", "PRECIPITATION"), MONTHLY)
    ours = WORKBENCH.cost("sdm:bioclim", 3, **inputs, OUTPUT=OURS)

    def engine() -> None:
        stack = Stack.align(monthly_layers([layers(MONTHLY)] * 3), Job())
        write_bioclim(stack, OURS, None, {}, Job())

    compare_with_dismo("bioclim", ours, seconds_of(engine), MONTHLY)


def mess() -> None:
    """A whole run of ours also maps suitability and checks the units."""
    rasters, model = [p for p in standard_rasters() if p.stem != "bio7"], SCRATCH / "model.sdm"
    tables = {"PRESENCES": REFERENCE / "presences.csv", "ABSENCES": REFERENCE / "background.csv"}
    WORKBENCH.cost("sdm:fittable", **tables, FIELDS=[path.stem for path in rasters], MODEL=model)
    outputs = {"OUTPUT": SCRATCH / "map.tif", "MESS": OURS}
    ours = WORKBENCH.cost("sdm:predict", 3, MODEL=model, PREDICTORS=rasters, **outputs)

    def engine() -> None:
        loaded, stack = load_model(model), Stack.align(layers(*rasters), Job())
        novelty = Novelty.of(loaded, {})
        order = [stack.predictors.index(predictor) for predictor in loaded.predictors]
        output = [RasterOutput("mess", OURS)]
        write_rasters(stack, lambda t: (novelty.mess(t.values[order])[:1], None), output, Job())

    compare_with_dismo("mess", ours, seconds_of(engine), tables["PRESENCES"], *rasters)


def kriging() -> None:
    ours, grid = downscale(), layers(DEM)[0].grid
    np.save(SCRATCH / "cells.npy", grid.centres(np.arange(grid.size)))
    arguments = (STATIONS, SCRATCH / "cells.npy", *FIELDS)
    compare("PyKrige", ours, run_python_peer("pykrige", "climate_pykrige.py", *arguments))


def units() -> None:
    """How often the unit check stops a projection between random squares of the Americas."""
    stack = Stack.align(layers(*(DATA / "americas").glob("bio[0-9]*.tif")), Job())
    grid, names, rng = stack.grid, [name for name, _ in stack.predictors], np.random.default_rng(0)
    everything = stack.sample(np.arange(grid.size), Job()).reshape(-1, grid.height, grid.width)
    heat = np.array([[int(name[3:]) < 12] for name in names])

    def square() -> np.ndarray:
        side = rng.integers(10, 80)
        row, column = rng.integers(0, (grid.height - side, grid.width - side))
        values = everything[:, row : row + side, column : column + side]
        values = values[:, np.isfinite(values).all(axis=0)]
        return values if values.shape[1] > 30 else square()

    def stops(trained: np.ndarray, now: np.ndarray, count: int) -> bool:
        used = [names.index(name) for name in sorted(names)[:count]]  # bio1 and bio12 first
        inputs = [
            TrainingValues(names[i], False, np.empty(0), trained[i], trained[i]) for i in used
        ]
        return bool(unit_problems(inputs, {names[i]: Spread.of(now[i]) for i in used}))

    pairs, degrees = [(square(), square()) for _ in range(500)], np.where(heat, 0.1, 1)
    warmed = [(a, np.where(heat, a + 40, 0.8 * a)) for a, _ in pairs]
    cases = {
        "4 °C warmer and 20% drier": warmed,
        "another region": [(a * degrees, b * degrees) for a, b in pairs],
        "warmer, and °C for °C × 10": [(a, b * degrees) for a, b in warmed],
        "another region, and °C for °C × 10": [(a, b * degrees) for a, b in pairs],
    }
    rows = [
        [case, *(f"{np.mean([stops(a, b, count) for a, b in own]):.1%}" for count in (8, 2))]
        for case, own in cases.items()
    ]
    print_table(["Projection", "stopped, 8 predictors", "stopped, BIO1 and BIO12"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (bioclim, mess, kriging, units)}
    with serial_blas():
        for name in sys.argv[1:] or parts:
            parts[name]()
