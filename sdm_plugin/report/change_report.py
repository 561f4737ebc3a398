"""The reports of range change: between two maps, and under many scenarios."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ..job import Message
from ..language import tr
from ..projection.range_change import Change
from ..projection.scenarios import Outlook
from .chart import INK, Axes, svg, text_width
from .figures import Rows, map_figure
from .page import Block, Figure, Listing, Page
from .palettes import PALETTES

MOST_WARNINGS = 8  # at the top of the page; the log holds them all


def change_report(change: Change, log: Sequence[Message]) -> Page:
    page = Page(tr("Range change"), [text for text, warning in log if warning])
    drawing = map_figure(change.preview, change.grid, PALETTES["change"])
    caption = tr("Cells missing from either map are uncompared, and left blank.")
    page.add(tr("Map"), Figure("change", drawing, caption))
    rows, names = change.rows(), {"zone": tr("Zone")}
    page.add(tr("Lost, kept and gained"), _table(rows, names, _areas()), _definitions())
    page.add(tr("Shift of the range"), _table(rows, names, _shifts()))
    return page


def scenarios_report(outlook: Outlook, species: str, log: Sequence[Message]) -> Page:
    warnings = [text for text, warning in log if warning]
    if len(warnings) > MOST_WARNINGS:
        more = tr("The log holds {count:,} more.", count=len(warnings) - MOST_WARNINGS)
        warnings[MOST_WARNINGS:] = [more]
    title = tr("Range change of {species}", species=species) if species else tr("Range change")
    page = Page(title, warnings)
    # A scenario's first row is the whole map's.
    whole = list({row["scenario"]: row for row in reversed(outlook.rows)}.values())[::-1]
    caption = tr(
        "Loss and gain as percentages of the current range. Every scenario uses the same range "
        "threshold, {threshold:.3g}.",
        threshold=outlook.range_threshold,
    )
    leading = {"scenario": tr("Scenario")}
    blocks: list[Block] = [
        Figure("scenarios", scenarios_figure(whole), caption),
        _table(whole, leading, _areas()),
        _definitions(),
        _table(whole, leading, _shifts(), tr("Shift of the range")),
    ]
    if len(outlook.rows) > len(whole):
        names = {**leading, "zone": tr("Zone")}
        blocks.append(_table(outlook.rows, names, _areas(), tr("By zone")))
    page.add(tr("Lost, kept and gained"), *blocks)
    drawing = map_figure(outlook.agreement, outlook.grid, PALETTES["agreement"])
    caption = tr("The share of scenarios in which a cell is suitable; blank where any lacks data.")
    page.add(tr("Agreement"), Figure("agreement", drawing, caption))
    page.add(tr("Log"), Listing([[text] for text, _ in log], [""], tr("Log")))
    return page


def scenarios_figure(rows: Rows) -> str:
    """A bar for each scenario: loss to the left, gain to the right."""
    lost, _, _, gained = PALETTES["change"].colours
    loss, gain = (
        np.nan_to_num([row[key] for row in rows]) for key in ("loss_percent", "gain_percent")
    )
    reach = max(loss.max(), gain.max(), 1) / 20
    left = 20 + max(text_width(row["scenario"]) for row in rows)
    span = (-loss.max() - reach, gain.max() + reach)
    axes = Axes((left, 10, 400, max(60, 22 * len(rows))), span, (len(rows) - 0.5, -0.5))
    ticks = [(index, row["scenario"]) for index, row in enumerate(rows)]
    axes.frame(tr("Percent of the current range"), y_ticks=ticks)
    for index in range(len(rows)):
        axes.box((-loss[index], 0), (index - 0.32, index + 0.32), lost)
        axes.box((0, gain[index]), (index - 0.32, index + 0.32), gained)
    axes.dots(gain - loss, range(len(rows)), INK, 4, "white")
    entries = [(lost, tr("Lost")), (gained, tr("Gained")), (INK, tr("Net, with dispersal"))]
    axes.legend(entries)
    width = axes.right + 44 + max(text_width(text) for _, text in entries)
    return svg(width, axes.bottom + 44, axes.parts)


def _definitions() -> str:
    return tr(
        "With dispersal, the species reaches every suitable cell; without, it only keeps or loses "
        "those that it has. Percentages are of the current range where both maps have data."
    )


def _areas() -> dict[str, str]:
    return {
        "lost_km2": tr("Lost, km²"),
        "kept_km2": tr("Kept, km²"),
        "gained_km2": tr("Gained, km²"),
        "uncompared_km2": tr("Uncompared, km²"),
        "change_percent": tr("Change, %"),
        "change_no_dispersal_percent": tr("Without dispersal, %"),
        "extrapolated_percent": tr("Extrapolated, %"),
    }


def _shifts() -> dict[str, str]:
    return {
        "shift_km": tr("Centroid, km"),
        "shift_bearing": tr("Bearing, °"),
        "northward_shift_km": tr("Northward, km"),
        "elevation_shift": tr("Elevation"),
        "shift_no_dispersal_km": tr("Centroid without dispersal, km"),
        "elevation_shift_no_dispersal": tr("Elevation without dispersal"),
    }


def _table(
    rows: Rows, names: dict[str, str], measures: dict[str, str], folded_as: str = ""
) -> Listing:
    """A column for each of `names`, and for each measure that is defined in some row."""
    defined = [
        key for key in measures if any(math.isfinite(row.get(key, math.nan)) for row in rows)
    ]
    cells = [
        # Spaces let a long name wrap between its parts.
        [*(row[key].replace("_", " ") for key in names), *(_rounded(row[key]) for key in defined)]
        for row in rows
    ]
    return Listing(cells, [*names.values(), *(measures[key] for key in defined)], folded_as)


def _rounded(value: float) -> float:
    return round(value) if math.isfinite(value) and (abs(value) >= 1 or not value) else value
