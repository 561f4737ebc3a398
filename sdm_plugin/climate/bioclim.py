"""Bioclimatic variables from monthly climate: dismo's 19, and the nine of Liao et al. (2024)."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import later, tr
from ..options import Option, Settings
from ..rasters.layers import Layer
from ..rasters.stack import Stack, Tile
from ..rasters.tiles import RasterOutput, write_rasters
from .variables import report_crossed, twelve_months, uncross

SUMMER_MONTHS = Option("SUMMER_MONTHS", later("Months of summer, for seasonal variables"), "6,7,8")
WINTER_MONTHS = Option("WINTER_MONTHS", later("Months of winter, for seasonal variables"), "12,1,2")
INPUT_KINDS = {"TMIN": "tmin", "TMAX": "tmax", "PRECIPITATION": "prec"}
BIOCLIM_NAMES = tuple(f"bio{number}" for number in range(1, 20))
SEASONAL_NAMES = ("Tmean", "Twrm", "Tcld", "Tsmr", "Twnt", "Tdif", "Pann", "Psmr", "Pwnt")
_CHUNK = 4096  # cells at a time, to stay in the processor's cache


def bioclim(tmin: np.ndarray, tmax: np.ndarray, rain: np.ndarray) -> np.ndarray:
    """(19, cells) from three arrays of (12, cells). BIO3 is NaN where BIO7 is 0."""
    mean = (tmin + tmax) / 2
    heat, wetness = _quarters(mean) / 3, _quarters(rain)
    daily_range, hottest, coldest = (tmax - tmin).mean(axis=0), tmax.max(axis=0), tmin.min(axis=0)
    yearly_range = hottest - coldest
    cells = np.arange(mean.shape[1])
    wet, dry, warm, cold = (
        (choose(quarters, axis=0), cells)
        for quarters in (wetness, heat)
        for choose in (np.argmax, np.argmin)
    )
    return np.array(
        [
            mean.mean(axis=0),
            daily_range,
            100 * daily_range / np.where(yearly_range > 0, yearly_range, np.nan),
            100 * mean.std(axis=0, ddof=1),
            *(hottest, coldest, yearly_range),
            *(heat[wet], heat[dry], heat[warm], heat[cold]),
            *(rain.sum(axis=0), rain.max(axis=0), rain.min(axis=0)),
            100 * rain.std(axis=0, ddof=1) / (1 + rain.mean(axis=0)),
            *(wetness[wet], wetness[dry], wetness[warm], wetness[cold]),
        ]
    )


def seasonal(
    tmin: np.ndarray, tmax: np.ndarray, rain: np.ndarray, summer: list[int], winter: list[int]
) -> np.ndarray:
    """SEASONAL_NAMES, as (9, cells). The seasons are indices of months, from 0."""
    mean, hottest, coldest = (tmin + tmax) / 2, tmax.max(axis=0), tmin.min(axis=0)
    return np.array(
        [
            *(mean.mean(axis=0), hottest, coldest),
            *(mean[summer].mean(axis=0), mean[winter].mean(axis=0), hottest - coldest),
            *(rain.sum(axis=0), rain[summer].sum(axis=0), rain[winter].sum(axis=0)),
        ]
    )


def monthly_layers(given: Sequence[Sequence[Layer]]) -> list[Layer]:
    """The bands given for each of INPUT_KINDS, named so that a stack sorts them by month."""
    layers = [
        replace(layer, name=f"{key} {month}")
        for (key, kind), bands in zip(INPUT_KINDS.items(), given)
        for month, layer in enumerate(twelve_months(bands, kind, key), 1)
    ]
    if len({(layer.file.path, layer.band) for layer in layers}) < len(layers):
        raise InputError(
            tr(
                "TMIN, TMAX and PRECIPITATION share bands. Give each its own; mean temperatures "
                "alone cannot give BIO2, 3, 5, 6 or 7."
            )
        )
    return layers


def write_bioclim(
    stack: Stack, path: Path | None, seasonal_path: Path | None, settings: Settings, job: Job
) -> list[np.ndarray]:
    """`stack` holds `monthly_layers`. Returns a preview of each output's first band."""
    seasons = [_months(option, settings) for option in (SUMMER_MONTHS, WINTER_MONTHS)]
    outputs = [RasterOutput(BIOCLIM_NAMES, path)]
    outputs += [RasterOutput(SEASONAL_NAMES, seasonal_path)] if seasonal_path else []

    def compute(tile: Tile) -> tuple[list[np.ndarray], np.ndarray]:
        results = [np.empty((len(output.bands), len(tile.places)), "f4") for output in outputs]
        crossed = 0
        for start in range(0, len(tile.places), _CHUNK):
            part = slice(start, start + _CHUNK)
            rain, tmax, tmin = np.split(tile.values_at(tile.places[part]), 3)
            _refuse_negative(rain)
            crossed += uncross(tmin, tmax)
            results[0][:, part] = bioclim(tmin, tmax, rain)
            if seasonal_path:
                results[1][:, part] = seasonal(tmin, tmax, rain, *seasons)
        return results, np.array([len(tile.places), crossed])

    previews, counts = write_rasters(stack, compute, outputs, job)
    cells, crossed = map(int, np.sum(counts, axis=0))
    if not cells:
        raise InputError(tr("No cell has data in all 36 monthly layers. Check their NoData."))
    if crossed > 12 * cells / 4:
        raise InputError(
            tr(
                "TMIN is above TMAX in {share:.0%} of the values. Check that they are not swapped, "
                "and that they have the same units.",
                share=crossed / (12 * cells),
            )
        )
    report_crossed(crossed, job)
    return previews


def _quarters(months: np.ndarray) -> np.ndarray:
    wrapped = np.concatenate([months, months[:2]])
    return wrapped[:12] + wrapped[1:13] + wrapped[2:]


def _refuse_negative(rain: np.ndarray) -> None:
    """In place, a model's tiny negative amounts become 0."""
    if (lowest := rain.min()) < -1:
        raise InputError(
            tr(
                "PRECIPITATION holds {value:g}. If that marks missing data, declare it as the "
                "raster's NoData value.",
                value=lowest,
            )
        )
    np.maximum(rain, 0, out=rain)


def _months(option: Option, settings: Settings) -> list[int]:
    months: list[int] = []
    for part in re.split(r"[,;\s]+", option(settings).strip()):
        found = re.fullmatch(r"0?([1-9]|1[0-2])(?:-0?([1-9]|1[0-2]))?", part)
        if not found:
            raise InputError(
                tr(
                    "{key} is '{value}'. Give months from 1 to 12, as in 12,1,2 or 12-2.",
                    key=option.key,
                    value=option(settings),
                )
            )
        first, last = int(found[1]), int(found[2] or found[1])
        months += [(first - 1 + step) % 12 for step in range((last - first) % 12 + 1)]
    return sorted(set(months))
