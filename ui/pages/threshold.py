from __future__ import annotations

from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QSlider, QVBoxLayout

from ...sdm_plugin.absences.draws import AUTO_SHARE, METHOD
from ...sdm_plugin.language import later, tr
from ...sdm_plugin.report.palettes import PALETTES
from ..displays import paragraph
from ..map_preview import MapPreview
from ..outcome import LEVELS
from ..pickers import button, row
from ..plan import by_similarity
from ..sweep_plot import SweepPlot
from .page import Page


class ThresholdPage(Page):
    NAME = later("Threshold")
    TITLE = later("How unlike the presences must an absence be?")
    INTRO = later(
        "A quick model was tested at each threshold. The optimum finds the most held-out records "
        "(sensitivity) in the least area (PEI). Drag the line to see which cells another "
        "threshold would allow."
    )
    STEPS = ("threshold",)
    KEYS = ("RELIABILITY_THRESHOLD",)

    def build(self, left: QVBoxLayout, right: QVBoxLayout) -> None:
        self.plot, self.map = SweepPlot(), MapPreview()
        self.slider = QSlider(Qt.Orientation.Horizontal, maximum=len(LEVELS) - 1, pageStep=5)
        self.slider.setAccessibleName(tr("Reliability threshold"))
        self.reset = button(tr("Use the optimum"), lambda: self._choose(None))
        self.area, self.advice = paragraph(bold=True), paragraph()
        self.plot.dragged.connect(self._choose)
        self.slider.valueChanged.connect(lambda level: self._choose(LEVELS[level]))
        left.addWidget(self.plot, 1)
        left.addLayout(row(self.slider, self.reset, stretch=False))
        right.addWidget(self.map, 1)
        right.addWidget(self.area)
        right.addWidget(self.advice)
        # Room for the longest advice, so that the map keeps its size during a drag.
        self.advice.setMinimumHeight(3 * self.fontMetrics().lineSpacing() + 2)
        self.advice.setAlignment(Qt.AlignmentFlag.AlignTop)

    def goals(self) -> tuple[str, ...]:
        return ("check", "threshold")

    def show_results(self) -> None:
        session = self.session
        reliability, best = session.view("reliability"), self._best()
        rows = session.view("threshold") or []
        threshold = session.choices.get("RELIABILITY_THRESHOLD", best)
        self.plot.show_sweep(rows, best or 0, threshold or 0)
        self.map.show_map(reliability, PALETTES["reliability"])
        self.map.show_points(session.view("check"))
        self.slider.setEnabled(reliability is not None)
        self.reset.setEnabled(threshold != best)
        self.area.clear()
        self.advice.clear()
        if reliability is None or threshold is None:
            return
        level = round(threshold * (len(LEVELS) - 1))
        self.slider.blockSignals(True)
        self.slider.setValue(level)
        self.slider.blockSignals(False)
        self.map.split_at(threshold)
        km2 = reliability.km2_reaching[level]
        share = km2 / reliability.km2
        self.area.setText(tr("Eligible: {km2:,.0f} km², or {share:.0%}.", km2=km2, share=share))
        tested = [float(own["threshold"]) for own in rows if own["status"] != "skipped"]
        advice = self._advice(threshold, best, max(tested, default=1))
        if METHOD(session.choices) == "auto":
            advice += " " + tr("The auto method adds {share:.0%} of the rest.", share=AUTO_SHARE)
        self.advice.setText(advice)

    def _advice(self, threshold: float, best: float | None, highest: float) -> str:
        if not by_similarity(self.session.choices):
            return tr("The method chosen on the next page does not use this threshold.")
        if threshold > highest:
            return tr("Too few cells may be left to describe where the species is absent.")
        if best is None:
            return ""
        if threshold == best:
            return tr("This is the optimum.")
        if threshold > best:
            return tr("Stricter than the optimum: surer absences, from fewer kinds of place.")
        return tr("Looser than the optimum: more absences may fall where the species lives.")

    def _best(self) -> float | None:
        outcome = self.session.outcome("threshold")
        return outcome.results["RELIABILITY_THRESHOLD"] if outcome else None

    def _choose(self, threshold: float | None) -> None:
        self.session.choose(RELIABILITY_THRESHOLD=None if threshold == self._best() else threshold)
