"""The QGIS entry point. Imports wait until QGIS asks, so that loading costs nothing."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

MENU = "SDM Workbench"


def classFactory(iface: Any) -> Plugin:
    return Plugin(iface)


class Plugin:
    def __init__(self, iface: Any) -> None:
        self.iface = iface
        self.provider: Any = None
        self.action: Any = None
        self.wizard: Any = None

    def initProcessing(self) -> None:
        from qgis.core import QgsApplication

        from . import i18n
        from .processing_provider.provider import Provider

        if self.provider is None:
            i18n.install()
            # The qpip plugin installs here, but is not loaded by qgis_process.
            version = f"{sys.version_info.major}.{sys.version_info.minor}"
            extras = Path(QgsApplication.qgisSettingsDirPath(), "python", "dependencies", version)
            if extras.is_dir() and str(extras) not in sys.path:
                sys.path.append(str(extras))
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        from qgis.PyQt.QtGui import QIcon
        from qgis.PyQt.QtWidgets import QAction

        from .processing_provider.algorithm import ICON
        from .sdm_plugin.language import tr

        self.initProcessing()
        self.action = QAction(QIcon(ICON), tr("Species distribution wizard…"))
        self.action.triggered.connect(self.open_wizard)
        self.iface.addToolBarIcon(self.action)
        self.iface.addPluginToRasterMenu(MENU, self.action)

    def open_wizard(self) -> None:
        from .ui.wizard import Wizard

        if self.wizard is None:
            self.wizard = Wizard(self.iface.mainWindow())
        self.wizard.show()
        self.wizard.raise_()
        self.wizard.activateWindow()

    def unload(self) -> None:
        from qgis.core import QgsApplication

        if self.wizard is not None:
            from .ui.background import stop_all

            self.wizard.hide()
            stop_all()
            self.wizard.deleteLater()
            self.wizard = None
        if self.action is not None:
            self.iface.removeToolBarIcon(self.action)
            self.iface.removePluginRasterMenu(MENU, self.action)
            self.action = None
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider("sdm")
            self.provider = None
