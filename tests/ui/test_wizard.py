import os
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest
from helpers import read_csv, read_raster, write_csv, write_raster
from plugin import loaded_plugin
from qgis.core import (
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingModelAlgorithm,
    QgsProject,
    QgsRasterRange,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtWidgets import QFileDialog, QLineEdit, QWizard
from sdm_workbench.sdm_plugin.models.learners import LEARNERS
from sdm_workbench.sdm_plugin.models.training import MODELS
from sdm_workbench.ui import background
from sdm_workbench.ui.export import quoted
from sdm_workbench.ui.plan import experiment_values


def wizards_map(user, step="map"):
    assert user.session.failure is None
    return read_raster(user.session.outcome(step).results["OUTPUT"])


def scratch_layer(example):
    layer = QgsVectorLayer("Point?crs=EPSG:4326", "<b>sightings</b> $(x)", "memory")
    for own in read_csv(example.records):
        feature, place = QgsFeature(), QgsPointXY(float(own["longitude"]), float(own["latitude"]))
        feature.setGeometry(QgsGeometry.fromPointXY(place))
        layer.dataProvider().addFeature(feature)
    return layer


def save_and_rerun(user, headless, folder, monkeypatch):
    """Save the study, then run its command and its modeller file outside this QGIS."""
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    user.click(user.page.save)
    user.wait()
    (saved,) = folder.iterdir()
    assert str(saved) in user.page.saving.text()
    text = (saved / "command.txt").read_text()
    assert str(user.session.folder) not in text + (saved / "study.model3").read_text()
    script = text.replace("qgis_process run", f"{shlex.quote(headless.program)} run")
    subprocess.run(["sh", "-ec", script], cwd=saved, env=headless.environment, check=True)
    outputs = {"map:Suitability": "chain.tif", "map:Range": "r.tif", "fit:Model": "chain.sdm"}
    if user.session.outcome("change"):
        outputs.update({"future:Projected suitability": "f.tif", "change:Range change": "c.tif"})
    headless.run(str(saved / "study.model3"), **{k: saved / name for k, name in outputs.items()})
    for name in ("suitability.tif", "rerun/suitability.tif", "chain.tif"):
        np.testing.assert_array_equal(read_raster(saved / name), wizards_map(user))
    return saved


def test_next_all_the_way_gives_the_workflows_map_and_so_do_the_exports(
    user, run, headless, example, island, tmp_path, monkeypatch
):
    assert not user.wizard.button(QWizard.WizardButton.NextButton).isEnabled()
    user.give(example.records, example.predictors)
    assert user.page.headline.text() == "150 of 150 records are usable."
    user.finish()
    whole = run("sdm:workflow", **island, OUTPUT=tmp_path / "whole.tif")
    np.testing.assert_array_equal(wizards_map(user), read_raster(whole["OUTPUT"]))
    assert user.session.outcome("fit").results["AUC"] == whole["AUC"]
    assert f"AUC {whole['AUC']:.2f}" in user.page.words.text()
    group = QgsProject.instance().layerTreeRoot().findGroup("Example species")
    layers = {node.name(): node.layer() for node in group.findLayers()}
    assert layers["Relative suitability"].renderer().type() == "singlebandpseudocolor"
    assert layers["Predicted range"].renderer().type() == "paletted"
    assert layers["Presences"].featureCount() == 150
    (tmp_path / "out").mkdir()
    saved = save_and_rerun(user, headless, tmp_path / "out", monkeypatch)
    assert {"sweep.svg", "uncertainty.png"} <= set(os.listdir(saved / "figures"))
    user.until(lambda: all(own.source().startswith(str(saved)) for own in layers.values()))
    assert layers["Predicted range"].renderer().type() == "paletted"


def test_a_changed_study_of_a_scratch_layer_is_reproduced_with_its_projection(
    user, headless, example, tmp_path, monkeypatch
):
    user.give(scratch_layer(example), example.predictors)
    user.page.clean.setChecked(True)
    user.page.cleaning.fields["THIN_KM"].setValue(8)
    user.wait()
    assert user.session.outcome("check").results["USABLE"] < 150
    user.next(2)
    user.wait()
    user.page.slider.setValue(33)
    user.next()
    user.page.form.fields["COUNT"].setValue(600)
    user.next()
    user.page.selecting.fields["SELECTION"].setCurrentText("vif")
    user.finish("GLM", "BIOCLIM")
    user.next()
    warmer = tmp_path / "heat.tif"
    write_raster(warmer, read_raster(example.predictors[0]) + 1.5, (-32, -24), 4 / 120)
    user.page.rasters.set_files([str(warmer), str(example.predictors[1])])
    user.wait()
    table = user.page.table
    statuses = {table.item(row, 0).text(): table.item(row, 4).text() for row in range(3)}
    assert statuses["temperature"] == statuses["seasonality"] == "missing"
    assert not user.page.project.isEnabled()
    user.select(table.cellWidget(list(statuses).index("temperature"), 1), "heat")
    user.page.hold.setChecked(True)
    user.wait()
    user.click(user.page.project)
    user.wait()
    assert user.session.outcome("change").results["LOST_KM2"] > 0
    (tmp_path / "out").mkdir()
    saved = save_and_rerun(user, headless, tmp_path / "out", monkeypatch)
    for name in ("rerun/range_change.tif", "c.tif"):
        np.testing.assert_array_equal(read_raster(saved / name), wizards_map(user, "change"))


def test_areas_and_bias_reach_every_step(user, run, example, island, tmp_path):
    run("sdm:accessiblearea", **island, BUFFER_KM=25, OUTPUT=tmp_path / "near.gpkg")
    region = {"ACCESSIBLE_AREA": tmp_path / "near.gpkg", "BIAS": example.predictors[1]}
    user.give(example.records, example.predictors)
    for key, path in region.items():
        user.page.region.fields[key].set_file(str(path))
    user.wait()
    user.finish("GLM")
    whole = run("sdm:workflow", **island, **region, MODELS="GLM", OUTPUT=tmp_path / "whole.tif")
    np.testing.assert_array_equal(wizards_map(user), read_raster(whole["OUTPUT"]))
    assert user.session.outcome("fit").results["AUC"] == whole["AUC"]


def test_a_modeller_file_takes_its_temporary_inputs_along(user, run, example, tmp_path):
    user.give(scratch_layer(example), example.predictors)
    user.finish("GLM")
    user.page.tabs.setCurrentIndex(user.page.tabs.count() - 1)

    def answer():
        dialog = QgsApplication.activeModalWidget()
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(tmp_path / "mine"))
        dialog.accept()

    QTimer.singleShot(0, answer)
    user.click(user.page.export)
    user.wait()
    expected, model = wizards_map(user), QgsProcessingModelAlgorithm()
    shutil.rmtree(user.session.folder)
    assert model.fromFile(str(tmp_path / "mine.model3"))
    run(model, **{"map:Suitability": tmp_path / "s.tif", "fit:Model": tmp_path / "m.sdm"})
    np.testing.assert_array_equal(read_raster(tmp_path / "s.tif"), expected)


