"""What the pages share: settings on the left, a view on the right and the status below."""

from __future__ import annotations

from typing import ClassVar

from qgis.PyQt.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget, QWizardPage

from ...sdm_plugin.job import Message
from ...sdm_plugin.language import tr
from ..displays import paragraph, scrolling
from ..session import Session
from ..status import Status


class Page(QWizardPage):
    NAME: ClassVar[str]  # in the list of steps
    TITLE: ClassVar[str]
    INTRO: ClassVar[str]
    STEPS: ClassVar[tuple[str, ...]] = ()  # whose errors come here, unless they name a setting
    KEYS: ClassVar[tuple[str, ...]] = ()  # the settings that errors are likely to name
    WIDTHS: ClassVar[tuple[int, int]] = (1, 1)  # of the two columns, relative to each other

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session = session
        self.setTitle(tr(self.TITLE))
        self.status = Status(session)
        self._built = False

    def build(self, left: QVBoxLayout, right: QVBoxLayout) -> None:
        """Called when the page is first shown, so that the wizard opens quickly."""
        raise NotImplementedError

    def framed(self, columns: QWidget) -> QWidget:
        return columns

    def goals(self) -> tuple[str, ...]:
        """The steps whose results the page shows."""
        raise NotImplementedError

    def show_results(self) -> None:
        raise NotImplementedError

    def initializePage(self) -> None:
        if self._built:
            return
        self._built = True
        settings, body, right = QWidget(), QWidget(), QVBoxLayout()
        columns = QHBoxLayout(body)
        columns.setContentsMargins(0, 0, 0, 0)
        left = QVBoxLayout(settings)
        left.setContentsMargins(0, 0, 8, 0)
        self.build(left, right)
        columns.addWidget(scrolling(settings), self.WIDTHS[0])
        columns.addLayout(right, self.WIDTHS[1])
        layout = QVBoxLayout(self)
        layout.addWidget(paragraph(tr(self.INTRO)))
        layout.addSpacing(4)
        layout.addWidget(self.framed(body), 1)
        layout.addWidget(self.status)

    def refresh(self) -> None:
        self.status.refresh()
        self.show_results()
        self.completeChanged.emit()

    def messages(self, *steps: str) -> list[Message]:
        """What the steps said, beyond what the first page has already shown."""
        outcomes = [outcome for name in steps if (outcome := self.session.outcome(name))]
        check = None if "check" in steps else self.session.outcome("check")
        known = check.messages if check else []
        return [said for outcome in outcomes for said in outcome.messages if said not in known]
