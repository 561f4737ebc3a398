from __future__ import annotations

from qgis.PyQt.QtCore import QTimer, QUrl
from qgis.PyQt.QtGui import QDesktopServices, QGuiApplication
from qgis.PyQt.QtWidgets import (
    QHeaderView,
    QPlainTextEdit,
    QSizePolicy,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from ...sdm_plugin.job import Message
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.report.page import shown
from ...sdm_plugin.report.palettes import PALETTES
from ...sdm_plugin.report.study_report import palette_for
from ...sdm_plugin.report.verdict import scores_in_words
from ..displays import FigureView, Grid, Notes, paragraph, scrolling
from ..export import Export
from ..layers import Result, add_group
from ..map_preview import MapPreview
from ..outcome import Outcome, numbers
from ..pickers import button, row
from ..plan import experiment_values
from ..saving import Saving
from .page import Page

_SCORES = ("auc", "tss", "boyce")
_LAYERS = (
    (later("Presences"), "check", "OUTPUT", True),
    (later("Rejected records"), "clean", "REJECTED", False),
    (later("Pseudo-absences"), "absences", "OUTPUT", False),
    (later("Predicted range"), "map", "RANGE", False),
    (later("Relative suitability"), "map", "OUTPUT", True),
    (later("Spread between models"), "map", "UNCERTAINTY", False),
    (later("Reliability as an absence"), "reliability", "OUTPUT", False),
)


class ResultsPage(Page):
    NAME = later("Results")
    TITLE = later("Results")
    INTRO = later(
        "The maps are added to your project. They are temporary until you save the study. "
        "Suitability ranks places; it is not a probability of presence."
    )
    WIDTHS = (3, 2)

    def build(self, left: QVBoxLayout, right: QVBoxLayout) -> None:
        self.verdict, self.words, self.notes = paragraph(bold=True), paragraph(), Notes()
        self.scores = Grid([tr("Model"), "AUC", "TSS", "Boyce"])
        self.scores.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.scores.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.scores.setMinimumHeight(90)
        self.map = MapPreview()
        self._published: list[Outcome] = []
        for widget in (self.verdict, self.words, self.notes):
            left.addWidget(widget)
        left.addWidget(self.scores, 1)
        right.addWidget(self.map)

    def framed(self, columns: QWidget) -> QWidget:
        self.saving, self.tabs = Saving(self.session), QTabWidget()
        self.figures = {"importance": FigureView(), "curves": FigureView()}
        importance = tr("How much the map changes when each predictor is shuffled.")
        curves = tr("Suitability along each predictor, with the others typical of the presences.")
        columns.layout().setContentsMargins(8, 8, 8, 8)
        self.tabs.addTab(columns, tr("Map and scores"))
        self.tabs.addTab(_tab(importance, scrolling(self.figures["importance"])), tr("Importance"))
        self.tabs.addTab(_tab(curves, scrolling(self.figures["curves"])), tr("Response curves"))
        self.tabs.addTab(self._reproduction(), tr("Reproduce"))
        self.report = button(tr("Open the report"), self._open_report)
        self.save = button(tr("Save the study…"), self.saving.save_study)
        self.experiment = button(tr("Test this method on my landscape…"), self._experiment)
        saved = button(tr("Apply a saved model…"), lambda: self.wizard().open_saved_model())
        frame = QWidget()
        layout = QVBoxLayout(frame)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.tabs, 1)
        layout.addLayout(row(self.report, self.save, saved, self.experiment))
        layout.addWidget(self.saving)
        return frame

    def goals(self) -> tuple[str, ...]:
        return ("check", "report")

    def isComplete(self) -> bool:
        return all(map(self.session.outcome, self.goals()))

    def show_results(self) -> None:
        session, ready = self.session, self.isComplete()
        self._show_scores()
        if suitability := session.view("map"):
            self.map.show_map(suitability, palette_for("suitability", suitability.preview))
        else:
            self.map.show_map(None, PALETTES["suitability"])
        self.map.show_points(session.view("check"))
        for name, view in self.figures.items():
            view.show_image((session.view("report", "FIGURES") or {}).get(name))
        for widget in (self.report, self.save, self.copy, self.export):
            widget.setEnabled(ready)
        warnings = [message for message in self.messages("fit", "map") if message.warning]
        export = Export(session) if ready else None
        if export and export.set_in_project:
            text = tr(
                "The CRS or NoData of {names} is set in this project only. Save it in the files "
                "before you run the exported command or model elsewhere.",
                names=", ".join(export.set_in_project),
            )
            warnings.append(Message(text, True))
        self.notes.show_messages(warnings)
        self.notes.setVisible(bool(warnings))
        self.command.setPlainText(export.commands() if export else "")
        if ready and (maps := session.outcome("map")) and maps not in self._published:
            self._published.append(maps)
            self.saving.clear()
            self._add_layers()

    def _show_scores(self) -> None:
        table = self.session.view("fit", "SCORES")
        means = [own for own in table or [] if own["fold"] == "mean"]
        whole_first = means[-1:] + means[:-1]
        self.scores.show_rows(
            [[own["model"], *map(shown, numbers(own, *_SCORES).values())] for own in whole_first]
        )
        whole = {}
        if means:
            whole = {**means[-1], **numbers(means[-1], *_SCORES, "sensitivity", "specificity")}
        verdict, *sentences = [""] if table is None else scores_in_words(whole)
        if maps := self.session.outcome("map"):
            share = maps.results["RANGE_KM2"] / maps.views["OUTPUT"].km2
            text = tr(
                "The range covers {km2:,.0f} km², or {share:.0%} of the map.",
                km2=maps.results["RANGE_KM2"],
                share=share,
            )
            sentences.append(text)
        self.verdict.setText(verdict)
        self.words.setText("\n".join(f"• {sentence}" for sentence in sentences))

    def _reproduction(self) -> QWidget:
        self.command = QPlainTextEdit(readOnly=True)
        self.copy = button(tr("Copy the command"), self._copy)
        self.export = button(tr("Export as .model3…"), self.saving.export_model)
        tab = _tab(tr("This command, or the modeller file, gives the same map."), self.command)
        tab.layout().addLayout(row(self.copy, self.export))
        return tab

    def _add_layers(self) -> None:
        results = [
            Result(tr(name), outcome.results[key], visible)
            for name, step, key, visible in _LAYERS
            if (outcome := self.session.outcome(step)) and key in outcome.views
        ]
        add_group(self.session.title, results)

    def _open_report(self) -> None:
        if report := self.session.outcome("report"):
            QDesktopServices.openUrl(QUrl.fromLocalFile(report.results["REPORT"]))

    def _copy(self) -> None:
        QGuiApplication.clipboard().setText(self.command.toPlainText())

    def _experiment(self) -> None:
        from qgis import processing

        values = experiment_values(self.session.choices)
        self.experiment_dialog = processing.createAlgorithmDialog("sdm:experiment", values)
        # Building the dialog and laying it out are both slow, so QGIS gets a turn in between.
        QTimer.singleShot(20, self.experiment_dialog.show)


def _tab(caption: str, content: QWidget) -> QWidget:
    tab = QWidget()
    layout = QVBoxLayout(tab)
    layout.addWidget(paragraph(caption))
    layout.addWidget(content, 1)
    return tab
