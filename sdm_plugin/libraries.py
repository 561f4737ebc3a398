"""scipy and scikit-learn, imported on first use because start-up is much of a small job."""

from __future__ import annotations

import threading
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

# Their modules import each other in circles, which fail when two threads enter at once.
_one_at_a_time = threading.RLock()


def library(name: str) -> ModuleType:
    with _one_at_a_time:
        return import_module(name)


def kd_tree(points: np.ndarray, **options: Any) -> Any:
    return library("scipy.spatial").cKDTree(points, **options)
