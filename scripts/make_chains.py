"""Writes the shipped modeller files. Usage: scripts/with-qgis python scripts/make_chains.py

Run it on QGIS 3.22, whose files every later version reads.
"""

from dataclasses import replace

from plugin import import_checkout, start_qgis

import_checkout()
from sdm_workbench.processing_provider.chain import Asked, Link, Step, as_model  # noqa: E402
from sdm_workbench.processing_provider.five_steps import five_steps, step_with  # noqa: E402
from sdm_workbench.processing_provider.shipped_chains import (  # noqa: E402
    CHAINS,
    FOLDER,
    FUTURE_LABEL,
)

KEYS = ("PRESENCES", "SPECIES", "PREDICTORS", "CATEGORICAL", "STUDY_AREA", "MODELS", "VALIDATION")
STUDY = {key: Asked(key) for key in (*KEYS, "COUNT", "SEED")}
Chain = tuple[list[Step], dict[Link, str]]


def fivesteps() -> Chain:
    return five_steps({**STUDY, "METHOD": Asked("METHOD")}), {
        Link("reliability", "OUTPUT"): "Reliability",
        Link("threshold", "OUTPUT"): "Sweep",
        Link("absences", "OUTPUT"): "Pseudo-absences",
        Link("fit", "MODEL"): "Model",
        Link("fit", "REPORT"): "Report",
        Link("map", "OUTPUT"): "Suitability",
        Link("map", "RANGE"): "Range",
    }


def comparemethods() -> Chain:
    steps, results, tables = [], {Link("all", "OUTPUT"): "Scores"}, []
    for method in ("similarity", "random", "geographic", "environmental"):
        values = {**STUDY, "DISTANCE_KM": Asked("DISTANCE_KM"), "METHOD": method}
        steps.append(replace(step_with(method, "sdm:workflow", values, {}), title=method))
        column = {"FIELD_NAME": "method", "FIELD_TYPE": 2, "FIELD_LENGTH": 20}
        labelling = {"INPUT": Link(method, "SCORES"), "FORMULA": f"'{method}'", **column}
        steps.append(Step(f"{method}_scores", "native:fieldcalculator", labelling))
        tables.append(Link(f"{method}_scores", "OUTPUT"))
        results[Link(method, "OUTPUT")] = method
    return [*steps, Step("all", "native:mergevectorlayers", {"LAYERS": tuple(tables)})], results


def recordstochange() -> Chain:
    future = {
        "PREDICTORS": Asked("FUTURE_PREDICTORS", FUTURE_LABEL),
        "MODEL": Link("today", "MODEL"),
        **{key: Asked(key) for key in ("STATIC", "MAPPING", "STUDY_AREA")},
    }
    ranges = {"CURRENT": Link("today", "RANGE"), "FUTURE": Link("future", "RANGE")}
    steps = [
        step_with("today", "sdm:workflow", {**STUDY, "METHOD": Asked("METHOD")}, {}),
        Step("future", "sdm:predict", future),
        Step("change", "sdm:rangechange", ranges),
    ]
    return steps, {
        Link("today", "OUTPUT"): "Suitability",
        Link("future", "OUTPUT"): "Future suitability",
        Link("future", "MESS"): "MESS",
        Link("change", "OUTPUT"): "Range change",
        Link("change", "REPORT"): "Report",
    }


if __name__ == "__main__":
    start_qgis()
    for build in (fivesteps, comparemethods, recordstochange):
        path = FOLDER / f"{build.__name__}.model3"
        if not as_model(CHAINS[path.stem][0], *build()).toFile(str(path)):
            raise SystemExit(f"Cannot write {path}")
