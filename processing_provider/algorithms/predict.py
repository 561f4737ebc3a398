from __future__ import annotations

from ...sdm_plugin.language import later, tr
from ...sdm_plugin.projection.matching import MAPPING, match_predictors, matched_layers
from ...sdm_plugin.projection.project import project
from ...sdm_plugin.report.palettes import named_classes
from .. import parameters, products
from ..algorithm import Algorithm, Run
from ..projecting import PROJECTION_OPTIONS, all_bands, projection_inputs


class Predict(Algorithm):
    NAME = "predict"
    TITLE = later("Step 5: map a model")
    GROUP = "models"
    HELP = later(
        "Applies a saved model to rasters of any time or place, and maps relative suitability from "
        "0 to 1. The range is where suitability reaches the range threshold chosen in training.\n"
        "Rasters are matched to the model's predictors by name, in any order and across "
        "WorldClim's and CHELSA's spellings; others are ignored. Pair any other names by hand, as "
        "in bio1=temperature. Layers that do not change, such as soil, can be held constant. The "
        "run stops if a raster seems to be in other units than in training. A class that training "
        "never met gives NoData.\n"
        "MESS is negative where a predictor lies outside its range at the presences, so that the "
        "model extrapolates. The most dissimilar predictor is the one that sets MESS."
    )
    OPTIONS = PROJECTION_OPTIONS
    NUMBERS = ("RANGE_THRESHOLD", "RANGE_KM2", "EXTRAPOLATED_SHARE")

    def input_parameters(self) -> list[parameters.Parameter]:
        return projection_inputs()

    def output_parameters(self) -> list[parameters.Parameter]:
        extra = {
            "MESS": tr("Similarity to the training data (MESS)"),
            "MOST_DISSIMILAR": tr("Most dissimilar predictor"),
        }
        return [
            *parameters.map_outputs(),
            *(parameters.raster_output(key, text, True, False) for key, text in extra.items()),
        ]

    def compute(self, run: Run) -> None:
        model, layers, static = run.inputs.model(), run.inputs.layers(), all_bands(run, "STATIC")
        matches = match_predictors(model.predictors, layers, static, MAPPING(run.settings))
        stack = run.inputs.stack(matched_layers(matches, [*layers, *static], run.job))
        paths = {**products.map_paths(run), "most_dissimilar": run.outputs.path("MOST_DISSIMILAR")}
        maps = project(model, stack, paths, run.settings, run.job)
        products.publish_maps(run, maps)
        names = [predictor.name for predictor in model.predictors]
        if run.outputs.wants("MOST_DISSIMILAR"):
            numbered = ", ".join(f"{number}={name}" for number, name in enumerate(names, 1))
            run.job.note(f"MOST_DISSIMILAR: {numbered}")
        run.outputs.style_raster("MOST_DISSIMILAR", named_classes(names))
        run.outputs.numbers({"EXTRAPOLATED_SHARE": maps.extrapolated_km2 / maps.mapped_km2})
