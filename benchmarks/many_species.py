"""sdm:batch on 100 species beside separate runs. Usage: many_species.py [MODELS]

The separate runs are timed for every tenth species and multiplied by ten.
"""

import sys

import numpy as np
import pandas
from harness import SCRATCH, Workbench, print_table, standard_rasters

from sdm_plugin.job import Job
from sdm_plugin.rasters.landscape import Landscape
from sdm_plugin.rasters.layers import RasterFile, open_layers
from sdm_plugin.rasters.stack import Stack
from sdm_plugin.virtual.species import generate

rasters, job, rng, tables = standard_rasters(), Job(), np.random.default_rng(1), []
stack = Stack.align(open_layers([RasterFile(str(path)) for path in rasters]), job)
landscape = Landscape.survey(stack, 5, job, 20_000)
for number in range(100):
    species = generate(landscape, {"PREVALENCE": rng.uniform(0.02, 0.3)}, job, number)
    occupied = landscape.pool[
        species.occupies(landscape.pool.ids, species.model.predict(landscape.pool.values, job))
    ]
    found = occupied[rng.permutation(len(occupied))[: rng.integers(30, 200)]]
    tables.append(pandas.DataFrame({"species": f"sp{number}", "lon": found.x, "lat": found.y}))
pandas.concat(tables).to_csv(SCRATCH / "flora.csv", index=False)

ours, study = (
    Workbench(),
    {"PRESENCES": SCRATCH / "flora.csv", "PREDICTORS": rasters, "MODELS": sys.argv[1:]},
)
together = ours.cost(
    "sdm:batch",
    **study,
    FOLDER=SCRATCH / "out",
    RICHNESS=SCRATCH / "r.tif",
    SUMMARY=SCRATCH / "s.csv",
)
outputs = {
    "OUTPUT": SCRATCH / "s.tif",
    "RANGE": SCRATCH / "r.tif",
    "MODEL": SCRATCH / "m.sdm",
    "SCORES": SCRATCH / "s.csv",
}
apart = 10 * sum(
    ours.cost("sdm:workflow", **study, SPECIES=f"sp{n}", **outputs).seconds
    for n in range(0, 100, 10)
)
print_table(
    ["Batch (s)", "MB", "Separate runs (s)", "Ratio"],
    [[together.seconds, round(together.megabytes), apart, together.seconds / apart]],
)
