"""The choice of the reliability threshold by the predictive efficiency index."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable

import numpy as np

from ..chance import generator
from ..errors import FitError, InputError
from ..evaluation.metrics import Roc, pei, pei_classes
from ..job import Job
from ..language import later, tr
from ..matrices import product
from ..models.learner import WEIGHTED, Lesson, class_weights
from ..models.learners.glm import polynomial_terms
from ..models.logistic import expit, fit_logistic, ridge
from ..options import Option, Settings
from ..rasters.landscape import Landscape
from ..sites import Sites, among
from .draws import fewest_cells, wanted_count

REPEATS = Option("REPEATS", later("70/30 splits for each reliability threshold"), 10, 1, 100)
THRESHOLDS = [round(0.05 * step, 2) for step in range(20)]
SWEEP_SCORES = ("pei", "sensitivity", "tss", "auc")
TRAINING_SHARE = 0.7
_FEWEST_ABSENCES = 10  # so that a split has some on both sides
AREA_SAMPLE = 10_000  # cells; estimates PEI within about 0.003


@dataclass(frozen=True)
class Sweep:
    threshold: float
    rows: list[dict[str, Any]]


def sweep(
    landscape: Landscape,
    source: Landscape,
    presences: Sites,
    reliability: Callable[[Sites], np.ndarray],
    settings: Settings,
    job: Job,
) -> Sweep:
    """Fit a quadratic GLM at each threshold, and keep the best mean of PEI and sensitivity.

    Pseudo-absences come from `source`, which may follow a bias; area is always the `landscape`'s.
    """
    fewest = fewest_cells(presences)
    count = max(wanted_count(settings, presences), _FEWEST_ABSENCES)
    area, areas = landscape.area_sample(AREA_SAMPLE)
    rows: list[dict[str, Any]] = []
    candidates: list[tuple[dict[str, Any], Sites, np.ndarray]] = []
    pooled = source
    free = pooled.pool[~among(pooled.pool.ids, presences.ids)]
    reliabilities = reliability(free)
    for threshold in map(np.float32, THRESHOLDS):
        eligible = np.flatnonzero(reliabilities >= threshold)
        if len(eligible) < fewest and not pooled.complete:
            # Too rare to judge from a sample, so look at every cell.
            pooled = source.within(
                lambda sites, t=threshold: (
                    ~among(sites.ids, presences.ids) & (reliability(sites) >= t)
                ),  # type: ignore[misc]
                job.part(0, 0.1),
            )
            free, reliabilities = pooled.pool, reliability(pooled.pool)
            eligible = np.arange(len(free))
        total = round(len(eligible) * pooled.cell_count / max(1, len(pooled.pool)))
        row: dict[str, Any] = {"threshold": round(float(threshold), 2), "cells": total}
        row.update(dict.fromkeys((*SWEEP_SCORES, "criterion"), np.nan), status="skipped")
        rows.append(row)
        if len(eligible) >= fewest:
            candidates.append((row, free, eligible[:count]))
    if not candidates:
        raise InputError(
            tr(
                "Only {count:,} cells hold no presence, and choosing a reliability threshold needs "
                "{fewest:,}. Use finer rasters or a larger study area, or METHOD=random.",
                count=rows[0]["cells"],
                fewest=fewest,
            )
        )

    def assess(absences: Sites) -> np.ndarray:
        lesson = Lesson(
            landscape.stack.predictors,
            presences.values,
            absences.values,
            absences.values,
            settings,
            generator(landscape.seed, "sweep"),
            job.within_worker(),
        )
        return _held_out_scores(lesson, area.values, areas)

    # Low thresholds often exclude nothing, and then need no fits of their own.
    distinct = {cells.ids[chosen].tobytes(): (cells, chosen) for _, cells, chosen in candidates}
    try:
        results = job.part(0.1, 1).map(
            lambda item: assess(item[0][item[1]]), list(distinct.values())
        )
        scores = dict(zip(distinct, list(results)))
    except FitError as error:
        raise InputError(
            tr("The sweep's GLM failed: {reason}. Check PREDICTORS.", reason=error)
        ) from error
    for row, cells, chosen in candidates:
        row.update(zip(SWEEP_SCORES, scores[cells.ids[chosen].tobytes()].tolist()))
        row.update(criterion=(row["pei"] + row["sensitivity"]) / 2, status="tested")
    best = max((row for row, _, _ in candidates), key=lambda row: round(row["criterion"], 9))
    best["status"] = "chosen"
    job.note(
        tr(
            "Reliability threshold: {threshold:.2f} (PEI {pei:.3f}, sensitivity "
            "{sensitivity:.3f}). {skipped} thresholds left fewer than {fewest:,} cells and were "
            "skipped.",
            **best,
            skipped=len(rows) - len(candidates),
            fewest=fewest,
        )
    )
    return Sweep(best["threshold"], rows)


def _held_out_scores(lesson: Lesson, area: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """SWEEP_SCORES, averaged over splits. Presences split alike at every threshold."""
    coding = lesson.coding(classes="contrasts")
    terms, _ = polynomial_terms(coding, lesson.values, 2)
    area_terms, _ = polynomial_terms(coding, area, 2, clamp=True)
    presences, absences = lesson.presences.shape[1], lesson.absences.shape[1]
    streams = [np.random.default_rng(seed) for seed in lesson.rng.integers(2**63, size=2)]
    scores, beta = [], None
    for _ in range(REPEATS(lesson.settings)):
        lesson.job.check()
        training = np.concatenate(
            [
                stream.permutation(count) < max(1, int(TRAINING_SHARE * count + 0.5))
                for stream, count in zip(streams, (presences, absences))
            ]
        )
        labels = lesson.labels[training]
        weights = class_weights(labels, WEIGHTED(lesson.settings))
        chosen = terms.compress(training, axis=1)
        beta = fit_logistic(chosen, labels, weights, ridge(len(terms)), beta, 1e-3).coefficients
        eta = product(beta, terms)
        roc = Roc(eta[:presences][~training[:presences]], eta[presences:][~training[presences:]])
        sensitivity, specificity = roc.rates(roc.max_tss_threshold())
        efficiency = pei(expit(roc.presences), pei_classes(expit(product(beta, area_terms)), areas))
        scores.append((efficiency, sensitivity, sensitivity + specificity - 1, roc.auc()))
    return np.mean(scores, axis=0)
