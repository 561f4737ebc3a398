from __future__ import annotations

import json

from qgis.core import QgsFields
from qgis.gui import QgsFieldComboBox
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QLabel, QVBoxLayout

from ...processing_provider.chain import registered
from ...processing_provider.compat import field
from ...sdm_plugin.example import write_example
from ...sdm_plugin.job import Message
from ...sdm_plugin.language import later, tr
from ..background import Background
from ..displays import Notes, paragraph, scrolling
from ..forms import Form, folded
from ..pickers import RasterPicker, button, row
from ..plan import COLUMN_KEYS, READING_KEYS
from .page import Page

_CLEANING_KEYS = ("MIN_YEAR", "MAX_UNCERTAINTY_KM", "THIN_KM", "DROP_OUTLIERS")
_REGION_KEYS = ("STUDY_AREA", "ACCESSIBLE_AREA", "BIAS", "TARGET_GROUP")


class DataPage(Page):
    NAME = later("Data")
    TITLE = later("Records and predictors")
    INTRO = later(
        "Choose where the species has been seen, and rasters of the conditions that may limit it, "
        "such as climate. Every later page has sound defaults, so you can then press Next."
    )
    STEPS = ("species", "clean", "check")
    KEYS = ("PRESENCES", "PREDICTORS", *READING_KEYS, *_CLEANING_KEYS, *_REGION_KEYS)

    def build(self, left: QVBoxLayout, right: QVBoxLayout) -> None:
        session = self.session
        self.form = Form(session, "sdm:checkdata", ["PRESENCES"])
        self.records = self.form.fields["PRESENCES"]
        self.records.picked.connect(self._records_picked)
        self._records = ""
        self.species = QComboBox(minimumContentsLength=26)
        self.species.setSizeAdjustPolicy(self.records.combo.sizeAdjustPolicy())
        self.species.activated.connect(self._species_picked)
        self.form.add_row("SPECIES", tr("Species"), self.species)
        self.rasters = RasterPicker(session, "PREDICTORS", "CATEGORICAL")
        self.region = Form(session, "sdm:workflow", _REGION_KEYS)
        self._listed: object = None
        left.addWidget(self.form)
        left.addWidget(QLabel(tr("Predictor rasters")))
        left.addWidget(self.rasters, 1)
        left.addWidget(folded(tr("Columns and band names"), self._columns()))
        left.addWidget(folded(tr("Cleaning and thinning"), self._cleaning()))
        left.addWidget(folded(tr("Study area and sampling bias"), self.region))

        self.headline, self.notes = paragraph(bold=True), Notes()
        self.example = button(tr("Try with example data"), self._write_example)
        self.saved = button(tr("Apply a saved model…"), lambda: self.wizard().open_saved_model())
        self._example_error: list[Message] = []
        right.addLayout(row(self.example, self.saved))
        right.addWidget(self.headline)
        right.addWidget(scrolling(self.notes), 1)

    def goals(self) -> tuple[str, ...]:
        choices = self.session.choices
        if "PRESENCES" not in choices:
            return ()
        ready = "PREDICTORS" in choices and not self._species_wanted()
        return ("species", "check") if ready else ("species",)

    def isComplete(self) -> bool:
        return self.session.outcome("check") is not None

    def show_results(self) -> None:
        self._list_species()
        self.cleaning.setEnabled("CLEAN" in self.session.choices)
        if check := self.session.outcome("check"):
            text = tr("{USABLE:,.0f} of {RECORDS:,.0f} records are usable.", **check.results)
        elif "PRESENCES" not in self.session.choices:
            text = tr("Choose the records, or try the example.")
        elif self._species_wanted():
            text = tr("The records hold several species. Choose one.")
        else:
            text = "" if "PREDICTORS" in self.session.choices else tr("Tick the predictor rasters.")
        self.headline.setText(text)
        self.notes.show_messages(self._example_error + self.messages("clean", "check"))

    def _columns(self) -> Form:
        form, self.columns = Form(self.session), {}
        for key in COLUMN_KEYS:
            combo = self.columns[key] = QgsFieldComboBox(minimumContentsLength=14)
            combo.setSizeAdjustPolicy(self.species.sizeAdjustPolicy())
            combo.setAllowEmptyFieldName(True)
            combo.activated.connect(self._columns_picked)
            label = registered("sdm:checkdata").parameterDefinition(key).description()
            form.add_row(key, label, combo)
        form.add("sdm:checkdata", ["PREDICTOR_NAMES"])
        return form

    def _cleaning(self) -> Form:
        form, self.cleaning = Form(self.session), Form(self.session, "sdm:clean", _CLEANING_KEYS)
        self.clean = QCheckBox(tr("Drop doubtful records first"))
        self.clean.toggled.connect(lambda on: self.session.choose(CLEAN=on or None))
        form.layout().addWidget(self.clean)
        form.layout().addWidget(self.cleaning)
        return form

    def _records_picked(self) -> None:
        """Another table has other columns and species; an edit to the same one does not."""
        if self._records != self.records.identity:
            self._records = self.records.identity
            self.session.choose(**dict.fromkeys(READING_KEYS))

    def _columns_picked(self) -> None:
        chosen = {key: combo.currentField() for key, combo in self.columns.items()}
        if not (chosen["X_FIELD"] and chosen["Y_FIELD"]):
            chosen.update(X_FIELD="", Y_FIELD="")
        if chosen["SPECIES_FIELD"] != self.session.choices.get("SPECIES_FIELD", ""):
            chosen["SPECIES"] = ""
        self.session.choose(**chosen)

    def _species_picked(self) -> None:
        pooled = self.species.currentIndex() == self.species.count() - 1
        self.session.choose(SPECIES=self.species.currentData(), POOL_SPECIES=pooled or None)

    def _species_wanted(self) -> bool:
        several = len(self.session.view("species") or ()) > 1
        return several and not {"SPECIES", "POOL_SPECIES"} & self.session.choices.keys()

    def _list_species(self) -> None:
        outcome, choices = self.session.outcome("species"), self.session.choices
        rows = self.session.view("species") or []
        self.form.show_row("SPECIES", len(rows) > 1)
        if outcome is None or outcome is self._listed:
            return
        self._listed = outcome
        self.species.clear()
        self.species.addItem("")
        for own in rows:
            self.species.addItem(f"{own['species']} ({own['records']})", own["species"])
        self.species.addItem(tr("Model all species together"))
        chosen = self.species.findData(choices.get("SPECIES", ""))
        self.species.setCurrentIndex(len(rows) + 1 if "POOL_SPECIES" in choices else max(chosen, 0))
        fields = QgsFields()
        for name in json.loads(outcome.results["COLUMNS"]):
            fields.append(field(name, str))
        for key, combo in self.columns.items():
            combo.setFields(fields)
            combo.setField(choices.get(key, ""))

    def _write_example(self) -> None:
        self.example.setEnabled(False)
        folder = self.session.folder / "example"
        Background(tr("Example data"), lambda _: write_example(folder), self._use_example)

    def _use_example(self, task: Background) -> None:
        self.example.setEnabled(True)
        self._example_error = [Message(task.error, True)] if task.error else []
        if example := task.result:
            self.records.set_file(str(example.records))
            self.rasters.set_files(map(str, example.predictors), [str(example.soil)])
        self.refresh()
