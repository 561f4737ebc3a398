"""The wizard's window: its pages in order, kept in step with the session."""

from __future__ import annotations

import re
from html import escape

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QHideEvent, QIcon, QShowEvent
from qgis.PyQt.QtWidgets import QFileDialog, QLabel, QWidget, QWizard

from ..processing_provider.algorithm import ICON
from ..sdm_plugin.language import tr
from .pages.absences import AbsencesPage
from .pages.data import DataPage
from .pages.models import ModelsPage
from .pages.projection import ProjectionPage
from .pages.reliability import ReliabilityPage
from .pages.results import ResultsPage
from .pages.threshold import ThresholdPage
from .session import Failure, Session

PAGES = (
    *(DataPage, ReliabilityPage, ThresholdPage, AbsencesPage),
    *(ModelsPage, ResultsPage, ProjectionPage),
)
RESULTS, PROJECTION = PAGES.index(ResultsPage), PAGES.index(ProjectionPage)


class Wizard(QWizard):
    """Closing it stops the work but keeps the study, to carry on with when it is reopened."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("SDM Workbench")
        self.setWindowIcon(QIcon(ICON))
        self.setWizardStyle(QWizard.WizardStyle.ClassicStyle)
        self.session = Session(self)
        self.pages = [page(self.session) for page in PAGES]
        for page in self.pages:
            self.addPage(page)
        self.pages[RESULTS].setFinalPage(True)
        self.pages[RESULTS].setButtonText(QWizard.WizardButton.NextButton, tr("Projection") + " >")
        buttons = QWizard.WizardButton
        self.setButtonText(buttons.BackButton, "< " + tr("Back"))
        self.setButtonText(buttons.NextButton, tr("Next") + " >")
        self.setButtonText(buttons.FinishButton, tr("Finish"))
        self.setButtonText(buttons.CancelButton, tr("Close"))
        self._steps = QLabel(textFormat=Qt.TextFormat.RichText, alignment=Qt.AlignmentFlag.AlignTop)
        self.setSideWidget(self._steps)
        self._skipping = self._returning = False
        self._failed_on: QWidget | None = None  # the page that an error was taken to
        self.currentIdChanged.connect(self._turned)
        self.session.changed.connect(self._refresh)
        self.resize(1120, 660)

    def nextId(self) -> int:
        return PROJECTION if self._skipping else super().nextId()

    def done(self, result: int) -> None:
        """QWizard's own would go back to the first page."""
        self.hide()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # minimising lets the work go on
            self.session.closed = True
            self.session.pause()
        super().hideEvent(event)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not event.spontaneous():
            self.session.closed = False
            self.session.resume()

    def open_saved_model(self) -> None:
        kinds = tr("SDM models (*.sdm)")
        if path := QFileDialog.getOpenFileName(self, tr("Apply a saved model…"), "", kinds)[0]:
            self._skipping = True
            self.next()
            self.pages[PROJECTION].model.setFilePath(path)

    def _turned(self, current: int) -> None:
        self._skipping = False
        rows = []
        for index, page in enumerate(self.pages):
            style = ' bgcolor="#365c8d" style="color: white"' if index == current else ""
            rows.append(f"<tr><td{style}>{index + 1}&nbsp; {escape(tr(page.NAME))}</td></tr>")
        self._steps.setText(f'<table cellpadding="8">{"".join(rows)}</table>')
        self._refresh()

    def _refresh(self) -> None:
        page, session = self.currentPage(), self.session
        if page is None or self._returning:
            return
        failure = session.failure
        if failure and self.currentId() == RESULTS and failure.step not in ProjectionPage.STEPS:
            # Nothing can be fixed here, so the error is taken to where it can.
            self._returning, owner = True, self._page_for(failure)
            while self.currentId() > owner:
                self.back()
            self._returning, page = False, self.currentPage()
            self._failed_on = page
        elif not (failure and page is self._failed_on):
            self._failed_on = None
            session.want(*page.goals())
        page.refresh()

    def _page_for(self, failure: Failure) -> int:
        """The page of the last setting named, as remedies come last; else that of the step."""
        owners = {key: index for index, page in enumerate(PAGES) for key in page.KEYS}
        named = [owners[key] for key in re.findall("[A-Z_]{3,}", failure.message) if key in owners]
        by_step = (index for index, page in enumerate(PAGES) if failure.step in page.STEPS)
        return named[-1] if named else next(by_step)
