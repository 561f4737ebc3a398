"""The strip under each page: progress and Cancel, or what went wrong."""

from __future__ import annotations

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QProgressBar, QWidget

from ..sdm_plugin.language import tr
from .displays import paragraph
from .pickers import button, row
from .session import Session

_ERROR_STYLE = "background: #fde8e4; color: #222; border-left: 4px solid #d55e00; padding: 6px"


class Status(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__(minimumHeight=32)
        self._session = session
        self.text, self.bar = paragraph(), QProgressBar(maximumWidth=220)
        self.text.setAlignment(Qt.AlignmentFlag.AlignVCenter)
        self.cancel = button(tr("Stop"), session.pause)
        self.again = button(tr("Run again"), session.resume)
        layout = row(self.text, self.bar, self.cancel, self.again, stretch=False)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        session.progressed.connect(self._progressed)

    def refresh(self) -> None:
        session = self._session
        waiting = bool(session.pending)
        halted = waiting and (session.paused or session.failure is not None)
        if session.failure:
            text = session.failure.message
        elif halted:
            text = tr("Stopped.")
        else:
            text = f"{session.task.title}…" if session.task else ""
        if text != self.text.text():
            self.bar.setValue(0)
            self.text.setText(text)
            self.text.setStyleSheet(_ERROR_STYLE if session.failure else "")
        for widget in (self.bar, self.cancel):
            widget.setVisible(not halted and (waiting or session.task is not None))
        self.again.setVisible(halted)

    def _progressed(self, percent: float) -> None:
        self.bar.setValue(round(percent))
