from __future__ import annotations

from qgis.PyQt.QtWidgets import QVBoxLayout

from ...sdm_plugin.language import later, tr
from ...sdm_plugin.report.palettes import PALETTES
from ..displays import Notes, paragraph
from ..forms import Form
from ..map_preview import MapPreview
from .page import Page


class ReliabilityPage(Page):
    NAME = later("Reliability")
    TITLE = later("Where is the species probably absent?")
    INTRO = later(
        "Records say where a species is, but not where it is missing. A model needs both, so "
        "places unlike the presences stand in for absences."
    )
    STEPS = ("reliability",)
    KEYS = ("COMBINE",)
    WIDTHS = (2, 3)

    def build(self, left: QVBoxLayout, right: QVBoxLayout) -> None:
        reading = tr(
            "Pale cells have conditions typical of the presences. Dark cells are unlike any of "
            "them, and make reliable absences, however near or far they lie."
        )
        combining = tr(
            "With the mean, a cell must be unlike the presences in most predictors to be "
            "reliable. With the minimum, one hostile predictor is enough."
        )
        self.form = Form(self.session, "sdm:reliability", self.KEYS)
        self.notes, self.map = Notes(), MapPreview()
        for widget in (paragraph(reading), self.form, paragraph(combining)):
            left.addWidget(widget)
            left.addSpacing(8)
        left.addWidget(self.notes, 1)
        right.addWidget(self.map)

    def goals(self) -> tuple[str, ...]:
        return ("check", "reliability")

    def show_results(self) -> None:
        self.map.show_map(self.session.view("reliability"), PALETTES["reliability"])
        self.map.show_points(self.session.view("check"))
        self.notes.show_messages(self.messages("reliability"))
