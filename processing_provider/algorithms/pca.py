from __future__ import annotations

from dataclasses import replace

from ...sdm_plugin.chance import SEED
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.predictors.export import landscape_sample
from ...sdm_plugin.predictors.pca import PCA, PCA_AXES, principal_components
from ...sdm_plugin.rasters.tiles import RasterOutput, write_rasters
from ...sdm_plugin.report.predictor_report import pca_report
from .. import parameters
from ..algorithm import Algorithm, Run


class Pca(Algorithm):
    NAME = "pca"
    TITLE = later("Principal components of the predictors")
    GROUP = "data"
    HELP = later(
        "Maps the principal components of the continuous predictors' correlations, with or without "
        "varimax rotation, and reports the loadings and the scree plot.\n"
        "Components of another climate are different axes. For a model that you will project, set "
        "PCA when fitting it instead: it then stores the axes and takes the raw layers."
    )
    OPTIONS = (
        replace(
            PCA,
            label=later("Rotation"),
            default="unrotated",
            choices=PCA.choices[1:],
            advanced=False,
        ),
        replace(PCA_AXES, advanced=False),
        SEED,
    )
    NUMBERS = ("AXES",)

    def input_parameters(self) -> list[parameters.Parameter]:
        return parameters.predictors()

    def output_parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.raster_output("OUTPUT", tr("Components")),
            parameters.table_output("LOADINGS", tr("Loadings"), optional=True),
            parameters.report_output(),
        ]

    def compute(self, run: Run) -> None:
        stack, rotate = run.inputs.stack(), PCA(run.settings) == "varimax"
        values = landscape_sample(stack, run.settings, run.job.part(0, 0.4))
        found = principal_components(
            stack.predictors, values, PCA_AXES(run.settings), rotate, run.job
        )
        outputs = [RasterOutput(found.axes, run.outputs.path("OUTPUT"))]
        write_rasters(
            stack, lambda tile: ([found.scores(tile.values)], None), outputs, run.job.part(0.4, 1)
        )
        if path := run.outputs.path("REPORT"):
            pca_report(found).write(path)
        run.outputs.table("LOADINGS", found.rows())
        run.outputs.numbers({"AXES": len(found.axes)})
