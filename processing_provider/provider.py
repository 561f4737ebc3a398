"""The `sdm` provider and its list of algorithms."""

from __future__ import annotations

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .algorithm import ICON
from .algorithms.compare_maps import CompareMaps
from .algorithms.evaluate import Evaluate
from .algorithms.fit import Fit
from .algorithms.pei_threshold import PeiThreshold
from .algorithms.predict import Predict
from .algorithms.pseudo_absences import PseudoAbsences
from .algorithms.reliability import Reliability
from .algorithms.workflow import Workflow

ALGORITHMS = (
    Workflow,
    Reliability,
    PeiThreshold,
    PseudoAbsences,
    Fit,
    Predict,
    Evaluate,
    CompareMaps,
)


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
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
