"""A basis expansion, collapsed to one curve per column: GLM, GAM, MARS, FDA and MaxEnt."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ..logistic import expit
from .coding import Coding
from .plain import Fitted, within

LINKS = {
    "logit": expit,
    "cloglog": lambda eta: -np.expm1(-np.exp(np.minimum(eta, 700))),
    "log": lambda eta: np.exp(np.minimum(eta, 0)),
}


@dataclass(frozen=True)
class Additive(Fitted):
    """link(intercept + a polynomial and a broken line per column + products of two columns)."""

    coding: Coding
    intercept: float
    powers: np.ndarray  # coefficients of z, z², …
    knots: np.ndarray
    heights: np.ndarray
    link: str = "logit"
    pairs: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))
    products: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))  # weight, low, high

    SHAPES = {
        "powers": "f:columns,degree",
        "knots": "f:columns,knots",
        "heights": "f:columns,knots",
        "pairs": "i:pairs,2",
        "products": "f:pairs,3",
    }

    @classmethod
    def of_curves(
        cls,
        coding: Coding,
        intercept: float,
        powers: np.ndarray,
        curves: dict[int, tuple[np.ndarray, np.ndarray]],
    ) -> Additive:
        """`curves` gives the knots and heights of the columns that have a broken line."""
        length = max((len(knots) for knots, _ in curves.values()), default=0)
        lines = np.zeros((2, len(coding), length))
        for column, curve in curves.items():
            lines[:, column] = np.pad(curve, ((0, 0), (0, length - len(curve[0]))), "edge")
        return cls(coding, float(intercept), powers, lines[0], lines[1])

    def consistent(self, sizes: dict[str, int]) -> bool:
        ordered = bool((np.diff(self.knots) >= 0).all())
        return self.link in LINKS and ordered and within(self.pairs, len(self.coding))

    def predict(self, values: np.ndarray, clamp: bool) -> np.ndarray:
        return LINKS[self.link](self.linear_predictor(values, clamp))

    def linear_predictor(self, values: np.ndarray, clamp: bool) -> np.ndarray:
        columns = self.coding.columns(values, clamp)
        eta = np.full(values.shape[1], self.intercept)
        for column, powers, knots, heights in zip(columns, self.powers, self.knots, self.heights):
            if powers.any():
                polynomial = powers[-1] * column
                for coefficient in powers[-2::-1]:
                    polynomial += coefficient
                    polynomial *= column
                eta += polynomial
            if heights.any():
                eta += np.interp(column, knots, heights)
        for (first, second), (weight, low, high) in zip(self.pairs, self.products):
            product = columns[first] * columns[second]
            eta += weight * (product.clip(low, high) if clamp else product)
        return eta
