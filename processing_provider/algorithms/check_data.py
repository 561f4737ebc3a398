from __future__ import annotations

import numpy as np

from ...sdm_plugin.chance import SEED
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.predictors.selection import STRONG_CORRELATION, correlations, varying
from ...sdm_plugin.study import Study
from .. import parameters
from ..algorithm import Algorithm, Run
from ..styles import POINT_STYLE

FEW_PRESENCES = 30
_LISTED = 8


class CheckData(Algorithm):
    NAME = "checkdata"
    TITLE = later("Check records and predictors")
    GROUP = "data"
    HELP = later(
        "Says what a study would make of the data, without fitting anything: the usable records, "
        "those dropped and why, the common grid, and predictors that are strongly correlated.\n"
        "The output has a point in each cell that counts as a presence."
    )
    OPTIONS = (SEED,)
    NUMBERS = ("RECORDS", "USABLE", "CELLS", "CORRELATED_PAIRS")

    def input_parameters(self) -> list[parameters.Parameter]:
        return parameters.study()

    def output_parameters(self) -> list[parameters.Parameter]:
        return [parameters.points_output("OUTPUT", tr("Presences"), optional=True)]

    def compute(self, run: Run) -> None:
        records = run.inputs.presences()
        study = run.inputs.study(run.settings, run.job)
        used, pairs = study.presences, _correlated(study)
        if len(used) < FEW_PRESENCES:
            run.job.warn(
                tr("With only {count} presences, the map will be uncertain.", count=len(used))
            )
        if pairs:
            run.job.warn(
                tr(
                    "Strongly correlated predictors ({count} pairs): {pairs}. The map is usually "
                    "sound, but their importance is hard to tell apart.",
                    count=len(pairs),
                    pairs=", ".join(pairs[:_LISTED] + ["…"] * (len(pairs) > _LISTED)),
                )
            )
        rows = ({"x": x, "y": y} for x, y in zip(used.x.tolist(), used.y.tolist()))
        run.outputs.table("OUTPUT", rows, crs=study.stack.grid.crs)
        run.outputs.style("OUTPUT", POINT_STYLE.format(colour="213,94,0,255", size=1.6))
        counts = (len(records), len(used), study.landscape.cell_count, len(pairs))
        run.outputs.numbers(dict(zip(self.NUMBERS, counts)))


def _correlated(study: Study) -> list[str]:
    """Pairs of continuous predictors, the strongest first."""
    values, predictors = study.landscape.pool.values, study.stack.predictors
    kept = varying(predictors, values)
    matrix = correlations(values[kept])
    strong = np.argwhere(np.triu(abs(matrix) > STRONG_CORRELATION, 1)).tolist()
    return [
        f"{predictors[kept[a]].name}–{predictors[kept[b]].name} ({matrix[a, b]:.2f})"
        for a, b in sorted(strong, key=lambda pair: -abs(matrix[pair[0], pair[1]]))
    ]
