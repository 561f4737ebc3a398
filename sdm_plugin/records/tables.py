"""Tables from delimited text, ZIP downloads and workbooks, read a few columns at a time."""

from __future__ import annotations

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from operator import itemgetter
from pathlib import Path
from typing import Any, Callable

import numpy as np
from osgeo import gdal

from ..errors import InputError
from ..job import Job
from ..language import tr
from ..rasters.crs import Crs
from ..rasters.gdal_calls import gdal_calls, must, thread_options
from .numbers import has_decimal_commas, parse_numbers

MOST_ROWS = 10_000_000
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab")
HEADER_WITHIN = 50  # rows from the top
_CHUNK = 400  # small enough to stay in the processor's cache
Row = Sequence[Any]
Recognise = Callable[[Sequence[str]], bool]


def plain(name: str) -> str:
    """A column name without case, punctuation or a bracketed unit."""
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]+", "", name.casefold())


def find_column(header: Sequence[str], name: str) -> int | None:
    """The column with this name, or else the one spelt nearly so."""
    for spelling in (str.strip, plain):
        found = [index for index, own in enumerate(header) if spelling(own) == spelling(name)]
        if len(found) > 1:
            raise InputError(tr("Several columns are named '{name}'. Keep one.", name=name))
        if found:
            return found[0]
    return None


def distinct_names(header: Sequence[str]) -> list[str]:
    """The header, with a number in place of each blank or repeated name, as layers require."""
    folded = [name.casefold() for name in header]
    return [
        name if name and folded.index(own) == index else f"{name or 'column'}_{index + 1}"
        for index, (name, own) in enumerate(zip(header, folded))
    ]


def with_columns(names: Sequence[str]) -> Recognise:
    wanted = set(map(plain, names))
    return lambda header: wanted <= set(map(plain, header))


class _Labels(dict):
    """Cells as tidy text, stored once, since a million rows repeat a few labels."""

    def __missing__(self, cell: object) -> str:
        self[cell] = text = "" if cell is None else str(cell).strip()
        return text


