from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputString

from ...sdm_plugin.language import later, tr
from ...sdm_plugin.projection.matching import MAPPING, match_predictors
from ...sdm_plugin.projection.project import MATCH_COLUMNS, matching_table
from .. import parameters
from ..algorithm import Algorithm, Run
from ..projecting import all_bands, projection_inputs


class MatchPredictors(Algorithm):
    NAME = "matchpredictors"
    TITLE = later("Match rasters to a model")
    GROUP = "climate"
    HELP = later(
        "Shows which raster would stand for each of a model's predictors, with its range in "
        "training and in that raster, without mapping anything.\n"
        "The status is matched (by name), mapped (by hand), static (held constant), or one of "
        "three problems that would stop a projection: missing, ambiguous or units. The ranges of "
        "very large rasters come from a sample."
    )
    OPTIONS = (MAPPING,)
    NUMBERS = ("PROBLEMS",)

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        super().initAlgorithm(configuration)
        self.addOutput(QgsProcessingOutputString("RASTER_NAMES", tr("Raster names, one a line")))

    def input_parameters(self) -> list[parameters.Parameter]:
        return projection_inputs()

    def output_parameters(self) -> list[parameters.Parameter]:
        return [parameters.table_output("OUTPUT", tr("Matching table"))]

    def compute(self, run: Run) -> None:
        model, layers, static = run.inputs.model(), run.inputs.layers(), all_bands(run, "STATIC")
        matches = match_predictors(model.predictors, layers, static, MAPPING(run.settings))
        found = [match.layer for match in matches if match.found]
        rows = matching_table(model, matches, run.inputs.stack(found) if found else None, run.job)
        problems = [row for row in rows if row["problem"]]
        for row in problems:
            run.job.warn(f"{row['predictor']}: {row['problem']}")
        run.outputs.table("OUTPUT", rows, MATCH_COLUMNS)
        run.outputs.numbers({"PROBLEMS": len(problems)})
        names = dict.fromkeys(layer.name for layer in (*layers, *static))
        run.outputs.results["RASTER_NAMES"] = "\n".join(names)
