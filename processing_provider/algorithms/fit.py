from __future__ import annotations

from ...sdm_plugin.evaluation.metrics import SCORE_NAMES
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.models.training import chosen_learners, train
from ...sdm_plugin.report.provenance import extent
from ...sdm_plugin.settings import TRAINING_OPTIONS
from ...sdm_plugin.study import ABSENCE_KIND, BACKGROUND_COUNT, USE_SURVEYED
from .. import parameters, products
from ..algorithm import Algorithm, Run


class Fit(Algorithm):
    NAME = "fit"
    TITLE = later("Step 4: fit a model")
    GROUP = "models"
    HELP = later(
        "Fits and validates a model, and saves it as a .sdm file. Several models make an "
        "ensemble.\n"
        "Without absences, it is fitted to random background points. Scores test held-out "
        "presences against background points or surveyed absences, never against pseudo-absences. "
        "The saved model is refitted to all the records."
    )
    OPTIONS = (ABSENCE_KIND, USE_SURVEYED, BACKGROUND_COUNT, *TRAINING_OPTIONS)
    NUMBERS = SCORE_NAMES

    def input_parameters(self) -> list[parameters.Parameter]:
        return [
            *parameters.study(),
            parameters.table("ABSENCES", tr("Absences or pseudo-absences"), optional=True),
            parameters.table("BACKGROUND", tr("Background points"), optional=True),
        ]

    def output_parameters(self) -> list[parameters.Parameter]:
        return products.training_outputs()

    def compute(self, run: Run) -> None:
        chosen_learners(run.settings)
        inputs, job = run.inputs, run.job
        presences, absences = inputs.presences(), inputs.absences()
        study = inputs.study(run.settings, job.part(0, 0.2))
        data = study.given_training_set(absences, inputs.points("BACKGROUND"), job.part(0.2, 0.3))
        training = train(data, run.settings, job.part(0.3, 0.95))
        training.model.record.update(extent(study.landscape))
        products.publish_training(run, training, presences.title)
