"""How long the wizard takes, and how long it keeps the QGIS desktop from responding.

Usage: xvfb-run -s "-screen 0 1366x768x24" scripts/with-qgis python benchmarks/wizard.py [INPUT...]
The inputs are tiny (9,775 valid cells), standard and large (ten million), or none for all three.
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

CELLS = {"tiny": 0.5, "standard": 0.05, "large": 0.015625}


def timings(name: str, folder: str) -> list[list]:
    """For each action: its name, then its click, longest pause and whole time in ms."""
    headless = Headless.with_checkout(Path(folder))
    tour = {
        "root": str(ROOT),
        "folder": folder,
        "shots": arguments.shots and str(arguments.shots.resolve()),
    }
    if name != "example":
        tour["records"] = str(SLOTHS)
        tour["rasters"] = list(map(str, standard_rasters(CELLS[name])))
    environment = {**headless.environment, "QT_QPA_PLATFORM": "xcb", "SDM_TOUR": json.dumps(tour)}
    offline = Path(folder, "offline.ini")  # or a new profile fetches fonts and news
    offline.write_text(OFFLINE)
    command = ["qgis", "--globalsettingsfile", offline, "--nologo", "--noversioncheck"]
    command += ["--lang", arguments.lang, "--profiles-path", folder]
    command += ["--code", ROOT / "benchmarks" / "wizard_tour.py"]
    subprocess.run(list(map(os.fspath, command)), env=environment, timeout=600)
    return json.loads(Path(folder, "pauses.json").read_text())


parser = argparse.ArgumentParser()
parser.add_argument("inputs", nargs="*", metavar="INPUT")
parser.add_argument("--example", action="store_true")
parser.add_argument("--shots", type=Path)
parser.add_argument("--lang", default="en_US")
arguments = parser.parse_args()
if not set(arguments.inputs) <= set(CELLS):
    parser.error(f"INPUT is one of {', '.join(CELLS)}")

totals = []
for name in ["example"] if arguments.example else arguments.inputs or CELLS:
    with tempfile.TemporaryDirectory() as folder:
        rows = timings(name, folder)
    header = [f"Action ({name})", "Click, ms", "Longest pause until its work is done, ms"]
    print_table([*header, "Until done, ms"], rows)
    actions, _, pauses, whole = zip(*rows)
    to_results = sum(whole[: actions.index("Next: results") + 1])
    longest, action = max(zip(pauses, actions))
    totals.append([name, to_results / 1000, sum(whole) / 1000, longest, action])
print_table(["Input", "To the results, s", "Whole tour, s", "Longest pause, ms", "During"], totals)
