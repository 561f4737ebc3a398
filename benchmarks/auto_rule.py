"""METHOD=auto against random pseudo-absences, on virtual species that played no part in tuning it.

Usage: auto_rule.py [MODELS], with the default ensemble unless models are named.
"""

import sys

import numpy as np
import pandas
from harness import SCRATCH, in_qgis, landscapes, print_table

from sdm_plugin.models.learners import DEFAULT_MODELS
from sdm_plugin.virtual.comparison import paired_interval

SEED = 7300  # tuning used the seed 99; take a new one whenever the rule changes
run, tables = in_qgis(), []
for name, landscape in landscapes().items():
    for breadth, prevalences, count in (("wide", "0.1,0.4,0.7", 15), ("narrow", "0.1", 7)):
        run(
            "sdm:experiment",
            **landscape,
            SEED=SEED + (breadth == "narrow"),
            BREADTH=breadth,
            ALPHA=-0.1 if breadth == "wide" else -0.05,
            PREVALENCES=prevalences,
            SPECIES_COUNT=count,
            SAMPLE_SIZES="30,300",
            REPLICATES=1,
            METHODS="auto,random",
            MODELS=sys.argv[1] if len(sys.argv) > 1 else list(DEFAULT_MODELS),
            MODELS_AS="ensemble",
            VARIANTS="adaptive: RANGE_RULE=adaptive",
            OUTPUT=SCRATCH / "scores.csv",
        )
        table = pandas.read_csv(SCRATCH / "scores.csv")
        tables.append(table.assign(species=table.species + name + breadth, breadth=breadth))
scores = pandas.concat(tables)
print(f"{scores.species.nunique()} species, {scores.failure.notna().sum()} failed fits")
scores["rule"] = np.where(scores.model == "adaptive", scores.method + " adaptive", scores.method)
groups = {
    "0.1, all": scores.prevalence == 0.1,
    "0.1, narrow niche": scores.breadth == "narrow",
    "0.1, wide niche": (scores.prevalence == 0.1) & (scores.breadth == "wide"),
    "0.4": scores.prevalence == 0.4,
    "0.7": scores.prevalence == 0.7,
    "0.4 and 0.7": scores.prevalence > 0.1,
}
for score in ("esp", "tss"):
    rows = []
    for title, chosen in groups.items():
        means = scores[chosen].pivot_table(score, "species", "rule")
        everywhere = scores[chosen].esp_everywhere.mean() if score == "esp" else 0
        levels = [everywhere, *(means[own].mean() for own in ("random", "random adaptive", "auto"))]
        gain = "{difference:+.3f} ({lower:+.3f} to {upper:+.3f})".format(
            **paired_interval((means.auto - means.random).to_numpy())
        )
        rows.append([title, len(means), *(f"{own:.3f}" for own in levels), gain])
    titles = ["Everywhere", "Random, max TSS", "Random, adaptive", "Auto", "Auto − random (95%)"]
    print_table([f"{score.upper()} at prevalence", "Species", *titles], rows)
