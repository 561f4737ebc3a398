"""The report of a study, with a section for each step that was run."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..chance import SEED
from ..language import tr
from ..models.prediction import Maps
from ..models.training import describe_absences
from ..sites import Sites
from .figures import Rows, curves_figure, importance_figure, map_figure, sweep_figure
from .methods import Methods
from .odmap import odmap_rows
from .page import Figure, Listing, Page, shown
from .palettes import PALETTES, Palette
from .verdict import scores_in_words

Record = dict[str, Any]


def study_report(record: Record, maps: Maps | None = None, presences: Sites | None = None) -> Page:
    """`record` is a model's, or holds only species, settings, sweep and log."""
    warnings = [text for text, warning in record["log"] if warning]
    page = Page(tr("Distribution model of {species}", species=record["species"]), warnings)
    if maps:
        _add_maps(page, maps, presences)
    if "scores" in record:
        _add_data(page, record)
        _add_scores(page, record)
        _add_explanation(page, record)
    if record["sweep"]:
        _add_sweep(page, record["sweep"])
    if "scores" in record:
        _add_methods(page, record, maps)
    notes = [[text] for text, warning in record["log"] if not warning]
    used = [
        (key, str(value) if isinstance(value, float) else value)
        for key, value in record["settings"].items()
        if value is not None
    ]
    page.add(
        tr("Versions and settings"),
        Listing([*record.get("versions", {}).items(), (tr("Seed"), str(SEED(record["settings"])))]),
        Listing(used, folded_as=tr("All settings")),
        Listing(notes, [""], tr("Log")),
    )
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


def _add_data(page: Page, record: Record) -> None:
    counts = [
        (tr("Presences, one per cell or row"), record["presences"]),
        (tr("Absences"), f"{record['absences']:,} ({describe_absences(record['absence_kind'])})"),
        (tr("Background points"), record["background"]),
    ]
    if "grid" in record:
        counts += [(tr("Grid"), record["grid"]), (tr("Area (km²)"), round(record["area_km2"]))]
    header = [tr("Predictor"), tr("Median at presences"), tr("At presences"), tr("Available")]
    rows = [
        [row["name"], row["median"]]
        + [
            tr("classes {codes}", codes=", ".join(f"{code:g}" for code in row[side]))
            if row["categorical"]
            else tr("{low} to {high}", low=shown(row[side][0]), high=shown(row[side][1]))
            for side in ("presences", "background")
        ]
        for row in record["predictors"]
    ]
    page.add(tr("Data"), Listing(counts), Listing(rows, header))


def _add_methods(page: Page, record: Record, maps: Maps | None) -> None:
    methods = Methods(record)
    protocol = Listing(odmap_rows(methods, maps), [tr("Section"), tr("Element"), tr("This study")])
    note = tr(
        "The ODMAP protocol ({source}), filled in as far as the run can tell.",
        source=methods.cite("odmap"),
    )
    page.add(tr("Methods"), methods.paragraph())
    page.add("ODMAP", note, protocol)
    page.add(tr("References"), *methods.references())


def _add_scores(page: Page, record: Record) -> None:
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
        " ".join(scores_in_words(means[-1])),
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


def _add_explanation(page: Page, record: Record) -> None:
    rows = record["importance"]
    titles = {
        "model": tr("Model"),
        "predictor": tr("Predictor"),
        "importance": tr("Importance"),
        "optimum": tr("Optimum"),
    }
    importance = tr(
        "Permutation importance: 1 minus the correlation between predictions before and after a "
        "predictor is shuffled. Correlated predictors share or mask each other's importance."
    )
    curves = tr(
        "Response curves, with the other predictors at the presences' median or commonest class. "
        "The dashed line marks the optimum, and the band holds the middle 90% of the presences."
    )
    page.add(
        tr("Predictors"),
        Figure("importance", importance_figure(rows), importance),
        Figure("curves", curves_figure(record["curves"], rows), curves),
        Listing.of(rows, titles, tr("Importance and optima by model")),
    )
    if record["coefficients"]:
        titles = {
            "term": tr("Term"),
            "estimate": tr("Estimate"),
            "lower": tr("Lower 95%"),
            "upper": tr("Upper 95%"),
            "centre": tr("Centre"),
            "scale": tr("Scale"),
        }
        note = tr(
            "Terms are powers of (value − centre) / scale. The intervals treat records as "
            "independent, and are left out where the data do not bound a coefficient."
        )
        page.add(tr("GLM coefficients"), note, Listing.of(record["coefficients"], titles))


def _add_sweep(page: Page, sweep: Rows) -> None:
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
    rows = [{**row, "status": status[row["status"]]} for row in sweep]
    caption = tr(
        "A GLM at each reliability threshold, over repeated 70/30 splits. TSS and AUC here test "
        "against the pseudo-absences, so they rise with the threshold whatever the map's worth."
    )
    page.add(
        tr("Reliability threshold"),
        Figure("sweep", sweep_figure(sweep), caption),
        Listing.of(rows, titles, tr("Table of the sweep")),
    )
