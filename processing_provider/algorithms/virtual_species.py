from __future__ import annotations

from ...sdm_plugin.chance import SEED
from ...sdm_plugin.errors import InputError
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.models.model_file import save_model
from ...sdm_plugin.projection.matching import MAPPING, match_predictors, matched_layers
from ...sdm_plugin.projection.units import CHECK_UNITS, refuse_other_units
from ...sdm_plugin.rasters.landscape import Landscape
from ...sdm_plugin.report.palettes import PALETTES
from ...sdm_plugin.virtual import species
from .. import parameters
from ..algorithm import Algorithm, Run


class VirtualSpecies(Algorithm):
    NAME = "virtualspecies"
    TITLE = later("Make a virtual species")
    GROUP = "experiments"
    HELP = later(
        "Invents a species whose true range is known, so that a method can be tested against it.\n"
        "Its niche is a bell curve on two principal components, or on predictors that you name; "
        "give the optima and widths, or leave them to chance. A logistic turns suitability into a "
        "probability with the prevalence that you ask for, and each cell is then occupied with "
        "that probability.\n"
        "To see the same species in another climate, save it, and give that file with the other "
        "rasters."
    )
    OPTIONS = (species.PREVALENCE, *species.NICHE_OPTIONS, MAPPING, CHECK_UNITS, SEED)
    NUMBERS = ("TRUE_PREVALENCE",)

    def input_parameters(self) -> list[parameters.Parameter]:
        saved = parameters.model_input(
            "SAME_AS", tr("A saved virtual species to project"), optional=True
        )
        return [*parameters.predictors(), saved]

    def output_parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.raster_output("OUTPUT", tr("Probability of presence")),
            parameters.raster_output("RANGE", tr("True range"), optional=True),
            parameters.model_output(optional=True),
        ]

    def compute(self, run: Run) -> None:
        inputs, outputs, job = run.inputs, run.outputs, run.job
        if inputs.value("SAME_AS"):
            own, layers = species.VirtualSpecies(inputs.model("SAME_AS")), inputs.layers()
            if "conversion" not in own.model.record:
                raise InputError(tr("SAME_AS is a fitted model. Map it with sdm:predict."))
            matches = match_predictors(own.model.predictors, layers, mapping=MAPPING(run.settings))
            stack = inputs.stack(matched_layers(matches, layers, job))
            if CHECK_UNITS(run.settings):
                refuse_other_units(own.model, stack, job.part(0, 0.4))
        else:
            stack = inputs.stack()
            own = species.generate(
                Landscape.survey(stack, SEED(run.settings), job.part(0, 0.4)), run.settings, job
            )
        share = species.map_species(
            own, stack, outputs.path("OUTPUT"), outputs.path("RANGE"), job.part(0.4, 1)
        )
        if path := outputs.path("MODEL"):
            save_model(own.model, path)
        outputs.style_raster("OUTPUT", PALETTES["suitability"])
        outputs.style_raster("RANGE", PALETTES["range"])
        run.announce({"TRUE_PREVALENCE": share})
