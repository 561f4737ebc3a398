"""A report's figures as files."""

from __future__ import annotations

import zipfile
from collections.abc import Collection, Iterable
from pathlib import Path

from qgis.PyQt.QtCore import QBuffer, QByteArray, Qt
from qgis.PyQt.QtGui import QImage, QPainter

from ..sdm_plugin.job import Job
from ..sdm_plugin.report.page import PRINT_DPI, SVG_DPI, Figure

_METRES_PER_INCH = 0.0254


def write_figures(
    figures: Iterable[Figure], formats: Collection[str], path: Path, job: Job
) -> None:
    with zipfile.ZipFile(path, "w") as archive:
        for figure in figures:
            job.check()
            svg = figure.svg.encode()
            if "svg" in formats:
                archive.writestr(f"{figure.name}.svg", svg)
            if "png" in formats:
                archive.writestr(f"{figure.name}.png", _png(svg))


def rendered(svg: bytes, scale: float) -> QImage:
    from qgis.PyQt.QtSvg import QSvgRenderer  # not at start-up, as it loads the widgets too

    renderer = QSvgRenderer(QByteArray(svg))
    image = QImage(renderer.defaultSize() * scale, QImage.Format.Format_RGB32)
    image.fill(Qt.GlobalColor.white)
    painter = QPainter(image)
    renderer.render(painter)
    painter.end()
    return image


def _png(svg: bytes) -> bytes:
    image = rendered(svg, PRINT_DPI / SVG_DPI)
    image.setDotsPerMeterX(round(PRINT_DPI / _METRES_PER_INCH))
    image.setDotsPerMeterY(image.dotsPerMeterX())
    buffer = QBuffer()
    image.save(buffer, "PNG")
    return bytes(buffer.data())
