"""Run inside the QGIS desktop by wizard.py: works every page, and times the main thread."""

from __future__ import annotations

import json
import os
import sys
import time
import traceback
from pathlib import Path
from typing import Any, Callable

from qgis.core import QgsApplication, QgsProject, QgsRasterLayer
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QFileDialog
from qgis.utils import iface, plugins

TOUR = json.loads(os.environ["SDM_TOUR"])
rows: list[tuple[str, int, int, int]] = []
beats: list[float] = []


def timed(name: str, action: Callable[[], Any], wait: Callable[[], Any], shot: str = "") -> None:
    """A pause is a gap between the beats of a timer on the main thread."""
    beats[:] = [time.perf_counter()]
    action()
    click = time.perf_counter() - beats[0]
    wait()
    whole = time.perf_counter() - beats[0]
    idle()  # drawing the result may pause it too
    beats.append(time.perf_counter())
    longest = max(later - earlier for earlier, later in zip(beats, beats[1:]))
    rows.append((name, round(1000 * click), round(1000 * longest), round(1000 * whole)))
    if shot and TOUR["shots"]:
        idle(0.4)
        QgsApplication.primaryScreen().grabWindow(0).save(f"{TOUR['shots']}/{shot}.png")


def idle(seconds: float = 0.1) -> None:
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        QgsApplication.processEvents()
        time.sleep(0.002)


def tour() -> None:
    sys.path.append(str(Path(TOUR["root"], "tests")))
    iface.mainWindow().setGeometry(0, 0, 1366, 768)
    plugin, rasters = plugins["sdm_workbench"], TOUR.get("rasters", [])
    QgsProject.instance().addMapLayers([QgsRasterLayer(p, Path(p).stem) for p in rasters])
    idle(3)
    timed("Open the wizard", plugin.action.trigger, QgsApplication.processEvents, "0-empty")
    from driver import Driver

    user = Driver(plugin.wizard)

    def do(name: str, action: Callable[[], Any], shot: str = "") -> None:
        timed(name, action, user.wait, shot)

    if rasters:
        do("Choose the records", lambda: user.page.records.set_file(TOUR["records"]))
        do("Tick the rasters", lambda: user.click(user.page.rasters.all), "1-data")
    else:
        do("Try the example", lambda: user.click(user.page.example), "1-data")
    do("Next: reliability", user.next, "2-reliability")
    do("Next: threshold", user.next, "3-threshold")
    plot = user.page.plot
    do("Drag the threshold", lambda: user.click(plot, plot.place(0.7, 0.95).toPoint()), "3-dragged")
    do("Use the optimum", lambda: user.click(user.page.reset))
    do("Next: pseudo-absences", user.next, "4-absences")
    do("Next: models", user.next, "5-models")
    do("Next: results", user.next, "6-results")
    for tab, name in enumerate(("importance", "curves", "reproduce"), 1):
        do(f"Show {name}", lambda tab=tab: user.page.tabs.setCurrentIndex(tab), f"6-{name}")
    QFileDialog.getExistingDirectory = lambda *_: TOUR["shots"] or TOUR["folder"]
    do("Save the study", lambda: user.click(user.page.save))
    do("Test this method", lambda: user.click(user.page.experiment), "6-experiment")
    dialog = user.page.experiment_dialog
    if dialog.createProcessingParameters()["METHODS"] != ["auto", "random"]:
        raise ValueError(dialog.createProcessingParameters())
    dialog.close()
    do("Next: projection", user.next)
    same = user.session.choices["PREDICTORS"] + user.session.choices.get("CATEGORICAL", [])
    do("Match rasters", lambda: user.page.rasters.set_files(same), "7-matching")
    do("Project", lambda: user.click(user.page.project), "7-projected")
    do("Back", user.back)
    do("Close", user.wizard.close, "8-project")
    timed("Unload the plugin", plugin.unload, QgsApplication.processEvents)
    Path(TOUR["folder"], "pauses.json").write_text(json.dumps(rows))


def main() -> None:
    heart = QTimer(interval=5, timeout=lambda: beats.append(time.perf_counter()))
    heart.start()
    try:
        tour()
    except Exception:
        traceback.print_exc(file=sys.__stderr__)
    os._exit(0)  # without being asked to save the project


QTimer.singleShot(1000, main)
