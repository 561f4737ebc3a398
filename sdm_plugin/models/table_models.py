"""Fitting and predicting from tables that already hold the predictors' values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ..errors import InputError
from ..job import Job
from ..language import tr
from ..rasters.crs import WGS84, Crs
from ..rasters.layers import natural_order
from ..rasters.stack import MOST_PREDICTORS
from ..records.records import Records
from ..records.tables import Table
from ..sites import Predictor, Sites
from .model import Model
from .training_set import FEWEST_PRESENCES, TrainingSet

MAXENT_MISSING = -9999
_BATCH = 20_000


def table_predictors(fields: Sequence[str], categorical: Sequence[str]) -> tuple[Predictor, ...]:
    """Sorted by name, as a stack's are. A field in both lists is categorical."""
    classes = {name.casefold() for name in categorical}
    names = sorted({n.casefold(): n for n in (*fields, *categorical)}.values(), key=natural_order)
    if len(names) > MOST_PREDICTORS:
        raise InputError(tr("FIELDS may name at most {most} columns.", most=MOST_PREDICTORS))
    return tuple(Predictor(name, name.casefold() in classes) for name in names)


def table_training_set(
    predictors: tuple[Predictor, ...], presences: Records, absences: Records, kind: str, job: Job
) -> TrainingSet:
    crs = presences.crs or absences.crs
    if not crs and (np.abs(absences.x) <= 360).all() and (np.abs(absences.y) <= 90).all():
        crs = WGS84
        job.note(tr("x and y are taken as degrees, for spatial blocks only."))
    present = _sites(presences, predictors, crs, FEWEST_PRESENCES, job)
    absent = _sites(absences, predictors, crs, 1, job)
    if kind == "pseudo":
        job.warn(
            tr(
                "A table has no background to test against, so the scores use its pseudo-absences "
                "and are optimistic."
            )
        )
    return TrainingSet(predictors, present, (absent,), kind, absent, crs)


def _sites(
    records: Records, predictors: Sequence[Predictor], crs: Crs, fewest: int, job: Job
) -> Sites:
    values = np.array([records.columns[name] for name, _ in predictors])
    sites = Sites(records.row, values, *(records.crs or crs).to(crs, records.x, records.y))
    sites = sites[np.flatnonzero(_known(values).all(axis=0))]
    account = tr(
        "{table}: {used:,} of {total:,} rows have a value in every field.",
        table=records.name,
        used=len(sites),
        total=len(records),
    )
    if len(sites) < fewest:
        raise InputError(
            account + " " + tr("At least {fewest} are needed. Check FIELDS.", fewest=fewest)
        )
    job.note(account)
    return sites


def _known(values: np.ndarray) -> np.ndarray:
    return np.isfinite(values) & (values != MAXENT_MISSING)


def predict_table(
    model: Model, table: Table, clamp: bool, job: Job
) -> Iterator[tuple[Sequence[Any], float]]:
    """Each row with its suitability: NaN for a missing value or a class unseen in training."""
    numbers, _ = table.read([table.column(name) for name, _ in model.predictors], [], job)
    values = np.array(numbers)
    values[~_known(values)] = np.nan
    starts = range(0, values.shape[1], _BATCH)
    batches = list(
        job.map(lambda at: model.predict(values[:, at : at + _BATCH], job, clamp), starts)
    )
    if unscored := sum(int(np.isnan(batch).sum()) for batch in batches):
        job.warn(
            tr(
                "{count:,} rows have no suitability, for a missing value or a class unseen in "
                "training.",
                count=unscored,
            )
        )
    rows = iter(table.rows())
    return (pair for batch in batches for pair in zip(islice(rows, len(batch)), batch.tolist()))
