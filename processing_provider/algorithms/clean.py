from __future__ import annotations

from ...sdm_plugin.chance import SEED
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.options import Option
from ...sdm_plugin.records import cleaning
from ...sdm_plugin.records.cleaned_rows import cleaned_rows
from .. import parameters
from ..algorithm import Algorithm, Run
from ..styles import POINT_STYLE

COLUMNS = Option(
    "COLUMNS",
    later("Columns to copy (auto copies all, up to 50,000 records)"),
    "auto",
    choices=("auto", "all", "essential"),
)


class Clean(Algorithm):
    NAME = "clean"
    TITLE = later("Clean and thin records")
    GROUP = "data"
    HELP = later(
        "Prepares a raw GBIF or iNaturalist download, or any other records, for modelling.\n"
        "It rejects missing, zero and impossible coordinates, records marked absent, fossils, "
        "captive, old and imprecise records, duplicates, and points off the rasters. A record "
        "that gives no date or uncertainty is kept. Environmental outliers are flagged. Thinning "
        "is by raster cell or by km. Each species is treated on its own, and every rejected "
        "record comes out with its reason."
    )
    OPTIONS = (
        cleaning.MIN_YEAR,
        cleaning.MAX_UNCERTAINTY_KM,
        cleaning.THIN_KM,
        cleaning.THIN_BY_CELL,
        cleaning.DROP_FOSSILS,
        cleaning.DROP_CAPTIVE,
        cleaning.DROP_OUTLIERS,
        COLUMNS,
        SEED,
    )
    NUMBERS = ("KEPT", "DROPPED")

    def input_parameters(self) -> list[parameters.Parameter]:
        return [*parameters.presences(), *parameters.predictors(optional=True)]

    def output_parameters(self) -> list[parameters.Parameter]:
        return [
            parameters.points_output("OUTPUT", tr("Clean records")),
            parameters.points_output("REJECTED", tr("Rejected records"), optional=True),
        ]

    def compute(self, run: Run) -> None:
        inputs = run.inputs
        stack = inputs.optional_stack()
        table = inputs.table("PRESENCES", inputs.choices.recognises)
        cleaned = cleaning.clean(table, inputs.choices, stack, run.settings, run.job.part(0, 0.7))
        many = len(cleaned.records) > 50_000
        copy_all = {"auto": not many, "all": True, "essential": False}[COLUMNS(run.settings)]
        if COLUMNS(run.settings) == "auto" and many:
            run.job.note(
                tr("For speed, only the essential columns are copied. COLUMNS=all copies all.")
            )
        for key, kept, colour in (
            ("OUTPUT", True, "0,114,178,255"),
            ("REJECTED", False, "213,94,0,255"),
        ):
            if run.outputs.wants(key):
                columns, rows = cleaned_rows(cleaned, kept, table if copy_all else None)
                records = cleaned.records[cleaned.kept == kept]
                run.outputs.records(key, columns, rows, table, records, cleaned.crs)
                run.outputs.style(key, POINT_STYLE.format(colour=colour, size=1.6))
        run.outputs.numbers({"KEPT": cleaned.kept.sum(), "DROPPED": (~cleaned.kept).sum()})
