"""The reports of predictor selection and of PCA."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..language import tr
from ..predictors.pca import Components
from ..predictors.selection import Selection
from .chart import INK, Axes, label, svg, text_width
from .figures import ramp
from .page import Figure, Listing, Page
from .palettes import LINES, Palette

_DIVERGING = Palette("", ("#b35806", "#fdb863", "#ffffff", "#92c5de", "#2166ac"), -1, 1)


def matrix_figure(values: np.ndarray, rows: Sequence[str], columns: Sequence[str]) -> str:
    """Numbers from −1 to 1, each on its colour."""
    margin, side = 16 + max(map(text_width, (*rows, *columns))), 38
    axes = Axes((margin, 8, side * len(columns), 24 * len(rows)), (0, len(columns)), (len(rows), 0))
    colours = ["#" + bytes(colour).hex() for colour in ramp(_DIVERGING, 41).tolist()]
    for (row, column), value in np.ndenumerate(values):
        axes.box(
            (column, column + 1), (row, row + 1), colours[round(20 * value + 20)], stroke="white"
        )
        ink = "white" if abs(value) > 0.75 else INK
        text = f"{value:.2f}".replace("-", "−")
        axes.parts.append(
            label(axes.x(column + 0.5), axes.y(row + 0.5) + 4, text, fill=ink, font_size=11)
        )
    for row, name in enumerate(rows):
        axes.parts.append(label(axes.left - 6, axes.y(row + 0.5) + 4, name, "end"))
    for column, name in enumerate(columns):
        x, y = axes.x(column + 0.5) + 4, axes.bottom + 12
        axes.parts.append(label(x, y, name, "end", transform=f"rotate(-45 {x:.1f} {y:.1f})"))
    return svg(axes.right + 10, axes.bottom + 0.75 * margin + 10, axes.parts)


def selection_report(selection: Selection, rule: str) -> Page:
    page = Page(tr("Selection of predictors"))
    rows = [{**row, "kept": bool(row["kept"])} for row in selection.rows]
    titles = {
        "predictor": tr("Predictor"),
        "kept": tr("Kept"),
        "reason": tr("Why not"),
        "vif": "VIF",
    }
    page.add(tr("Predictors"), Listing.of(rows, titles))
    if selection.names:
        drawing = matrix_figure(selection.correlations, selection.names, selection.names)
        measure = "Spearman" if rule == "spearman" else "Pearson"
        caption = tr("{measure} correlations over a sample of the study area.", measure=measure)
        page.add(tr("Correlations"), Figure("correlations", drawing, caption))
    return page


def pca_report(found: Components) -> Page:
    numbers, kept = np.arange(1, len(found.eigenvalues) + 1), len(found.axes)
    axes = Axes((56, 10, 480, 220), (0.5, len(numbers) + 0.5), (0, 1.08 * found.eigenvalues[0]))
    ticks = [(float(number), str(number)) for number in numbers[:: -(-len(numbers) // 20)]]
    axes.frame(tr("Component"), tr("Eigenvalue"), ticks)
    axes.line(axes.x_span, [1, 1], INK, 1, dashed=True)
    axes.line(numbers, found.eigenvalues, LINES[0])
    axes.dots(numbers, found.eigenvalues, "white", 4, LINES[0])
    axes.dots(numbers[:kept], found.eigenvalues[:kept], LINES[0], 4)
    shares = found.eigenvalues / found.eigenvalues.sum()
    table = zip(
        numbers.tolist(), found.eigenvalues.tolist(), shares.tolist(), shares.cumsum().tolist()
    )
    page = Page(tr("Principal components"))
    page.add(
        tr("Scree plot"),
        Figure(
            "scree",
            svg(550, 276, axes.parts),
            tr("Eigenvalues before rotation. Filled ones are kept."),
        ),
        Listing(
            list(table),
            [tr("Component"), tr("Eigenvalue"), tr("Share of variance"), tr("Cumulative")],
        ),
    )
    drawing = matrix_figure(found.loadings, found.names, found.axes)
    page.add(
        tr("Loadings"),
        Figure("loadings", drawing, tr("Each predictor's correlation with each component.")),
    )
    return page
