"""The factors of an experiment and their levels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

from ..absences import draws
from ..absences.sweep import REPEATS
from ..errors import InputError
from ..language import later, tr
from ..models.training import MODELS as TRAINED_MODELS
from ..options import Option, Settings, numbers_in, parse_settings
from ..settings import TRAINING_OPTIONS
from ..sites import Predictor
from .species import BREADTH, NICHE_OPTIONS

SPECIES_COUNT = Option(
    "SPECIES_COUNT", later("Virtual species for each prevalence"), 5, 1, 1000, advanced=False
)
PREVALENCES = Option(
    "PREVALENCES", later("Prevalences, separated by commas"), "0.1,0.4", advanced=False
)
SAMPLE_SIZES = Option(
    "SAMPLE_SIZES", later("Numbers of presences (0 for all real records)"), "30,100", advanced=False
)
PREDICTOR_SETS = Option(
    "PREDICTOR_SETS", later("Predictor sets, such as: all; bio1,bio12; pca:3"), "all"
)
METHODS = Option(
    "METHODS",
    later("Pseudo-absence methods"),
    ("auto", "random"),
    choices=draws.ALL_METHODS,
    many=True,
    advanced=False,
)
COUNTS = Option("COUNTS", later("Numbers of pseudo-absences, such as: 1000, 10000, 3x"), "10000")
WEIGHTINGS = Option(
    "WEIGHTINGS",
    later("Weighting of absences"),
    ("weighted",),
    choices=("weighted", "unweighted"),
    many=True,
)
MODELS = replace(TRAINED_MODELS, label=later("Models"), default=("GLM",))
MODELS_AS = Option(
    "MODELS_AS",
    later("Run the models"),
    "separately",
    choices=("separately", "ensemble", "both"),
    advanced=False,
)
VARIANTS = Option(
    "VARIANTS", later("More models, such as: BPNN: MODELS=GNNA GNNA_SEARCH=off; …"), None, kind=str
)
REPLICATES = Option("REPLICATES", later("Replicates"), 2, 1, 1000, advanced=False)
SAME_PRESENCES = Option("SAME_PRESENCES", later("Replicate only the pseudo-absences"), False)
OPTIMUM_OF = Option(
    "OPTIMUM_OF", later("Predictor whose fitted optimum is recorded"), None, kind=str
)
MOST_FITS = 200_000
_FIXED = ("MODELS", "VALIDATION", "PRESET", "WEIGHTED", "PCA", "PCA_AXES", "BLOCK_KM")
DESIGN_OPTIONS = (
    SPECIES_COUNT,
    PREVALENCES,
    replace(BREADTH, default="wide"),
    SAMPLE_SIZES,
    METHODS,
    MODELS,
    MODELS_AS,
    REPLICATES,
    PREDICTOR_SETS,
    COUNTS,
    WEIGHTINGS,
    VARIANTS,
    SAME_PRESENCES,
    OPTIMUM_OF,
    *(option for option in NICHE_OPTIONS if option is not BREADTH),
    draws.COMBINE,
    draws.DISTANCE_KM,
    draws.MAX_DISTANCE_KM,
    REPEATS,
    *(option for option in TRAINING_OPTIONS if option.key not in _FIXED),
)
FACTORS = {
    "prevalence": later("Prevalence"),
    "training_area": later("Training area"),
    "sampling": later("Sampling"),
    "sample_size": later("Number of presences"),
    "predictors": later("Predictor set"),
    "method": later("Pseudo-absence method"),
    "count": later("Number of pseudo-absences"),
    "weighting": later("Weighting"),
    "model": later("Model"),
}


class Sample(NamedTuple):
    """One set of presences with one set of predictors: the unit of work, and of resuming."""

    replicate: int
    training_area: str
    species: str
    sampling: str
    sample_size: int
    predictors: str


@dataclass(frozen=True)
class Design:
    samples: list[Sample]
    predictor_sets: dict[str, tuple[list[int], dict[str, Any]]]  # rows of the stack, and settings
    draws: list[tuple[dict[str, str], dict[str, Any]]]  # levels, and their settings
    models: dict[str, dict[str, Any]]

    @property
    def fits(self) -> int:
        return len(self.samples) * len(self.draws) * len(self.models)

    @classmethod
    def of(
        cls,
        settings: Settings,
        predictors: Sequence[Predictor],
        species: Sequence[str],
        areas: Sequence[str],
        biased: bool,
    ) -> Design:
        sizes = numbers_in(SAMPLE_SIZES, settings)
        if not sizes or any(size % 1 or size < 0 or 0 < size < 3 for size in sizes):
            raise InputError(tr("SAMPLE_SIZES must be whole numbers of 3 or more, or 0 for all."))
        sets = {
            text: _predictor_set(text, predictors) for text in _parts(PREDICTOR_SETS, settings, ";")
        }
        levels: list[Sequence[Any]] = [range(1, REPLICATES(settings) + 1), areas, species]
        levels += [
            ("even", "biased")[: 1 + biased],
            list(dict.fromkeys(map(int, sizes))),
            list(sets),
        ]
        crossed = product(
            dict.fromkeys(METHODS(settings)),
            _parts(COUNTS, settings, ","),
            dict.fromkeys(WEIGHTINGS(settings)),
        )
        drawing = [
            (
                {"method": m, "count": c, "weighting": w},
                {"METHOD": m, "WEIGHTED": w == "weighted", **_count(c)},
            )
            for m, c, w in crossed
        ]
        models = _models(settings)
        fits = math.prod(map(len, levels)) * len(drawing) * len(models)
        if not 0 < fits <= MOST_FITS:
            raise InputError(
                tr(
                    "This design has {fits:,} fits. Give it between 1 and {most:,}.",
                    fits=fits,
                    most=MOST_FITS,
                )
            )
        return cls([Sample(*own) for own in product(*levels)], sets, drawing, models)


def _parts(option: Option, settings: Settings, separator: str) -> list[str]:
    parts = (part.strip() for part in (option(settings) or "").split(separator))
    return list(dict.fromkeys(part for part in parts if part))


def _predictor_set(text: str, predictors: Sequence[Predictor]) -> tuple[list[int], dict[str, Any]]:
    rows = {predictor.name.casefold(): index for index, predictor in enumerate(predictors)}
    word, _, axes = text.casefold().partition(":")
    if word == "all":
        return list(rows.values()), {}
    if word == "pca" and (axes.strip() or "0").isdecimal():
        return list(rows.values()), {"PCA": "varimax", "PCA_AXES": int(axes or 0)}
    names = {name.strip() for name in text.casefold().split(",")}
    if not names <= set(rows):
        raise InputError(
            tr(
                "PREDICTOR_SETS holds '{text}'. Give all, pca:N, or names from: {names}.",
                text=text,
                names=", ".join(rows),
            )
        )
    return sorted(rows[name] for name in names), {}


def _count(text: str) -> dict[str, Any]:
    option = draws.COUNT_PER_PRESENCE if text.endswith("x") else draws.COUNT
    return {option.key: replace(option, key="COUNTS").parse([text.removesuffix("x")])}


def _models(settings: Settings) -> dict[str, dict[str, Any]]:
    names, how = tuple(dict.fromkeys(MODELS(settings))), MODELS_AS(settings)
    # A cut-off is for choosing an ensemble's members, not for refusing a model on trial.
    alone = {"SCORE_CUTOFF": None, "ENSEMBLE": "mean"}
    models: dict[str, dict[str, Any]] = {}
    if how != "ensemble" or len(names) == 1:
        models = {name: {**alone, "MODELS": (name,)} for name in names}
    if how != "separately" and len(names) > 1:
        models["ensemble"] = {"MODELS": names}
    allowed = [
        TRAINED_MODELS,
        *(own for own in TRAINING_OPTIONS if own.key not in (*_FIXED, "SEED")),
    ]
    for text in _parts(VARIANTS, settings, ";"):
        name, _, pairs = (part.strip() for part in text.partition(":"))
        if not pairs or name in models:
            raise InputError(
                tr(
                    "VARIANTS holds '{text}'. Write a new name, a colon and KEY=value pairs.",
                    text=text,
                )
            )
        given = dict(pair.partition("=")[::2] for pair in pairs.split())
        models[name] = {"MODELS": names, **parse_settings(allowed, given)}
    return models
