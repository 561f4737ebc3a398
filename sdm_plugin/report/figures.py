"""The figures of the reports, each as SVG text."""

from __future__ import annotations

import base64
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from osgeo import gdal

from ..language import tr
from ..rasters.gdal_calls import gdal_calls, must
from ..rasters.grid import Grid
from ..sites import Sites
from .chart import INK, Axes, element, label, round_ticks, svg, text_width
from .palettes import LINES, Palette

Rows = Sequence[Mapping[str, Any]]
MOST_DOTS = 3000


def sweep_figure(rows: Rows) -> str:
    lines = {
        "criterion": tr("Mean of PEI and sensitivity"),
        "pei": "PEI",
        "sensitivity": tr("Sensitivity"),
        "tss": "TSS",
        "auc": "AUC",
    }
    # A saved model holds None where a skipped threshold has no score.
    scores = {key: np.array([row[key] for row in rows], float) for key in lines}
    lowest = np.nanmin(list(scores.values()))
    axes = Axes((56, 24, 500, 260), (-0.025, 0.975), (np.floor(lowest * 10 - 0.1) / 10, 1.01))
    thresholds = [row["threshold"] for row in rows]
    if skipped := [row["threshold"] for row in rows if row["status"] == "skipped"]:
        axes.box((skipped[0] - 0.025, 0.975), axes.y_span, "#ececec")
    axes.frame(tr("Reliability threshold"), tr("Held-out score"))
    colours = (INK, *LINES)
    for (key, values), colour in zip(scores.items(), colours):
        axes.line(thresholds, values, colour, 3 if key == "criterion" else 1.5)
        axes.dots(thresholds, values, colour, 2.5)
    best = next(row for row in rows if row["status"] == "chosen")
    axes.line([best["threshold"]] * 2, axes.y_span, INK, 1, dashed=True)
    axes.dots([best["threshold"]], [best["criterion"]], "white", 5, INK)
    chosen = tr("chosen: {threshold:.2f}", threshold=best["threshold"])
    axes.parts.append(label(axes.x(best["threshold"]), 16, chosen))
    entries = list(zip(colours, lines.values()))
    entries += [("#ececec", tr("Skipped: too few cells"))] * bool(skipped)
    axes.legend(entries)
    return svg(axes.right + 44 + max(text_width(text) for _, text in entries), 330, axes.parts)


def model_colours(rows: Rows) -> dict[str, str]:
    """The last model, which is the whole, in black. Too many members to tell apart are all grey."""
    *members, whole = dict.fromkeys(row["model"] for row in rows)
    colours = LINES if len(members) < len(LINES) else ["#b0b0b0"] * len(members)
    return {**dict(zip(members, colours)), whole: INK}


def _model_legend(colours: Mapping[str, str]) -> list[tuple[str, str]]:
    names = {colour: name for name, colour in colours.items()}
    if len(names) < len(colours):
        names[next(iter(names))] = tr("members")
    return list(names.items()) if len(colours) > 1 else []


def importance_figure(rows: Rows) -> str:
    colours, whole = model_colours(rows), rows[-1]["model"]
    ranked = sorted(
        (row for row in rows if row["model"] == whole), key=lambda row: row["importance"]
    )
    place = {row["predictor"]: index for index, row in enumerate(ranked)}
    left = 20 + max(map(text_width, place))
    top = max(0.05, 1.05 * max(row["importance"] for row in rows))
    axes = Axes((left, 10, 420, 24 * len(place)), (0, top), (-0.5, len(place) - 0.5))
    axes.frame(tr("Importance"), y_ticks=[(index, name) for name, index in place.items()])
    for index, row in enumerate(ranked):
        axes.box((0, row["importance"]), (index - 0.3, index + 0.3), "#c6dbef")
    for row in rows:
        axes.dots([row["importance"]], [place[row["predictor"]]], colours[row["model"]], 3.5)
    axes.legend(_model_legend(colours))
    return svg(
        axes.right + 190, max(axes.bottom + 44, 20 * len(set(colours.values())) + 20), axes.parts
    )


