"""The report of a study, with a section for each step that was run."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..absences.sweep import Sweep
from ..job import Job
from ..language import tr
from ..models.model import Model
from ..models.prediction import Maps
from ..models.training import describe_absences
from ..options import Settings
from ..sites import Sites
from .figures import map_figure, sweep_figure
from .page import Figure, Listing, Page
from .palettes import PALETTES, Palette


def study_report(
    species: str,
    settings: Settings,
    job: Job,
    sweep: Sweep | None = None,
    model: Model | None = None,
    maps: Maps | None = None,
    presences: Sites | None = None,
) -> Page:
    warnings = [message.text for message in job.messages if message.warning]
    page = Page(tr("Distribution model of {species}", species=species), warnings)
    if maps:
        _add_maps(page, maps, presences)
    if model:
        _add_scores(page, model.record)
    if sweep:
        _add_sweep(page, sweep)
    notes = [[message.text] for message in job.messages if not message.warning]
    used = [
        (key, str(v) if isinstance(v, float) else v) for key, v in settings.items() if v is not None
    ]
    page.add(tr("Settings"), Listing(used), Listing(notes, [""], tr("Log")))
    return page


def palette_for(product: str, preview: np.ndarray) -> Palette:
    """Stretched where all values are small, as from an unweighted GLM or MaxEnt's raw output."""
    palette, top = PALETTES[product], float(np.nan_to_num(preview).max())
    return palette._replace(high=top) if product == "suitability" and 0 < top < 0.5 else palette


def _add_maps(page: Page, maps: Maps, presences: Sites | None) -> None:
    captions = {
        "suitability": tr(
            "Relative suitability. It ranks places; it is not a probability of presence."
        ),
        "range": tr(
            "Cells with a suitability of at least {threshold:.3g}, the range threshold: "
            "{range:,.0f} km², or {share:.1%} of the mapped area.",
            threshold=maps.range_threshold,
            range=maps.range_km2,
            share=maps.range_km2 / maps.mapped_km2,
        ),
        "uncertainty": tr("The standard deviation of the models' suitability."),
    }
    figures = []
    for name, preview in maps.previews.items():
        points = presences if name != "uncertainty" else None
        drawing = map_figure(preview, maps.grid, palette_for(name, preview), points)
        figures.append(Figure(name, drawing, captions[name]))
    page.add(tr("Maps"), *figures)


def _add_scores(page: Page, record: dict[str, Any]) -> None:
    rows: Sequence[dict[str, Any]] = record["scores"]
    if not rows:
        page.add(tr("Scores"), tr("The model was not validated, so it has no scores."))
        return
    titles = {
        "auc": "AUC",
        "tss": "TSS",
        "sensitivity": tr("Sensitivity"),
        "specificity": tr("Specificity"),
        "pei": "PEI",
        "boyce": "Boyce",
    }
    means, spreads = ([row for row in rows if row["fold"] == which] for which in ("mean", "sd"))
    summary = [
        [mean["model"], *(_with_spread(mean[key], spread[key]) for key in titles)]
        for mean, spread in zip(means, spreads)
    ]
    details = {"model": tr("Model"), "fold": tr("Fold"), **titles, "kappa": "Kappa"}
    details["likelihood_ratio"] = tr("Likelihood ratio")
    page.add(
        tr("Scores"),
        tr(
            "Held-out presences against {absences}; validation by {validation}. Mean ± standard "
            "deviation over the folds, at each fold's range threshold from training.",
            absences=describe_absences(rows[0]["tested_against"]),
            validation=record["validation"],
        ),
        Listing(summary, [tr("Model"), *titles.values()]),
        Listing.of([row for row in rows if row["fold"].isdigit()], details, tr("Scores by fold")),
    )


def _with_spread(mean: float | None, spread: float | None) -> str:
    known = [f"{value:.3f}" for value in (mean, spread) if value is not None and np.isfinite(value)]
    return " ± ".join(known) or "–"


def _add_sweep(page: Page, sweep: Sweep) -> None:
    status = {"tested": "", "chosen": tr("chosen"), "skipped": tr("skipped: too few cells")}
    titles = {
        "threshold": tr("Reliability threshold"),
        "cells": tr("Eligible cells"),
        "pei": "PEI",
        "sensitivity": tr("Sensitivity"),
        "tss": "TSS",
        "auc": "AUC",
        "criterion": tr("Mean of PEI and sensitivity"),
        "status": "",
    }
    rows = [{**row, "status": status[row["status"]]} for row in sweep.rows]
    caption = tr(
        "A GLM at each reliability threshold, over repeated 70/30 splits. TSS and AUC here test "
        "against the pseudo-absences, so they rise with the threshold whatever the map's worth."
    )
    page.add(
        tr("Reliability threshold"),
        Figure("sweep", sweep_figure(sweep.rows), caption),
        Listing.of(rows, titles, tr("Table of the sweep")),
    )
