"""Marks the text that users read. The host may install a translator for it."""

from __future__ import annotations

from typing import Callable

_translate: Callable[[str], str] = str


def use_translator(translate: Callable[[str], str]) -> None:
    global _translate
    _translate = translate


def tr(text: str, /, **values: object) -> str:
    """Translate `text`, then fill in its {placeholders}."""
    return _translate(text).format(**values)


def later(text: str) -> str:
    """Mark a constant for the catalogues. It is translated, with `tr`, when it is shown."""
    return text
