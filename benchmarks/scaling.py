"""Time and memory of sdm:workflow as the rasters grow. The largest set takes 12 GB of disk."""

from harness import SCRATCH, SLOTHS, Workbench, print_table, standard_rasters

ours, rows = Workbench(), []
for cell in (0.05, 0.015625, 0.005):
    job = {"PRESENCES": SLOTHS, "PREDICTORS": standard_rasters(cell), "OUTPUT": SCRATCH / "map.tif"}
    cost = ours.cost(
        "sdm:workflow", **job, METHOD="similarity", MODELS="GLM", REPORT=SCRATCH / "r.html"
    )
    millions = 0.9775 * (0.05 / cell) ** 2
    rows.append([millions, cost.seconds, cost.seconds / millions, round(cost.megabytes)])
print_table(["Million valid cells", "Seconds", "Seconds per million", "Peak MB"], rows)
