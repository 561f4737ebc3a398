"""Models with one hidden layer: neural networks, and kernel machines."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...matrices import product
from ..logistic import expit
from .coding import Coding
from .plain import Fitted

_BLOCK = 2**18  # hidden values at a time


def _gaussian(exponent: np.ndarray) -> np.ndarray:
    return np.exp(np.maximum(exponent, -100, out=exponent), out=exponent)


def _laplacian(exponent: np.ndarray) -> np.ndarray:
    # In float32, which takes a third of the time and moves suitability by under 1e-6.
    distance = exponent.astype(np.float32)
    # Rounded at the tip, where the square root would magnify rounding error.
    np.sqrt(np.subtract(1e-3, distance, out=distance), out=distance)
    exponent[:] = np.exp(np.negative(distance, out=distance), out=distance)
    return exponent


ACTIVATIONS = {
    "logistic": expit,
    "gaussian": _gaussian,
    "laplacian": _laplacian,
    "cubic": lambda z: z * z * z,
}


@dataclass(frozen=True)
class Network(Fitted):
    """expit(intercept + output · activation(weights · z + biases − decay·|z|²)).

    A Gaussian kernel is such a unit: exp(−γ|z − c|²) has weights 2γc, bias −γ|c|² and decay γ.
    """

    coding: Coding
    weights: np.ndarray
    biases: np.ndarray
    output: np.ndarray
    intercept: float
    activation: str = "logistic"
    decay: float = 0.0

    SHAPES = {"weights": "f:units,columns", "biases": "f:units", "output": "f:units"}

    @classmethod
    def of_gaussians(
        cls, coding: Coding, centres: np.ndarray, gamma: float, output: np.ndarray, intercept: float
    ) -> Network:
        biases = -gamma * (centres**2).sum(axis=1)
        return cls(coding, 2 * gamma * centres, biases, output, intercept, "gaussian", gamma)

    def consistent(self, sizes: dict[str, int]) -> bool:
        return self.activation in ACTIVATIONS and sizes["units"] > 0

    def predict(self, values: np.ndarray, clamp: bool) -> np.ndarray:
        columns = self.coding.columns(values, clamp)
        blocks = [product(self.output, own) for own in self._hidden(columns)]
        return expit(np.concatenate(blocks) + self.intercept)

    def hidden(self, columns: np.ndarray) -> np.ndarray:
        return np.hstack(list(self._hidden(columns)))

    def _hidden(self, columns: np.ndarray) -> Iterator[np.ndarray]:
        """The units' values, for as many sites at a time as stay in the processor's cache."""
        inputs = np.vstack([columns, np.ones(columns.shape[1]), (columns * columns).sum(axis=0)])
        weights = np.column_stack(
            [self.weights, self.biases, np.full(len(self.biases), -self.decay)]
        )
        step = 1 + _BLOCK // len(weights)
        for start in range(0, inputs.shape[1], step):
            yield ACTIVATIONS[self.activation](product(weights, inputs[:, start : start + step]))
