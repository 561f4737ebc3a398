"""Writes docs/reference.md from the algorithms' definitions.

Usage: scripts/with-qgis python scripts/make_reference.py
"""

from __future__ import annotations

from itertools import groupby
from typing import Any

from headless import ROOT
from plugin import import_checkout, start_qgis

PAGE = ROOT / "docs" / "reference.md"
_OPENING = """# Algorithm reference

Generated from the definitions by `scripts/make_reference.py`. Run any algorithm as

    qgis_process run sdm:workflow -- PRESENCES=records.csv PREDICTORS=a.tif PREDICTORS=b.tif OUTPUT=map.tif

Repeat a key to give several values. Required keys are in bold. Choices are given by name.
"""  # noqa: E501
_KINDS = {
    "source": "layer or table",
    "multilayer": "rasters",
    "field": "column",
    "string": "text",
    "boolean": "true or false",
    "sink": "output layer or table",
    "rasterDestination": "output raster",
    "fileDestination": "output file",
    "folderDestination": "output folder",
}


def reference() -> str:
    from qgis.core import QgsApplication

    registry = QgsApplication.processingRegistry()
    listed = sorted(
        registry.providerById("sdm").algorithms(), key=lambda own: (own.group(), own.displayName())
    )
    algorithms = [registry.createAlgorithmById(own.id()) for own in listed]
    lines = [_OPENING, "| Group | Algorithm | Id |", "|---|---|---|"]
    for own in algorithms:
        lines.append(f"| {own.group()} | [{own.displayName()}](#sdm{own.name()}) | `{own.id()}` |")
    first_with: dict[str, str] = {}
    for group, members in groupby(algorithms, lambda own: own.group()):
        lines += ["", f"## {group}"]
        for algorithm in members:
            lines += _section(algorithm, first_with)
    return "\n".join(lines) + "\n"


def _section(algorithm: Any, first_with: dict[str, str]) -> list[str]:
    """An advanced setting is spelt out once; later algorithms point back to it."""
    from sdm_workbench.processing_provider.shipped_chains import CHAINS

    text = algorithm.shortHelpString().replace("\n", "\n\n")
    lines = ["", f"### {algorithm.id()}", "", f"**{algorithm.displayName()}.** {text}", ""]
    lines += ["| Key | Meaning | Takes | Default |", "|---|---|---|---|"]
    shared: dict[str, list[str]] = {}
    definitions = algorithm.parameterDefinitions()
    if algorithm.name() in CHAINS:  # whose order differs between QGIS versions
        first_with = {}
        definitions = sorted(definitions, key=lambda own: (own.isDestination(), own.name()))
    for definition in definitions:
        row = _row(definition)
        advanced = definition.flags() & definition.Flag.FlagAdvanced
        if advanced and row in first_with:
            shared.setdefault(first_with[row], []).append(f"`{definition.name()}`")
        else:
            lines.append(row)
            first_with.setdefault(row, algorithm.name())
    for name, keys in shared.items():
        lines += ["", f"As in [sdm:{name}](#sdm{name}): {', '.join(keys)}."]
    outputs = (own.name() for own in algorithm.outputDefinitions())
    returned = [name for name in outputs if algorithm.parameterDefinition(name) is None]
    if returned:
        lines += ["", f"Returns {', '.join(f'`{name}`' for name in returned)}."]
    return lines


def _row(definition: Any) -> str:
    key, kind, default = f"`{definition.name()}`", definition.type(), definition.defaultValue()
    takes = _KINDS.get(kind, kind)
    if kind == "enum":
        takes = ", ".join(f"`{choice}`" for choice in definition.options())
        takes = f"any of {takes}" if definition.allowMultiple() else takes
    elif kind == "number":
        low, high = definition.minimum(), definition.maximum()
        takes = "whole number" if definition.dataType() == definition.Type.Integer else "number"
        takes += f" from {low:,.12g}" * (low > -1e300) + f" to {high:,.12g}" * (high < 1e300)
    if not definition.flags() & definition.Flag.FlagOptional:
        key = f"**{key}**"
    if isinstance(default, bool):
        default = str(default).lower()
    elif isinstance(default, list):
        default = ", ".join(default)
    known = isinstance(default, (str, int, float))
    return f"| {key} | {definition.description()} | {takes} | {default if known else ''} |"


if __name__ == "__main__":
    import_checkout()
    start_qgis()
    PAGE.write_text(reference(), encoding="utf-8")