def test_dragging_recolours_the_eligible_cells_before_anything_runs(user, example):
    user.give(example.records, example.predictors)
    user.next(2)
    user.wait()
    page, reliability = user.page, wizards_map(user, "reliability")
    assert page.advice.text().startswith("This is the optimum.")
    for threshold in (0.12, 0.63):
        user.click(page.plot, page.plot.place(threshold, 0.9).toPoint())
        image = page.map.image
        shown = [[image.pixelColor(x, y).name() for x in range(120)] for y in range(120)]
        eligible = reliability >= np.float32(threshold)
        np.testing.assert_array_equal(np.array(shown) == "#0072b2", eligible)
        share = float(page.area.text().split()[-1].strip("%.")) / 100
        assert share == pytest.approx(eligible.sum() / np.isfinite(reliability).sum(), abs=0.01)
        assert not user.session.pending
    user.next()
    user.wait()
    assert user.session.outcome("absences").results["RELIABILITY_THRESHOLD"] == 0.63


def test_going_back_redoes_only_what_the_change_affects(user, example):
    user.give(example.records, example.predictors)
    user.finish("GLM")
    names = ("check", "reliability", "threshold", "absences", "fit", "map")

    def redone():
        user.finish()
        return [name for name in names if user.session.outcome(name) is not first[name]]

    first = {name: user.session.outcome(name) for name in names}
    user.back(3)
    user.page.slider.setValue(21)
    assert redone() == ["absences", "fit", "map"]
    user.back(3)
    user.click(user.page.reset)
    assert redone() == []
    user.back()
    user.only_models("BIOCLIM")
    assert redone() == ["fit", "map"]


def test_the_example_needs_only_one_click(user):
    user.click(user.page.example)
    user.until(user.page.isComplete)
    assert user.session.choices["CATEGORICAL"][0].endswith("soil.tif")


def test_several_species_wait_for_a_choice_and_odd_columns_can_be_named(user, example, tmp_path):
    rows = read_csv(example.records)
    records = write_csv(
        tmp_path / "mixed.csv",
        species=["Aus bus"] * 100 + ["<i>Cus"] * 50,
        across=[own["longitude"] for own in rows],
        up=[own["latitude"] for own in rows],
    )
    user.give(records, example.predictors)
    assert "several species" in user.page.headline.text()
    user.select(user.page.species, "<i>Cus")
    user.wait()
    assert "X_FIELD" in user.page.status.text.text()
    assert not user.page.isComplete()
    user.select(user.page.columns["X_FIELD"], "across")
    user.wait()
    user.select(user.page.columns["Y_FIELD"], "up")
    user.wait()
    assert user.page.headline.text() == "50 of 50 records are usable."


def test_what_the_project_says_about_a_layer_counts(user, example):
    layer = scratch_layer(example)
    user.give(layer, example.predictors)
    layer.setSubsetString("$id <= 40")
    user.until(lambda: user.page.headline.text() == "40 of 40 records are usable.")
    (rain,) = QgsProject.instance().mapLayersByName("rainfall")
    rain.dataProvider().setUserNoDataValue(1, [QgsRasterRange(0, 1500)])
    rain.emitStyleChanged()
    user.wait()
    cells = user.session.outcome("check").results["CELLS"]
    assert cells == (read_raster(example.predictors[1]) > 1500).sum()


