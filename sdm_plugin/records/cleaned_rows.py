"""Cleaned records as rows to write."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import Any

import numpy as np

from .cleaning import Cleaned
from .tables import Table


def cleaned_rows(
    cleaned: Cleaned, kept: bool, table: Table | None
) -> tuple[dict[str, type], Iterator[Sequence[Any]]]:
    """The columns and rows of the kept or rejected records. Each row ends with its x and y.

    With the `table`, its columns are copied; without, only the id, species and coordinates.
    """
    chosen = cleaned.kept == kept
    records, remarks = (
        cleaned.records[chosen],
        (cleaned.outliers if kept else cleaned.reasons)[chosen],
    )
    added = {"source_row": int, "outlier" if kept else "reason": str}
    x, y = records.x.tolist(), records.y.tolist()
    ends = zip((records.row + 1).tolist(), remarks, x, y)
    own: Iterator[Sequence[Any]]
    if table is None:
        east, north = ("longitude", "latitude") if cleaned.crs.in_degrees else ("x", "y")
        ids = [cleaned.id_column] if cleaned.id_column else []
        columns = {**dict.fromkeys([*ids, "species"], str), east: float, north: float}
        own = zip(*(records.columns[name] for name in ids), records.species, x, y)
    else:
        columns = table.columns_beside(added)
        wanted = np.isin(np.arange(records.row.max(initial=0) + 1), records.row)
        own = (row[: len(columns)] for row in compress(table.rows(), wanted))
    return {**columns, **added}, ((*row, *end) for row, end in zip(own, ends))
