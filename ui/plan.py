"""The steps that the user's choices call for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..processing_provider.chain import Link, Step, taken_by
from ..processing_provider.five_steps import MODEL, five_steps, step_with
from ..sdm_plugin.absences.draws import BY_SIMILARITY, METHOD
from ..sdm_plugin.models.training import MODELS

Choices = Mapping[str, Any]  # by parameter key; what is left at its default is absent
FUTURE = "FUTURE_"  # before the keys that are meant for the projection
COLUMN_KEYS = ("X_FIELD", "Y_FIELD", "SPECIES_FIELD", "STATUS_FIELD")
READING_KEYS = (*COLUMN_KEYS, "SPECIES", "POOL_SPECIES")


def by_similarity(choices: Choices) -> bool:
    return METHOD(choices) in BY_SIMILARITY


def plan(choices: Choices, members: int = 0) -> dict[str, Step]:
    """Every step that a page may ask for. `members` counts the fitted models, once known."""
    first, values = _cleaning(choices)
    steps = five_steps(values, by_similarity(choices))
    drawn = {"SUITABILITY": Link("map", "OUTPUT"), "MODEL": MODEL}
    if members > 1:
        steps[-1].files["UNCERTAINTY"] = "uncertainty.tif"
        drawn["UNCERTAINTY"] = Link("map", "UNCERTAINTY")
    if by_similarity(choices):
        drawn["SWEEP"] = Link("threshold", "OUTPUT")
    written = {"REPORT": "report.html", "FIGURES": "figures.zip"}
    steps += [
        *first,
        step_with("species", "sdm:listspecies", choices, {"OUTPUT": "species.csv"}),
        step_with("check", "sdm:checkdata", values, {"OUTPUT": "presences.gpkg"}),
        step_with("report", "sdm:report", values, written, **drawn, FIGURE_FORMATS=["svg"]),
        *_projection(choices, MODEL, Link("map", "RANGE")),
    ]
    return {step.name: step for step in steps}


def in_few_calls(choices: Choices, projected: bool) -> list[Step]:
    """The same study with sdm:workflow in place of the five steps, for the command line."""
    steps, values = _cleaning(choices)
    files = {"OUTPUT": "suitability.tif", "RANGE": "range.tif", "MODEL": "model.sdm"}
    steps.append(step_with("study", "sdm:workflow", values, {**files, "REPORT": "report.html"}))
    if projected:
        steps += _projection(choices, Link("study", "MODEL"), Link("study", "RANGE"))[1:]
    return steps


def experiment_values(choices: Choices) -> dict[str, Any]:
    """The study's method and models beside random pseudo-absences, on virtual species."""
    unused = ("PRESENCES", "REPLICATES", *READING_KEYS)  # there, replicates are of whole studies
    values = {key: value for key, value in choices.items() if key not in unused}
    return {
        **taken_by("sdm:experiment", values),
        "METHODS": list(dict.fromkeys([METHOD(choices), "random"])),
        "MODELS": list(MODELS(choices)),
        "MODELS_AS": "ensemble" if len(MODELS(choices)) > 1 else "separately",
    }


def leading_to(steps: Mapping[str, Step], *goals: str) -> list[Step]:
    """The goals and all that they need, each after its needs."""
    ordered: dict[str, Step] = {}
    for goal in goals:
        needs = leading_to(steps, *(link.step for link in steps[goal].links))
        ordered.update({step.name: step for step in (*needs, steps[goal])})
    return list(ordered.values())


def compares_ranges(choices: Choices) -> bool:
    return not choices.get("SAVED_MODEL") and not choices.get("OTHER_PLACE")


def _cleaning(choices: Choices) -> tuple[list[Step], Choices]:
    """The cleaning step, if it is asked for, and the values that later steps then take."""
    if not choices.get("CLEAN"):
        return [], choices
    files = {"OUTPUT": "cleaned.gpkg", "REJECTED": "rejected.gpkg"}
    values = {key: value for key, value in choices.items() if key not in COLUMN_KEYS}
    values.update(PRESENCES=Link("clean", "OUTPUT"))
    # The essential columns have standard names, so later steps need not be told which is which.
    return [step_with("clean", "sdm:clean", choices, files, COLUMNS="essential")], values


def _projection(choices: Choices, model: Link, current: Link) -> list[Step]:
    values = {k.removeprefix(FUTURE): v for k, v in choices.items() if k.startswith(FUTURE)}
    values["MODEL"] = choices.get("SAVED_MODEL", model)
    if choices.get("HOLD_CONSTANT"):
        values["STATIC"] = choices.get("PREDICTORS", []) + choices.get("CATEGORICAL", [])
    maps = {"OUTPUT": "projected.tif", "RANGE": "projected_range.tif", "MESS": "mess.tif"}
    if compares_ranges(choices):
        values.update({k: choices[k] for k in ("STUDY_AREA",) if k in choices})
    steps = [
        step_with("match", "sdm:matchpredictors", values, {"OUTPUT": "matching.csv"}),
        step_with("future", "sdm:predict", values, maps),
    ]
    if compares_ranges(choices):
        ranges = {"CURRENT": current, "FUTURE": Link("future", "RANGE")}
        files = {"OUTPUT": "range_change.tif", "REPORT": "range_change.html"}
        steps.append(Step("change", "sdm:rangechange", ranges, files))
    return steps
