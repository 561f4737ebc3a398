from __future__ import annotations

from pathlib import Path

import numpy as np
from qgis.core import QgsProcessingParameterFolderDestination

from ...sdm_plugin.batch import batch
from ...sdm_plugin.batch.cluster import Setting
from ...sdm_plugin.errors import InputError
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.models.training import chosen_learners
from ...sdm_plugin.records.locate import locate
from ...sdm_plugin.report.palettes import PALETTES
from ...sdm_plugin.settings import WORKFLOW_OPTIONS
from .. import parameters
from ..algorithm import Algorithm, Run
from ..styles import raster_style


class Batch(Algorithm):
    NAME = "batch"
    TITLE = later("Many species at once")
    GROUP = "workflow"
    HELP = later(
        "Runs the whole workflow for every species in one file. Each gets a folder with its model, "
        "maps and scores; the summary and the richness map cover them all.\n"
        "A species that fails is reported and the rest go on. Run it again with the same folder "
        "to resume: a finished species is redone only if its records, the rasters or the settings "
        "have changed.\n"
        "Given the address of a Dask scheduler, it spreads the species over that cluster's "
        "workers, with the same results."
    )
    OPTIONS = (batch.OTHERS_AS_TARGET_GROUP, *WORKFLOW_OPTIONS, batch.SCHEDULER)
    NUMBERS = ("MODELLED", "FAILED")

    def input_parameters(self) -> list[parameters.Parameter]:
        return [own for own in parameters.study() if own.name() not in ("SPECIES", "POOL_SPECIES")]

    def output_parameters(self) -> list[parameters.Parameter]:
        return [
            QgsProcessingParameterFolderDestination("FOLDER", tr("Folder for the species")),
            parameters.table_output("SUMMARY", tr("Summary"), optional=True),
            parameters.raster_output("RICHNESS", tr("Species richness"), optional=True),
        ]

    def compute(self, run: Run) -> None:
        chosen_learners(run.settings)
        inputs, outputs, job = run.inputs, run.outputs, run.job
        # The scheduler is not among the settings that a result depends on.
        address, stack, records = (
            run.settings.pop("SCHEDULER"),
            inputs.training_stack(),
            inputs.records,
        )
        by_species = records.by_species(inputs.choices, job)
        if "" in by_species:
            raise InputError(
                tr(
                    "{table} names no species. Name their column in SPECIES_FIELD.",
                    table=records.name,
                )
            )
        species = batch.locate_species(by_species, records, stack, job.part(0, 0.02))
        effort, group = inputs.band("BIAS"), inputs.points("TARGET_GROUP")
        cells = None if group is None else locate(group, stack, job.part(0.02, 0.02)).ids
        own_group = batch.OTHERS_AS_TARGET_GROUP(run.settings)
        if bool(effort) + (group is not None) + own_group > 1:
            raise InputError(tr("Give only one of BIAS, TARGET_GROUP and OTHERS_AS_TARGET_GROUP."))
        if own_group:
            cells = np.unique(np.concatenate([own.presences.ids for own in species]))
        mapped = stack if inputs.value("ACCESSIBLE_AREA") is None else inputs.stack()
        styles = {f"{name}.qml": raster_style(PALETTES[name]) for name in ("suitability", "range")}
        work = batch.Batch(
            Setting(stack, mapped, effort, cells, run.settings),
            Path(outputs.results["FOLDER"]),
            styles,
        )
        rows = work.run(species, address, job.part(0.02, 0.95))
        if path := outputs.path("RICHNESS"):
            highest = work.richness(rows, path, job.part(0.95, 1))
            outputs.style_raster("RICHNESS", PALETTES["suitability"]._replace(high=max(1, highest)))
        outputs.table("SUMMARY", rows, batch.SUMMARY_COLUMNS)
        failed = sum(bool(row["failure"]) for row in rows)
        outputs.numbers({"MODELLED": len(rows) - failed, "FAILED": failed})
