from __future__ import annotations

import math

from ...sdm_plugin.language import later, tr
from ...sdm_plugin.records.locate import cells_of
from ...sdm_plugin.records.records import read_records
from .. import parameters
from ..algorithm import Algorithm, Run


class Sample(Algorithm):
    NAME = "sample"
    TITLE = later("Sample the predictors at points")
    GROUP = "data"
    HELP = later(
        "Copies points and adds a column for each predictor, read from the aligned rasters. A "
        "point off a raster, or on its NoData, gets a blank. Only the windows needed are read."
    )

    def input_parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.table("POINTS", tr("Points, or a table with coordinates")),
            *parameters.coordinate_columns("POINTS"),
            *parameters.predictors(),
        ]

    def output_parameters(self) -> list[parameters.Parameter]:
        return [parameters.points_output("OUTPUT", tr("Points with predictors"))]

    def compute(self, run: Run) -> None:
        choices = run.inputs.choices
        stack, table = run.inputs.stack(), run.inputs.table("POINTS", choices.recognises)
        records = read_records(table, choices, run.job, statuses=False)
        values = stack.sample(cells_of(records, stack.grid), run.job.part(0, 0.6)).T.tolist()
        if blank := sum(any(map(math.isnan, row)) for row in values):
            run.job.warn(tr("{count:,} points lack a value for some predictor.", count=blank))
        added = [predictor.name for predictor in stack.predictors]
        columns = table.columns_beside(added)
        rows = zip(table.rows(), values, records.x.tolist(), records.y.tolist())
        run.outputs.records(
            "OUTPUT",
            {**columns, **dict.fromkeys(added, float)},
            ((*row[: len(columns)], *found, x, y) for row, found, x, y in rows),
            table,
            records,
            records.crs or stack.grid.crs,
        )
