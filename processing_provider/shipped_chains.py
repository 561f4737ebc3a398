"""The modeller files in `chains`, as algorithms of the toolbox."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingModelAlgorithm
from qgis.PyQt.QtGui import QIcon

from ..sdm_plugin.language import later, tr
from .algorithm import GROUPS, ICON

FOLDER = Path(__file__).with_name("chains")
CHAINS = {
    "fivesteps": (
        later("Chain: the five steps"),
        later(
            "Reliability, reliability threshold, pseudo-absences, model and map, as a modeller "
            "chain that keeps each step's output. It gives the same map as sdm:workflow."
        ),
    ),
    "comparemethods": (
        later("Chain: compare pseudo-absence methods"),
        later(
            "Maps one species with similarity, random, geographic and environmental "
            "pseudo-absences, and gathers the scores in one table. All four are tested on the same "
            "folds against the same background."
        ),
    ),
    "recordstochange": (
        later("Chain: from records to range change"),
        later(
            "Fits a model to today's rasters, applies it to future ones, and maps the range that "
            "is lost, kept and gained."
        ),
    ),
}
FUTURE_LABEL = later("Future predictor rasters")


class ShippedChain(QgsProcessingModelAlgorithm):
    """A model under a fixed id, whatever the language of its title."""

    def __init__(self, key: str) -> None:
        super().__init__()
        self.key = key

    def initAlgorithm(self, configuration: dict[str, Any] | None = None) -> None:
        self.fromFile(str(FOLDER / f"{self.key}.model3"))
        for definition in self.parameterDefinitions():
            definition.setDescription(tr(definition.description()))

    def createInstance(self) -> ShippedChain:
        return ShippedChain(self.key)

    def name(self) -> str:
        return self.key

    def displayName(self) -> str:
        return tr(CHAINS[self.key][0])

    def shortHelpString(self) -> str:
        """Names the outputs, which `qgis_process help` cannot list for a provider's own model."""
        children = self.childAlgorithms().items()
        keys = sorted(
            f"{step}:{label}" for step, child in children for label in child.modelOutputs()
        )
        return tr(CHAINS[self.key][1]) + "\n" + tr("Outputs: {keys}.", keys=", ".join(keys))

    def group(self) -> str:
        return tr(GROUPS[self.groupId()])

    def groupId(self) -> str:
        return "workflow"

    def icon(self) -> QIcon:
        return QIcon(ICON)
