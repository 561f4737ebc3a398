from __future__ import annotations

import math

from ...sdm_plugin.evaluation.metrics import SCORE_NAMES
from ...sdm_plugin.language import later
from ...sdm_plugin.models.training import chosen_learners
from ...sdm_plugin.settings import WORKFLOW_OPTIONS
from ...sdm_plugin.study import USE_SURVEYED
from ...sdm_plugin.workflow import run_workflow
from .. import parameters, products
from ..algorithm import Algorithm, Run


class Workflow(Algorithm):
    NAME = "workflow"
    TITLE = later("From records to a map")
    GROUP = "workflow"
    HELP = later(
        "Runs the five steps in one call: reliability, reliability threshold, pseudo-absences, "
        "model and map. It gives the same map and scores as the single steps chained.\n"
        "Give occurrence records and predictor rasters; every band is a predictor, and rasters on "
        "different grids are aligned. The report is one HTML file that needs no connection."
    )
    OPTIONS = (*WORKFLOW_OPTIONS, USE_SURVEYED)
    NUMBERS = (*SCORE_NAMES, "RANGE_KM2", "RELIABILITY_THRESHOLD")

    def input_parameters(self) -> list[parameters.Parameter]:
        return parameters.study()

    def output_parameters(self) -> list[parameters.Parameter]:
        return [*parameters.map_outputs(), *products.training_outputs(model_optional=True)]

    def compute(self, run: Run) -> None:
        chosen_learners(run.settings)
        inputs, job = run.inputs, run.job
        presences, study = inputs.presences(), inputs.study(run.settings, job.part(0, 0.15))
        mapped = study.stack if inputs.value("ACCESSIBLE_AREA") is None else inputs.stack()
        paths, surveyed = products.map_paths(run), inputs.absences()
        result = run_workflow(study, mapped, paths, job.part(0.15, 0.95), surveyed)
        products.publish_maps(run, result.maps)
        products.publish_training(run, result.training, presences.title, result.sweep, result.maps)
        recipe = result.training.data.recipe
        run.outputs.numbers({"RELIABILITY_THRESHOLD": recipe.threshold if recipe else math.nan})
