"""Generating a virtual species, after the virtualspecies package (Leroy et al. 2016)."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .. import VERSION
from ..chance import generator, lottery
from ..errors import InputError
from ..job import Job
from ..language import later, tr
from ..models.kinds.niche import Niche
from ..models.logistic import expit
from ..models.model import Member, Model, TrainingValues
from ..options import Option, Settings, numbers_in
from ..predictors.pca import principal_components
from ..predictors.selection import varying
from ..rasters.landscape import POOL_SIZE, Landscape
from ..rasters.stack import Stack, Tile
from ..rasters.tiles import RasterOutput, write_rasters
from ..sites import Predictor

BREADTHS = {"any": (0.01, 0.5), "narrow": (0.01, 0.1), "wide": (0.1, 0.5)}  # of an axis' span
PREVALENCE = Option(
    "PREVALENCE",
    later("Share of the area occupied (by chance if not set)"),
    None,
    0.0001,
    0.9999,
    advanced=False,
    kind=float,
)
BREADTH = Option("BREADTH", later("Niche breadth"), "any", choices=tuple(BREADTHS), advanced=False)
RESPONDS_TO = Option(
    "RESPONDS_TO",
    later("Predictors that define the niche (two PCA axes if not set)"),
    None,
    kind=str,
)
MEANS = Option("MEANS", later("Optimum on each axis, separated by commas"), None, kind=str)
WIDTHS = Option(
    "WIDTHS", later("Standard deviation on each axis, separated by commas"), None, kind=str
)
ALPHA = Option(
    "ALPHA", later("Slope parameter of the logistic (nearer 0 is sharper)"), -0.05, -1, -0.0001
)
CONVERSION = Option(
    "CONVERSION",
    later("From probability to range"),
    "bernoulli",
    choices=("bernoulli", "threshold"),
)
NICHE_OPTIONS = (BREADTH, RESPONDS_TO, MEANS, WIDTHS, ALPHA, CONVERSION)


@dataclass(frozen=True)
class VirtualSpecies:
    model: Model

    def occupies(self, cells: np.ndarray, probability: np.ndarray) -> np.ndarray:
        """A cell keeps its luck in every climate, so a range changes only where its chances do."""
        record = self.model.record
        if record["conversion"] == "threshold":
            return probability >= np.float32(self.model.range_threshold)
        return lottery(cells, record["seed"], "occupied", record["number"]) < probability


def generate(landscape: Landscape, settings: Settings, job: Job, number: int = 0) -> VirtualSpecies:
    """The `number`-th species of the landscape's seed."""
    sample, areas = landscape.area_sample(POOL_SIZE)
    predictors, rng = landscape.stack.predictors, generator(landscape.seed, "species", number)
    weights, offsets = _axes(predictors, sample.values, settings, job)
    scores = weights @ sample.values + offsets[:, None]
    low, lower, upper, high = np.percentile(scores, [0, 25, 75, 100], axis=1)
    reach = np.where(upper > lower, 5 * (upper - lower), np.inf)
    spans = np.minimum(high, upper + reach) - np.maximum(low, lower - reach)
    means = _given(MEANS, settings, scores[:, rng.integers(len(sample))])
    widths = _given(WIDTHS, settings, spans * rng.uniform(*BREADTHS[BREADTH(settings)], len(spans)))
    if not (widths > 0).all():
        raise InputError(tr("WIDTHS must all be above 0."))
    niche = Niche(weights / widths[:, None], (offsets - means) / widths, softness=-ALPHA(settings))
    raw = niche.suitability(sample.values)
    if np.ptp(raw) < 1e-12:
        raise InputError(tr("The niche lies outside this landscape. Check MEANS and WIDTHS."))
    niche = replace(niche, low=float(raw.min()), high=float(raw.max()))
    suitability, shares = niche.suitability(sample.values), areas / areas.sum()
    prevalence, sharp = PREVALENCE(settings), CONVERSION(settings) == "threshold"
    midpoint, step = rng.random(), 8.0
    for _ in range(45 if prevalence else 0):
        chances = (
            suitability >= midpoint if sharp else expit((suitability - midpoint) / niche.softness)
        )
        midpoint, step = midpoint + step * np.sign(shares @ chances - prevalence), step / 2
    job.note(
        tr(
            "Niche optimum: {means}; widths: {widths}; logistic midpoint: {midpoint:.4g}.",
            means=", ".join(f"{value:.4g}" for value in means),
            widths=", ".join(f"{value:.4g}" for value in widths),
            midpoint=midpoint,
        )
    )
    seen, likely = sample.values[:, :10_000], np.argsort(-suitability)[: 1 + len(sample) // 100]
    inputs = tuple(
        TrainingValues(
            *own,
            np.unique(row) if own.categorical else np.empty(0),
            np.sort(row[likely]),
            np.sort(some),
        )
        for own, row, some in zip(predictors, sample.values, seen)
    )
    record = {
        "version": VERSION,
        "seed": landscape.seed,
        "number": number,
        "conversion": CONVERSION(settings),
    }
    member = Member("virtual species", replace(niche, midpoint=float(midpoint)))
    return VirtualSpecies(Model(inputs, (member,), "mean", 0.5, record))


def _axes(
    predictors: tuple[Predictor, ...], values: np.ndarray, settings: Settings, job: Job
) -> tuple[np.ndarray, np.ndarray]:
    usable = {predictors[index].name.casefold(): index for index in varying(predictors, values)}
    if RESPONDS_TO(settings):
        names = [name.strip() for name in RESPONDS_TO(settings).split(",")]
        if not all(name.casefold() in usable for name in names):
            raise InputError(
                tr(
                    "RESPONDS_TO must name continuous predictors from: {names}.",
                    names=", ".join(usable),
                )
            )
        return np.eye(len(predictors))[[usable[name.casefold()] for name in names]], np.zeros(
            len(names)
        )
    count = len(numbers_in(MEANS, settings) or numbers_in(WIDTHS, settings)) or min(2, len(usable))
    found = principal_components(predictors, values, count, False, job)
    # In the package's units: standardised predictors, not standardised scores.
    spread = np.sqrt(found.eigenvalues[: len(found.offsets)])
    return found.weights * spread[:, None], found.offsets * spread


def _given(option: Option, settings: Settings, otherwise: np.ndarray) -> np.ndarray:
    given = numbers_in(option, settings)
    if given and len(given) != len(otherwise):
        raise InputError(
            tr(
                "{key} must hold {count} numbers, one for each axis.",
                key=option.key,
                count=len(otherwise),
            )
        )
    return np.array(given) if given else otherwise


def map_species(
    species: VirtualSpecies, stack: Stack, probability: Path | None, occupied: Path | None, job: Job
) -> float:
    """Write the probability of presence and the range. Returns the share of the area occupied."""
    order = [stack.predictors.index(predictor) for predictor in species.model.predictors]

    def realise(tile: Tile) -> tuple[list[np.ndarray], tuple[float, float]]:
        cells, chances = tile.cells, species.model.predict(tile.values[order], job)
        present = np.where(np.isnan(chances), np.nan, species.occupies(cells, chances))
        areas = stack.grid.areas_km2(cells)
        return [chances, present], (areas[present == 1].sum(), areas[present >= 0].sum())

    outputs = [RasterOutput("probability", probability), RasterOutput("range", occupied, "uint8")]
    in_range, mapped = np.sum(write_rasters(stack, realise, outputs, job)[1], axis=0)
    if not mapped:
        raise InputError(tr("No cell has usable data in every raster. Check PREDICTORS."))
    return float(in_range / mapped)
