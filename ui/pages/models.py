from __future__ import annotations

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QListWidget, QListWidgetItem, QVBoxLayout, QWidget

from ...sdm_plugin.job import Message
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.models.learners import LEARNERS
from ...sdm_plugin.models.training import MODELS, has_sklearn, sklearn_install_step
from ...sdm_plugin.report.methods import MODEL_TITLES
from ..displays import Notes, paragraph, scrolling
from ..forms import Form, folded
from ..pickers import button, row
from .page import Page

_SELECTING = ("SELECTION", "SELECTION_THRESHOLD", "FORCED", "PCA", "PCA_AXES")
_MORE = (
    *("FOLDS", "TEST_SHARE", "BLOCK_KM", "BACKGROUND_COUNT", "WEIGHTED"),
    *("ENSEMBLE", "ENSEMBLE_SCORE", "SCORE_CUTOFF"),
    *("RANGE_RULE", "RANGE_SENSITIVITY", "RANGE_THRESHOLD"),
)
_CHECKED, _UNCHECKED = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class ModelsPage(Page):
    NAME = later("Models")
    TITLE = later("Choose the models")
    INTRO = later(
        "Each model links the predictors to the presences in its own way. Several make an "
        "ensemble, which is usually steadier than any one, and shows where they disagree."
    )
    STEPS = ("fit", "map", "report")
    KEYS = ("MODELS", "VALIDATION", *_SELECTING, *_MORE)

    def build(self, left: QVBoxLayout, right: QVBoxLayout) -> None:
        self.list, self.items = QListWidget(), {}
        for name in sorted(MODELS.choices, key=lambda name: name not in MODELS.default):
            title = f"{name}: {tr(MODEL_TITLES[name])}" if name in MODEL_TITLES else name
            self.items[name] = QListWidgetItem(title, self.list)
            self.items[name].setCheckState(_CHECKED if name in MODELS.default else _UNCHECKED)
        self.list.itemChanged.connect(self._choose)
        self._lacking = set()
        if not has_sklearn():
            self._lacking = {name for name, learner in LEARNERS.items() if learner.uses_sklearn}
        self.notes = Notes()
        self.go_on = button(tr("Go on with the models that can run"), self._drop_lacking)
        left.addWidget(self.list, 1)
        left.addWidget(self.notes)
        left.addLayout(row(self.go_on))

        validation = tr(
            "Validation hides some records from the models, then tests on them. Spatial blocks "
            "hide whole areas, which is the harder and fairer test."
        )
        self.form = Form(self.session, "sdm:fit", ["VALIDATION"])
        self.selecting = Form(self.session, "sdm:fit", _SELECTING)
        self.tuning = Form(self.session)
        settings = QWidget()
        right.addWidget(scrolling(settings))
        right = QVBoxLayout(settings)
        right.addWidget(self.form)
        right.addWidget(paragraph(validation))
        right.addWidget(folded(tr("Correlated predictors"), self.selecting))
        right.addWidget(folded(tr("More settings"), Form(self.session, "sdm:fit", _MORE)))
        right.addWidget(folded(tr("Settings of the chosen models"), self.tuning))
        right.addStretch()

    def goals(self) -> tuple[str, ...]:
        return ("check", "absences")

    def isComplete(self) -> bool:
        return bool(self._ticked()) and not self._lacking.intersection(self._ticked())

    def show_results(self) -> None:
        ticked = self._ticked()
        wanted = [option.key for name in ticked for option in LEARNERS[name].options]
        self.tuning.add(
            "sdm:fit", [k for k in dict.fromkeys(wanted) if k not in self.tuning.fields]
        )
        for key in self.tuning.fields:
            self.tuning.show_row(key, key in wanted)
        blocked = [name for name in ticked if name in self._lacking]
        text = tr("Tick at least one model.")
        if blocked:
            text = tr(
                "scikit-learn is needed for {models} and is not installed. {step}",
                models=", ".join(blocked),
                step=sklearn_install_step(),
            )
        self.notes.show_messages([Message(text, True)])
        self.notes.setVisible(not self.isComplete())
        self.go_on.setVisible(0 < len(blocked) < len(ticked))

    def _ticked(self) -> list[str]:
        return [name for name, item in self.items.items() if item.checkState() == _CHECKED]

    def _choose(self) -> None:
        ticked = self._ticked()
        self.session.choose(MODELS=None if set(ticked) == set(MODELS.default) else ticked)

    def _drop_lacking(self) -> None:
        for name in self._lacking:
            self.items[name].setCheckState(_UNCHECKED)
