"""The report of an experiment: box plots, ranks and tests for each factor that varies."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ..job import Job
from ..language import tr
from ..options import Settings
from ..virtual.comparison import TESTED, mean_ranks, unit_means, varied_factors
from ..virtual.design import FACTORS
from .chart import INK, Axes, svg, text_width
from .figures import Rows
from .page import Figure, Listing, Page
from .palettes import LINES

_SHOWN = {True: ("tss", "esp", "d"), False: ("auc", "tss", "kappa")}  # by whether truth is known


def box_plots(panels: Mapping[str, Mapping[str, np.ndarray]]) -> str:
    """A panel for each score and a box for each level. Whiskers reach 1.5 interquartile ranges."""
    levels = list(next(iter(panels.values())))
    left, parts = 20 + max(map(text_width, levels)), []
    for index, (title, groups) in enumerate(panels.items()):
        everything = np.concatenate(list(groups.values()))
        pad = 0.04 * np.ptp(everything)
        span = (everything.min() - pad, everything.max() + pad)
        axes = Axes((left + 240 * index, 8, 220, 28 * len(levels)), span, (len(levels) - 0.5, -0.5))
        axes.frame(title, y_ticks=[(at, "" if index else name) for at, name in enumerate(levels)])
        for at, values in enumerate(groups.values()):
            if len(values):
                lower, median, upper = np.percentile(values, [25, 50, 75])
                near = np.maximum(lower - values, values - upper) <= 1.5 * (upper - lower)
                axes.line([values[near].min(), values[near].max()], [at, at], INK, 1)
                axes.box((lower, upper), (at - 0.3, at + 0.3), "#c6dbef", stroke=LINES[0])
                axes.line([median] * 2, [at - 0.3, at + 0.3], INK)
                axes.dots(values[~near], [at] * len(values), INK, 1.5)
        parts += axes.parts
    return svg(axes.right + 20, axes.bottom + 44, parts)


def _title(score: str) -> str:
    return {"kappa": "Kappa", "likelihood_ratio": tr("Likelihood ratio")}.get(score, score.upper())


def experiment_report(rows: Rows, tests: Rows, settings: Settings, job: Job) -> Page:
    page = Page(tr("Experiment"), [text for text, warning in job.messages if warning])
    scored = [dict(row) for row in rows if not row["failure"]]
    virtual = bool(np.isfinite(scored[0]["esp"]))
    everywhere = np.mean([row["esp_everywhere"] for row in scored])
    page.add(
        tr("Design"),
        tr(
            "{fits:,} fits to {species:,} species.",
            fits=len(rows),
            species=len({row["species"] for row in rows}),
        ),
        tr(
            "Scores compare each map with the true range. Predicting presence everywhere would "
            "give an ESP of {esp:.3f} and a TSS of 0, so read the two together.",
            esp=everywhere,
        )
        if virtual
        else tr("Scores test each map on records that it was not trained on."),
        Listing(
            [(key, str(value)) for key, value in settings.items() if value is not None],
            folded_as=tr("Settings"),
        ),
    )
    for factor in varied_factors(scored) or ["model"]:
        _add_factor(
            page, factor, scored, [row for row in tests if row["factor"] == factor], virtual
        )
    return page


def _add_factor(page: Page, factor: str, rows: Sequence[dict], tests: Rows, virtual: bool) -> None:
    levels = list(dict.fromkeys(str(row[factor]) for row in rows))
    panels = {
        _title(score): {
            level: np.array([row[score] for row in rows if str(row[factor]) == level])
            for level in levels
        }
        for score in _SHOWN[virtual]
    }
    columns = {}
    for score in TESTED:
        if means := unit_means(rows, factor, score):
            columns[_title(score)] = {
                level: f"{np.mean(list(own.values())):.3f}"
                + (f" ({rank:.1f})" if np.isfinite(rank) else "")
                for (level, own), rank in zip(means.items(), mean_ranks(means))
            }
    titles = {
        "score": tr("Score"),
        "test": tr("Test"),
        "first": tr("First"),
        "second": tr("Second"),
        "units": "n",
        "difference": tr("Difference"),
        "lower": tr("Lower 95%"),
        "upper": tr("Upper 95%"),
        "p_holm": tr("p, by Holm's method"),
    }
    page.add(
        tr(FACTORS[factor]),
        Figure(factor, box_plots(panels), tr("Every fit, by level.")),
        tr(
            "Means over the crossings that every level completed, with the mean rank in brackets "
            "(1 is best)."
        ),
        Listing(
            [[level, *(own.get(level) for own in columns.values())] for level in levels],
            ["", *columns],
        ),
        Listing.of([{**row, "score": _title(row["score"])} for row in tests], titles, tr("Tests")),
    )
