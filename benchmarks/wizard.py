"""How long the wizard keeps the QGIS desktop from responding, on the standard job.

Usage: xvfb-run -s "-screen 0 1366x768x24" scripts/with-qgis python benchmarks/wizard.py
With --example it runs on the example island, and with --shots FOLDER it saves every page.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path

from harness import SLOTHS, print_table, standard_rasters
from headless import ROOT, Headless

OFFLINE = r"""[fonts]
downloadMissingFonts=false
[core]
NewsFeed\httpsfeedqgisorg\disabled=true
[app]
news-feed\items\httpsfeedqgisorg\disabled=true
"""

parser = argparse.ArgumentParser()
parser.add_argument("--example", action="store_true")
parser.add_argument("--shots", type=Path)
parser.add_argument("--lang", default="en_US")
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as folder:
    headless = Headless.with_checkout(Path(folder))
    tour = {
        "root": str(ROOT),
        "folder": folder,
        "shots": arguments.shots and str(arguments.shots.resolve()),
    }
    if not arguments.example:
        tour["records"] = str(SLOTHS)
        tour["rasters"] = list(map(str, standard_rasters()))
    environment = {**headless.environment, "QT_QPA_PLATFORM": "xcb", "SDM_TOUR": json.dumps(tour)}
    offline = Path(folder, "offline.ini")  # or a new profile fetches fonts and news
    offline.write_text(OFFLINE)
    command = [
        "qgis",
        "--globalsettingsfile",
        offline,
        "--nologo",
        "--noversioncheck",
        "--lang",
        arguments.lang,
    ]
    command += ["--profiles-path", folder, "--code", ROOT / "benchmarks" / "wizard_tour.py"]
    subprocess.run(list(map(os.fspath, command)), env=environment, timeout=600)
    rows = json.loads(Path(folder, "pauses.json").read_text())
print_table(["Action", "Click, ms", "Longest pause until its work is done, ms"], rows)
