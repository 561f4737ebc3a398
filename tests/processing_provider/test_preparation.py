"""From raw downloads to a study."""

import numpy as np
import pytest
from helpers import column, read_csv, read_raster, stack_of, values_at, write_csv, write_raster
from qgis.core import QgsDistanceArea, QgsGeometry, QgsPointXY, QgsVectorLayer
from runner import Refused
from scipy.spatial.distance import cdist
from sdm_workbench.sdm_plugin.models.model_file import load_model

GLM = {"MODELS": "GLM", "COUNT": 600, "REPEATS": 2}
ISLAND = {"origin": (-32, -24), "cell": 4 / 120}


def km_to_nearest(rows, records):
    places = [
        np.radians([column(r, x), column(r, y)]).T
        for r, x, y in ((rows, "x", "y"), (records, "longitude", "latitude"))
    ]
    unit = [
        np.c_[np.cos(p[:, 1]) * np.cos(p[:, 0]), np.cos(p[:, 1]) * np.sin(p[:, 0]), np.sin(p[:, 1])]
        for p in places
    ]
    return 6371 * cdist(*unit).min(axis=1)


def test_the_wild_potato_is_cleaned_and_then_mapped(run, data, tmp_path):
    study = {"PREDICTORS": sorted((data / "americas").glob("bio[0-9]*.tif"))}
    paths = {"OUTPUT": tmp_path / "clean.gpkg", "REJECTED": tmp_path / "rejected.csv"}
    results = run(
        "sdm:clean", PRESENCES=data / "americas" / "acaule.csv", **study, **paths, THIN_KM=5
    )
    rejected, kept = read_csv(paths["REJECTED"]), QgsVectorLayer(results["OUTPUT"])
    given = read_csv(data / "americas" / "acaule.csv")
    assert (results["KEPT"], results["DROPPED"]) == (kept.featureCount(), len(rejected))
    assert results["KEPT"] + results["DROPPED"] == 594
    assert {"duplicate", "too old", "thinned"} == {row["reason"] for row in rejected}
    assert all(given[int(row["source_row"]) - 1]["lat"] == row["lat"] for row in rejected)
    mapped = run(
        "sdm:workflow", PRESENCES=results["OUTPUT"], **study, **GLM, OUTPUT=tmp_path / "s.tif"
    )
    assert mapped["AUC"] > 0.9


def test_essential_columns_are_enough_to_model_from(run, example, tmp_path):
    results = run(
        "sdm:clean", PRESENCES=example.records, COLUMNS="essential", OUTPUT=tmp_path / "c.csv"
    )
    rows = read_csv(results["OUTPUT"])
    assert list(rows[0]) == ["species", "longitude", "latitude", "source_row", "outlier"]
    assert (
        column(rows, "latitude").tolist() == column(read_csv(example.records), "latitude").tolist()
    )


def test_the_exported_stack_gives_the_same_map_and_keeps_wide_types(run, island, example, tmp_path):
    study = {"PREDICTORS": example.predictors, "CATEGORICAL": [example.soil]}
    one_file = run("sdm:stack", **study, OUTPUT=tmp_path / "stack.tif")["OUTPUT"]
    for name, rasters in (("a", study), ("b", {"PREDICTORS": [one_file]})):
        run(
            "sdm:workflow",
            PRESENCES=example.records,
            **rasters,
            **GLM,
            METHOD="random",
            OUTPUT=tmp_path / f"{name}.tif",
        )
    np.testing.assert_array_equal(read_raster(tmp_path / "a.tif"), read_raster(tmp_path / "b.tif"))
    wide = write_raster(tmp_path / "wide.tif", np.full((2, 2), 2**24 + 1, np.int32))
    assert (
        read_raster(run("sdm:stack", PREDICTORS=[wide], OUTPUT=tmp_path / "w.tif")["OUTPUT"])[0, 0]
        == 2**24 + 1
    )


