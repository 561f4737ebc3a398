import numpy as np
import pytest
from helpers import column, read_csv, read_raster, write_csv
from lessons import niche
from qgis.core import QgsVectorLayer
from runner import Refused
from sdm_workbench.sdm_plugin.job import Job
from sdm_workbench.sdm_plugin.models.learners import LEARNERS
from sdm_workbench.sdm_plugin.models.model_file import load_model
from sdm_workbench.sdm_plugin.presets import PRESETS

NAMES = ["heat", "rain", "=noise", "soil"]


@pytest.fixture
def tables(tmp_path):
    """Maxent's samples with data, with one value missing."""
    paths = {}
    for key, values in zip(("PRESENCES", "ABSENCES"), niche(60, 400)):
        values[0, 0] = -9999
        x, y = np.random.default_rng(len(key)).uniform(0, 20, (2, values.shape[1]))
        columns = {
            "species": [key] * len(x),
            "longitude": x,
            "latitude": y,
            **dict(zip(NAMES, values)),
        }
        paths[key] = write_csv(tmp_path / f"{key}.csv", **columns)
    return {**paths, "FIELDS": "heat;rain;=noise", "CATEGORICAL_FIELDS": ["soil"], "MODELS": "GLM"}


def test_tables_are_fitted_explained_and_predicted(run, tables, tmp_path):
    outputs = {
        key: tmp_path / f"{key}.csv" for key in ("SCORES", "IMPORTANCE", "CURVES", "COEFFICIENTS")
    }
    results = run(
        "sdm:fittable", **tables, **outputs, MODEL=tmp_path / "m.sdm", REPORT=tmp_path / "r.html"
    )
    assert "59 of 60 rows" in results.log and "spatial blocks" in results.log
    assert [row["fold"] for row in read_csv(outputs["SCORES"])] == [*"12345", "mean", "sd"]
    assert [row["predictor"] for row in read_csv(outputs["IMPORTANCE"])] == [
        "'=noise",
        "heat",
        "rain",
        "soil",
    ]
    assert len(read_csv(outputs["CURVES"])) == 3 * 101 + 3
    square = next(row for row in read_csv(outputs["COEFFICIENTS"]) if row["term"] == "heat^2")
    assert float(square["lower"]) < float(square["estimate"]) < float(square["upper"]) < 0
    run(
        "sdm:predicttable",
        MODEL=results["MODEL"],
        INPUT=tables["ABSENCES"],
        OUTPUT=tmp_path / "out.csv",
    )
    given, scored = read_csv(tables["ABSENCES"]), read_csv(tmp_path / "out.csv")
    model = load_model(tmp_path / "m.sdm")
    expected = model.predict(np.array([column(given, name) for name, _ in model.predictors]), Job())
    assert column(scored, "suitability") == pytest.approx([np.nan, *expected[1:]], nan_ok=True)
    assert [row["heat"] for row in scored] == [row["heat"] for row in given]


def test_a_layer_keeps_its_shapes_and_column_types(run, tables, tmp_path):
    model = run("sdm:fittable", **tables, MODEL=tmp_path / "m.sdm")["MODEL"]
    uri = f"{tables['PRESENCES'].as_uri()}?xField=longitude&yField=latitude&crs=EPSG:4326"
    run(
        "sdm:predicttable",
        MODEL=model,
        INPUT=QgsVectorLayer(uri, "p", "delimitedtext"),
        OUTPUT=tmp_path / "o.gpkg",
    )
    layer = QgsVectorLayer(str(tmp_path / "o.gpkg"))
    last = list(layer.getFeatures())[-1]
    assert last.geometry().asPoint().x() == last["longitude"]
    assert 0 < last["suitability"] < 1


def test_tables_without_coordinates_use_random_folds_unless_spatial_ones_were_asked_for(
    run, tables, tmp_path
):
    for key in ("PRESENCES", "ABSENCES"):
        rows = read_csv(tables[key])
        write_csv(tables[key], **{name: column(rows, name) for name in NAMES})
    assert "by random folds" in run("sdm:fittable", **tables, MODEL=tmp_path / "m.sdm").log
    with pytest.raises(Refused, match="Spatial validation needs coordinates"):
        run("sdm:fittable", **tables, VALIDATION="spatial", MODEL=tmp_path / "m.sdm")
    with pytest.raises(Refused, match="no column 'snow'"):
        run("sdm:fittable", **{**tables, "FIELDS": ["heat", "snow"]}, MODEL=tmp_path / "m.sdm")


def test_the_default_ensemble_maps_its_uncertainty(run, island, example, tmp_path):
    paths = {key: tmp_path / f"{key}.tif" for key in ("OUTPUT", "UNCERTAINTY")}
    results = run(
        "sdm:workflow", **island, **paths, COUNT=1000, REPEATS=2, MODEL=tmp_path / "m.sdm"
    )
    values = np.array([read_raster(path).ravel() for path in sorted(example.predictors)])
    members = load_model(tmp_path / "m.sdm").member_scores(values, Job())
    assert read_raster(paths["OUTPUT"]).ravel() == pytest.approx(
        members.mean(0), abs=1e-6, nan_ok=True
    )
    assert read_raster(paths["UNCERTAINTY"]).ravel() == pytest.approx(
        members.std(0, ddof=1), abs=1e-6, nan_ok=True
    )
    assert results["AUC"] > 0.8
    with pytest.raises(Refused, match="UNCERTAINTY is the disagreement of several"):
        run("sdm:workflow", **island, **paths, MODELS="BIOCLIM", METHOD="random")


def test_presets_use_real_settings_and_yield_to_the_user(run, qgis_app, island, tmp_path):
    workflow = qgis_app.processingRegistry().algorithmById("sdm:workflow")
    options = [option.key for learner in LEARNERS.values() for option in learner.options]
    assert all(workflow.parameterDefinition(k) for own in (*PRESETS.values(), options) for k in own)
    run(
        "sdm:workflow",
        **island,
        PRESET="grey-wolf",
        MODELS="GLM",
        VALIDATION="spatial",
        OUTPUT=tmp_path / "s.tif",
        MODEL=tmp_path / "m.sdm",
    )
    record = load_model(tmp_path / "m.sdm").record
    assert record["absences"] == 3 * record["presences"]
    used = [record["settings"][key] for key in ("MODELS", "VALIDATION", "FOLDS", "WEIGHTED")]
    assert used == [["GLM"], "spatial", 12, False]


def test_a_predictor_may_share_its_name_with_a_column_of_drawn_points(run, tables, tmp_path):
    expected = run("sdm:fittable", **tables, MODEL=tmp_path / "m.sdm")["AUC"]
    for key in ("PRESENCES", "ABSENCES"):
        tables[key].write_text(tables[key].read_text().replace("heat", "bias"))
    renamed = {**tables, "FIELDS": "bias;rain;=noise"}
    assert run("sdm:fittable", **renamed, MODEL=tmp_path / "m.sdm")["AUC"] == expected
