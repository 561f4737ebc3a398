"""Results as named, grouped layers of the project. Each file's style lies beside it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from qgis.core import (
    QgsApplication,
    QgsDataProvider,
    QgsMapLayer,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QTimer

from .background import Background, Feedback

OURS = "sdm_workbench/result"  # a property of the layers and groups made here


class Result(NamedTuple):
    name: str
    path: str
    visible: bool = False


def add_group(title: str, results: Sequence[Result]) -> Background:
    """Opening a raster scans it, so layers are opened in the background and then handed over."""

    def open_layers(feedback: Feedback) -> list[QgsMapLayer]:
        layers = []
        for name, path, _ in results:
            layer = (QgsRasterLayer if path.endswith(".tif") else QgsVectorLayer)(path, name)
            layer.setCustomProperty(OURS, True)
            layer.moveToThread(QgsApplication.instance().thread())
            layers.append(layer)
        return layers

    def add(task: Background) -> None:
        if task.result is None or task.feedback.isCanceled():
            return
        project = QgsProject.instance()
        for earlier in project.layerTreeRoot().findGroups():
            if earlier.customProperty(OURS):
                earlier.setItemVisibilityChecked(False)
                earlier.setExpanded(False)
        group = project.layerTreeRoot().insertGroup(0, title)
        group.setCustomProperty(OURS, True)
        for layer, result in zip(project.addMapLayers(task.result, False), results):
            node = group.addLayer(layer)
            node.setItemVisibilityChecked(result.visible)
            node.setExpanded(result.visible)

    return Background(title, open_layers, add)


def repoint(moved: Mapping[str, str]) -> None:
    """Let result layers read their saved copies, one at a time so that QGIS keeps responding."""
    for layer in QgsProject.instance().mapLayers().values():
        if layer.customProperty(OURS) and (old := layer.source()) in moved:
            options = QgsDataProvider.ProviderOptions()
            layer.setDataSource(moved[old], layer.name(), layer.providerType(), options)
            QTimer.singleShot(20, lambda: repoint(moved))
            return
