"""Predictors as the numeric columns that a model sees."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np

from .plain import Plain, within


@dataclass(frozen=True)
class Coding(Plain):
    """A column is a rescaled predictor, or the 0/1 indicator of the class held in `centre`."""

    source: np.ndarray
    is_class: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    low: np.ndarray  # the training range
    high: np.ndarray

    SHAPES = {
        "source": "i:columns",
        "is_class": "b:columns",
        **dict.fromkeys(("centre", "scale", "low", "high"), "f:columns"),
    }

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, which: np.ndarray) -> Coding:
        return Coding(*(getattr(self, field.name)[which] for field in fields(self)))

    def consistent(self, sizes: dict[str, int]) -> bool:
        return within(self.source, sizes["predictors"]) and bool((self.scale > 0).all())

    def columns(self, values: np.ndarray, clamp: bool = False) -> np.ndarray:
        columns = values[self.source]
        for index, column in enumerate(columns):
            if self.is_class[index]:
                column[:] = column == self.centre[index]
                continue
            if clamp:
                np.clip(column, self.low[index], self.high[index], out=column)
            column -= self.centre[index]
            column /= self.scale[index]
        return columns
