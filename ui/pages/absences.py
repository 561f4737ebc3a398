from __future__ import annotations

from qgis.PyQt.QtWidgets import QVBoxLayout

from ...sdm_plugin.absences.draws import BY_DISTANCE, METHOD
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.report.palettes import PALETTES
from ..displays import Notes, paragraph
from ..forms import Form, folded
from ..map_preview import MapPreview
from .page import Page

_EXPLANATIONS = {
    "auto": later("Recommended. Cells unlike the presences, and a few of the others."),
    "similarity": later("Cells whose reliability reaches the reliability threshold."),
    "random": later("Any cell without a presence, whatever its conditions."),
    "geographic": later("Cells beyond a distance from every presence."),
    "environmental": later("Cells outside the range of conditions at the presences."),
    "target-group": later(
        "Cells where similar species were recorded. Give them on the first page."
    ),
    "bias": later("Cells in proportion to sampling effort. Give its raster on the first page."),
}
_MAIN = ("METHOD", "COUNT", "DISTANCE_KM", "MAX_DISTANCE_KM")
_MORE = ("COUNT_PER_PRESENCE", "REPLICATES", "SEED")
_PALE = PALETTES["reliability"]._replace(colours=("#f4f4f4", "#c6dbef", "#6baed6"))


class AbsencesPage(Page):
    NAME = later("Pseudo-absences")
    TITLE = later("Draw the pseudo-absences")
    INTRO = later(
        "Pseudo-absences are drawn at random from the eligible cells. The models learn what sets "
        "the presences apart from them."
    )
    STEPS = ("absences",)
    KEYS = (*_MAIN, *_MORE)

    def build(self, left: QVBoxLayout, right: QVBoxLayout) -> None:
        self.form = Form(self.session, "sdm:pseudoabsences", _MAIN)
        self.explanation, self.notes, self.map = paragraph(), Notes(), MapPreview()
        self.form.layout().insertWidget(1, self.explanation)
        left.addWidget(self.form)
        left.addWidget(folded(tr("More settings"), Form(self.session, "sdm:pseudoabsences", _MORE)))
        left.addWidget(self.notes, 1)
        right.addWidget(self.map)

    def goals(self) -> tuple[str, ...]:
        return ("check", "reliability", "absences")

    def show_results(self) -> None:
        session, method = self.session, METHOD(self.session.choices)
        self.explanation.setText(tr(_EXPLANATIONS[method]) if method in _EXPLANATIONS else "")
        self.form.show_row("DISTANCE_KM", method in BY_DISTANCE)
        self.form.show_row("MAX_DISTANCE_KM", method == "disk")
        self.map.show_map(session.view("reliability"), _PALE)
        self.map.show_points(session.view("check"), session.view("absences"))
        self.notes.show_messages(self.messages("absences"))
