"""Charts as SVG text.

Drawn here because importing and running matplotlib costs a third of a whole GLM job, and because
SVG text takes the reader's fonts, so names in any script display.
"""

from __future__ import annotations

from collections.abc import Sequence
from html import escape

import numpy as np

Span = tuple[float, float]
INK, FAINT = "#222222", "#e3e3e3"
FONT_SIZE = 12


def element(tag: str, content: str = "", **attributes: object) -> str:
    """`content` is markup. Underscores in attribute names become hyphens."""
    pairs = ""
    for key, value in attributes.items():
        text = f"{value:.2f}" if isinstance(value, float) else escape(str(value))
        pairs += f' {key.replace("_", "-")}="{text}"'
    return f"<{tag}{pairs}>{content}</{tag}>"


def label(x: float, y: float, text: str, anchor: str = "middle", **attributes: object) -> str:
    return element("text", escape(text), x=x, y=y, text_anchor=anchor, **attributes)


def text_width(text: str) -> float:
    return sum(FONT_SIZE if ord(character) > 0x2E80 else 0.58 * FONT_SIZE for character in text)


def svg(width: float, height: float, parts: Sequence[str]) -> str:
    paper = element("rect", width=width, height=height, fill="white")
    return element(
        "svg",
        paper + "".join(parts),
        **{"xmlns": "http://www.w3.org/2000/svg", "xmlns:xlink": "http://www.w3.org/1999/xlink"},
        viewBox=f"0 0 {width:.0f} {height:.0f}",
        width=round(width),
        height=round(height),
        font_family="Helvetica, Arial, sans-serif",
        font_size=FONT_SIZE,
        fill=INK,
    )


def round_ticks(span: Span, most: int) -> list[tuple[float, str]]:
    low, high = sorted(span)
    magnitude = 10.0 ** np.floor(np.log10((high - low) / most))
    step = next(magnitude * m for m in (1, 2, 5, 10) if (high - low) / (magnitude * m) <= most)
    steps = np.arange(np.ceil(low / step - 1e-9), np.floor(high / step + 1e-9) + 1)
    return [(value, f"{value + 0:,.8g}".replace("-", "−")) for value in steps * step]


class Axes:
    """A plotting area at (left, top) in the figure, and the marks drawn in it."""

    def __init__(self, box: tuple[float, float, float, float], x: Span, y: Span) -> None:
        self.left, self.top, self.width, self.height = map(float, box)
        self.right, self.bottom = self.left + self.width, self.top + self.height
        self.x_span, self.y_span = (s if s[0] != s[1] else (s[0] - 1, s[1] + 1) for s in (x, y))
        self.parts: list[str] = []

    def x(self, value: float) -> float:
        low, high = self.x_span
        return float(self.left + (value - low) / (high - low) * self.width)

    def y(self, value: float) -> float:
        low, high = self.y_span
        return float(self.bottom - (value - low) / (high - low) * self.height)

    def frame(
        self,
        x_title: str = "",
        y_title: str = "",
        x_ticks: Sequence[tuple[float, str]] | None = None,
        y_ticks: Sequence[tuple[float, str]] | None = None,
    ) -> None:
        """Grid lines, ticks and titles. Draw it first, so that marks lie on top."""
        if x_ticks is None:
            room = 80 if max(map(abs, self.x_span)) >= 1e5 else 42
            x_ticks = round_ticks(self.x_span, max(3, int(self.width / room)))
        if y_ticks is None:
            y_ticks = round_ticks(self.y_span, max(3, int(self.height / 36)))
        for value, text in x_ticks:
            self.line([value, value], self.y_span, FAINT, 1)
            self.parts.append(label(self.x(value), self.bottom + 16, text))
        for value, text in y_ticks:
            self.line(self.x_span, [value, value], FAINT, 1)
            self.parts.append(label(self.left - 6, self.y(value) + 4, text, "end"))
        self.box(self.x_span, self.y_span, "none", stroke="#888888")
        self.parts.append(label(self.left + self.width / 2, self.bottom + 34, x_title))
        x, y = self.left - 38, self.top + self.height / 2
        self.parts.append(label(x, y, y_title, transform=f"rotate(-90 {x:.1f} {y:.1f})"))

    def line(
        self,
        x: Sequence[float] | np.ndarray,
        y: Sequence[float] | np.ndarray,
        colour: str,
        width: float = 2,
        dashed: bool = False,
    ) -> None:
        known = [(a, b) for a, b in zip(x, y) if np.isfinite(b)]
        points = " ".join(f"{self.x(a):.1f},{self.y(b):.1f}" for a, b in known)
        dashes = {"stroke_dasharray": "5,4"} if dashed else {}
        self.parts.append(
            element(
                "polyline",
                "",
                points=points,
                fill="none",
                stroke=colour,
                stroke_width=width,
                **dashes,
            )
        )

    def dots(
        self,
        x: Sequence[float] | np.ndarray,
        y: Sequence[float] | np.ndarray,
        colour: str,
        radius: float = 3,
        stroke: str = "none",
    ) -> None:
        places = {
            (round(self.x(a), 1), round(self.y(b), 1)) for a, b in zip(x, y) if np.isfinite(b)
        }
        circles = "".join(element("circle", cx=a, cy=b, r=radius) for a, b in sorted(places))
        self.parts.append(element("g", circles, fill=colour, stroke=stroke, stroke_width=0.7))

    def box(self, x: Span, y: Span, colour: str, **attributes: object) -> None:
        (left, right), (top, bottom) = sorted(map(self.x, x)), sorted(map(self.y, y))
        size = {"width": right - left, "height": bottom - top}
        self.parts.append(element("rect", "", x=left, y=top, fill=colour, **size, **attributes))

    def legend(self, entries: Sequence[tuple[str, str]], top: float = 0) -> None:
        """Colours and their labels, to the right of the axes."""
        for index, (colour, text) in enumerate(entries):
            y = self.top + top + 20 * index
            self.parts.append(
                element("rect", x=self.right + 14, y=y, width=14, height=12, fill=colour)
            )
            self.parts.append(label(self.right + 34, y + 10, text, "start"))
