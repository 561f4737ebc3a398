"""Modelling a group of species on one region, with one pass over the rasters for all their maps."""

from __future__ import annotations

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..absences.region import Region
from ..errors import InputError
from ..job import Job
from ..language import tr
from ..models.model_file import save_model
from ..models.prediction import Mapper, map_together
from ..models.training import SCORE_COLUMNS, Training
from ..models.training_set import FEWEST_PRESENCES
from ..options import Settings
from ..rasters.stack import Stack
from ..sites import Sites
from ..study import Study
from ..workflow import train_study

Row = dict[str, Any]
FILES = ("model.sdm", "scores.csv", "suitability.tif", "range.tif")


@dataclass(frozen=True)
class Species:
    name: str
    presences: Sites


def model_group(
    region: Region,
    mapped: Stack,
    group: Sequence[Species],
    folders: Sequence[Path],
    settings: Settings,
    job: Job,
) -> list[Row]:
    """Write each species' FILES into its folder. Its row says why, if it could not be modelled."""

    def attempt(item: tuple[Species, Path]) -> Mapper | str:
        species, folder = item
        try:
            training = _train(region, species, settings, job.within_worker())
            save_model(training.model, folder / "model.sdm")
        except InputError as error:
            return str(error)
        with (folder / "scores.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(SCORE_COLUMNS))
            writer.writeheader()
            writer.writerows(
                {k: "" if v != v else v for k, v in row.items()} for row in training.scores
            )
        summaries[species.name] = {
            **{key.lower(): value for key, value in training.summary.items()},
            "warnings": " ".join(text for text, warning in training.model.record["log"] if warning),
        }
        paths = {product: folder / f"{product}.tif" for product in ("suitability", "range")}
        return Mapper(training.model, mapped, paths, settings, job.within_worker(), only_saved=True)

    summaries: dict[str, Mapping[str, Any]] = {}
    outcomes = list(job.part(0, 0.6).map(attempt, list(zip(group, folders))))
    mappers = [own for own in outcomes if isinstance(own, Mapper)]
    if mappers:
        map_together(mappers, mapped, job.part(0.6, 1))
    rows = []
    for species, outcome in zip(group, outcomes):
        row: Row = {"species": species.name, "presences": len(species.presences)}
        if isinstance(outcome, str):
            rows.append({**row, "failure": outcome})
        else:
            rows.append({**row, **summaries[species.name], "range_km2": outcome.area("range")})
    return rows


def _train(region: Region, species: Species, settings: Settings, job: Job) -> Training:
    if len(species.presences) < FEWEST_PRESENCES:
        raise InputError(
            tr(
                "It has {count} usable cells, and {fewest} are needed.",
                count=len(species.presences),
                fewest=FEWEST_PRESENCES,
            )
        )
    training, sweep = train_study(Study(region, species.presences, settings), job)
    training.annotate(species.name, sweep, job, explained=True)
    return training
