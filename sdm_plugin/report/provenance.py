"""What a report needs to know about a model and the software that made it."""

from __future__ import annotations

import platform
import sys
from typing import Any

import numpy as np
from osgeo import gdal

from .. import VERSION
from ..models.model import Model
from ..rasters.landscape import Landscape


def summary(model: Model) -> dict[str, Any]:
    """Each predictor has its classes, or its least and greatest value, on both sides."""
    predictors = []
    for known in model.inputs:
        row = {"name": known.name, "categorical": known.categorical}
        row["median"] = None if known.categorical else float(np.median(known.presences))
        for side, values in (("presences", known.presences), ("background", known.background)):
            row[side] = (np.unique(values) if known.categorical else values[[0, -1]]).tolist()
        predictors.append(row)
    return {
        "predictors": predictors,
        "members": list(dict.fromkeys(member.name for member in model.members)),
        "range_threshold": model.range_threshold,
    }


def extent(landscape: Landscape) -> dict[str, Any]:
    return {"grid": landscape.stack.grid.describe(), "area_km2": landscape.area_km2}


def versions() -> dict[str, str]:
    """Only libraries already loaded: the others took no part, and are slow to import."""
    found = {"SDM Workbench": VERSION}
    if qgis := sys.modules.get("qgis.core"):
        found["QGIS"] = qgis.Qgis.version()
    found.update(Python=platform.python_version(), GDAL=gdal.__version__)
    names = {"numpy": "NumPy", "scipy": "SciPy", "sklearn": "scikit-learn"}
    for module, name in names.items():
        if version := getattr(sys.modules.get(module), "__version__", None):
            found[name] = version
    return found
