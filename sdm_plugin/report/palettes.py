"""Colour-blind-safe colours, shared by the report and the layer styles."""

from __future__ import annotations

from typing import NamedTuple

from ..language import later

# Okabe and Ito (2008).
LINES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_VIRIDIS = ("#440154", "#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#fde725")
_BLUES = ("#f7fbff", "#c6dbef", "#6baed6", "#2171b5", "#08306b")
_MAGMA = ("#fcfdbf", "#fe9f6d", "#de4968", "#8c2981", "#3b0f70")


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
}
