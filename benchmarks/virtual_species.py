"""Generating and sampling a species on the standard rasters, beside the virtualspecies package."""

from harness import SCRATCH, Workbench, print_table, run_r, standard_rasters

rasters, ours = standard_rasters(), Workbench()
theirs = run_r("virtualspecies.R", rasters[0].parent, SCRATCH).seconds
maps = {"OUTPUT": SCRATCH / "p.tif", "RANGE": SCRATCH / "r.tif"}
seconds = ours.cost(
    "sdm:virtualspecies", 3, PREDICTORS=rasters, BREADTH="wide", PREVALENCE=0.3, **maps
).seconds
seconds += ours.cost("sdm:samplespecies", 3, RANGE=maps["RANGE"], OUTPUT=SCRATCH / "s.csv").seconds
print_table(
    ["Two qgis_process runs (s)", "virtualspecies (s)", "Faster by"],
    [[seconds, theirs, f"{theirs / seconds:.1f}×"]],
)
