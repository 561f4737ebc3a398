"""The QGIS entry point. Imports wait until QGIS asks, so that loading costs nothing."""

from __future__ import annotations

import sys
from pathlib import Path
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
            # The qpip plugin installs here, but is not loaded by qgis_process.
            version = f"{sys.version_info.major}.{sys.version_info.minor}"
            extras = Path(QgsApplication.qgisSettingsDirPath(), "python", "dependencies", version)
            if extras.is_dir() and str(extras) not in sys.path:
                sys.path.append(str(extras))
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        from qgis.core import QgsApplication

        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider("sdm")
            self.provider = None