def test_sampling_keeps_every_point_and_column(run, tmp_path):
    raster = write_raster(tmp_path / "heat.tif", np.arange(100.0).reshape(10, 10), nodata=0)
    points = write_csv(
        tmp_path / "p.csv", name=list("abcd"), lon=[2.5, 0.5, 50, ""], lat=[8.5, 9.5, 5, ""]
    )
    rows = read_csv(
        run("sdm:sample", POINTS=points, PREDICTORS=[raster], OUTPUT=tmp_path / "o.csv")["OUTPUT"]
    )
    assert [(row["name"], row["heat"]) for row in rows] == [
        ("a", "12"),
        ("b", ""),
        ("c", ""),
        ("d", ""),
    ]


@pytest.fixture
def with_twin(example, tmp_path):
    twin = 2 * read_raster(example.predictors[0]) + 1
    twin[60, 60] = np.nan
    return [*example.predictors, write_raster(tmp_path / "twin.tif", twin, **ISLAND)]


def test_selection_and_pca_as_algorithms(run, with_twin, tmp_path):
    outputs = {"OUTPUT": tmp_path / "o.tif", "REPORT": tmp_path / "r.html"}
    results = run("sdm:selectpredictors", PREDICTORS=with_twin, FORCED="twin", **outputs)
    assert "twin" in results["SELECTED"] and "temperature" not in results["SELECTED"]
    assert [layer.name for layer in stack_of(outputs["OUTPUT"]).layers] == results[
        "SELECTED"
    ].split(",")
    assert 'id="correlations"' in outputs["REPORT"].read_text()
    run(
        "sdm:pca",
        PREDICTORS=with_twin,
        PCA="varimax",
        PCA_AXES=2,
        LOADINGS=tmp_path / "l.csv",
        **outputs,
    )
    assert np.nanstd(read_raster(outputs["OUTPUT"]), axis=(1, 2)) == pytest.approx([1, 1], abs=1e-3)
    assert list(read_csv(tmp_path / "l.csv")[0]) == ["predictor", "PC1", "PC2"]
    assert 'id="scree"' in outputs["REPORT"].read_text()


@pytest.mark.parametrize(
    "reduction", [{"SELECTION": "vif", "FORCED": "temperature"}, {"PCA": "varimax", "PCA_AXES": 3}]
)
def test_a_reduced_model_projects_from_the_raw_layers(run, example, with_twin, tmp_path, reduction):
    study = {"PRESENCES": example.records, "PREDICTORS": with_twin, "CATEGORICAL": [example.soil]}
    paths = {
        "OUTPUT": tmp_path / "a.tif",
        "MODEL": tmp_path / "m.sdm",
        "REPORT": tmp_path / "r.html",
    }
    assert run("sdm:workflow", **study, **GLM, **reduction, **paths)["AUC"] > 0.8
    needed = with_twin if "PCA" in reduction else example.predictors
    run(
        "sdm:predict",
        MODEL=paths["MODEL"],
        PREDICTORS=[example.soil, *needed],
        OUTPUT=tmp_path / "b.tif",
    )
    np.testing.assert_array_equal(read_raster(tmp_path / "a.tif"), read_raster(tmp_path / "b.tif"))


@pytest.mark.parametrize("shape", ["buffer", "hull"])
def test_the_accessible_area_is_geodesic_and_crosses_the_antimeridian(run, tmp_path, shape):
    records = write_csv(tmp_path / "p.csv", lon=[179.5, -170], lat=[60, 60])
    results = run(
        "sdm:accessiblearea",
        PRESENCES=records,
        SHAPE=shape,
        BUFFER_KM=100,
        OUTPUT=tmp_path / "a.gpkg",
    )
    layer, ruler = QgsVectorLayer(results["OUTPUT"]), QgsDistanceArea()
    outline = next(layer.getFeatures()).geometry()
    ruler.setEllipsoid("WGS84")
    expected = 2 * np.pi * 100**2 if shape == "buffer" else np.pi * 100**2 + 200 * 586
    assert ruler.measureArea(outline) / 1e6 == pytest.approx(expected, rel=0.015)
    inside = [outline.contains(QgsGeometry.fromPointXY(QgsPointXY(x, 60))) for x in (-179, -175, 0)]
    assert inside == [True, shape == "hull", False]


