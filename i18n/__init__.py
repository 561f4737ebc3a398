"""Translations: a JSON catalogue for each language, from the English text to its own."""

from __future__ import annotations

import json
from pathlib import Path

from qgis.core import QgsSettings
from qgis.PyQt.QtCore import QLocale

from ..sdm_plugin.language import use_translator


def catalogue_for(locale: str) -> Path | None:
    """A file is named after a locale, and serves its language wherever the script is the same."""
    wanted = QLocale(locale)
    for path in Path(__file__).parent.glob("*.json"):
        own = QLocale(path.stem)
        if (own.language(), own.script()) == (wanted.language(), wanted.script()):
            return path
    return None


def install() -> None:
    """Follow QGIS's language, which the desktop records at each start."""
    path = catalogue_for(QgsSettings().value("locale/userLocale") or QLocale.system().name())
    texts = json.loads(path.read_text(encoding="utf-8"))["texts"] if path else {}
    use_translator(lambda text: texts.get(text, text))
