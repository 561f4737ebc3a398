"""Numbers as people and spreadsheets write them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from ..errors import InputError
from ..language import tr

MISSING = {"", "na", "n/a", "nan", "null", "none", "#n/a", "\\n", "-", ".", "?"}
_TIDY = str.maketrans({"−": "-", "–": "-", "°": "", "'": "", "’": "", "\xa0": "", "\u202f": ""})
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+") for mark in ",."}
_SEXAGESIMAL = re.compile(r"°\s*\d")
_WITH_COMMA = re.compile(r"[+−-]?[\d.]+,\d+")


def has_decimal_commas(rows: Sequence[Sequence[str]], delimiter: str) -> bool:
    """Between semicolons any comma in a number is decimal; elsewhere 1,234 proves nothing."""
    numbers = [cell for row in rows for cell in row if _WITH_COMMA.fullmatch(cell.strip())]
    return any(delimiter == ";" or not _GROUPED[","].fullmatch(cell.strip()) for cell in numbers)


def parse_numbers(
    cells: Sequence[object], place: str, first_row: int, european: bool
) -> np.ndarray:
    """Floats, with NaN for the usual marks of a missing value.

    `european` says that the file uses decimal commas, so 1.580 is a thousand and more.
    `place` and `first_row` locate a bad cell in messages.
    """
    if not european:
        with suppress(ValueError, TypeError):
            return np.array([np.nan if cell == "" else cell for cell in cells], dtype=float)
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
    if european and not shown:
        return ","
    return "" if any("," in text for text in texts) else "."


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
