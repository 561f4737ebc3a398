"""Telling a change of units from a change of climate.

Warming moves a predictor's mean and leaves its spread much as it was. Other units change both, by
a known conversion. Another region can change both too, but then the other predictors differ as
well, each by its own amount.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import later, tr
from ..models.model import Model, TrainingValues
from ..options import Option
from ..rasters.grid import Window
from ..rasters.layers import refuse_undeclared_nodata
from ..rasters.stack import Stack
from .matching import bioclim_number

CHECK_UNITS = Option("CHECK_UNITS", later("Stop if a raster seems to be in other units"), True)
SAMPLED_TILES = 64
FEWEST_SAMPLED_CELLS = 5_000
FACTORS = (10, 25.4, 100, 1000, 10_000)  # 25.4 is millimetres to the inch
GROSS_FACTOR = 2000  # such as a flux per second against a monthly total
FROM_CELSIUS = ((1, 273.15), (10, 2731.5), (1.8, 32))
SPREAD_TOLERANCE = 1.5
MOST_WARMING = 12  # °C
CELSIUS = (-75, 60)
# What each bioclimatic temperature can be in °C, anywhere on Earth.
CELSIUS_LIMITS = {**dict.fromkeys((1, 5, 6, 8, 9, 10, 11), CELSIUS), 2: (0, 30), 7: (0, 85)}


class Spread(NamedTuple):
    low: float
    high: float
    mean: float
    sd: float

    @classmethod
    def of(cls, values: np.ndarray) -> Spread:
        return cls(*map(float, (values.min(), values.max(), values.mean(), values.std())))

    @classmethod
    def in_training(cls, known: TrainingValues) -> Spread:
        return cls.of(np.r_[known.presences, known.background])

    def within(self, limits: tuple[float, float]) -> bool:
        return limits[0] <= self.low and self.high <= limits[1]


Pair = tuple[Spread, Spread]  # in training, and in the rasters


def raster_spreads(stack: Stack, job: Job) -> dict[str, Spread]:
    """Of each layer with data, by true area. A large stack is judged from scattered tiles."""

    def measure(window: Window) -> np.ndarray:
        tile = stack.read(window)
        if not len(tile.places):
            return np.empty((0, 6, len(stack.layers)))
        step = len(tile.places) // 20_000 * 2 + 1
        values, areas = tile.values_at(tile.places[::step]), stack.grid.areas_km2(tile.cells)
        weights = areas[::step] * step
        extremes = [
            layer.unpack(np.array([kept.min(), kept.max()]))
            for layer, kept in zip(tile.layers, (s.take(tile.places) for s in tile.stored))
        ]
        sums = [len(areas), weights.sum(), values @ weights, values**2 @ weights]
        return np.array([np.broadcast_arrays(*np.sort(extremes).T, *sums)])

    windows = stack.windows()
    # The golden ratio scatters the tiles whatever the width of the grid.
    order = np.argsort(np.arange(len(windows)) * 0.6180339887 % 1)
    parts = np.empty((0, 6, len(stack.layers)))
    for start in range(0, len(windows), SAMPLED_TILES):
        batch = [windows[index] for index in order[start : start + SAMPLED_TILES]]
        parts = np.concatenate([parts, *job.map(measure, batch)])
        if parts[:, 2, 0].sum() >= FEWEST_SAMPLED_CELLS:
            break
    if not len(parts):
        return {}
    area, total, squares = parts[:, 3:].sum(axis=0)
    mean = total / area
    sd = np.sqrt(np.maximum(squares / area - mean**2, 0))
    columns = np.array([parts[:, 0].min(axis=0), parts[:, 1].max(axis=0), mean, sd]).T
    return {layer.name: Spread(*row) for layer, row in zip(stack.layers, columns.tolist())}


def unit_problems(inputs: Sequence[TrainingValues], found: Mapping[str, Spread]) -> dict[str, str]:
    """A sentence for each predictor that seems to be in other units than in training."""
    pairs = {
        known.name: (Spread.in_training(known), found[known.name])
        for known in inputs
        if not known.categorical and known.name in found
    }
    pairs = {
        name: pair for name, pair in pairs.items() if all(s.sd and s.low < s.high for s in pair)
    }
    rescaled = {name for name, pair in pairs.items() if _rescaled(name, pair)}
    shifted = {name for name, pair in pairs.items() if _other_temperature_scale(name, pair)}
    alike = {name for name, pair in pairs.items() if _ratio(pair) < 2}
    like_training_area = len(rescaled | shifted | alike) >= 0.8 * len(pairs)
    suspects = shifted | _celsius_on_one_side(pairs) | (rescaled if like_training_area else set())
    return {
        name: tr(
            "{name} ran from {trained.low:.4g} to {trained.high:.4g} in training (standard "
            "deviation {trained.sd:.3g}), but runs from {now.low:.4g} to {now.high:.4g} here "
            "({now.sd:.3g}).",
            name=name,
            trained=pair[0],
            now=pair[1],
        )
        for name, pair in pairs.items()
        if name in suspects or _gross(pair)
    }


def refuse_other_units(model: Model, stack: Stack, job: Job) -> None:
    spreads = raster_spreads(stack, job)
    for name, spread in spreads.items():
        refuse_undeclared_nodata(name, spread.low)
    if problems := unit_problems(model.inputs, spreads):
        raise InputError(
            tr(
                "The rasters seem to be in other units than the model. {problems} Convert them to "
                "the training units; or, if the units are the same, set CHECK_UNITS=false.",
                problems=" ".join(problems.values()),
            )
        )


def _narrow_first(pair: Pair) -> list[Spread]:
    return sorted(pair, key=lambda spread: spread.sd)


def _ratio(pair: Pair) -> float:
    narrow, wide = _narrow_first(pair)
    return wide.sd / narrow.sd


def _near(ratio: float, expected: float, tolerance: float = SPREAD_TOLERANCE) -> bool:
    return 1 / tolerance < ratio / expected < tolerance


def _rescaled(name: str, pair: Pair) -> bool:
    """Whether one known factor explains both the spread and the mean."""
    narrow, wide = _narrow_first(pair)
    limits = CELSIUS_LIMITS.get(bioclim_number(name) or 0)
    warming = MOST_WARMING if limits and not wide.within(limits) else 0
    return any(
        _near(_ratio(pair), factor)
        and abs(narrow.mean - wide.mean / factor) <= max(narrow.sd, abs(narrow.mean) / 2, warming)
        for factor in FACTORS
    )


def _gross(pair: Pair) -> bool:
    narrow, wide = _narrow_first(pair)
    return _ratio(pair) > GROSS_FACTOR and abs(wide.mean) > GROSS_FACTOR * abs(narrow.mean)


def _other_temperature_scale(name: str, pair: Pair) -> bool:
    """Whether one side is in °C and the other in kelvins or °F."""
    number = bioclim_number(name)
    if number and CELSIUS_LIMITS.get(number) != CELSIUS:
        return False
    return any(
        celsius.within(CELSIUS)
        and not other.within(CELSIUS)
        and _near(other.sd / celsius.sd, scale, 1.2 if offset == 32 else 2)
        and abs((other.mean - offset) / scale - celsius.mean) < MOST_WARMING
        and other.mean - celsius.mean > MOST_WARMING
        for celsius, other in (pair, pair[::-1])
        for scale, offset in FROM_CELSIUS
    )


def _celsius_on_one_side(pairs: Mapping[str, Pair]) -> set[str]:
    """Temperatures that cannot be °C on one side, when all can be on the other, in any region."""
    limits = {name: CELSIUS_LIMITS.get(bioclim_number(name) or 0) for name in pairs}
    possible = {name: [s.within(own) for s in pairs[name]] for name, own in limits.items() if own}
    for side in (0, 1):
        if all(sides[side] for sides in possible.values()):
            beyond = {name for name, sides in possible.items() if not sides[1 - side]}
            # One temperature alone may be tenths of a degree in a place near freezing.
            if len(possible) > 1 and beyond:
                return beyond
    return set()