@dataclass
class Table:
    """Rows that can be read again and again. A layer's rows end with their x and y."""

    name: str
    header: list[str]
    rows: Callable[[], Iterable[Row]]
    european: bool = False
    geometry_crs: Crs | None = None  # None for a bare table
    types: Sequence[type] = ()  # of a layer's columns; a file's are all text
    layer: Any = None  # the host's own object, from which it can copy column types and shapes

    def column(self, name: str) -> int:
        index = find_column(self.header, name)
        if index is None:
            raise InputError(
                tr(
                    "{table} has no column '{name}'. Its columns are: {columns}.",
                    table=self.name,
                    name=name,
                    columns=self.listing(),
                )
            )
        return index

    def first_column(self, names: Iterable[str]) -> int | None:
        found = (find_column(self.header, name) for name in names)
        return next((index for index in found if index is not None), None)

    def columns_beside(self, added: Collection[str]) -> dict[str, type]:
        """Its own columns, without a layer's x and y, under names that none of `added` has."""
        own = self.header if self.geometry_crs is None else self.header[:-2]
        names = distinct_names([*added, *own])[len(added) :]
        return dict(zip(names, self.types or [str] * len(own)))

    def listing(self) -> str:
        return ", ".join(name[:40] for name in self.header[:60] if name.isprintable())

    def read(
        self, numbers: Sequence[int], labels: Sequence[int], job: Job
    ) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Some columns as floats and others as text, in one pass."""
        floats = [[np.empty(0)] for _ in numbers]
        texts: list[list[str]] = [[] for _ in labels]
        known = [_Labels() for _ in labels]
        rows, count = iter(self.rows()), 0
        while chunk := list(islice(rows, _CHUNK)):
            job.check()
            for parts, index in zip(floats, numbers):
                place = f"{self.name}, {self.header[index]}"
                cells = list(map(itemgetter(index), chunk))
                parts.append(parse_numbers(cells, place, count + 1, self.european))
            for kept, index, tidy in zip(texts, labels, known):
                kept += map(tidy.__getitem__, map(itemgetter(index), chunk))
            count += len(chunk)
            refuse_too_many_rows(count, self.name)
        return [np.concatenate(parts) for parts in floats], [np.array(t, object) for t in texts]


def refuse_too_many_rows(count: float, table: str) -> None:
    if count > MOST_ROWS:
        raise InputError(
            tr(
                "{table} has more than {most:,} rows. Split it by species or region.",
                table=table,
                most=MOST_ROWS,
            )
        )


def is_table_file(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix == ".zip" and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return not any(name.lower().endswith((".shp", ".gpkg")) for name in archive.namelist())
    if suffix == ".tab" and any(path.with_suffix(own).exists() for own in (".map", ".MAP")):
        return False  # a MapInfo layer
    return suffix in (*TEXT_SUFFIXES, ".xlsx") and path.is_file()


def open_table(path: Path, recognise: Recognise, name: str = "", sheet: str = "") -> Table:
    """Open a file whose header is the first row that `recognise` accepts.

    That one test settles the delimiter and skips any title. Where no row passes, the likeliest
    header is used, so that the caller's error can list its columns.
    """
    name = name or path.name
    readings: list[tuple[str, Callable[[], Iterable[Row]]]]
    if path.suffix.lower() == ".xlsx":
        readings = [("", partial(iter, rows)) for rows in _sheets(path, sheet)]
    else:
        readings = [(mark, partial(_text_rows, path, name, mark)) for mark in ",\t;|"]
    candidates = []
    for delimiter, rows in readings:
        top = _top_rows(path, delimiter) if delimiter else list(islice(rows(), HEADER_WITHIN))
        filled = [sum(bool(cell) for cell in row) for row in top]
        start = next((index for index, row in enumerate(top) if recognise(row)), None)
        if any(filled):
            index = filled.index(max(filled)) if start is None else start
            header = [cell.strip() for cell in top[index]]
            body = partial(_body, rows, index + 1, len(header), name)
            table = Table(name, header, body, has_decimal_commas(top[index:], delimiter))
            candidates.append(((start is not None, filled[index]), table))
    if not candidates:
        raise InputError(tr("{table} is empty. Choose a file with records.", table=name))
    if not any(delimiter for delimiter, _ in readings) and sum(c[0][0] for c in candidates) > 1:
        raise InputError(
            tr(
                "Several sheets of {table} hold records. Add the one you want as a layer.",
                table=name,
            )
        )
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _body(rows: Callable[[], Iterable[Row]], skip: int, width: int, name: str) -> Iterator[Row]:
    for number, row in enumerate(islice(rows(), skip, None), 1):
        if len(row) != width:
            if any(cell.strip() for cell in row[width:]):
                raise InputError(
                    tr(
                        "{table}, data row {row}, has more cells than the header. Put quotes "
                        "around text that holds the separator.",
                        table=name,
                        row=number,
                    )
                )
            row = [*row, *[""] * width][:width]
        if any(row):
            yield row


@contextmanager
def _text(path: Path) -> Iterator[io.TextIOWrapper]:
    try:
        with ExitStack() as stack:
            if path.suffix.lower() == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(path))
                stream = stack.enter_context(archive.open(_member(archive, path)))
            else:
                stream = stack.enter_context(path.open("rb"))
            yield io.TextIOWrapper(stream, encoding="utf-8-sig", errors="replace", newline="")
    except (OSError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise InputError(
            tr("Cannot read {path} ({reason}). Check the file.", path=path, reason=error)
        ) from error


def _member(archive: zipfile.ZipFile, path: Path) -> str:
    names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
    for endings in (("occurrence.txt",), (".csv", ".tsv"), TEXT_SUFFIXES):
        found = [name for name in names if name.lower().endswith(endings)]
        if len(found) == 1:
            return found[0]
        if found:
            break
    raise InputError(
        tr("{path} does not hold exactly one table. Unzip it and choose the table.", path=path)
    )


def _unpacked_bytes(path: Path) -> int:
    if path.suffix.lower() != ".zip":
        return path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        return archive.getinfo(_member(archive, path)).file_size


def _top_rows(path: Path, delimiter: str) -> list[Row]:
    with _text(path) as text:
        lines = [text.readline(100_000) for _ in range(HEADER_WITHIN)]
    # Far too large a file is refused from its size, without the wait for its ten millionth row.
    refuse_too_many_rows(_unpacked_bytes(path) / (4 * max(map(len, lines)) + 1), path.name)
    if "\0" in lines[0]:
        raise InputError(tr("{path} is not UTF-8 text. Save it as CSV UTF-8.", path=path))
    return [next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)) for line in lines]


def is_darwin_core(path: Path) -> bool:
    """Such text, as from GBIF, is never quoted, and its fields can be very long."""
    with _text(path) as text:
        first = text.readline()
    return "\t" in first and "decimalLatitude" in first and '"' not in first


def _text_rows(path: Path, name: str, delimiter: str) -> Iterator[Row]:
    with _text(path) as text:
        if delimiter == "\t" and is_darwin_core(path):
            yield from (line.rstrip("\r\n").split("\t") for line in text)
            return
        reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=True)
        try:
            yield from reader
        except csv.Error as error:
            raise InputError(
                tr(
                    "{table} is malformed at or before line {line} ({reason}). Look for a stray "
                    "quotation mark.",
                    table=name,
                    line=reader.line_num,
                    reason=error,
                )
            ) from error


def _sheets(path: Path, only: str) -> list[list[Row]]:
    failure = tr("Cannot read {path}. Save it again as xlsx or CSV.", path=path)
    as_text = thread_options(OGR_XLSX_HEADERS="DISABLE", OGR_XLSX_FIELD_TYPES="STRING")
    with gdal_calls(failure), as_text:
        book = must(gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR))
        sheets = [book.GetLayer(index) for index in range(book.GetLayerCount())]
        return [
            [[row.GetFieldAsString(i) for i in range(row.GetFieldCount())] for row in sheet]
            for sheet in sheets
            if only in ("", sheet.GetName())
        ]