def test_training_stays_in_the_accessible_area_and_the_map_does_not(run, island, example, tmp_path):
    area = run("sdm:accessiblearea", **island, BUFFER_KM=30, OUTPUT=tmp_path / "area.gpkg")[
        "OUTPUT"
    ]
    run(
        "sdm:pseudoabsences",
        **island,
        ACCESSIBLE_AREA=area,
        METHOD="random",
        OUTPUT=tmp_path / "a.csv",
    )
    assert 29 < km_to_nearest(read_csv(tmp_path / "a.csv"), read_csv(example.records)).max() < 30.3
    results = run("sdm:workflow", **island, **GLM, ACCESSIBLE_AREA=area, OUTPUT=tmp_path / "s.tif")
    assert (np.isnan(read_raster(results["OUTPUT"])) == np.isnan(read_raster(example.truth))).all()
    with pytest.raises(Refused, match="was drawn over"):
        run(
            "sdm:fit",
            **island,
            ABSENCES=run(
                "sdm:pseudoabsences",
                **island,
                ACCESSIBLE_AREA=area,
                METHOD="sre",
                OUTPUT=tmp_path / "b.csv",
            )["OUTPUT"],
            MODEL=tmp_path / "m.sdm",
        )


def test_record_density_is_the_kernel_sum(run, tmp_path):
    raster = write_raster(tmp_path / "a.tif", np.ones((200, 300)), (4.2e6, 3.3e6), 1000, 3035)
    x, y = np.random.default_rng(0).normal([[4.35e6], [3.2e6]], 25_000, (2, 300))
    results = run(
        "sdm:recorddensity",
        POINTS=write_csv(tmp_path / "p.csv", x=x, y=y),
        PREDICTORS=[raster],
        BANDWIDTH_KM=15,
        OUTPUT=tmp_path / "d.tif",
    )
    centres = np.c_[4.2e6 + 500 + 1000 * np.arange(300), np.full(300, 3.3e6 - 100_500)]
    direct = (
        np.exp(-0.5 * (cdist(centres, np.c_[x, y]) / 15_000) ** 2).sum(axis=1)
        * 1000
        / (2 * np.pi * 15**2)
    )
    assert read_raster(results["OUTPUT"])[100] == pytest.approx(direct, abs=0.01 * direct.max())


@pytest.fixture
def effort(tmp_path):
    """None in the west, and three times as much in the east as in the middle."""
    return write_raster(
        tmp_path / "effort.tif", np.tile(np.repeat([0.0, 1, 3], [40, 20, 60]), (120, 1)), **ISLAND
    )


def test_draws_follow_the_bias_raster_or_the_target_group(run, island, example, effort, tmp_path):
    run(
        "sdm:pseudoabsences",
        **island,
        METHOD="bias",
        BIAS=effort,
        COUNT=600,
        OUTPUT=tmp_path / "a.csv",
    )
    available = np.where(np.isnan(read_raster(example.truth)), 0, read_raster(effort))
    drawn = read_csv(tmp_path / "a.csv")
    assert set(values_at(effort, drawn)) == {1, 3}
    assert (values_at(effort, drawn) == 1).mean() == pytest.approx(
        (available == 1).sum() / available.sum(), abs=0.04
    )
    run(
        "sdm:pseudoabsences",
        **island,
        METHOD="target-group",
        TARGET_GROUP=tmp_path / "a.csv",
        OUTPUT=tmp_path / "b.csv",
    )
    assert [row["x"] for row in read_csv(tmp_path / "b.csv")] == [row["x"] for row in drawn]
    with pytest.raises(Refused, match="METHOD=target-group needs TARGET_GROUP"):
        run("sdm:pseudoabsences", **island, METHOD="target-group", OUTPUT=tmp_path / "c.csv")


