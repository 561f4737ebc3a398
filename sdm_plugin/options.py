"""A setting, declared once: the engine reads its default and Processing builds its parameter."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .errors import InputError
from .language import tr

Settings = Mapping[str, Any]
_BOOLEANS = {
    **dict.fromkeys(("true", "1", "yes", "on"), True),
    **dict.fromkeys(("false", "0", "no", "off"), False),
}


@dataclass(frozen=True)
class Option:
    key: str
    label: str  # marked with `later`
    default: Any
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    many: bool = False
    advanced: bool = True
    kind: type | None = None  # needed only where the default is None

    @property
    def value_type(self) -> type:
        return self.kind or type(self.default)

    def __call__(self, settings: Settings) -> Any:
        value = settings.get(self.key)
        return self.default if value is None else value

    def parse(self, given: Sequence[Any]) -> Any:
        """The checked value of what a user gave: nothing, one item, or several."""
        if not given:
            return self.default
        if self.choices:
            return _choice(self, given)
        text = ",".join(str(item).strip() for item in given)
        if self.value_type is str:
            return text
        if self.value_type is bool:
            if text.lower() not in _BOOLEANS:
                raise InputError(
                    tr("{key} is '{value}'. Give true or false.", key=self.key, value=text)
                )
            return _BOOLEANS[text.lower()]
        return _number(self, text)


def _choice(option: Option, given: Sequence[Any]) -> str | tuple[str, ...]:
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


def parse_settings(options: Iterable[Option], given: Mapping[str, Any]) -> dict[str, Any]:
    """Check settings that arrive by name, in either case."""
    known, settings = {option.key: option for option in options}, {}
    for name, value in given.items():
        if name.upper() not in known:
            raise InputError(
                tr(
                    "{key} is not a setting here. Choose from: {keys}.",
                    key=name,
                    keys=", ".join(known),
                )
            )
        items = value if isinstance(value, (list, tuple)) else [] if value is None else [value]
        settings[name.upper()] = known[name.upper()].parse(items)
    return settings


def numbers_in(option: Option, settings: Settings) -> list[float]:
    """The numbers of a text option that lists them with commas."""
    text = option(settings) or ""
    try:
        numbers = [float(part) for part in text.split(",") if part.strip()]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise InputError(
            tr("{key} is '{value}'. Give numbers, separated by commas.", key=option.key, value=text)
        )
    return numbers