def curves_figure(curves: Rows, importance: Rows) -> str:
    """A panel for each predictor, the most important first."""
    colours, whole = model_colours(curves), curves[-1]["model"]
    ranked = sorted((r for r in importance if r["model"] == whole), key=lambda r: -r["importance"])
    top = max(max(curve["suitability"]) for curve in curves)
    top = 1 if top > 0.5 or not top else 1.05 * top
    parts = []
    for index, row in enumerate(ranked):
        own = [curve for curve in curves if curve["predictor"] == row["predictor"]]
        values, classes = own[-1]["values"], own[-1]["categorical"]
        box = (56 + 250 * (index % 3), 12 + 180 * (index // 3), 190, 125)
        y_title = "" if index % 3 else tr("Suitability")
        if classes:
            axes = Axes(box, (-0.5, len(values) - 0.5), (0, top))
            ticks = [(at, f"{value:g}") for at, value in enumerate(values)]
            axes.frame(row["predictor"], y_title, ticks[:: -(-len(ticks) // 9)])
            for curve in own:
                axes.dots(range(len(values)), curve["suitability"], colours[curve["model"]])
        else:
            axes = Axes(box, (values[0], values[-1]), (0, top))
            axes.box(own[-1]["typical"], axes.y_span, "#eef4fa")
            axes.frame(row["predictor"], y_title)
            for curve in own:
                width = 2.2 if curve["model"] == whole else 1
                axes.line(values, curve["suitability"], colours[curve["model"]], width)
            if row["optimum"] is not None and np.isfinite(row["optimum"]):
                axes.line([row["optimum"]] * 2, axes.y_span, INK, 1, dashed=True)
        if index == min(2, len(ranked) - 1):
            axes.legend(_model_legend(colours))
        parts += axes.parts
    width = 250 * min(3, len(ranked)) + 10 + 130 * (len(colours) > 1)
    return svg(width, 180 * -(-len(ranked) // 3) + 6, parts)


def map_figure(
    preview: np.ndarray, grid: Grid, palette: Palette, points: Sites | None = None
) -> str:
    west, south, east, north = grid.bounds
    narrowing = np.cos(np.radians((south + north) / 2)) if grid.crs.in_degrees else 1
    shape = (north - south) / ((east - west) * narrowing)
    width = max(60, min(600, 520 / shape))
    box = (46 if grid.crs.in_degrees else 84, 12, width, min(520, max(30, width * shape)))
    axes = Axes(box, (west, east), (south, north))
    axes.frame(grid.crs.name)
    image = {"xlink:href": _png(preview, palette), "image-rendering": "optimizeSpeed"}
    size = {"x": axes.left, "y": axes.top, "width": axes.width, "height": axes.height}
    axes.parts.append(element("image", "", preserveAspectRatio="none", **size, **image))
    axes.parts.append(label(axes.right + 14, 22, tr(palette.title), "start", font_weight="bold"))
    if palette.labels:
        axes.legend([(c, tr(text)) for c, text in zip(palette.colours, palette.labels)], 24)
        below = 50 + 20 * len(palette.labels)
    else:
        axes.parts += _colour_bar(palette, axes.right + 14)
        below = 215
    if points is not None:
        shown = points[:: -(-len(points) // MOST_DOTS)]
        axes.dots(shown.x, shown.y, "#d55e00", 2.2, "white")
        axes.parts.append(element("circle", cx=axes.right + 21, cy=below, r=3, fill="#d55e00"))
        axes.parts.append(label(axes.right + 34, below + 4, tr("Presences"), "start"))
    room = max(text_width(tr(text)) for text in (palette.title, *palette.labels))
    return svg(axes.right + 50 + room, max(axes.bottom + 44, below + 20), axes.parts)


def ramp(palette: Palette, steps: int) -> np.ndarray:
    """(steps, 3) colours from the palette's low end to its high end."""
    stops = np.array([list(bytes.fromhex(colour[1:])) for colour in palette.colours])
    at = np.linspace(0, len(stops) - 1, steps)
    return (
        np.array([np.interp(at, range(len(stops)), part) for part in stops.T]).T.round().astype(int)
    )


def _colour_bar(palette: Palette, left: float) -> list[str]:
    bar = Axes((left, 38, 14, 150), (0, 1), (palette.low, palette.high))
    edges = np.linspace(palette.low, palette.high, 51)
    for low, high, colour in zip(edges, edges[1:], ramp(palette, 50)):
        bar.box(
            (0, 1), (low, high), "#" + bytes(colour.tolist()).hex(), shape_rendering="crispEdges"
        )
    ticks = round_ticks(bar.y_span, 5)
    return bar.parts + [label(left + 20, bar.y(value) + 4, text, "start") for value, text in ticks]


def _png(values: np.ndarray, palette: Palette) -> str:
    """A data URI of the values in the palette's colours, clear where they are NaN."""
    steps = len(palette.labels) or 255
    span = steps - 1 if palette.labels else palette.high - palette.low
    level = ((values - palette.low) / (span or 1)).clip(0, 1) * (steps - 1)
    indices = np.nan_to_num(level + 0.5, nan=255).astype(np.uint8)
    # Viewers smooth an enlarged image, which would blur coarse cells.
    zoom = max(1, 1000 // max(indices.shape))
    indices = indices.repeat(zoom, 0).repeat(zoom, 1)
    path = f"/vsimem/{uuid.uuid4().hex}.png"
    with gdal_calls(tr("Cannot draw the map.")):
        colours = gdal.ColorTable()
        for index, colour in enumerate(ramp(palette, steps).tolist()):
            colours.SetColorEntry(index, (*colour, 255))
        colours.SetColorEntry(255, (0, 0, 0, 0))
        image = gdal.GetDriverByName("MEM").Create("", *indices.shape[::-1], 1, gdal.GDT_Byte)
        image.GetRasterBand(1).WriteArray(indices)
        image.GetRasterBand(1).SetColorTable(colours)
        must(gdal.GetDriverByName("PNG").CreateCopy(path, image, options=["ZLEVEL=3"]))
        stream = gdal.VSIFOpenL(path, "rb")
        content = gdal.VSIFReadL(1, gdal.VSIStatL(path).size, stream)
        gdal.VSIFCloseL(stream)
        gdal.Unlink(path)
    return "data:image/png;base64," + base64.b64encode(content).decode()
