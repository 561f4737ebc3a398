"""A setting, declared once: the engine reads its default and Processing builds its parameter."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .errors import InputError
from .language import tr

Settings = Mapping[str, Any]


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
