"""A virtual species' niche, stored as a model so that it projects like one."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..logistic import expit
from .plain import Fitted


@dataclass(frozen=True)
class Niche(Fitted):
    """Gaussian responses along axes, rescaled to 0–1 and made a probability by a logistic."""

    weights: np.ndarray  # with the offsets, gives each axis' distance from the optimum in widths
    offsets: np.ndarray
    low: float = 0.0
    high: float = 1.0
    midpoint: float = 0.5
    softness: float = 0.05

    SHAPES = {"weights": "f:axes,predictors", "offsets": "f:axes"}

    def consistent(self, sizes: dict[str, int]) -> bool:
        return self.low < self.high and self.softness > 0

    def suitability(self, values: np.ndarray) -> np.ndarray:
        distances = self.weights @ values + self.offsets[:, None]
        return (np.exp(-0.5 * (distances**2).sum(axis=0)) - self.low) / (self.high - self.low)

    def predict(self, values: np.ndarray, clamp: bool) -> np.ndarray:
        return expit((self.suitability(values) - self.midpoint) / self.softness)
