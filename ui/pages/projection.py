from __future__ import annotations

from functools import partial
from pathlib import Path

from qgis.gui import QgsFileWidget
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QHeaderView, QLabel, QTabWidget, QVBoxLayout

from ...sdm_plugin.job import Message
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.report.palettes import PALETTES
from ..displays import Grid, Notes, paragraph
from ..forms import Form
from ..layers import Result, add_group
from ..map_preview import MapPreview
from ..outcome import Outcome, numbers
from ..pickers import RasterPicker, button, row
from ..plan import FUTURE, compares_ranges
from ..saving import Saving
from .page import Page

_STATUSES = {
    "matched": later("matched by name"),
    "mapped": later("chosen by you"),
    "static": later("held constant"),
    "missing": later("missing"),
    "ambiguous": later("ambiguous"),
    "units": later("other units?"),
}
_LAYERS = (
    (later("Range change"), "change", "OUTPUT"),
    (later("Future suitability"), "future", "OUTPUT"),
    (later("Future range"), "future", "RANGE"),
    (later("Similarity to the training data (MESS)"), "future", "MESS"),
)


class ProjectionPage(Page):
    NAME = later("Projection")
    TITLE = later("Another time or place (optional)")
    INTRO = later(
        "Apply the model to other rasters, such as a future climate. Check that each predictor "
        "has found the right raster, in the same units, then press Project."
    )
    STEPS = ("match", "future", "change")
    WIDTHS = (2, 3)

    def build(self, left: QVBoxLayout, right: QVBoxLayout) -> None:
        session = self.session
        self.model = QgsFileWidget()
        self.model.setFilter(tr("SDM models (*.sdm)"))
        self.model.lineEdit().setPlaceholderText(tr("The model of this study"))
        self.model.setFilePath(session.choices.get("SAVED_MODEL", ""))
        self.model.fileChanged.connect(self._model_picked)
        self.rasters = RasterPicker(session, FUTURE + "PREDICTORS")
        self.hold = self._switch(tr("Take missing predictors from this study"), "HOLD_CONSTANT")
        self.elsewhere = self._switch(tr("Another place: skip the range change"), "OTHER_PLACE")
        self.project = button(tr("Project"), self._project)
        self.saving = Saving(session, for_projection=True)
        self.save = button(tr("Save the study…"), self.saving.save_study)
        left.addLayout(row(QLabel(tr("Model")), self.model, stretch=False))
        left.addWidget(self.rasters, 1)
        left.addWidget(self.hold)
        left.addWidget(self.elsewhere)
        left.addWidget(Form(session, "sdm:predict", ["CLAMP", "CHECK_UNITS"], FUTURE))
        left.addLayout(row(self.project, self.save))
        left.addWidget(self.saving)

        header = [tr("Predictor"), tr("Raster"), tr("In training"), tr("In raster"), tr("Status")]
        self.table, self.map, self.tabs = Grid(header), MapPreview(), QTabWidget()
        self.table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.horizontalHeader().moveSection(4, 2)
        self.summary, self.notes = paragraph(bold=True), Notes()
        self.tabs.addTab(self.table, tr("Matching table"))
        self.tabs.addTab(self.map, tr("Map"))
        right.addWidget(self.tabs, 1)
        right.addWidget(self.summary)
        right.addWidget(self.notes)
        self._pairs: dict[str, str] = {}
        self._matched: Outcome | None = None
        self._asked_with: dict[str, object] | None = None
        self._published: list[Outcome] = []
        self._rasters: list[str] = []

    def goals(self) -> tuple[str, ...]:
        choices = self.session.choices
        has_model = "SAVED_MODEL" in choices or self.session.outcome("fit")
        if not has_model or FUTURE + "PREDICTORS" not in choices:
            return ()
        return ("match", self._last_step()) if self._asked_with == choices else ("match",)

    def show_results(self) -> None:
        session = self.session
        if self._rasters != session.choices.get(FUTURE + "PREDICTORS", []):
            self._rasters = session.choices.get(FUTURE + "PREDICTORS", [])
            self._pairs.clear()  # they may name rasters that are no longer ticked
            session.choose(FUTURE_MAPPING=None)
        match, done = session.outcome("match"), session.outcome(self._last_step())
        if match is not self._matched:
            self._show_matches(match)
        blocking = {
            "missing",
            "ambiguous",
            *["units"] * (FUTURE + "CHECK_UNITS" not in session.choices),
        }
        sound = bool(match) and not any(r["status"] in blocking for r in session.view("match"))
        self.project.setEnabled(sound and not done)
        self.save.setEnabled(bool(done))
        self.hold.setEnabled("PREDICTORS" in session.choices)
        self.elsewhere.setEnabled("SAVED_MODEL" not in session.choices)
        palette = PALETTES["change" if compares_ranges(session.choices) else "suitability"]
        self.map.show_map(session.view(self._last_step()), palette)
        self.summary.setText(self._summary())
        said = self.messages("match", "future", "change")
        warnings: list[Message] = [message for message in said if message.warning]
        self.notes.show_messages(warnings[:3])
        if done and done not in self._published:
            self._published.append(done)
            self.tabs.setCurrentWidget(self.map)
            self._add_layers()

    def _switch(self, text: str, key: str) -> QCheckBox:
        box = QCheckBox(text)
        box.toggled.connect(lambda on: self.session.choose(**{key: on or None}))
        return box

    def _last_step(self) -> str:
        return "change" if compares_ranges(self.session.choices) else "future"

    def _model_picked(self, path: str) -> None:
        self._pairs.clear()
        self.session.choose(SAVED_MODEL=path, FUTURE_MAPPING=None)

    def _project(self) -> None:
        self._asked_with = dict(self.session.choices)
        self.session.resume()

    def _show_matches(self, match: Outcome | None) -> None:
        self._matched = match
        rows = match.views["OUTPUT"] if match else []
        self.table.show_rows(
            [
                [
                    r["predictor"],
                    "",
                    _span(r, "training"),
                    _span(r, "raster"),
                    tr(_STATUSES[r["status"]]),
                ]
                for r in rows
            ]
        )
        for index, own in enumerate(rows):
            combo = QComboBox()
            combo.addItems(["", *(match.results["RASTER_NAMES"].splitlines() if match else ())])
            combo.setCurrentText(own["raster"])
            combo.textActivated.connect(partial(self._pair, own["predictor"]))
            self.table.setCellWidget(index, 1, combo)
        self.tabs.setCurrentWidget(self.table)

    def _pair(self, predictor: str, raster: str) -> None:
        self._pairs[predictor] = raster
        pairs = ",".join(f"{name}={own}" for name, own in self._pairs.items() if own)
        self.session.choose(FUTURE_MAPPING=pairs)

    def _summary(self) -> str:
        sentences = []
        if change := self.session.outcome("change"):
            sentences.append(
                tr(
                    "Lost: {LOST_KM2:,.0f} km². Kept: {KEPT_KM2:,.0f} km². Gained: "
                    "{GAINED_KM2:,.0f} km².",
                    **change.results,
                )
            )
        if future := self.session.outcome("future"):
            sentences.append(
                tr(
                    "In {EXTRAPOLATED_SHARE:.0%} of the area, conditions lie outside those at the "
                    "presences.",
                    **future.results,
                )
            )
        return " ".join(sentences)

    def _add_layers(self) -> None:
        found = [
            (tr(name), outcome.results[key])
            for name, step, key in _LAYERS
            if (outcome := self.session.outcome(step))
        ]
        name = Path(self.session.choices.get("SAVED_MODEL", "")).stem or self.session.title
        results = [Result(*own, visible=index == 0) for index, own in enumerate(found)]
        add_group(tr("{name}: projection", name=name), results)


def _span(match: dict[str, str], side: str) -> str:
    low, high = numbers(match, f"{side}_min", f"{side}_max").values()
    return tr("{low} to {high}", low=f"{low:.4g}", high=f"{high:.4g}") if low <= high else ""
