"""What a field or band measures, and in which month, as told by its name."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import tr
from ..projection.matching import bioclim_number
from ..rasters.layers import Layer

_MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_MONTHS = {
    spelling: number
    for number, name in enumerate(_MONTH_NAMES, 1)
    for spelling in (name, name[:3], name[:4], str(number), f"{number:02}")
}
_KINDS = {
    "tmin": r"t(?:as|emp|emperature)?[_ .]?min(?:imum)?|min(?:imum)?[_ .]?t(?:emp|emperature)?"
    r"|tmn|tmmn|tn|最低气?温度?",
    "tmax": r"t(?:as|emp|emperature)?[_ .]?max(?:imum)?|max(?:imum)?[_ .]?t(?:emp|emperature)?"
    r"|tmx|tmmx|tx|最高气?温度?",
    "prec": r"prec(?:ip[a-zçãó]*)?|prcp|ppt|pre?|rr|rain(?:fall)?|lluvia|chuva|pluie"
    r"|niederschlag|降[水雨]量?|^p",
    "tmean": r"t(?:mean|avg|ave|as|mp|g)|temp(?:erature)?|气温|^t",
}
_PRECIPITATION = {
    "prec",
    "pann",
    "psmr",
    "pwnt",
    *(f"bio{n}" for n in (12, 13, 14, 16, 17, 18, 19)),
}
_TEMPERATURE = {
    *("tmin", "tmax", "tmean", "twrm", "tcld", "tsmr", "twnt"),
    *(f"bio{n}" for n in (1, 5, 6, 8, 9, 10, 11)),
}
_CONTRASTS = {"tdif", *(f"bio{n}" for n in (2, 3, 4, 7, 15))}
_ORDERED = (
    ("tmin", "tmax"),
    ("tcld", "twrm"),
    *((f"bio{low}", f"bio{high}") for low, high in ((6, 5), (11, 10), (14, 13), (17, 16))),
)


class Variable(NamedTuple):
    kind: str  # tmin, tmax, tmean, prec, bio1…; for an unknown variable, its name
    month: int | None
    rest: str  # whatever else the name holds, such as a period

    @classmethod
    def named(cls, name: str) -> Variable:
        if number := bioclim_number(name):
            return cls(f"bio{number}", None, "")
        text, kind = name.casefold(), ""
        for own, spelling in _KINDS.items():
            # A number straight after the variable is its month, whatever follows.
            if found := re.search(rf"(?<![a-z])(?:{spelling})(?![a-z])", text):
                kind, text = own, f"{text[: found.start()]}\0{text[found.end() :]}"
                break
        tokens = list(re.finditer(r"[a-z]+|(?<!\d)(?<!\d\.)\d+(?![\da-z]|\.\d)", text))
        months = [token for token in tokens if token[0] in _MONTHS]
        adjacent = [token for token in months if text[: token.start()].rstrip("_ .-")[-1:] == "\0"]
        month = None
        if months:
            token = (adjacent or months)[-1]
            month, text = _MONTHS[token[0]], f"{text[: token.start()]} {text[token.end() :]}"
        rest = "_".join(re.findall(r"[^\W_]+", text))
        return cls(kind, month, rest) if kind else cls(rest, month, "")

    @classmethod
    def of(cls, layer: Layer) -> Variable:
        """From a band's name, helped by its file's where that says more."""
        own, file = cls.named(layer.name), cls.named(Path(layer.file.path).stem)
        if own.known and (own.month or own.kind != file.kind):
            return own
        return file._replace(month=own.month or file.month) if file.known else own

    @property
    def is_precipitation(self) -> bool:
        return self.kind in _PRECIPITATION

    @property
    def is_temperature(self) -> bool:
        return self.kind in _TEMPERATURE

    @property
    def never_negative(self) -> bool:
        return self.is_precipitation or self.kind in _CONTRASTS

    @property
    def known(self) -> bool:
        return self.is_temperature or self.never_negative

    @property
    def series(self) -> str:
        """The same for all months of one variable."""
        return "_".join(filter(None, (self.kind, self.rest)))


def keep_possible(values: np.ndarray, variables: Sequence[Variable]) -> int:
    """In place: no negative precipitation, and no minimum above its maximum.

    `values` is (variables, cells). Returns how many crossed pairs were set to their mean.
    """
    row = dict(zip(variables, values))
    for variable, own in zip(variables, values):
        if variable.never_negative:
            np.maximum(own, 0, out=own)
    crossed = 0
    for variable, low in row.items():
        upper = dict(_ORDERED).get(variable.kind)
        if upper and (high := row.get(variable._replace(kind=upper))) is not None:
            crossed += uncross(low, high)
            if upper == "tmax" and (mean := row.get(variable._replace(kind="tmean"))) is not None:
                np.fmin(np.fmax(mean, low), high, out=mean, where=~np.isnan(mean))
    return crossed


def uncross(low: np.ndarray, high: np.ndarray) -> int:
    crossed = low > high
    if count := int(np.count_nonzero(crossed)):
        low[crossed] = high[crossed] = (low[crossed] + high[crossed]) / 2
    return count


def report_crossed(count: int, job: Job) -> None:
    if count:
        job.warn(
            tr(
                "A minimum lay above its maximum {count:,} times. Both are set to their mean.",
                count=count,
            )
        )


def twelve_months(layers: Sequence[Layer], kind: str, key: str) -> list[Layer]:
    """January to December of one kind. `key` names the parameter that gave the layers."""
    kinds = [Variable.of(layer).kind for layer in layers]
    if len(layers) != 12:
        layers = [layer for layer, own in zip(layers, kinds) if own == kind] or layers
    elif other := set(kinds) & {"tmin", "tmax", "prec"} - {kind}:
        raise InputError(
            tr(
                "{key} holds rasters named as {kind}. Check the order of the inputs, or rename "
                "them.",
                key=key,
                kind=min(other),
            )
        )
    if len(layers) != 12:
        raise InputError(
            tr(
                "{key} holds {count} bands. Give 12 monthly files, or one file of 12 bands.",
                key=key,
                count=len(layers),
            )
        )
    stems = [Path(layer.file.path).stem for layer in layers]
    months = _months_in(stems) or _months_in([layer.name for layer in layers])
    if months:
        return [layers[months.index(month)] for month in range(1, 13)]
    if len({layer.band for layer in layers}) == 12:
        return list(layers)
    raise InputError(
        tr(
            "The names in {key} ({names}) do not tell the 12 months apart. Put 01 to 12, or jan to "
            "dec, in each file's name.",
            key=key,
            names=", ".join(stems),
        )
    )


def _months_in(names: Sequence[str]) -> list[int]:
    """The months, from the one part of the names that runs through all twelve."""
    parts = [re.findall(r"[a-z]+|\d+", name.casefold()) for name in names]
    for column in zip(*parts):
        # 202007 is a year and a month.
        months = [_MONTHS.get(re.sub(r"^\d{4}(?=\d\d$)", "", part), 0) for part in column]
        if sorted(months) == list(range(1, 13)):
            return months
    return []
