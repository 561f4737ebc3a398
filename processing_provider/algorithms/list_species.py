from __future__ import annotations

import json
from collections import Counter

from qgis.core import QgsProcessingOutputString

from ...sdm_plugin.language import later, tr
from ...sdm_plugin.records.records import read_records
from ...sdm_plugin.records.species import species_of
from .. import parameters
from ..algorithm import Algorithm, Run


class ListSpecies(Algorithm):
    NAME = "listspecies"
    TITLE = later("List the species in a file")
    GROUP = "data"
    HELP = later(
        "Counts the presence records of each species, commonest first. Spellings that differ in "
        "case, author or subspecies count as one. The table's column names are returned as JSON."
    )

    def input_parameters(self) -> list[parameters.Parameter]:
        return [p for p in parameters.presences() if p.name() not in ("SPECIES", "POOL_SPECIES")]

    def output_parameters(self) -> list[parameters.Parameter]:
        self.addOutput(QgsProcessingOutputString("COLUMNS", "COLUMNS"))
        return [parameters.table_output("OUTPUT", tr("Species"))]

    def compute(self, run: Run) -> None:
        choices = run.inputs.choices
        table = run.inputs.table("PRESENCES", choices.recognises)
        # One column is always read, so that a table with unknown names still gives its rows.
        records = read_records(table, choices, run.job, table.header[:1], located=False)
        names = species_of(records.species)
        counts = Counter(names[label] for label in records.species[~records.absent] if label)
        rows = [{"species": name, "records": count} for name, count in counts.most_common()]
        run.outputs.table("OUTPUT", rows, {"species": str, "records": int})
        columns = [name for name in table.header if name not in ("$x", "$y")]
        run.outputs.results["COLUMNS"] = json.dumps(columns, ensure_ascii=False)
