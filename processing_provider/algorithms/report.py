from __future__ import annotations

import math
from typing import Any

import numpy as np
from qgis.core import QgsProcessingParameterFileDestination, QgsProcessingParameterRasterLayer

from ...sdm_plugin.errors import InputError
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.models.prediction import Maps
from ...sdm_plugin.options import Option
from ...sdm_plugin.records.locate import locate
from ...sdm_plugin.records.tables import with_columns
from ...sdm_plugin.report.finished_map import FinishedMap
from ...sdm_plugin.report.provenance import summary
from ...sdm_plugin.report.study_report import study_report
from .. import parameters
from ..algorithm import Algorithm, Run
from ..figure_files import write_figures

FIGURE_FORMATS = Option(
    "FIGURE_FORMATS", later("Figure formats"), ("svg", "png"), choices=("svg", "png"), many=True
)


class Report(Algorithm):
    NAME = "report"
    TITLE = later("Write a report and its figures")
    GROUP = "evaluation"
    HELP = later(
        "Writes the report of a saved model: data, scores, importance, response curves, a methods "
        "paragraph and an ODMAP table. Give the model's maps, its presences and the sweep to have "
        "them drawn too.\n"
        "The figures can also be saved in a ZIP file, as SVG and as PNG at 300 dpi."
    )
    OPTIONS = (FIGURE_FORMATS,)

    def input_parameters(self) -> list[parameters.Parameter]:
        maps = {"SUITABILITY": tr("Suitability"), "UNCERTAINTY": tr("Uncertainty")}
        return [
            parameters.model_input(),
            *(
                QgsProcessingParameterRasterLayer(k, text, optional=True)
                for k, text in maps.items()
            ),
            parameters.table("SWEEP", tr("Sweep"), optional=True),
            *parameters.presences(optional=True),
        ]

    def output_parameters(self) -> list[parameters.Parameter]:
        figures = QgsProcessingParameterFileDestination(
            "FIGURES", tr("Figures"), tr("ZIP files (*.zip)"), None, True, False
        )
        return [parameters.report_output(), figures]

    def compute(self, run: Run) -> None:
        model = run.inputs.model()
        record = {**summary(model), **model.record}
        if run.inputs.value("SWEEP") is not None:
            record["sweep"] = _sweep(run)
        maps, presences = _maps(run, model.range_threshold), None
        if maps and run.inputs.value("PRESENCES") is not None:
            stack = run.inputs.stack(run.inputs.bands("SUITABILITY"))
            presences = locate(run.inputs.presences(), stack, run.job.part(0.5, 0.6))
        page = study_report(record, maps, presences)
        if path := run.outputs.path("REPORT"):
            page.write(path)
        if path := run.outputs.path("FIGURES"):
            write_figures(page.figures, FIGURE_FORMATS(run.settings), path, run.job)


def _maps(run: Run, threshold: float) -> Maps | None:
    if (layer := run.inputs.band("SUITABILITY")) is None:
        return None
    found = FinishedMap.read(layer, run.job.part(0, 0.3), [threshold])
    if not found.km2 or np.nanmin(found.preview) < 0 or np.nanmax(found.preview) > 1:
        raise InputError(tr("SUITABILITY must hold values from 0 to 1. Make it with sdm:predict."))
    in_range = np.heaviside(found.preview - np.float32(threshold), 1)
    previews = {"suitability": found.preview, "range": in_range}
    if layer := run.inputs.band("UNCERTAINTY"):
        previews["uncertainty"] = FinishedMap.read(layer, run.job.part(0.3, 0.5)).preview
    return Maps(found.grid, previews, threshold, found.km2, float(found.km2_reaching[0]), 0)


def _sweep(run: Run) -> list[dict[str, Any]]:
    numbers = ("threshold", "cells", "pei", "sensitivity", "tss", "auc", "criterion")
    table = run.inputs.table("SWEEP", with_columns(numbers))
    floats, (statuses,) = table.read(
        [table.column(name) for name in numbers], [table.column("status")], run.job
    )
    rows = [
        {**dict(zip(numbers, map(float, values))), "status": status}
        for *values, status in zip(*floats, statuses)
    ]
    if not {"chosen"} <= set(statuses) <= {"chosen", "tested", "skipped"}:
        raise InputError(tr("SWEEP marks no threshold as chosen. Make it with sdm:peithreshold."))
    return [{**r, "cells": int(r["cells"]) if math.isfinite(r["cells"]) else None} for r in rows]
