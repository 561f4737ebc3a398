"""Colour-blind-safe colours, shared by the report and the layer styles."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..language import later

# Okabe and Ito (2008).
LINES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_VIRIDIS = ("#440154", "#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#fde725")
_BLUES = ("#f7fbff", "#c6dbef", "#6baed6", "#2171b5", "#08306b")
_MAGMA = ("#fcfdbf", "#fe9f6d", "#de4968", "#8c2981", "#3b0f70")
_RED_TO_BLUE = ("#b2182b", "#ef8a62", "#f7f7f7", "#67a9cf", "#2166ac")
_DISTINCT = (
    *LINES,
    *("#f0e442", "#332288", "#88ccee", "#44aa99", "#117733", "#999933"),
    *("#ddcc77", "#cc6677", "#882255", "#aa4499", "#bbbbbb", "#663333"),
)


class Palette(NamedTuple):
    """A ramp from `low` to `high`; or, with labels, one colour for each whole number from `low`."""

    title: str
    colours: tuple[str, ...]
    low: float = 0
    high: float = 1
    labels: tuple[str, ...] = ()


PALETTES = {
    "suitability": Palette(later("Relative suitability"), _VIRIDIS),
    "reliability": Palette(later("Reliability as an absence"), _BLUES),
    "uncertainty": Palette(later("Spread between models"), _MAGMA, high=0.5),
    "range": Palette(
        later("Predicted range"),
        ("#dddddd", "#009e73"),
        labels=(later("Unsuitable"), later("Suitable")),
    ),
    "agreement": Palette(later("Share of scenarios"), ("#e8e8e8", *_BLUES[1:])),
    "mess": Palette(later("MESS"), _RED_TO_BLUE, -50, 50),
    "change": Palette(
        later("Range change"),
        ("#d55e00", "#009e73", "#dddddd", "#0072b2"),
        low=-2,
        labels=(later("Lost"), later("Kept"), later("Never suitable"), later("Gained")),
    ),
}


def climate_palette(preview: np.ndarray) -> Palette:
    """Stretched over the values of a preview."""
    known = preview[~np.isnan(preview)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0, 1)
    return Palette("", _VIRIDIS, low, high if high > low else low + 1)


def named_classes(names: Sequence[str]) -> Palette:
    """A colour for each name, numbered from 1."""
    colours = tuple(_DISTINCT[index % len(_DISTINCT)] for index in range(len(names)))
    # Labels are translated and formatted when they are shown.
    labels = tuple(name.replace("{", "{{").replace("}", "}}") for name in names)
    return Palette("", colours, low=1, labels=labels)
