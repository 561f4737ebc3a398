"""The base of everything that a model file stores."""

from __future__ import annotations

from typing import ClassVar

import numpy as np


class Plain:
    """A dataclass of numbers, text, arrays and other Plain objects.

    SHAPES gives each array's type (f, i or b) and dimensions, such as "f:columns,2". Dimensions
    with the same name must agree. A file is checked against it before anything is computed.
    """

    SHAPES: ClassVar[dict[str, str]] = {}
    BY_NAME: ClassVar[dict[str, type[Plain]]] = {}

    def __init_subclass__(cls) -> None:
        Plain.BY_NAME[cls.__name__] = cls

    @classmethod
    def sizes_within(cls, sizes: dict[str, int]) -> dict[str, int]:
        """The dimensions that the objects inside this one must agree with."""
        return sizes

    def consistent(self, sizes: dict[str, int]) -> bool:
        """Whatever else must hold, such as the range of indices."""
        return True


class Fitted(Plain):
    def predict(self, values: np.ndarray, clamp: bool) -> np.ndarray:
        """Suitability in 0–1 for values of the shape (predictors, sites), none of them missing."""
        raise NotImplementedError


def within(indices: np.ndarray, size: int, lowest: int = 0) -> bool:
    return bool(((indices >= lowest) & (indices < size)).all())
