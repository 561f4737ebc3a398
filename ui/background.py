"""Work off the main thread, as a QGIS task."""

from __future__ import annotations

import time
import traceback
from typing import Any, Callable

from qgis.core import Qgis, QgsApplication, QgsMessageLog, QgsProcessingFeedback, QgsTask
from qgis.PyQt.QtCore import QEventLoop, Qt

from ..sdm_plugin.errors import Cancelled, InputError
from ..sdm_plugin.job import Message
from ..sdm_plugin.language import tr


class Feedback(QgsProcessingFeedback):
    """Keeps what an algorithm says, as plain text."""

    def __init__(self) -> None:
        super().__init__()
        self.messages: list[Message] = []
        self.errors: list[str] = []

    def pushInfo(self, text: str) -> None:
        self.messages.append(Message(text, False))

    def pushWarning(self, text: str) -> None:
        self.messages.append(Message(text, True))

    def reportError(self, text: str, fatalError: bool = False) -> None:
        self.errors.append(text)


class Background(QgsTask):
    """Runs `work`, then hands itself to `done` on the main thread, however it ended."""

    def __init__(
        self, title: str, work: Callable[[Feedback], Any], done: Callable[[Background], None]
    ) -> None:
        super().__init__(title, QgsTask.Flag.CanCancel)
        self.title, self._work, self._done = title, work, done
        self.feedback = Feedback()
        self.feedback.progressChanged.connect(self.setProgress, Qt.ConnectionType.DirectConnection)
        self.result: Any = None
        self.error = ""
        _running.add(self)
        QgsApplication.taskManager().addTask(self)

    def run(self) -> bool:
        try:
            self.result = self._work(self.feedback)
        except (InputError, OSError, Cancelled) as error:
            self.error = str(error)
        except Exception as error:  # a fault of ours must not leave the wizard waiting
            self.error = tr("Unexpected error: {error}. See the Log Messages panel.", error=error)
            level = Qgis.MessageLevel.Critical
            QgsMessageLog.logMessage(traceback.format_exc(), "SDM Workbench", level)
        return True

    def cancel(self) -> None:
        self.feedback.cancel()
        super().cancel()

    def finished(self, result: bool) -> None:
        _running.discard(self)
        self._done(self)


# QGIS crashes if the Python half of a task is collected while it runs.
_running: set[Background] = set()


def stop_all() -> None:
    """Cancel and wait, because a running algorithm must not outlive its provider."""
    while _running:
        for task in list(_running):
            if not task.feedback.isCanceled():
                task.cancel()
        QgsApplication.processEvents(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        time.sleep(0.01)
