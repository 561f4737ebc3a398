"""A report as sections of paragraphs, tables and figures, and its HTML."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Union

from .. import VERSION
from ..language import tr

PRINT_DPI = 300
SVG_DPI = 96


@dataclass(frozen=True)
class Figure:
    name: str
    svg: str  # trusted markup: the charts escape their own text
    caption: str


@dataclass(frozen=True)
class Listing:
    """A table. Without a header, the first cell names each row."""

    rows: Sequence[Sequence[Any]]
    header: Sequence[str] = ()
    folded_as: str = ""  # the title of a table that starts closed

    @classmethod
    def of(
        cls, rows: Sequence[Mapping[str, Any]], titles: Mapping[str, str], folded_as: str = ""
    ) -> Listing:
        return cls([[row[key] for key in titles] for row in rows], list(titles.values()), folded_as)


Block = Union[str, Figure, Listing]


@dataclass
class Page:
    title: str
    warnings: Sequence[str] = ()
    sections: list[tuple[str, list[Block]]] = field(default_factory=list)

    def add(self, heading: str, *blocks: Block) -> None:
        self.sections.append((heading, list(blocks)))

    @property
    def figures(self) -> list[Figure]:
        return [b for _, blocks in self.sections for b in blocks if isinstance(b, Figure)]

    def write(self, path: Path) -> None:
        import jinja2

        loader = jinja2.FileSystemLoader(Path(__file__).parent)
        environment = jinja2.Environment(loader=loader, autoescape=True)
        environment.filters["shown"] = shown
        html = environment.get_template("page.html").render(
            page=self,
            version=VERSION,
            dpi=PRINT_DPI,
            svg_dpi=SVG_DPI,
            language=tr("en"),
            warnings_title=tr("Warnings"),
            save_svg=tr("Save SVG"),
            save_png=tr("Save PNG ({dpi} dpi)", dpi=PRINT_DPI),
        )
        path.write_text(html, encoding="utf-8")


def shown(value: object) -> str:
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return "–"
    if isinstance(value, bool):
        return tr("yes") if value else tr("no")
    if isinstance(value, float):
        plain = value == 0 or 0.001 <= abs(value) < 1000
        return f"{value:.3f}" if plain else f"{value:,.0f}" if abs(value) > 1 else f"{value:.2e}"
    if isinstance(value, (list, tuple)):
        return ", ".join(map(shown, value))
    return f"{value:,}" if isinstance(value, int) else str(value)
