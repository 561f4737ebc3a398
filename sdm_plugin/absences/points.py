"""Drawn points as rows that carry their kind and recipe, and the way back."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import InputError
from ..language import tr
from ..records.records import Records
from ..sites import Sites
from .draws import ABSENCE_KINDS, METHODS, Recipe
from .similarity import COMBINATIONS

# No name is longer than the ten characters that a Shapefile keeps.
LABELS = ("sdm_kind", "method", "combine")
NUMBERS = ("threshold", "dist_km", "replicate", "from_cells")


@dataclass(frozen=True)
class Drawn:
    recipe: Recipe
    replicates: Sequence[Sites]
    from_cells: int

    @property
    def fields(self) -> dict[str, Any]:
        """The attributes that every point shares, after its x, y and replicate."""
        recipe = self.recipe
        return {
            "sdm_kind": recipe.kind,
            "method": recipe.method,
            "combine": recipe.combine,
            "threshold": recipe.threshold,
            "dist_km": recipe.distance_km,
            "from_cells": self.from_cells,
        }

    def rows(self) -> Iterator[dict[str, Any]]:
        shared = self.fields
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


def carried_recipe(records: Records) -> Recipe | None:
    """The one recipe that all the points carry, if it can be followed again."""
    if not all(name in records.columns for name in (*LABELS, *NUMBERS)):
        return None
    shared = [
        np.unique(records.columns[name]) for name in ("method", "threshold", "combine", "dist_km")
    ]
    if any(len(values) != 1 for values in shared):
        return None
    recipe = Recipe(*(values.tolist()[0] for values in shared))
    by_similarity = recipe.method in ("auto", "similarity")
    if recipe.method not in METHODS or (by_similarity and recipe.combine not in COMBINATIONS):
        return None
    return recipe
