"""The body of scripts/demo, run in QGIS's Python."""

import sys
import tempfile
from pathlib import Path

from headless import ROOT, Headless

sys.path.insert(0, str(ROOT))
from sdm_plugin.example import write_example  # noqa: E402

folder = Path(sys.argv[1]).resolve()
example = write_example(folder / "inputs")
with tempfile.TemporaryDirectory() as profile:
    results = Headless.with_checkout(Path(profile)).run(
        "sdm:workflow",
        PRESENCES=example.records,
        PREDICTORS=example.predictors,
        CATEGORICAL=example.soil,
        OUTPUT=folder / "suitability.tif",
        RANGE=folder / "range.tif",
        MODEL=folder / "model.sdm",
        REPORT=folder / "report.html",
    )
print(f"Held-out AUC: {results['AUC']:.2f}")
print(f"Map:    {results['OUTPUT']}")
print(f"Report: {results['REPORT']}")
