"""Numbers as people and spreadsheets write them."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from ..errors import InputError
from ..language import tr

MISSING = {"", "na", "n/a", "nan", "null", "none", "#n/a", "\\n", "-", ".", "?"}
_TIDY = str.maketrans({"−": "-", "–": "-", "°": "", "'": "", "’": "", "\xa0": "", "\u202f": ""})
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}
_SEXAGESIMAL = re.compile(r"°\s*\d")


def parse_numbers(
    cells: Sequence[object], place: str, first_row: int, european: bool
) -> np.ndarray:
    """Floats, with NaN for the usual marks of a missing value.

    `european` says that the file's semicolons imply decimal commas. `place` and `first_row`
    locate a bad cell in messages.
    """
    try:
        return np.array([np.nan if cell == "" else cell for cell in cells], dtype=float)
    except (ValueError, TypeError):
        pass
    texts = ["" if cell is None else str(cell).strip() for cell in cells]
    decimal = _decimal_mark(texts, european)
    numbers = np.full(len(texts), np.nan)
    for index, text in enumerate(texts):
        if text.casefold() in MISSING:
            continue
        try:
            numbers[index] = _parse(text, decimal)
        except ValueError:
            raise InputError(
                tr(
                    "{place}, data row {row}: '{value}' is not clearly a number. Write it like "
                    "-1234.5, or leave it blank.",
                    place=place,
                    row=first_row + index,
                    value=text[:40],
                )
            ) from None
    return numbers


def _decimal_mark(texts: list[str], european: bool) -> str:
    """The mark that a column's unambiguous values use; empty if none shows it."""
    shown = set()
    for text in texts:
        mark = "," if text.rfind(",") > text.rfind(".") else "."
        if mark in text and text != "." and not _GROUPED[mark].fullmatch(text.translate(_TIDY)):
            shown.add(mark)
    if len(shown) == 1:
        return shown.pop()
    if not any("," in text for text in texts):
        return "."
    return "," if european and not shown else ""


def _parse(text: str, decimal: str) -> float:
    if _SEXAGESIMAL.search(text):
        raise ValueError(text)
    text = re.sub(r"(?<=\d) (?=\d{3}\b)", "", text.translate(_TIDY))
    if not decimal:
        if any(pattern.fullmatch(text) for pattern in _GROUPED.values()):
            raise ValueError(text)
        return float(text.replace(",", "."))
    group = "." if decimal == "," else ","
    whole = text.partition(decimal)[0]
    if group in text and not _GROUPED[group].fullmatch(whole):
        raise ValueError(text)
    return float(text.replace(group, "").replace(",", "."))
