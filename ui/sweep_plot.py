"""The sweep's scores, with a threshold to drag."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from qgis.PyQt.QtCore import QPointF, QRectF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF
from qgis.PyQt.QtWidgets import QSizePolicy, QWidget

from ..sdm_plugin.language import tr
from ..sdm_plugin.report.chart import FAINT, INK, round_ticks
from ..sdm_plugin.report.palettes import LINES
from .map_preview import ELIGIBLE
from .outcome import numbers

_LINES = {"criterion": INK, "pei": LINES[2], "sensitivity": LINES[4]}


class SweepPlot(QWidget):
    dragged = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(300, 240)
        self.setCursor(Qt.CursorShape.SizeHorCursor)
        self._rows: list[dict[str, float]] = []
        self._best, self._threshold, self._floor = 0.0, 0.0, 0.0

    def show_sweep(self, rows: Sequence[Mapping[str, str]], best: float, threshold: float) -> None:
        self._rows = [numbers(r, "threshold", *_LINES) for r in rows if r["status"] != "skipped"]
        self._best, self._threshold = best, threshold
        lowest = min((row[key] for row in self._rows for key in _LINES), default=0)
        self._floor = math.floor(lowest * 10 - 0.1) / 10
        self.update()

    def place(self, threshold: float, score: float) -> QPointF:
        area, height = self._area(), (score - self._floor) / (1 - self._floor)
        return QPointF(
            area.left() + threshold * area.width(), area.bottom() - height * area.height()
        )

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._rows:
            along = (event.pos().x() - self._area().left()) / self._area().width()
            self.dragged.emit(round(min(max(along, 0), 1), 2))

    mousePressEvent = mouseMoveEvent

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor("white"))
            if self._rows:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                self._paint_frame(painter)
                self._paint_scores(painter)
                self._paint_handle(painter)

    def _area(self) -> QRectF:
        return QRectF(self.rect()).adjusted(46, 36, -26, -72)

    def _paint_frame(self, painter: QPainter) -> None:
        area, last = self._area(), self._rows[-1]["threshold"]
        painter.fillRect(QRectF(self.place(last + 0.025, 1), area.bottomRight()), QColor("#f0f0f0"))
        for value, text in round_ticks((0, 1), 5):
            foot = self.place(value, self._floor)
            painter.setPen(QColor(FAINT))
            painter.drawLine(foot, self.place(value, 1))
            _write(painter, foot + QPointF(0, 13), text)
        for value, text in round_ticks((self._floor, 1), 6):
            painter.setPen(QColor(FAINT))
            painter.drawLine(self.place(0, value), self.place(1, value))
            _write(painter, self.place(0, value) - QPointF(22, 0), text)
        _write(painter, QPointF(area.center().x(), area.bottom() + 32), tr("Reliability threshold"))

    def _paint_scores(self, painter: QPainter) -> None:
        titles = (tr("Mean of PEI and sensitivity"), "PEI", tr("Sensitivity"))
        x, y = 12.0, self.height() - 15.0
        for (key, colour), title in zip(_LINES.items(), titles):
            painter.setPen(QPen(QColor(colour), 3 if key == "criterion" else 1.6))
            painter.drawPolyline(QPolygonF(self.place(r["threshold"], r[key]) for r in self._rows))
            painter.drawLine(QPointF(x, y), QPointF(x + 14, y))
            width = painter.fontMetrics().horizontalAdvance(title)
            _write(painter, QPointF(x + 20 + width / 2, y), title)
            x += width + 34
        best = min(self._rows, key=lambda row: abs(row["threshold"] - self._best))
        peak = self.place(best["threshold"], best["criterion"])
        painter.setPen(QPen(QColor(INK), 2))
        painter.setBrush(QColor("#fde725"))
        painter.drawEllipse(peak, 6, 6)
        half = painter.fontMetrics().horizontalAdvance(tr("optimum")) / 2 + 9
        _write(painter, peak + QPointF(half if self._best < 0.5 else -half, -14), tr("optimum"))

    def _paint_handle(self, painter: QPainter) -> None:
        top = self.place(self._threshold, 1)
        painter.setPen(QPen(QColor(ELIGIBLE), 2))
        painter.drawLine(top - QPointF(0, 8), self.place(self._threshold, self._floor))
        painter.setBrush(QColor(ELIGIBLE))
        painter.drawRoundedRect(QRectF(top.x() - 24, top.y() - 28, 48, 20), 10, 10)
        _write(painter, top - QPointF(0, 18), f"{self._threshold:.2f}", "white")


def _write(painter: QPainter, centre: QPointF, text: str, colour: str = INK) -> None:
    painter.setPen(QColor(colour))
    box = QRectF(centre.x() - 200, centre.y() - 12, 400, 24)
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)
