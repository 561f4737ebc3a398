"""Asks where to save, saves in the background, and says how it went."""

from __future__ import annotations

from pathlib import Path

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFileDialog, QLabel

from ..sdm_plugin.language import tr
from .background import Background
from .export import Export
from .layers import repoint
from .session import Session


class Saving(QLabel):
    def __init__(self, session: Session, for_projection: bool = False) -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self._session, self._for_projection = session, for_projection

    def save_study(self) -> None:
        export, title = Export(self._session, self._for_projection), self._session.title
        if parent := QFileDialog.getExistingDirectory(self, tr("Folder to save the study in")):
            self.setText(tr("Saving…"))
            Background(self.text(), lambda own: export.save(Path(parent), title, own), self._saved)

    def export_model(self) -> None:
        export = Export(self._session)
        dialog = QFileDialog(self, tr("Export as .model3…"), "study.model3", "*.model3")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("model3")  # added before the dialog asks about replacing a file
        if dialog.exec():
            path = Path(dialog.selectedFiles()[0])
            Background(tr("Saving…"), lambda _: (export.write_model(path), {}), self._saved)

    def _saved(self, task: Background) -> None:
        if task.result is None:
            self.setText(task.error or tr("Stopped."))
            return
        path, moved = task.result
        repoint(moved)
        self.setText(tr("Saved as {path}", path=path))
