from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProcessingParameterFolderDestination

from ...sdm_plugin.language import later, tr
from ...sdm_plugin.projection.scenario_files import group_scenarios
from ...sdm_plugin.projection.scenarios import Setting, run_scenarios
from ...sdm_plugin.report.change_report import scenarios_report
from ...sdm_plugin.report.palettes import PALETTES
from .. import parameters
from ..algorithm import Algorithm, Run
from ..projecting import PROJECTION_OPTIONS, all_bands, change_inputs, projection_inputs
from ..styles import raster_style


class Scenarios(Algorithm):
    NAME = "scenarios"
    TITLE = later("Project a model to many scenarios")
    GROUP = "climate"
    HELP = later(
        "Maps a model under the current climate and under many futures, and compares each future "
        "range with the current one. The predictor rasters are the current climate.\n"
        "Give the rasters of all futures in one list. A folder is one scenario; within a folder, "
        "files such as WorldClim's and CHELSA's are told apart by the climate model, pathway and "
        "period in their names.\n"
        "The output folder gets each scenario's suitability, range, MESS and range change. The "
        "agreement map is the share of scenarios in which a cell is suitable, with a further band "
        "for each pathway and period."
    )
    OPTIONS = PROJECTION_OPTIONS
    NUMBERS = ("SCENARIOS", "RANGE_THRESHOLD")

    def input_parameters(self) -> list[parameters.Parameter]:
        futures = parameters.rasters("FUTURES", tr("Rasters of all future scenarios"))
        return [*projection_inputs(), futures, *change_inputs()]

    def output_parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.raster_output("OUTPUT", tr("Agreement between scenarios")),
            QgsProcessingParameterFolderDestination("FOLDER", tr("Folder for the scenarios' maps")),
            parameters.table_output("TABLE", tr("Range change by scenario"), optional=True),
            parameters.report_output(),
        ]

    def compute(self, run: Run) -> None:
        def path_for(scenario: str, product: str) -> Path:
            path = run.outputs.path_in("FOLDER", f"{scenario}_{product}.tif")
            path.with_suffix(".qml").write_text(raster_style(PALETTES[product]), encoding="utf-8")
            return path

        inputs, model = run.inputs, run.inputs.model()
        dem, zones = inputs.band("DEM"), inputs.zones("ZONES", "ZONE_FIELD")
        shared = Setting(model, all_bands(run, "STATIC"), inputs.area(), dem, zones, run.settings)
        scenarios = group_scenarios(all_bands(run, "FUTURES"))
        outlook = run_scenarios(
            shared, inputs.layers(), scenarios, path_for, run.outputs.path("OUTPUT"), run.job
        )
        run.outputs.style_raster("OUTPUT", PALETTES["agreement"])
        run.outputs.table("TABLE", outlook.rows)
        if path := run.outputs.path("REPORT"):
            scenarios_report(outlook, model.record.get("species", ""), run.job.messages).write(path)
        run.announce({"SCENARIOS": len(scenarios), "RANGE_THRESHOLD": outlook.range_threshold})
