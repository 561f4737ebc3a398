"""One model under many futures: the maps of each, their range change, and their agreement."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Callable

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import tr
from ..models.model import Model
from ..options import Settings
from ..rasters.grid import Grid
from ..rasters.layers import Layer, RasterFile, only_band
from ..rasters.stack import Stack, Tile
from ..rasters.study_area import StudyArea
from ..rasters.tiles import RasterOutput, write_rasters
from .matching import MAPPING, match_predictors, matched_layers
from .project import project
from .range_change import range_change
from .scenario_files import Scenario
from .units import CHECK_UNITS, refuse_other_units

CURRENT = "current"
PathFor = Callable[[str, str], Path]  # from a scenario's name and a product's


@dataclass(frozen=True)
class Setting:
    """What every scenario shares."""

    model: Model
    static: Sequence[Layer]
    area: StudyArea | None
    dem: Layer | None
    zones: Mapping[str, StudyArea]
    settings: Settings


@dataclass(frozen=True)
class Outlook:
    rows: list[dict[str, Any]]  # by scenario, the whole map first and then each zone
    grid: Grid
    agreement: np.ndarray  # a preview
    range_threshold: float


def run_scenarios(
    shared: Setting,
    current: Sequence[Layer],
    scenarios: Sequence[Scenario],
    path_for: PathFor,
    agreement_path: Path | None,
    job: Job,
) -> Outlook:
    job.note(tr("Scenarios: {names}.", names=", ".join(own.name for own in scenarios)))
    everything = [Scenario(CURRENT, list(current)), *scenarios]
    # Every scenario is checked before the first is mapped.
    stacks = [_checked(shared, own, job.part(0, 0)) for own in everything]
    unchecked = {**shared.settings, CHECK_UNITS.key: False}
    ranges: list[Layer] = []
    rows: list[dict[str, Any]] = []
    edges = np.linspace(0, 0.95, len(everything) + 1)
    for scenario, stack, start, end in zip(everything, stacks, edges, edges[1:]):
        with stack, _about(scenario, job.part(start, end)) as part:
            paths = {key: path_for(scenario.name, key) for key in ("suitability", "range", "mess")}
            maps = project(shared.model, stack, paths, unchecked, part.part(0, 0.8))
            ranges.append(only_band(RasterFile(str(paths["range"])), scenario.name))
            if scenario.name == CURRENT:
                continue
            path, last = path_for(scenario.name, "change"), part.part(0.8, 1)
            change = range_change(ranges[0], ranges[-1], path, last, shared.dem, shared.zones)
        keys = ("climate_model", "pathway", "period")
        labels = {"scenario": scenario.name, **{key: getattr(scenario, key) for key in keys}}
        shares = [100 * maps.extrapolated_km2 / maps.mapped_km2, *[np.nan] * len(shared.zones)]
        rows += [
            {**labels, **row, "extrapolated_percent": share}
            for row, share in zip(change.rows(), shares)
        ]
    grid = stacks[0].grid
    agreement = _agreement(scenarios, ranges[1:], grid, agreement_path, job.part(0.95, 1))
    return Outlook(rows, grid, agreement, maps.range_threshold)


@contextmanager
def _about(scenario: Scenario, job: Job) -> Iterator[Job]:
    """Messages and errors say which scenario they concern."""
    try:
        yield job.about(scenario.name)
    except InputError as error:
        raise InputError(f"{scenario.name}: {error}") from error


def _checked(shared: Setting, scenario: Scenario, job: Job) -> Stack:
    mapping = None if scenario.name == CURRENT else MAPPING(shared.settings)
    with _about(scenario, job) as own:
        matches = match_predictors(shared.model.predictors, scenario.layers, shared.static, mapping)
        layers = matched_layers(matches, [*scenario.layers, *shared.static], own)
        if all(match.status == "static" for match in matches):
            raise InputError(tr("None of its rasters is a predictor of the model. Leave them out."))
        with Stack.align(layers, own, shared.area) as stack:
            if CHECK_UNITS(shared.settings):
                refuse_other_units(shared.model, stack, own)
    return stack


def _agreement(
    scenarios: Sequence[Scenario], ranges: Sequence[Layer], grid: Grid, path: Path | None, job: Job
) -> np.ndarray:
    """The share of scenarios that find a cell suitable: of all, then by pathway and period."""
    groups: dict[str, list[int]] = {}
    for index, scenario in enumerate(scenarios):
        name = "_".join(filter(None, ("agreement", scenario.pathway, scenario.period)))
        groups.setdefault(name, []).append(index)
    bands = {"agreement_all": list(range(len(scenarios)))}
    if 1 < len(groups) < len(scenarios):
        bands.update(groups)

    def vote(tile: Tile) -> tuple[list[np.ndarray], None]:
        shares = [sum(map(tile.layer_values, own)) / len(own) for own in bands.values()]
        return [np.array(shares, np.float32)], None

    with Stack([replace(layer, categorical=True) for layer in ranges], grid) as stack:
        output = RasterOutput(list(bands), path)
        return write_rasters(stack, vote, [output], job, np.logical_or.reduce)[0][0]
