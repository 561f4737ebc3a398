"""The `sdm` provider."""

from __future__ import annotations

import pkgutil
from importlib import import_module

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from . import algorithms
from .algorithm import ICON, Algorithm
from .shipped_chains import CHAINS, ShippedChain


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "sdm"

    def name(self) -> str:
        return "SDM Workbench"

    def icon(self) -> QIcon:
        return QIcon(ICON)

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def loadAlgorithms(self) -> None:
        """Every file in the algorithms package holds one."""
        for found in pkgutil.iter_modules(algorithms.__path__, algorithms.__name__ + "."):
            import_module(found.name)
        for algorithm in Algorithm.__subclasses__():
            self.addAlgorithm(algorithm())
        for key in CHAINS:
            self.addAlgorithm(ShippedChain(key))
