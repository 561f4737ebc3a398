"""The one reader of occurrence records: coordinates, species and presence or absence."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import tr
from ..rasters.crs import WGS84, Crs
from .numbers import MISSING
from .species import rows_of_species, species_of
from .tables import Table, find_column, plain

LONGITUDES = ("decimalLongitude", "longitude", "lon", "long", "lng", "ddlong", "longitud", "xwgs84")
LATITUDES = ("decimalLatitude", "latitude", "lat", "ddlat", "latitud", "ywgs84")
EASTINGS = ("x", "easting", "xcoord", "coordx", "pointx")
NORTHINGS = ("y", "northing", "ycoord", "coordy", "pointy")
# A Shapefile cuts names to ten characters, and numbers those that then repeat.
SPECIES_COLUMNS = (
    *("species", "scientificName", "speciesName", "taxon", "taxonName", "binomial", "latinName"),
    *("sciName", "especie", "物种", "scientific", "species_na", "speciesNam"),
)
STATUS_COLUMNS = ("occurrenceStatus", "pr_ab", "presence", "presenceAbsence", "present", "presabs")
# These names often mean something else, so they count only if every value is a status.
VAGUE_STATUS_COLUMNS = ("status", "pa", "occurrence", "occ", "detected", "observed", "occurren_1")
ABSENT = {"absent", "absence", "not detected", "notdetected", "0", "0.0", "false", "no", "n", "a"}
PRESENT = {"present", "presence", "detected", "1", "1.0", "true", "yes", "y", "p"}
_BOOKKEEPING = ("fid", "source_row", "outlier")  # added by GeoPackage and by cleaning


@dataclass(frozen=True)
class Choices:
    """What the user may say about a table. Anything left empty is found by name."""

    x_field: str = ""
    y_field: str = ""
    species_field: str = ""
    status_field: str = ""
    species: str = ""
    pool_species: bool = False

    def recognises(self, header: Sequence[str]) -> bool:
        return _coordinate_names(header, self) is not None

    def among(self, header: Sequence[str]) -> Choices:
        """Without the columns that another table lacks."""
        present = {plain(name) for name in header}
        keys = ("x_field", "y_field", "species_field", "status_field")
        lacking: dict[str, Any] = {
            key: "" for key in keys if plain(getattr(self, key)) not in present
        }
        if "x_field" in lacking or "y_field" in lacking:
            lacking.update(x_field="", y_field="")
        return replace(self, **lacking)


@dataclass(frozen=True)
class Records:
    name: str
    crs: Crs  # empty means the rasters' own
    row: np.ndarray
    x: np.ndarray
    y: np.ndarray
    species: np.ndarray
    absent: np.ndarray
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    species_columns: tuple[str, ...] = ()  # of a survey table with a 0/1 column for each species

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, which: np.ndarray) -> Records:
        arrays = {key: getattr(self, key)[which] for key in ("row", "x", "y", "species", "absent")}
        return replace(self, **arrays, columns={k: v[which] for k, v in self.columns.items()})

    @property
    def title(self) -> str:
        """What to call the species in a report."""
        names = sorted(set(species_of(self.species).values()) - {""})
        return ", ".join(names) if 0 < len(names) <= 3 else self.name

    def of_species(self, choices: Choices, job: Job) -> Records:
        if choices.pool_species and not choices.species:
            return self
        if not any(self.species):
            if choices.species:
                job.warn(tr("{table} names no species, so every row is used.", table=self.name))
            return self
        return self[rows_of_species(self.species, choices.species, self.name, job)]

    def by_species(self, choices: Choices, job: Job) -> dict[str, Records]:
        """Under "" if they are pooled or name no species. Otherwise unnamed rows are left out."""
        if choices.species or choices.pool_species or not any(self.species):
            return {choices.species: self.of_species(choices, job)}
        names, rows = species_of(self.species), defaultdict(list)
        for row, label in enumerate(self.species):
            rows[names[label]].append(row)
        if unnamed := rows.pop("", None):
            job.warn(
                tr(
                    "{table}: {count:,} records name no species and are left out.",
                    table=self.name,
                    count=len(unnamed),
                )
            )
        return {name: self[np.array(rows[name])] for name in sorted(rows)}

    def presences(self, choices: Choices, job: Job) -> Records:
        if self.species_columns:
            raise InputError(
                tr(
                    "{table} seems to have a 0/1 column for each species: {columns}. Name one in "
                    "STATUS_FIELD or, if every row is a presence, remove them.",
                    table=self.name,
                    columns=", ".join(name[:40] for name in self.species_columns[:20]),
                )
            )
        records = self.of_species(choices, job)
        if records.absent.any():
            job.note(
                tr(
                    "{table}: {count:,} records are marked absent and do not count as presences.",
                    table=self.name,
                    count=int(records.absent.sum()),
                )
            )
        return records[~records.absent]

    def surveyed(self, choices: Choices, job: Job) -> Records:
        records = self.absences(choices, job)
        if not records.absent.any():
            raise InputError(
                tr(
                    "USE_SURVEYED is set, but {table} marks no record of the species as absent. "
                    "Name the column in STATUS_FIELD.",
                    table=self.name,
                )
            )
        return records

    def absences(self, choices: Choices, job: Job) -> Records:
        """The rows marked absent; or, in a table that marks none, every row."""
        if not self.absent.any():
            return self
        records = self.of_species(choices, job)
        return records[records.absent]


def read_records(
    table: Table,
    choices: Choices,
    job: Job,
    labels: Sequence[str] = (),
    numbers: Sequence[str] = (),
    located: bool = True,
    statuses: bool = True,
) -> Records:
    """Every row of a table, with those of the further columns `labels` and `numbers` that it has.

    With `located` off, a table without coordinates gives NaN for them. With `statuses` off, no
    row is absent.
    """
    coordinates, crs = _coordinate_columns(table, choices, located)
    species = _chosen_column(table, choices.species_field, SPECIES_COLUMNS)
    status = _chosen_column(table, choices.status_field, STATUS_COLUMNS) if statuses else None
    vague_names = VAGUE_STATUS_COLUMNS if statuses and status is None else ()
    vague = {f"_{name}?": table.first_column([name]) for name in vague_names}
    wanted_labels = {"_species": species, "_status": status, **vague}
    wanted_labels.update({name: table.first_column([name]) for name in labels})
    wanted_numbers = dict(zip(("_x", "_y"), coordinates))
    wanted_numbers.update({name: table.first_column([name]) for name in numbers})
    float_columns = {key: index for key, index in wanted_numbers.items() if index is not None}
    text_columns = {key: index for key, index in wanted_labels.items() if index is not None}
    floats, texts = table.read(list(float_columns.values()), list(text_columns.values()), job)
    found = {**dict(zip(float_columns, floats)), **dict(zip(text_columns, texts))}
    count = len(next(iter(found.values()), ()))
    if not count:
        raise InputError(
            tr("{table} has no records. Check its filter or selection.", table=table.name)
        )
    marks = found.pop("_status", None)
    for own in [found.pop(key) for key in vague if key in found]:
        words = {mark.casefold() for mark in set(own)} - {""}
        if marks is None and words and words <= ABSENT | PRESENT:
            marks = own
    unlabelled = statuses and species is None and marks is None
    return Records(
        name=table.name,
        crs=crs,
        row=np.arange(count),
        x=found.pop("_x", np.full(count, np.nan)),
        y=found.pop("_y", np.full(count, np.nan)),
        species=found.pop("_species", np.full(count, "", object)),
        absent=np.full(count, False) if marks is None else _marked_absent(marks, table.name),
        columns=found,
        species_columns=_species_columns(table, float_columns.values(), job) if unlabelled else (),
    )


def _species_columns(table: Table, used: Collection[int], job: Job) -> tuple[str, ...]:
    """The columns of ones and zeros, if they are several and most of those not `used`."""
    top = list(islice(table.rows(), 50))
    own = [i for i, name in enumerate(table.header) if i not in used and name not in _BOOKKEEPING]
    own = [index for index in own if _digits(str(row[index]) for row in top)]
    # The first row may give units, and the last totals.
    likely = [i for i in own if _digits(str(row[i]) for row in top[1:-1]) <= {"0", "1"}]
    fewest = max(2, len(own) // 2 + 1)
    if len(likely) < fewest:
        return ()
    found = {}
    for index, cells in zip(likely, table.read([], likely, job)[1]):
        body, last = _digits(cells[1:-1]), _digits(cells[-1:])
        digits = _digits(cells[:1]) | body | last
        # A species that was never found has only zeros.
        if body <= {"0", "1"} and "0" in digits and all(map(str.isdigit, last)):
            found[table.header[index]] = digits
    is_survey = len(found) >= fewest and any("1" in digits for digits in found.values())
    return tuple(found) if is_survey else ()


def _digits(cells: Iterable[str]) -> set[str]:
    return {cell.strip().removesuffix(".0") for cell in set(cells) if cell.lower() not in MISSING}


def _marked_absent(marks: np.ndarray, table: str) -> np.ndarray:
    absent, distinct = set(), set(marks)
    # In Darwin Core a blank is a presence. Among ones and zeros it may be an unsurveyed site.
    if "" in distinct and {mark.casefold() for mark in distinct} - {"", "present", "absent"}:
        raise InputError(
            tr(
                "{table}, data row {row}, has a blank status, which could mean present or absent. "
                "Fill in or remove such rows.",
                table=table,
                row=marks.tolist().index("") + 1,
            )
        )
    for mark in distinct:
        word = mark.casefold()
        is_count = word.replace(",", "").replace(".", "").isdecimal()
        if word in ABSENT or (is_count and not word.strip("0.,")):
            absent.add(mark)
        elif word and word not in PRESENT and not is_count:
            raise InputError(
                tr(
                    "{table} gives '{value}' as a record's status. Use present or absent, or 1 or "
                    "0, or name another column in STATUS_FIELD.",
                    table=table,
                    value=mark[:40],
                )
            )
    return np.fromiter((mark in absent for mark in marks), bool, len(marks))


def _chosen_column(table: Table, chosen: str, usual: Sequence[str]) -> int | None:
    return table.column(chosen) if chosen else table.first_column(usual)


def _coordinate_names(header: Sequence[str], choices: Choices) -> tuple[str, str] | None:
    present = {plain(name) for name in header}
    pairs: list[tuple[Sequence[str], Sequence[str]]]
    pairs = [(LONGITUDES, LATITUDES), (EASTINGS, NORTHINGS)]
    if choices.x_field or choices.y_field:
        pairs = [([choices.x_field], [choices.y_field])]
    for pair in pairs:
        x, y = (next((name for name in names if plain(name) in present), "") for names in pair)
        if x and y:
            return x, y
    return None


def _coordinate_columns(
    table: Table, choices: Choices, required: bool
) -> tuple[list[int | None], Crs]:
    if bool(choices.x_field) != bool(choices.y_field):
        raise InputError(tr("Give both X_FIELD and Y_FIELD, or neither."))
    if choices.x_field:
        names: tuple[str, str] | None = (choices.x_field, choices.y_field)
    elif table.geometry_crs is not None:
        return [len(table.header) - 2, len(table.header) - 1], table.geometry_crs
    else:
        names = _coordinate_names(table.header, choices)
    if names:
        in_degrees = find_column(LONGITUDES, names[0]) is not None or "lon" in plain(names[0])
        return [table.column(name) for name in names], WGS84 if in_degrees else Crs()
    if not required:
        return [], Crs()
    raise InputError(
        tr(
            "{table} has no point geometry and no coordinate columns. Name them longitude and "
            "latitude, or x and y, or set X_FIELD and Y_FIELD. Its columns are: {columns}.",
            table=table.name,
            columns=table.listing(),
        )
    )
