"""Sorting a heap of future rasters into scenarios, by their folders and names."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError
from ..language import tr
from ..rasters.layers import Layer, natural_order
from .matching import bioclim_number, without_bioclim

MOST_SCENARIOS = 200
_PATHWAY = re.compile(r"(?<![a-z])(?:ssp|rcp)[_-]?\d(?:[-.]?\d){0,2}(?!\d)", re.I)
_PERIOD = re.compile(r"(?<!\d)(?:19|2\d)\d\d(?:[-_](?:19|2\d)\d\d|s)?(?!\d)")
_PROVIDER = re.compile(r"wc2\.\d_[^_]+_(?:bioc?)?|CHELSA|V\.\d\.\d", re.I)


@dataclass(frozen=True)
class Scenario:
    name: str  # safe in a file's name
    layers: list[Layer]

    @property
    def pathway(self) -> str:
        return _first(_PATHWAY, self.name).lower()

    @property
    def period(self) -> str:
        return _first(_PERIOD, self.name)

    @property
    def climate_model(self) -> str:
        return _tidy(_PERIOD.sub("", _PATHWAY.sub("", self.name)))


def group_scenarios(layers: Sequence[Layer]) -> list[Scenario]:
    """A folder is one scenario, unless its files name several or repeat a predictor."""
    folders: dict[Path, list[Layer]] = {}
    for layer in layers:
        folders.setdefault(Path(layer.file.path).absolute().parent, []).append(layer)
    groups: dict[tuple[Path, str], list[Layer]] = {}
    for folder, own in folders.items():
        labels = list(map(_label, own))
        predictors = {bioclim_number(layer.name) or layer.name.casefold() for layer in own}
        dated = {(_first(_PATHWAY, label), _first(_PERIOD, label)) for label in labels}
        if len(predictors) == len(own) and len(dated) == 1 and len(set(labels)) > 1:
            labels = [_tidy("_".join(dated.pop()))] * len(own)
        for layer, label in zip(own, labels):
            groups.setdefault((folder, label), []).append(layer)
    if len(groups) > MOST_SCENARIOS:
        raise InputError(
            tr(
                "FUTURES holds {count:,} scenarios, and the limit is {most}. Split the run.",
                count=len(groups),
                most=MOST_SCENARIOS,
            )
        )
    shared = len(os.path.commonprefix([folder.parts for folder in folders]))
    labels = [label.casefold() for _, label in groups]
    self_explaining = all(map(_PERIOD.search, labels)) and len(set(labels)) == len(labels)
    scenarios: dict[str, Scenario] = {}
    for (folder, label), own in groups.items():
        parts = [] if self_explaining else folder.parts[shared:]
        name = _tidy("_".join([*parts, label])) or _tidy(folder.name)
        while name.casefold() in (*scenarios, "current"):
            name += "+"
        scenarios[name.casefold()] = Scenario(name, own)
    return sorted(scenarios.values(), key=lambda s: (s.pathway, s.period, natural_order(s.name)))


def _label(layer: Layer) -> str:
    """What a file's name says besides its provider and its predictor."""
    stem = Path(layer.file.path).stem
    if bioclim_number(stem):
        stem = without_bioclim(stem)
    else:
        stem = re.sub(rf"(?<![^\W_]){re.escape(layer.name)}(?![^\W_])", "", stem, flags=re.I)
    return _tidy(_PROVIDER.sub("", stem))


def _first(pattern: re.Pattern[str], text: str) -> str:
    return found[0] if (found := pattern.search(text)) else ""


def _tidy(text: str) -> str:
    return re.sub(r"(?:[^\w.-]|_)+", "_", text).strip("_.-")
