"""What the benchmarks share: the standard job, the peers, timing and tables.

Run a benchmark as `scripts/with-qgis python benchmarks/NAME.py`, with SDM_DATA set.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Callable, NamedTuple

import numpy as np
from osgeo import gdal

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE.parent), str(HERE.parent / "scripts")]
from headless import Headless  # noqa: E402

gdal.UseExceptions()
DATA = Path(os.environ.get("SDM_DATA") or sys.exit("Set SDM_DATA to the folder of real data."))
CACHE = Path(os.environ.get("SDM_CACHE", Path.home() / ".cache" / "sdm-workbench"))
SLOTHS = DATA / "americas" / "bradypus.csv"
R_PACKAGES = "biomod2 r.utils maxnet earth mda gbm randomforest xgboost mgcv gam jsonlite dismo"
R_PACKAGES += " rjava virtualspecies"
_scratch = tempfile.TemporaryDirectory()
SCRATCH = Path(_scratch.name)
_STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=sys.stderr)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(status)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # peak resident memory


def standard_rasters(cell: float = 0.05) -> list[Path]:
    """The eight climate layers of the Americas; 977,500 valid cells at the standard 0.05°."""
    folder = CACHE / "rasters" / str(cell)
    folder.mkdir(parents=True, exist_ok=True)
    options = f"-r bilinear -tr {cell} {cell} -ot Float32 -dstnodata -9999 -co TILED=YES -of GTiff"
    for source in (DATA / "americas").glob("bio[0-9]*.tif"):
        if not (folder / source.name).exists():
            gdal.Warp(str(folder / "partial"), str(source), options=options)
            (folder / "partial").rename(folder / source.name)
    return sorted(folder.glob("*.tif"))


def landscapes() -> dict[str, dict[str, Any]]:
    """Two real landscapes, each with a surface of sampling effort.

    The Americas come with none, so theirs falls away from eight cities.
    """
    rasters = sorted((DATA / "americas").glob("bio[0-9]*.tif"))
    cities = [
        (-99, 19),
        (-84, 10),
        (-74, 5),
        (-47, -23),
        (-58, -35),
        (-77, -12),
        (-97, 33),
        (-118, 34),
    ]
    effort = gdal.Translate(
        str(SCRATCH / "effort.tif"), str(rasters[0]), outputType=gdal.GDT_Float32
    )
    y, x = np.mgrid[39.75:-56:-0.5, -124.75:-32:0.5]
    effort.GetRasterBand(1).WriteArray(
        0.02 + sum(np.exp(-((x - a) ** 2 + (y - b) ** 2) / 128) for a, b in cities)
    )
    california = DATA / "california"
    return {
        "americas": {"PREDICTORS": rasters, "BIAS": SCRATCH / "effort.tif"},
        "california": {
            "PREDICTORS": [california / "predictors.tif"],
            "BIAS": california / "record_density.tif",
        },
    }


def measure(command: Sequence[Any], environment: Mapping[str, str] | None = None) -> Cost:
    """The wall time and peak memory of a command that must succeed."""
    # A child inherits its parent's peak, so a small process in between does the measuring.
    finished = subprocess.run(
        [sys.executable, "-c", _STOPWATCH, *map(str, command)],
        env=environment,
        capture_output=True,
        text=True,
    )
    if finished.returncode:
        sys.exit(finished.stderr[-3000:])
    return Cost(*map(float, finished.stdout.split()))


def seconds_of(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


class Workbench:
    """Our side: whole qgis_process runs, start-up included."""

    def __init__(self) -> None:
        self.headless = Headless.with_checkout(Path(tempfile.mkdtemp(dir=SCRATCH)))

    def cost(self, algorithm: str, repeats: int = 1, **parameters: Any) -> Cost:
        command = self.headless.command(algorithm, **parameters)
        costs = [measure(command, self.headless.environment) for _ in range(repeats)]
        return Cost(*map(statistics.median, zip(*costs)))


def in_qgis() -> Callable[..., dict[str, Any]]:
    """A function that runs an algorithm in this process, for series of runs without start-up."""
    from plugin import import_checkout, start_qgis

    import_checkout()
    registry = start_qgis().processingRegistry()

    def run(algorithm: str, **parameters: Any) -> dict[str, Any]:
        from qgis.core import QgsProcessingContext, QgsProcessingFeedback

        given, feedback = json.loads(json.dumps(parameters, default=str)), QgsProcessingFeedback()
        results, ok = registry.algorithmById(algorithm).run(given, QgsProcessingContext(), feedback)
        return results if ok else sys.exit(feedback.textLog())

    return run


def r_home() -> Path:
    """A conda-forge environment with R and the peers, made on first use."""
    home = CACHE / "peers"
    if not (home / "bin" / "Rscript").exists():
        packages = [f"r-{name}" for name in R_PACKAGES.split()]
        subprocess.run(
            ["micromamba", "create", "-y", "-p", home, "-c", "conda-forge", *packages], check=True
        )
    return home


def run_r(script: str, *arguments: Any) -> Cost:
    home = r_home()
    # With two BLAS threads, R's GAM takes ten times longer.
    environment = {
        "PATH": f"{home / 'bin'}:/usr/bin:/bin",
        "HOME": str(SCRATCH),
        "PROJ_DATA": str(home / "share" / "proj"),
        "OPENBLAS_NUM_THREADS": "1",
    }
    return measure([home / "bin" / "Rscript", HERE / script, *arguments], environment)


def run_python_peer(package: str, script: str, *arguments: Any) -> Cost:
    """Run a script in a private environment that holds `package`."""
    python, environment = CACHE / package / "bin" / "python", {"PATH": "/usr/bin:/bin"}
    if not python.exists():
        subprocess.run(["python3", "-m", "venv", CACHE / package], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", package], check=True)
    return measure([python, HERE / script, *arguments], environment)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """As Markdown, ready for the manual."""
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        cells = (f"{cell:,.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)
