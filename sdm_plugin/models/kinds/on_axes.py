"""A model fitted to principal components, which projects from the raw predictors."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .plain import Fitted


@dataclass(frozen=True)
class OnAxes(Fitted):
    weights: np.ndarray  # a categorical predictor passes through, with a weight of 1
    offsets: np.ndarray
    fitted: Fitted

    SHAPES = {"weights": "f:axes,predictors", "offsets": "f:axes"}

    @classmethod
    def sizes_within(cls, sizes: dict[str, int]) -> dict[str, int]:
        return {"predictors": sizes["axes"]}

    def predict(self, values: np.ndarray, clamp: bool) -> np.ndarray:
        return self.fitted.predict(self.weights @ values + self.offsets[:, None], clamp)
