"""The QGIS entry point. Imports wait until QGIS asks, so that loading costs nothing."""

from __future__ import annotations

from typing import Any


def classFactory(iface: Any) -> Plugin:
    return Plugin(iface)


class Plugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Any = None

    def initProcessing(self) -> None:
        from qgis.core import QgsApplication

        from .processing_provider.provider import Provider

        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        from qgis.core import QgsApplication

        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider("sdm")
            self.provider = None
