"""Raw parameter values, checked here because QGIS swaps a bad one for the default in silence."""

from __future__ import annotations

import math
from typing import Any

from qgis.core import QgsProcessingContext, QgsProperty

from ..sdm_plugin.errors import InputError
from ..sdm_plugin.language import tr
from ..sdm_plugin.options import Option
from .compat import plain_value

_BOOLEANS = {
    **dict.fromkeys(("true", "1", "yes", "on"), True),
    **dict.fromkeys(("false", "0", "no", "off"), False),
}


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
    given = flattened(raw, context)
    if not given:
        return option.default
    if option.choices:
        return _choice(option, given)
    text = ",".join(str(item).strip() for item in given)
    if option.value_type is str:
        return text
    if option.value_type is bool:
        if text.lower() not in _BOOLEANS:
            raise InputError(
                tr("{key} is '{value}'. Give true or false.", key=option.key, value=text)
            )
        return _BOOLEANS[text.lower()]
    return _number(option, text)


def _choice(option: Option, given: list[Any]) -> str | tuple[str, ...]:
    names = tuple(name.strip() for item in given for name in str(item).split(","))
    if not set(names) <= set(option.choices) or (len(names) > 1 and not option.many):
        raise InputError(
            tr(
                "{key} is '{value}'. Choose by name from: {choices}.",
                key=option.key,
                value=",".join(names),
                choices=", ".join(option.choices),
            )
        )
    return names if option.many else names[0]


def _number(option: Option, text: str) -> float:
    low = -math.inf if option.low is None else option.low
    high = math.inf if option.high is None else option.high
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    whole = option.value_type is int
    if not (math.isfinite(number) and low <= number <= high) or (whole and number % 1):
        facts = {"key": option.key, "value": text, "low": low, "high": high}
        if whole:
            raise InputError(
                tr("{key} is '{value}'. Give a whole number from {low} to {high}.", **facts)
            )
        raise InputError(tr("{key} is '{value}'. Give a number from {low} to {high}.", **facts))
    return int(number) if whole else number
