from __future__ import annotations

from ...sdm_plugin.language import later
from ...sdm_plugin.models.ensemble import RANGE_THRESHOLD
from ...sdm_plugin.models.prediction import CLAMP, layers_for, map_model
from .. import parameters, products
from ..algorithm import Algorithm, Run


class Predict(Algorithm):
    NAME = "predict"
    TITLE = later("Step 5: map a model")
    GROUP = "models"
    HELP = later(
        "Applies a saved model to rasters, and maps relative suitability from 0 to 1.\n"
        "Rasters are matched to the model's predictors by name, in any order; others are ignored. "
        "The range is where suitability reaches the range threshold chosen in training. A class "
        "that training never met gives NoData."
    )
    OPTIONS = (CLAMP, RANGE_THRESHOLD)
    NUMBERS = ("RANGE_THRESHOLD", "RANGE_KM2")

    def input_parameters(self) -> list[parameters.Parameter]:
        return [parameters.model_input(), *parameters.predictors()]

    def output_parameters(self) -> list[parameters.Parameter]:
        return parameters.map_outputs()

    def compute(self, run: Run) -> None:
        model = run.inputs.model()
        stack = run.inputs.stack(layers_for(model, run.inputs.layers()))
        maps = map_model(model, stack, products.map_paths(run), run.settings, run.job)
        products.publish_maps(run, maps)
