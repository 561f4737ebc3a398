"""Raw parameter values, checked here because QGIS swaps a bad one for the default in silence."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingContext, QgsProperty

from ..sdm_plugin.options import Option
from .compat import plain_value


def evaluated(raw: Any, context: QgsProcessingContext) -> Any:
    """None for anything unset."""
    if isinstance(raw, QgsProperty):
        raw = raw.value(context.expressionContext())[0]
    raw = plain_value(raw)
    return None if isinstance(raw, (str, list)) and not len(raw) else raw


def flattened(raw: Any, context: QgsProcessingContext) -> list[Any]:
    raw = evaluated(raw, context)
    if isinstance(raw, (list, tuple)):
        return [item for part in raw for item in flattened(part, context)]
    return [] if raw is None else [raw]


def option_value(option: Option, raw: Any, context: QgsProcessingContext) -> Any:
    return option.parse(flattened(raw, context))
