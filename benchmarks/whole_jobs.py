"""The standard job from files to map, beside biomod2 and elapid."""

import json

from harness import (
    SCRATCH,
    SLOTHS,
    Workbench,
    print_table,
    run_python_peer,
    run_r,
    standard_rasters,
)

rasters, ours = standard_rasters(), Workbench()
job = {"PRESENCES": SLOTHS, "PREDICTORS": rasters, "OUTPUT": SCRATCH / "map.tif"}
report = {"REPORT": SCRATCH / "report.html"}

cost = run_r("biomod2.R", "workflow", SLOTHS, rasters[0].parent, SCRATCH / "biomod2.json")
steps = json.loads((SCRATCH / "biomod2.json").read_text())
# biomod2 is not charged for starting R, although we are for starting QGIS.
biomod2 = cost._replace(seconds=steps["draw"] + steps["fit"] + steps["map"])
elapid = min(
    run_python_peer("elapid", "elapid_peer.py", SLOTHS, SCRATCH / "e.tif", *rasters)
    for _ in range(3)
)

jobs = [
    (
        "Similarity and GLM, with sweep, validation and report",
        {"METHOD": "similarity", "MODELS": "GLM", **report},
        "biomod2's draw, GLM and map",
        biomod2,
    ),
    ("The default ensemble, with the same", report, "the same", biomod2),
    (
        "MaxEnt on random background",
        {"METHOD": "random", "MODELS": "MaxEnt", "VALIDATION": "none"},
        "elapid",
        elapid,
    ),
]
rows = []
for title, settings, peer, theirs in jobs:
    own = ours.cost("sdm:workflow", 5, **job, **settings)
    faster = f"{theirs.seconds / own.seconds:.1f}×"
    rows.append(
        [
            title,
            own.seconds,
            round(own.megabytes),
            peer,
            theirs.seconds,
            round(theirs.megabytes),
            faster,
        ]
    )
print_table(["Job", "Seconds", "MB", "Peer", "Seconds", "MB", "Faster by"], rows)
