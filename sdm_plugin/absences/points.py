"""Drawn points as rows that carry their kind and recipe, and the way back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from ..errors import InputError
from ..language import tr
from ..records.records import Records
from ..sites import Sites
from .draws import ABSENCE_KINDS, ALL_METHODS, BY_SIMILARITY, Recipe
from .similarity import COMBINATIONS

# No name is longer than the ten characters that a Shapefile keeps.
LABELS = ("sdm_kind", "method", "combine", "bias")
NUMBERS = ("threshold", "dist_km", "max_km", "replicate", "from_cells")


@dataclass(frozen=True)
class Drawn:
    recipe: Recipe
    replicates: Sequence[Sites]
    from_cells: int

    def rows(self) -> Iterator[dict[str, Any]]:
        shared = {
            "sdm_kind": self.recipe.kind,
            **asdict(self.recipe),
            "from_cells": self.from_cells,
        }
        for replicate, sites in enumerate(self.replicates, 1):
            for x, y in zip(sites.x.tolist(), sites.y.tolist()):
                yield {"x": x, "y": y, "replicate": replicate, **shared}


def carried_kind(records: Records) -> str | None:
    """The kind that points say they are; None for points from elsewhere."""
    kinds = set(records.columns.get("sdm_kind", ())) & set(ABSENCE_KINDS)
    if len(kinds) > 1:
        raise InputError(
            tr("{table} mixes kinds of absence. Keep one, or set ABSENCE_KIND.", table=records.name)
        )
    if kinds:
        return kinds.pop()
    return "surveyed" if records.absent.any() else None


def drawn_here(records: Records) -> bool:
    return all(name in records.columns for name in (*LABELS, *NUMBERS))


def carried_replicates(records: Records) -> list[Records]:
    if not drawn_here(records):
        return [records]
    numbers = np.nan_to_num(records.columns["replicate"], nan=1)
    return [records[numbers == number] for number in np.unique(numbers)]


def carried_recipe(records: Records) -> Recipe | None:
    """The one recipe that all the points carry, if it can be followed again."""
    if not drawn_here(records):
        return None
    shared = [np.unique(records.columns[field.name]) for field in fields(Recipe)]
    if any(len(values) != 1 for values in shared):
        return None
    recipe = Recipe(*(values.tolist()[0] for values in shared))
    unexplained = recipe.method in BY_SIMILARITY and recipe.combine not in COMBINATIONS
    return None if recipe.method not in ALL_METHODS or unexplained else recipe
