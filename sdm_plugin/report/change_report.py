"""The report of range change between two maps."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..job import Message
from ..language import tr
from ..projection.range_change import Change
from .figures import Rows, map_figure
from .page import Figure, Listing, Page
from .palettes import PALETTES


def change_report(change: Change, log: Sequence[Message]) -> Page:
    page = Page(tr("Range change"), [text for text, warning in log if warning])
    drawing = map_figure(change.preview, change.grid, PALETTES["change"])
    caption = tr("Cells missing from either map are uncompared, and left blank.")
    page.add(tr("Map"), Figure("change", drawing, caption))
    add_measures(page, change.rows(), {"zone": tr("Zone")})
    return page


def add_measures(page: Page, rows: Rows, leading: dict[str, str]) -> None:
    """Tables of the measures of range change, after the `leading` columns."""
    areas = {
        "lost_km2": tr("Lost, km²"),
        "kept_km2": tr("Kept, km²"),
        "gained_km2": tr("Gained, km²"),
        "uncompared_km2": tr("Uncompared, km²"),
        "change_percent": tr("Change with dispersal, %"),
        "change_no_dispersal_percent": tr("Without, %"),
        "shift_km": tr("Centroid shift, km"),
        "shift_bearing": tr("Bearing, °"),
        "elevation_shift": tr("Elevation shift"),
    }
    areas = {k: text for k, text in areas.items() if any(math.isfinite(row[k]) for row in rows)}
    rounded = [{**row, **{key: _rounded(row[key]) for key in areas}} for row in rows]
    page.add(
        tr("Lost, kept and gained"),
        tr(
            "With dispersal, the species reaches every suitable cell; without, it only keeps or "
            "loses those that it has. Percentages are of the current range where both maps have "
            "data. Shifts assume dispersal."
        ),
        Listing.of(rounded, {**leading, **areas}),
    )


def _rounded(value: float) -> float:
    return round(value) if math.isfinite(value) and (abs(value) >= 1 or not value) else value
