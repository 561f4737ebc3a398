"""Values as an output table can hold them. Most columns need no change, and are checked whole."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Sequence
from typing import Any

from ..sdm_plugin.records.tables import distinct_names

# What a spreadsheet would run as a formula; a signed number is safe.
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.,]*(?:[eE][+-]?\d+)?$)")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


def storable(rows: Sequence[Sequence[Any]], as_csv: bool) -> list[list[Any]]:
    """With built-in floats, None for NaN and infinity, and no formula in a CSV."""
    columns = [_storable_column(column, as_csv) for column in zip(*rows)]
    return list(map(list, zip(*columns))) or [[] for _ in rows]


def csv_header(names: Sequence[str]) -> list[str]:
    return distinct_names([_cell(name, as_csv=True) for name in names])


def csv_text(rows: Sequence[Sequence[Any]]) -> str:
    """Lines as GDAL writes them, except that text which looks like a number is not quoted."""
    columns = map(_csv_column, zip(*rows))
    return os.linesep.join(map(",".join, zip(*columns))) + os.linesep


def _storable_column(column: Sequence[Any], as_csv: bool) -> Sequence[Any]:
    types = set(map(type, column))
    if types == {float}:
        safe = math.isfinite(sum(column))
    elif as_csv and types == {str}:
        safe = not any(map(_FORMULA.match, column))
    else:
        safe = types <= {int, type(None)} or (not as_csv and types <= {str, type(None)})
    return column if safe else [_cell(value, as_csv) for value in column]


def _cell(value: Any, as_csv: bool) -> Any:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if as_csv and isinstance(value, str) and _FORMULA.match(value):
        return "'" + value
    return value


def _csv_column(column: Sequence[Any]) -> Sequence[str]:
    texts = [own if type(own) is str else "" if own is None else f"{own:.15g}" for own in column]
    if not _NEEDS_QUOTES.search("".join(texts)):
        return texts
    return ['"' + t.replace('"', '""') + '"' if _NEEDS_QUOTES.search(t) else t for t in texts]
