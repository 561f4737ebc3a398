"""A small map that recolours at once, because only its colour table changes."""

from __future__ import annotations

import numpy as np
from qgis.PyQt.QtCore import QPointF, QRectF, Qt
from qgis.PyQt.QtGui import QColor, QImage, QLinearGradient, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QSizePolicy, QWidget

from ..sdm_plugin.language import tr
from ..sdm_plugin.report.figures import ramp
from ..sdm_plugin.report.finished_map import FinishedMap
from ..sdm_plugin.report.palettes import Palette
from .outcome import LEVELS

PRESENCE, ABSENCE, ELIGIBLE, EXCLUDED = "#d55e00", "#222222", "#0072b2", "#dddddd"
_NODATA, _LEGEND_HEIGHT, _MARGIN = 255, 46, 8


class MapPreview(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(280, 240)
        self.image = QImage()
        self._map: FinishedMap | None = None
        self._ramp: Palette | None = None
        self._classes: list[tuple[str, str]] = []
        self._points: list[tuple[str, str, float, np.ndarray, QPolygonF]] = []

    def show_map(self, found: FinishedMap | None, palette: Palette) -> None:
        """A ramp has a colour for each of LEVELS; classes have one each."""
        if found is not None and found is not self._map:
            if palette.labels:
                levels = found.preview - palette.low
            else:
                scaled = (found.preview - palette.low) / np.float32(palette.high - palette.low)
                levels = np.searchsorted(np.array(LEVELS[1:], np.float32), scaled, "right")
            pixels = np.where(np.isnan(found.preview), _NODATA, levels).astype(np.uint8)
            height, width = pixels.shape
            indexed = QImage.Format.Format_Indexed8
            self.image = QImage(pixels.tobytes(), width, height, width, indexed).copy()
        self._map = found
        if palette.labels:
            self._ramp, self._classes = None, list(zip(palette.colours, map(tr, palette.labels)))
            self._recolour([QColor(colour) for colour in palette.colours])
        else:
            self._ramp, self._classes = palette, []
            self._recolour([QColor(*rgb) for rgb in ramp(palette, len(LEVELS)).tolist()])

    def split_at(self, threshold: float) -> None:
        """Show a map from 0 to 1 as the cells that reach the threshold, and the rest."""
        self._ramp = None
        self._classes = [(ELIGIBLE, tr("Eligible")), (EXCLUDED, tr("Too like the presences"))]
        self._recolour([QColor(ELIGIBLE if at >= threshold else EXCLUDED) for at in LEVELS])

    def show_points(self, presences: np.ndarray | None, absences: np.ndarray | None = None) -> None:
        known = {id(xy): polygon for *_, xy, polygon in self._points}
        kinds = (
            (ABSENCE, tr("Pseudo-absences"), 1.5, absences),
            (PRESENCE, tr("Presences"), 5, presences),
        )
        self._points = [
            (colour, text, size, xy, known.get(id(xy)) or _polygon(xy))
            for colour, text, size, xy in kinds
            if xy is not None
        ]
        self.update()

    def _recolour(self, colours: list[QColor]) -> None:
        self.image.setColorTable([c.rgba() for c in colours] + [0] * (256 - len(colours)))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor("white"))
            if self._map is None:
                return
            grid = self._map.grid
            west, south, east, north = grid.bounds
            narrowing = np.cos(np.radians((south + north) / 2)) if grid.crs.in_degrees else 1
            room = QRectF(self.rect()).adjusted(_MARGIN, _MARGIN, -_MARGIN, -_LEGEND_HEIGHT)
            scale = min(room.width() / (east - west) / narrowing, room.height() / (north - south))
            frame = QRectF(0, 0, (east - west) * narrowing * scale, (north - south) * scale)
            frame.moveCenter(room.center())
            painter.drawImage(frame, self.image)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paint_legend(painter)
            painter.translate(frame.topLeft())
            painter.scale(scale * narrowing, -scale)
            painter.translate(-west, -north)
            place = painter.transform()
            painter.resetTransform()
            for colour, _, size, _, polygon in self._points:
                halo = [("white", size + 2)] if size > 2 else []
                for ink, width in (*halo, (colour, size)):
                    painter.setPen(_dot(ink, width))
                    painter.drawPoints(place.map(polygon))

    def _paint_legend(self, painter: QPainter) -> None:
        x, y = float(_MARGIN), self.height() - 10.0

        def write(text: str, gap: float = 14) -> float:
            painter.setPen(QColor(ABSENCE))
            painter.drawText(QPointF(x, y), text)
            return x + painter.fontMetrics().horizontalAdvance(text) + gap

        for colour, text, size, *_ in self._points:
            painter.setPen(_dot(colour, size + 2))
            painter.drawPoint(QPointF(x + 5, y - 5))
            x += 16
            x = write(text)
        x, y = _MARGIN, y - 19
        if self._ramp:
            x = write(f"{tr(self._ramp.title)}   {self._ramp.low:.2g}", 5)
            gradient = QLinearGradient(x, 0, x + 110, 0)
            for index, colour in enumerate(self._ramp.colours):
                gradient.setColorAt(index / (len(self._ramp.colours) - 1), QColor(colour))
            painter.fillRect(QRectF(x, y - 11, 110, 12), gradient)
            x += 115
            write(f"{self._ramp.high:.2g}")
        for colour, text in self._classes:
            painter.fillRect(QRectF(x, y - 11, 12, 12), QColor(colour))
            x += 16
            x = write(text)


def _polygon(xy: np.ndarray) -> QPolygonF:
    return QPolygonF([QPointF(x, y) for x, y in xy.T.tolist()])


def _dot(colour: str, width: float) -> QPen:
    cap = Qt.PenCapStyle.RoundCap if width > 2 else Qt.PenCapStyle.SquareCap
    return QPen(QColor(colour), width, Qt.PenStyle.SolidLine, cap)
