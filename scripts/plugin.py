"""The checkout, loaded into a QGIS of this process, for tests and generator scripts."""

from __future__ import annotations

import atexit
import importlib.util
import os
import sys
import tempfile
from typing import Any

from headless import PLUGIN, ROOT

_alive: list[Any] = []  # QGIS crashes if its application object is collected


def import_checkout() -> None:
    """Under its installed name, with a private profile that leaves the user's settings alone."""
    _alive.append(tempfile.TemporaryDirectory())
    os.environ["QGIS_CUSTOM_CONFIG_PATH"] = _alive[-1].name
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    spec = importlib.util.spec_from_file_location(
        PLUGIN, ROOT / "__init__.py", submodule_search_locations=[str(ROOT)]
    )
    sys.modules[PLUGIN] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[PLUGIN])


def start_qgis() -> Any:
    """In English, with the native algorithms that the chains use."""
    from qgis.analysis import QgsNativeAlgorithms
    from qgis.core import QgsApplication, QgsSettings

    app = QgsApplication([], True)
    app.initQgis()
    # Otherwise QGIS's cached transforms outlive PROJ, and the process crashes as it ends.
    atexit.register(app.exitQgis)
    QgsSettings().setValue("locale/overrideFlag", True)
    QgsSettings().setValue("locale/userLocale", "en_US")
    native, plugin = QgsNativeAlgorithms(), sys.modules[PLUGIN].classFactory(None)
    app.processingRegistry().addProvider(native)
    plugin.initProcessing()
    _alive.extend([app, native, plugin])
    return app


def loaded_plugin() -> Any:
    return _alive[-1]
