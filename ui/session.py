"""The user's choices, and the runs that turn them into results: one at a time, and none twice."""

from __future__ import annotations

import os
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Callable, NamedTuple

from qgis.core import QgsProcessingUtils, QgsProject
from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..processing_provider.chain import Link, Step, registered
from .background import Background, Feedback
from .outcome import Outcome, run_step
from .plan import leading_to, plan
from .sources import Sources, each_of

_SETTLE_MS = 150  # so that a burst of choices starts one run


class Failure(NamedTuple):
    step: str
    message: str


class Session(QObject):
    changed = pyqtSignal()
    progressed = pyqtSignal(float)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.folder = Path(tempfile.mkdtemp(prefix="sdm-", dir=QgsProcessingUtils.tempFolder()))
        self.sources = Sources(self.folder)
        self.choices: dict[str, Any] = {}
        self.steps: dict[str, Step] = {}
        self.task: Background | None = None
        self.failure: Failure | None = None
        self.paused = False
        self.closed = False  # an edit to a layer then changes the choices, but starts nothing
        self._withdrawn = False  # whether it was we who cancelled the task
        self._goals: tuple[str, ...] = ()
        self._running = ("", "")  # a step's name and signature
        self._outcomes: dict[str, Outcome] = {}  # by signature
        self._signatures: dict[str, str] = {}  # by name, for steps whose needs are met
        self._versions: dict[str, Any] = {}  # of the chosen files
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._advance)
        self._replan()

    def choose(self, **values: Any) -> None:
        """None, or anything empty, puts a choice back to its default."""
        for key, value in values.items():
            self.choices.pop(key, None)
            if value not in (None, "", []):
                self.choices[key] = value
        for path in each_of(values.values()):
            if isinstance(path, str) and os.path.isfile(file := path.partition("|")[0]):
                parts = (file, file + "-wal")  # where a GeoPackage keeps recent edits
                times = [os.path.getmtime(p) for p in parts if os.path.isfile(p)]
                self._versions[path] = (times, self.sources.settings_of(path))
        self._replan()
        if self.task and self._signatures.get(self._running[0]) != self._running[1]:
            self._withdraw(self.task)
        self.resume(_SETTLE_MS)

    def want(self, *goals: str) -> None:
        if goals != self._goals:
            self._goals = goals
            self.resume()

    def resume(self, delay: int = 0) -> None:
        self.paused, self.failure = self.closed, None
        self._timer.start(delay)
        self.changed.emit()

    def pause(self) -> None:
        self.paused = True
        if self.task:
            self._withdraw(self.task)
        self.changed.emit()

    def outcome(self, name: str) -> Outcome | None:
        """The step's results under the present choices, if it has been run with them."""
        return self._outcomes.get(self._signatures.get(name, ""))

    def view(self, name: str, key: str = "OUTPUT") -> Any:
        outcome = self.outcome(name)
        return outcome.views.get(key) if outcome else None

    @property
    def title(self) -> str:
        """The species, or else the name of its file."""
        listed = self.view("species") or []
        only = listed[0]["species"] if len(listed) == 1 else ""
        file = Path(self.choices.get("PRESENCES", "").partition("|")[0])
        return self.choices.get("SPECIES") or only or file.stem

    @property
    def pending(self) -> list[Step]:
        goals = [goal for goal in self._goals if goal in self.steps]
        return [step for step in leading_to(self.steps, *goals) if not self.outcome(step.name)]

    def work_for(self, step: Step) -> Callable[[Feedback], Outcome]:
        """Gathers, on the main thread, all that the step will need on another."""
        step = replace(step, values=self._linked(step))
        special = self.sources.among(step.values.values())
        transforms = QgsProject.instance().transformContext()
        return partial(run_step, step, self.folder, special, transforms)

    def _withdraw(self, task: Background) -> None:
        self._withdrawn = True
        task.cancel()

    def _linked(self, step: Step) -> dict[str, Any]:
        def followed(link: Link) -> Any:
            return self._outcomes[self._signatures[link.step]].results[link.output]

        return {k: followed(v) if isinstance(v, Link) else v for k, v in step.values.items()}

    def _replan(self) -> None:
        self._sign(plan(self.choices))
        if fit := self.outcome("fit"):
            self._sign(plan(self.choices, fit.results["MEMBERS"]))

    def _sign(self, steps: dict[str, Step]) -> None:
        """A signature holds all that a step reads, so equal signatures have equal results."""
        self.steps, self._signatures = steps, {}
        for step in leading_to(steps, *steps):
            if all(self.outcome(link.step) for link in step.links):
                values = dict(sorted(self._linked(step).items()))
                versions = [self._versions.get(item) for item in each_of(values.values())]
                self._signatures[step.name] = repr((step.algorithm, values, step.files, versions))

    def _advance(self) -> None:
        if not (self.task or self.paused or self.failure) and (pending := self.pending):
            step = pending[0]
            self._running, self._withdrawn = (step.name, self._signatures[step.name]), False
            title = registered(step.algorithm).displayName()
            self.task = Background(title, self.work_for(step), self._finished)
            self.task.progressChanged.connect(self.progressed)
        self.changed.emit()

    def _finished(self, task: Background) -> None:
        self.task = None
        name, signature = self._running
        if task.result is not None:
            self._outcomes[signature] = task.result
            self._replan()
        elif self._signatures.get(name) == signature and name in (s.name for s in self.pending):
            if not task.feedback.isCanceled():
                self.failure = Failure(name, task.error)
            elif not self._withdrawn:
                self.paused = True  # from QGIS's own list of tasks
        self._timer.start(0)
