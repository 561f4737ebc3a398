from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingParameterRasterLayer

from ...sdm_plugin.chance import SEED
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.options import Option
from ...sdm_plugin.rasters.landscape import Landscape
from ...sdm_plugin.rasters.study_area import StudyArea
from ...sdm_plugin.report.experiment_report import experiment_report
from ...sdm_plugin.virtual import comparison, experiment
from ...sdm_plugin.virtual.design import DESIGN_OPTIONS
from .. import parameters
from ..algorithm import Algorithm, Run

COUNT_ONLY = Option(
    "COUNT_ONLY", later("Only list the fits, without running them"), False, advanced=False
)


class Experiment(Algorithm):
    NAME = "experiment"
    TITLE = later("Test methods on a landscape")
    GROUP = "experiments"
    HELP = later(
        "Crosses species, sample sizes, training areas, predictor sets, sampling bias, "
        "pseudo-absence methods and counts, weighting, models and replicates, and scores every "
        "fit.\n"
        "Without records it invents virtual species and scores against their true ranges. With "
        "records it scores on the test records, or on a held-out share. Each training polygon is "
        "a level; a sampling-effort raster adds biased sampling beside even sampling.\n"
        "The log gives the number of fits first. After an interruption, run it again with the same "
        "inputs and it carries on."
    )
    OPTIONS = (*DESIGN_OPTIONS, comparison.LEVEL_SCORE, comparison.LEVEL, COUNT_ONLY)
    NUMBERS = ("FITS",)

    def input_parameters(self) -> list[parameters.Parameter]:
        optional = [
            *parameters.presences(optional=True),
            parameters.table("TEST_RECORDS", tr("Independent test records"), optional=True),
            parameters.polygons("TRAINING_AREAS", tr("Training areas")),
            parameters.column("AREA_FIELD", tr("Column of area names"), "TRAINING_AREAS"),
            parameters.polygons("TEST_AREA", tr("Test area")),
        ]
        effort = QgsProcessingParameterRasterLayer("BIAS", tr("Sampling effort"), optional=True)
        return [*parameters.predictors(), effort, *map(parameters.advanced, optional)]

    def output_parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.table_output("OUTPUT", tr("Scores of every fit")),
            parameters.table_output(
                "TESTS", tr("Statistical tests"), optional=True, by_default=False
            ),
            parameters.report_output(),
        ]

    def compute(self, run: Run) -> None:
        trial, job = self._set_up(run), run.job
        job.note(tr("This experiment has {fits:,} fits.", fits=trial.design.fits))
        run.outputs.numbers({"FITS": trial.design.fits})
        if COUNT_ONLY(run.settings):
            planned = (row for sample in trial.design.samples for row in trial.blank_rows(sample))
            run.outputs.table("OUTPUT", planned, experiment.COLUMNS)
            return
        folder = Path(QgsApplication.qgisSettingsDirPath(), "sdm_workbench")
        rows = trial.run(folder, job.part(0.05, 0.95))
        tests = comparison.tests(rows, run.settings) if run.outputs.wants("TESTS", "REPORT") else []
        if path := run.outputs.path("REPORT"):
            experiment_report(rows, tests, run.settings, job).write(path)
        run.outputs.table("OUTPUT", rows, experiment.COLUMNS)
        run.outputs.table("TESTS", tests, comparison.TEST_COLUMNS)
        trial.journal.unlink()

    def _set_up(self, run: Run) -> experiment.Experiment:
        inputs, settings, job = run.inputs, run.settings, run.job.part(0, 0.05)
        whole = Landscape.survey(inputs.stack(), SEED(settings), job)

        def within(area: StudyArea | None, key: str) -> Landscape:
            if area is None:
                return whole
            stack = inputs.stack(area=replace(area, name=key, within=inputs.area()))
            return Landscape.survey(stack, SEED(settings), job.within_worker())

        zones = inputs.zones("TRAINING_AREAS", "AREA_FIELD")
        training = {name: within(area, "TRAINING_AREAS") for name, area in zones.items()}
        if inputs.value("PRESENCES") is None:
            subjects = experiment.virtual_subjects(whole, settings, job)
        else:
            records, tests = (
                inputs.records.by_species(inputs.choices, job),
                inputs.points("TEST_RECORDS"),
            )
            by_species = None if tests is None else tests.by_species(inputs.choices, job)
            subjects = experiment.real_subjects(whole.stack, records, by_species, settings, job)
        testing = within(inputs.area("TEST_AREA"), "TEST_AREA")
        return experiment.Experiment(
            subjects, training or {"whole": whole}, testing, inputs.band("BIAS"), settings
        )