def test_bias_combines_with_similarity_and_replicates_and_the_chain_still_matches(
    run, island, effort, tmp_path
):
    drawing = {
        **island,
        "BIAS": effort,
        "METHOD": "similarity",
        "COUNT_PER_PRESENCE": 2,
        "REPLICATES": 3,
        "REPEATS": 2,
    }
    whole = run("sdm:workflow", **drawing, MODELS="GLM", OUTPUT=tmp_path / "s.tif")
    points = run("sdm:pseudoabsences", **drawing, OUTPUT=tmp_path / "a.csv")["OUTPUT"]
    rows, fit = (
        read_csv(points),
        {**island, "ABSENCES": points, "MODELS": "GLM", "MODEL": tmp_path / "m.sdm"},
    )
    assert run("sdm:fit", **fit, BIAS=effort)["AUC"] == whole["AUC"]
    model = load_model(fit["MODEL"])
    assert (
        len(rows) == 3 * 2 * model.record["presences"]
        and len({row["x"] + row["y"] for row in rows}) > 600
    )
    assert len(model.members) == 3 and values_at(effort, rows).min() > 0
    assert model.inputs[0].background.min() > np.nanmin(read_raster(island["PREDICTORS"][1])) + 100
    with pytest.raises(Refused, match="another sampling bias"):
        run("sdm:fit", **fit)


def test_the_other_draws_obey_their_rules(run, island, example, tmp_path):
    def draw(method, **settings):
        return read_csv(
            run(
                "sdm:pseudoabsences", **island, METHOD=method, **settings, OUTPUT=tmp_path / "a.csv"
            )["OUTPUT"]
        )

    def places(rows):
        return {(row["x"], row["y"]) for row in rows}

    records = read_csv(example.records)
    distances = km_to_nearest(draw("disk", DISTANCE_KM=10, MAX_DISTANCE_KM=40), records)
    assert (distances.min(), distances.max()) == pytest.approx((10, 40), abs=0.5)
    outside = draw("sre")
    bounds = [
        np.quantile(values_at(p, records, "longitude", "latitude"), [0.025, 0.975])
        for p in example.predictors
    ]
    beyond = [
        (values_at(p, outside) < low) | (values_at(p, outside) > high)
        for p, (low, high) in zip(example.predictors, bounds)
    ]
    assert np.any(beyond, axis=0).all()
    both = draw("geographic-environmental")
    assert places(both) == places(draw("geographic")) & places(draw("environmental"))
    spread, scattered = draw("k-means", COUNT=40), draw("geographic-environmental", COUNT=40)
    assert len(places(spread) & places(both)) == 40

    def widest_gap(rows):
        every, some = (
            np.array([values_at(p, own) for p in example.predictors]).T for own in (both, rows)
        )
        return cdist(every / every.std(0), some / every.std(0)).min(axis=1).mean()

    assert widest_gap(spread) < widest_gap(scattered)


def test_surveyed_absences_come_from_the_status_column(run, data, tmp_path):
    survey = {
        "PRESENCES": data / "california" / "surveys.csv",
        "PREDICTORS": [data / "california" / "predictors.tif"],
        "MODELS": "GLM",
    }
    with pytest.raises(Refused, match="holds 3 species"):
        run("sdm:fit", **survey, MODEL=tmp_path / "m.sdm")
    whole = run(
        "sdm:workflow", **survey, SPECIES="sp1", USE_SURVEYED=True, OUTPUT=tmp_path / "s.tif"
    )
    fit = run(
        "sdm:fit", **survey, SPECIES="sp1", ABSENCES=survey["PRESENCES"], MODEL=tmp_path / "m.sdm"
    )
    assert "against surveyed absences" in whole.log
    assert whole["AUC"] == fit["AUC"] > 0.7
