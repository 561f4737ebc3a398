"""Works the real wizard with mouse and keyboard events, for tests and benchmarks."""

import time

from qgis.core import QgsApplication, QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import QEvent, Qt
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QWizard
from sdm_workbench.ui import background
from sdm_workbench.ui.wizard import RESULTS, Wizard


class Driver:
    def __init__(self, wizard):
        self.wizard, self.session = wizard, wizard.session

    @classmethod
    def open(cls):
        wizard = Wizard()
        wizard.show()
        return cls(wizard)

    def quit(self):
        self.wizard.hide()
        background.stop_all()
        self.wizard.deleteLater()
        QgsApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)

    @property
    def page(self):
        return self.wizard.currentPage()

    def click(self, widget, at=None):
        assert widget.isVisible() and widget.isEnabled()
        place = at or widget.rect().center()
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, pos=place)

    def select(self, combo, text):
        combo.setCurrentIndex(index := combo.findText(text, Qt.MatchFlag.MatchStartsWith))
        assert index >= 0
        combo.activated.emit(index)
        combo.textActivated.emit(combo.currentText())

    def next(self, times=1):
        for _ in range(times):
            self.click(self.wizard.button(QWizard.WizardButton.NextButton))

    def back(self, times=1):
        for _ in range(times):
            self.click(self.wizard.button(QWizard.WizardButton.BackButton))

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline, self.page.status.text.text()
            QgsApplication.processEvents()
            time.sleep(0.002)

    def wait(self):
        """Until all that the page asked for is done, has failed or was stopped."""
        own = self.session
        self.until(
            lambda: not background._running and (not own.pending or own.failure or own.paused)
        )
        self.until(lambda: not own._timer.isActive() and not background._running)
        QgsApplication.processEvents()

    def give(self, records, rasters):
        """Load the rasters into the project and tick them; the records are a layer or a file."""
        QgsProject.instance().addMapLayers([QgsRasterLayer(str(p), p.stem) for p in rasters])
        if hasattr(records, "id"):
            QgsProject.instance().addMapLayer(records)
            self.select(self.page.records.combo, records.name())
        else:
            self.page.records.set_file(str(records))
        self.click(self.page.rasters.all)
        self.wait()

    def only_models(self, *names):
        for name, item in self.page.items.items():
            item.setCheckState(Qt.CheckState.Checked if name in names else Qt.CheckState.Unchecked)

    def finish(self, *models):
        """Next up to the results."""
        self.next(RESULTS - 1 - self.wizard.currentId())
        if models:
            self.only_models(*models)
        self.next()
        self.wait()