def test_an_error_is_shown_on_the_page_that_can_fix_it(user, example):
    user.give(example.records, example.predictors)
    user.next(4)
    user.session.choose(BLOCK_KM=5000.0)
    user.finish("GLM")
    assert user.page.NAME == "Models"
    assert "Lower BLOCK_KM" in user.page.status.text.text()
    user.page.form.fields["VALIDATION"].setCurrentText("kfold")
    user.back()
    user.page.form.fields["METHOD"].setCurrentText("bias")
    user.finish()
    assert user.page.NAME == "Data"
    assert "needs BIAS" in user.page.status.text.text()


def test_without_scikit_learn_the_other_models_go_on(user, example, monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    user.give(example.records, example.predictors)
    user.next(4)
    assert "restart QGIS" in user.page.notes.text()
    assert not user.page.isComplete()
    user.click(user.page.go_on)
    user.finish()
    fitted = {own["model"] for own in user.session.view("fit", "SCORES")} - {"ensemble"}
    assert fitted == {name for name in MODELS.default if not LEARNERS[name].uses_sklearn}


def test_stopping_closing_and_removing_layers_mid_run_lose_nothing(
    user, run, example, island, tmp_path
):
    user.give(scratch_layer(example), example.predictors)
    user.next(4)
    user.only_models("GLM")
    user.next()
    for interrupt, carry_on in (
        (lambda: user.click(user.page.status.cancel), lambda: user.click(user.page.status.again)),
        (user.wizard.close, user.wizard.show),
    ):
        user.until(lambda: user.session.task)
        interrupt()
        user.wait()
        assert user.session.outcome("report") is None
        carry_on()
    user.until(lambda: user.session.task)
    QgsProject.instance().removeAllMapLayers()
    user.wait()
    whole = run("sdm:workflow", **island, MODELS="GLM", OUTPUT=tmp_path / "whole.tif")
    np.testing.assert_array_equal(wizards_map(user), read_raster(whole["OUTPUT"]))


def test_unloading_waits_for_the_run_to_stop(user, example):
    user.give(example.records, example.predictors)
    user.next(5)
    user.until(lambda: user.session.task and user.session.outcome("absences"))
    plugin = loaded_plugin()
    plugin.wizard = user.wizard
    plugin.unload()
    try:
        assert not background._running
        assert QgsApplication.processingRegistry().providerById("sdm") is None
    finally:
        plugin.initProcessing()


def test_a_saved_model_is_applied_without_a_study(user, run, island, tmp_path, monkeypatch):
    files = {"OUTPUT": tmp_path / "s.tif", "MODEL": tmp_path / "m.sdm"}
    run("sdm:workflow", **island, **files, MODELS="GLM", METHOD="random")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(files["MODEL"]), ""))
    user.click(user.page.saved)
    user.page.rasters.set_files(map(str, island["PREDICTORS"]))
    user.wait()
    user.click(user.page.project)
    user.wait()
    np.testing.assert_array_equal(wizards_map(user, "future"), read_raster(files["OUTPUT"]))
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    user.click(user.page.save)
    user.wait()
    assert "sdm:predict" in (tmp_path / "study" / "command.txt").read_text()


def test_a_failed_projection_does_not_disturb_the_results(user, example, tmp_path):
    user.give(example.records, example.predictors)
    user.finish("GLM")
    user.next()
    user.page.rasters.set_files([str(tmp_path / "lost.tif")])
    user.wait()
    assert "lost.tif" in user.page.status.text.text()
    user.back()
    user.wait()
    assert user.page.NAME == "Results"
    assert user.page.status.text.text() == ""


def test_a_closed_wizard_starts_nothing_when_its_layer_changes(user, example):
    layer = scratch_layer(example)
    user.give(layer, example.predictors)
    user.wizard.close()
    layer.setSubsetString("$id <= 40")
    user.until(lambda: user.session.pending)
    user.wait()
    assert user.session.outcome("check") is None
    user.wizard.show()
    user.wait()
    assert user.session.outcome("check").results["USABLE"] == 40


def test_the_experiment_sets_the_studys_method_beside_random(run, island, tmp_path):
    choices = {**island, "METHOD": "geographic", "MODELS": ["GLM", "GAM"]}
    values = experiment_values(choices)
    run("sdm:experiment", **values, COUNT_ONLY=True, OUTPUT=tmp_path / "fits.csv")
    planned = read_csv(tmp_path / "fits.csv")
    assert "PRESENCES" not in values
    assert {own["method"] for own in planned} == {"geographic", "random"}
    assert {own["model"] for own in planned} == {"ensemble"}


def test_names_stay_text_in_commands():
    hostile = 'SPECIES=a\'b "c" $(d) `e`; %PATH% &'
    said = subprocess.check_output(["sh", "-c", f"printf %s {quoted(hostile, False)}"], text=True)
    assert said == hostile
    assert quoted("A=b & %C%", windows=True) == '"A=b & "^%"C"^%""'
