"""Small read-only widgets. Whatever text they are given stays text."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QColor, QImage, QPainter, QPaintEvent
from qgis.PyQt.QtWidgets import (
    QFrame,
    QHeaderView,
    QLabel,
    QScrollArea,
    QSizePolicy,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from ..sdm_plugin.job import Message
from .outcome import FIGURE_SCALE


def paragraph(text: str = "", bold: bool = False) -> QLabel:
    label = QLabel(text, wordWrap=True, textFormat=Qt.TextFormat.PlainText)
    label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    font = label.font()
    font.setBold(bold)
    label.setFont(font)
    return label


def scrolling(content: QWidget) -> QScrollArea:
    area = QScrollArea(widgetResizable=True, frameShape=QFrame.Shape.NoFrame)
    area.setWidget(content)
    return area


class Notes(QLabel):
    """What the algorithms said, warnings first."""

    def __init__(self) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.RichText)
        self.setAlignment(Qt.AlignmentFlag.AlignTop)

    def show_messages(self, messages: Iterable[Message]) -> None:
        styles = {True: ' bgcolor="#fff4e0" style="color: #222"', False: ""}
        rows = "".join(
            f"<tr><td{styles[warning]}>{escape(text)}</td></tr>"
            for text, warning in sorted(dict.fromkeys(messages), key=lambda m: not m.warning)
        )
        self.setText(f'<table width="100%" cellpadding="4" cellspacing="2">{rows}</table>')


class Grid(QTableWidget):
    def __init__(self, header: Sequence[str]) -> None:
        super().__init__(0, len(header))
        self.setHorizontalHeaderLabels(header)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.verticalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)

    def show_rows(self, rows: Sequence[Sequence[str]]) -> None:
        self.setRowCount(len(rows))
        for index, cells in enumerate(rows):
            for column, text in enumerate(cells):
                self.setItem(index, column, QTableWidgetItem(text))


class FigureView(QWidget):
    """A figure of the report, shrunk to the width available."""

    def __init__(self) -> None:
        super().__init__()
        self.image: QImage | None = None
        policy = QSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)

    def show_image(self, image: QImage | None) -> None:
        self.image = image
        self.updateGeometry()
        self.update()

    def heightForWidth(self, width: int) -> int:
        return round(self._frame(width).height())

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor("white"))
            if self.image:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(self._frame(self.width()), self.image)

    def _frame(self, width: int) -> QRectF:
        if not self.image:
            return QRectF()
        scale = min(width / self.image.width(), 1.1 / FIGURE_SCALE)
        return QRectF(0, 0, self.image.width() * scale, self.image.height() * scale)
