"""Cleaning occurrence records. Each rejected record gets the first reason that applies to it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Callable

import numpy as np

from ..chance import SEED, lottery
from ..errors import InputError
from ..job import Job
from ..language import later, tr
from ..options import Option, Settings
from ..rasters.crs import Crs, chord_km
from ..rasters.stack import Stack
from .locate import cells_of, on_data, refuse_swapped
from .records import Choices, Records, read_records
from .species import species_of
from .tables import Table
from .thinning import first_of_each, thin

MIN_YEAR = Option("MIN_YEAR", later("Earliest year (0 for any)"), 1970, 0, 3000, advanced=False)
MAX_UNCERTAINTY_KM = Option(
    "MAX_UNCERTAINTY_KM",
    later("Largest coordinate uncertainty in km (0 for any)"),
    10.0,
    0,
    20_000,
    advanced=False,
)
THIN_KM = Option(
    "THIN_KM", later("Thin to this many km apart (0 for none)"), 0.0, 0, 5000, advanced=False
)
THIN_BY_CELL = Option(
    "THIN_BY_CELL", later("Keep one record per raster cell"), False, advanced=False
)
DROP_FOSSILS = Option("DROP_FOSSILS", later("Drop fossils"), True)
DROP_CAPTIVE = Option("DROP_CAPTIVE", later("Drop captive and cultivated records"), True)
DROP_OUTLIERS = Option(
    "DROP_OUTLIERS", later("Drop environmental outliers, not just flag them"), False
)

# Each with the ten characters that a Shapefile leaves of it.
_COLUMNS = {
    "date": ("year", "eventDate", "observed_on", "date", "earliestDateCollected", "observed_o"),
    "basis": ("basisOfRecord", "basisOfRec"),
    "captive": ("captive_cultivated", "captive", "captive_cu"),
    "means": ("establishmentMeans", "establishm"),
    "degree": ("degreeOfEstablishment", "degreeOfEs"),
    "obscured": ("coordinates_obscured",),
}
_UNCERTAINTY = ("coordinateUncertaintyInMeters", "public_positional_accuracy", "coordUncertaintyM")
_UNCERTAINTY_FALLBACK = ("positional_accuracy", "public_pos")
_IDS = ("gbifID", "id", "occurrenceID")
_OBSCURED_KM = 22  # iNaturalist moves such a record within 0.2°
_FAR_OUT = 3  # interquartile ranges, Tukey's outer fence
_FEWEST_FOR_OUTLIERS = 10
_YES = "^(true|yes|1)$"


@dataclass(frozen=True)
class Cleaned:
    records: Records
    reasons: np.ndarray  # empty for a record that is kept
    outliers: np.ndarray  # the predictors on which each record is far out
    id_column: str | None
    crs: Crs

    @property
    def kept(self) -> np.ndarray:
        return self.reasons == ""


def clean(
    table: Table, choices: Choices, stack: Stack | None, settings: Settings, job: Job
) -> Cleaned:
    """Duplicates, outliers and thinning are judged species by species, unless they are pooled."""

    def named(*names: str) -> str:
        index = table.first_column(names)
        return "" if index is None else table.header[index]

    columns = {key: named(*names) for key, names in _COLUMNS.items()}
    # Only in GBIF's columns is this what a Shapefile leaves of the uncertainty.
    cut_short = ["coordinate"] if named("gbifID") else []
    metres, id_column = named(*_UNCERTAINTY, *_UNCERTAINTY_FALLBACK, *cut_short), named(*_IDS)
    labels = [name for name in (*columns.values(), id_column) if name]
    records = read_records(table, choices, job, labels, [metres] if metres else [])
    if choices.species:
        records = records.of_species(choices, job)
    job.advance(0.5)
    x, y, crs = records.x, records.y, records.crs or (stack.grid.crs if stack else records.crs)
    codes, names = np.zeros(len(records), np.uint8), [""]

    def reject(reason: str, which: np.ndarray) -> None:
        names.append(reason)
        codes[which & (codes == 0)] = len(names) - 1

    def keep_only(reason: str, chosen: np.ndarray) -> None:
        others = np.full(len(records), True)
        others[chosen] = False
        reject(reason, others)

    def says(key: str, pattern: str) -> np.ndarray:
        texts = records.columns.get(columns[key])
        if texts is None:
            return np.full(len(records), False)
        return _per_label(texts, lambda text: bool(re.search(pattern, text, re.I)))

    reject("missing coordinates", ~np.isfinite(x + y))
    reject("zero coordinates", (x == 0) & (y == 0))
    if crs.in_degrees:
        reject(
            "impossible coordinates", (np.abs(y) > 90) | (x < -180) | (x > _most_longitude(stack))
        )
    reject("marked absent", records.absent)
    if DROP_FOSSILS(settings):
        reject("fossil", says("basis", "fossil"))
    if DROP_CAPTIVE(settings):
        kept_by_people = says("means", "managed|cultivated|captive") | says(
            "degree", "managed|cultivated|captive"
        )
        reject(
            "captive or cultivated",
            says("basis", "living") | says("captive", _YES) | kept_by_people,
        )
    if columns["date"]:
        reject("too old", _per_label(records.columns[columns["date"]], _year) < MIN_YEAR(settings))
    if limit := MAX_UNCERTAINTY_KM(settings):
        vague = records.columns[metres] > 1000 * limit if metres else False
        reject("imprecise", vague | (says("obscured", _YES) & (limit < _OBSCURED_KM)))
    species = _species_numbers(records, choices)
    live = np.flatnonzero(codes == 0)
    keep_only("duplicate", live[first_of_each(x[live], y[live], species[live])])
    outliers = np.full(len(records), "", object)
    if stack:
        cells = np.where(codes == 0, cells_of(records, stack.grid), -1)
        sites, usable = on_data(cells, stack, job.part(0.5, 0.7))
        if usable.sum() < (codes == 0).sum() / 2:
            refuse_swapped(records[codes == 0], int(usable.sum()), stack, job.part(0.7, 0.7))
        reject("off the rasters", ~usable)
        for rows in _by_species(species, codes == 0):
            distinct, at = np.unique(np.searchsorted(sites.ids, cells[rows]), return_inverse=True)
            outliers[rows] = _far_out(stack, sites.values[:, distinct])[at]
        if DROP_OUTLIERS(settings):
            reject("environmental outlier", outliers != "")
    # Which record survives thinning depends on its place and the seed, not on the file's order.
    luck = lottery(
        np.nan_to_num(x).view(np.int64) ^ (np.nan_to_num(y).view(np.int64) >> 1),
        SEED(settings),
        "thin",
    )
    if THIN_BY_CELL(settings):
        if not stack:
            raise InputError(tr("THIN_BY_CELL needs PREDICTORS. Give them, or use THIN_KM."))
        live = np.flatnonzero(codes == 0)
        live = live[np.argsort(luck[live])]
        keep_only("thinned", live[first_of_each(cells[live], species[live])])
    if THIN_KM(settings):
        if not crs:
            raise InputError(tr("Thinning x and y by km needs their CRS. Give PREDICTORS."))
        chosen = [np.empty(0, int)]
        for rows in _by_species(species, codes == 0):
            rows = rows[np.argsort(luck[rows])]
            chosen.append(
                rows[thin(crs.on_globe(x[rows], y[rows]), chord_km(THIN_KM(settings)), job)]
            )
        keep_only("thinned", np.concatenate(chosen))
    cleaned = Cleaned(records, np.array(names, object)[codes], outliers, id_column or None, crs)
    _account(cleaned, job)
    return cleaned


def _most_longitude(stack: Stack | None) -> float:
    return 360 if stack and stack.grid.crs.in_degrees and stack.grid.bounds.east > 181 else 180


def _per_label(labels: np.ndarray, function: Callable[[str], Any]) -> np.ndarray:
    """Apply a slow function once to each distinct label."""
    results = {label: function(label) for label in set(labels)}
    return np.array([results[label] for label in labels])


def _year(date: str) -> float:
    """NaN if unknown, and such records are kept."""
    found = re.search(r"(?<!\d)(1[0-9]|20)\d\d(?=\D|$|\d{4}$)", date)
    return float(found[0]) if found else np.nan


def _species_numbers(records: Records, choices: Choices) -> np.ndarray:
    if choices.pool_species:
        return np.zeros(len(records), int)
    species = species_of(records.species)
    numbers = {name: number for number, name in enumerate(sorted(set(species.values())))}
    return _per_label(records.species, lambda label: numbers[species[label]])


def _by_species(species: np.ndarray, live: np.ndarray) -> Sequence[np.ndarray]:
    rows = np.flatnonzero(live)
    rows = rows[np.argsort(species[rows], kind="stable")]
    return np.split(rows, np.flatnonzero(np.diff(species[rows])) + 1)


def _far_out(stack: Stack, values: np.ndarray) -> np.ndarray:
    flags = np.full(values.shape[1], "", object)
    for predictor, row in zip(stack.predictors, values):
        if not predictor.categorical and len(row) >= _FEWEST_FOR_OUTLIERS:
            low, high = np.percentile(row, [25, 75])
            beyond = np.maximum(low - row, row - high) > _FAR_OUT * (high - low)
            for index in np.flatnonzero(beyond & (high > low)):
                flags[index] = f"{flags[index]}, {predictor.name}".removeprefix(", ")
    return flags


def _account(cleaned: Cleaned, job: Job) -> None:
    counts = Counter(cleaned.reasons)
    kept = counts.pop("", 0)
    (job.note if kept else job.warn)(
        tr(
            "{table}: {kept:,} of {total:,} records are kept. Rejected: {reasons}.",
            table=cleaned.records.name,
            kept=kept,
            total=len(cleaned.records),
            reasons=", ".join(f"{count:,} {reason}" for reason, count in counts.most_common())
            or tr("none"),
        )
    )
    if flagged := int((cleaned.outliers[cleaned.kept] != "").sum()):
        job.warn(
            tr(
                "{count:,} kept records are environmental outliers; see the outlier column.",
                count=flagged,
            )
        )
