"""The five steps, singly and chained."""

import numpy as np
import pytest
from helpers import column, read_csv, read_raster, values_at, write_csv, write_raster
from runner import Refused
from sdm_workbench.sdm_plugin.absences import draws
from sdm_workbench.sdm_plugin.models.model_file import load_model

QUICK = {"MODELS": "GLM", "COUNT": 1500, "REPEATS": 2}


@pytest.mark.parametrize(
    ("method", "combine", "points"),
    [
        ("auto", "mean", "a.gpkg"),
        ("similarity", "minimum", "a.shp"),
        ("similarity", "geometric", "a.csv"),
        ("random", "mean", "a.gpkg"),
        ("geographic", "mean", "a.geojson"),
        ("environmental", "mean", "a.gpkg"),
    ],
)
def test_the_steps_chained_give_the_workflows_map_and_scores(
    run, island, example, tmp_path, method, combine, points
):
    study = {**island, "CATEGORICAL": [example.soil], "SEED": 5}
    whole = run(
        "sdm:workflow",
        **study,
        **QUICK,
        METHOD=method,
        COMBINE=combine,
        OUTPUT=tmp_path / "whole.tif",
        SCORES=tmp_path / "whole.csv",
    )
    surface = run("sdm:reliability", **study, COMBINE=combine, OUTPUT=tmp_path / "r.tif")["OUTPUT"]
    drawing = {**study, "RELIABILITY": surface, "COUNT": 1500, "REPEATS": 2}
    swept = run("sdm:peithreshold", **drawing, OUTPUT=tmp_path / "sweep.csv")
    threshold = swept["RELIABILITY_THRESHOLD"]
    run(
        "sdm:pseudoabsences",
        **drawing,
        METHOD=method,
        RELIABILITY_THRESHOLD=threshold,
        OUTPUT=tmp_path / points,
    )
    fit = run(
        "sdm:fit",
        **study,
        ABSENCES=tmp_path / points,
        MODELS="GLM",
        MODEL=tmp_path / "m.sdm",
        SCORES=tmp_path / "steps.csv",
    )
    rasters = [example.soil, *example.predictors[::-1]]
    run("sdm:predict", MODEL=fit["MODEL"], PREDICTORS=rasters, OUTPUT=tmp_path / "steps.tif")
    np.testing.assert_array_equal(*(read_raster(tmp_path / f"{n}.tif") for n in ("whole", "steps")))
    assert read_csv(tmp_path / "whole.csv") == read_csv(tmp_path / "steps.csv")
    assert fit["AUC"] == whole["AUC"] > 0.75


def test_outputs_are_the_same_at_any_thread_count_and_change_with_the_seed(run, example, tmp_path):
    rasters = [
        write_raster(
            tmp_path / path.name, np.kron(read_raster(path), np.ones((6, 6))), (-32, -24), 4 / 720
        )
        for path in example.predictors
    ]

    def outputs(name, **settings):
        paths = {"OUTPUT": tmp_path / f"{name}.tif", "MODEL": tmp_path / f"{name}.sdm"}
        run(
            "sdm:workflow",
            PRESENCES=example.records,
            PREDICTORS=rasters,
            COUNT=1000,
            REPEATS=2,
            **paths,
            **settings,
        )
        return [path.read_bytes() for path in paths.values()]

    one = outputs("one", THREADS=1)
    assert one == outputs("five", THREADS=5)
    assert one[0] != outputs("other", SEED=2)[0]


def test_the_map_recovers_the_true_niche_and_the_range_follows_its_threshold(
    run, island, example, tmp_path
):
    results = run(
        "sdm:workflow", **island, **QUICK, OUTPUT=tmp_path / "s.tif", RANGE=tmp_path / "r.tif"
    )
    suitability, in_range = read_raster(results["OUTPUT"]), read_raster(results["RANGE"])
    land = ~np.isnan(read_raster(example.truth))
    assert (~np.isnan(suitability) == land).all()
    assert (in_range[land] == (suitability[land] >= results["RANGE_THRESHOLD"])).all()
    assert (
        run("sdm:comparemaps", PREDICTED=results["OUTPUT"], REFERENCE=example.truth)["SPEARMAN"]
        > 0.9
    )


def test_similarity_draws_reach_the_threshold_and_avoid_the_presences(
    run, island, example, tmp_path
):
    surface = run("sdm:reliability", **island, OUTPUT=tmp_path / "r.tif")["OUTPUT"]
    results = run(
        "sdm:pseudoabsences",
        **island,
        METHOD="similarity",
        RELIABILITY_THRESHOLD=0.3,
        OUTPUT=tmp_path / "a.csv",
    )
    rows = read_csv(results["OUTPUT"])
    occupied = values_at(surface, read_csv(example.records), "longitude", "latitude")
    assert values_at(surface, rows).min() >= 0.3
    assert len(rows) == (read_raster(surface) >= 0.3).sum() - (occupied >= 0.3).sum()
    assert f"Only {len(rows):,} cells have a reliability of at least 0.3" in results.log
    assert {row["sdm_kind"] for row in rows} == {"pseudo"}


def test_a_users_own_reliability_surface_is_followed(run, island, example, tmp_path):
    results = run(
        "sdm:pseudoabsences",
        **island,
        METHOD="similarity",
        RELIABILITY=example.truth,
        RELIABILITY_THRESHOLD=0.5,
        OUTPUT=tmp_path / "a.csv",
    )
    assert values_at(example.truth, read_csv(results["OUTPUT"])).min() >= 0.5
    fit = run(
        "sdm:fit", **island, ABSENCES=results["OUTPUT"], MODELS="GLM", MODEL=tmp_path / "m.sdm"
    )
    assert "cannot be redrawn" in fit.log


def test_geographic_distance_is_geodesic(run, tmp_path):
    from qgis.core import QgsDistanceArea, QgsPointXY

    raster = write_raster(tmp_path / "a.tif", np.ones((40, 40)), origin=(10, 71), cell=0.05)
    records = write_csv(tmp_path / "p.csv", lon=[11.025, 11.075, 11.125], lat=[70.025] * 3)
    run(
        "sdm:pseudoabsences",
        PRESENCES=records,
        PREDICTORS=[raster],
        METHOD="geographic",
        OUTPUT=tmp_path / "a.csv",
    )
    ruler = QgsDistanceArea()
    ruler.setEllipsoid("WGS84")
    far = {
        (round(x, 3), round(y, 3))
        for x in np.arange(10.025, 12, 0.05)
        for y in np.arange(69.025, 71, 0.05)
        if min(
            ruler.measureLine(QgsPointXY(x, y), QgsPointXY(lon, 70.025))
            for lon in (11.025, 11.075, 11.125)
        )
        > 20_000
    }
    rows = read_csv(tmp_path / "a.csv")
    assert set(zip(column(rows, "x").round(3), column(rows, "y").round(3))) == far


def test_environmental_draws_lie_at_or_beyond_the_envelopes_margin(run, tmp_path):
    raster = write_raster(tmp_path / "a.tif", np.tile(np.arange(100.0), (2, 1)), cell=0.1)
    records = write_csv(tmp_path / "p.csv", lon=np.arange(30, 71) / 10 + 0.05, lat=[9.95] * 41)
    run(
        "sdm:pseudoabsences",
        PRESENCES=records,
        PREDICTORS=[raster],
        METHOD="environmental",
        OUTPUT=tmp_path / "a.csv",
    )
    # The k-th of 41 presences scores (2k − 1)/41, which passes 0.1 at the third.
    assert set(values_at(raster, read_csv(tmp_path / "a.csv"))) == {*range(32), *range(69, 100)}


def test_validation_redraws_without_the_held_out_presences(run, island, tmp_path, monkeypatch):
    run(
        "sdm:pseudoabsences",
        **island,
        METHOD="similarity",
        RELIABILITY_THRESHOLD=0.5,
        OUTPUT=tmp_path / "a.gpkg",
    )
    known, real = [], draws.Similarity
    monkeypatch.setattr(
        draws, "Similarity", lambda *given: known.append(given[1].ids) or real(*given)
    )
    run("sdm:fit", **island, ABSENCES=tmp_path / "a.gpkg", MODELS="GLM", MODEL=tmp_path / "m.sdm")
    _, times_known = np.unique(np.concatenate(known), return_counts=True)
    assert (len(known), set(times_known)) == (5, {4})


def test_scores_do_not_rise_with_the_reliability_threshold(run, example, tmp_path):
    rng = np.random.default_rng(0)
    scattered = write_csv(
        tmp_path / "p.csv", lon=rng.uniform(-32, -28, 500), lat=rng.uniform(-28, -24, 500)
    )
    results = run(
        "sdm:workflow",
        PRESENCES=scattered,
        PREDICTORS=example.predictors,
        **QUICK,
        METHOD="similarity",
        RELIABILITY_THRESHOLD=0.45,
        OUTPUT=tmp_path / "s.tif",
    )
    assert results["AUC"] == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize(
    ("scheme", "folds"), [("spatial", 5), ("kfold", 5), ("split", 5), ("none", 0)]
)
def test_validation_changes_the_scores_and_never_the_model(run, island, tmp_path, scheme, folds):
    fit = {**island, "MODELS": "GLM", "BACKGROUND_COUNT": 800}
    results = run("sdm:fit", **fit, VALIDATION=scheme, MODEL=tmp_path / "a.sdm")
    run("sdm:fit", **fit, VALIDATION="none", MODEL=tmp_path / "b.sdm")
    first, second = (load_model(tmp_path / f"{name}.sdm") for name in "ab")
    assert sum(row["fold"].isdigit() for row in first.record["scores"]) == folds
    assert (first.members[0].fitted.powers == second.members[0].fitted.powers).all()
    assert (results["AUC"] is None) == (scheme == "none")


def test_a_cells_value_does_not_depend_on_the_extent_and_unseen_classes_are_nodata(
    run, island, example, tmp_path
):
    whole = run(
        "sdm:workflow",
        **island,
        **QUICK,
        CATEGORICAL=[example.soil],
        OUTPUT=tmp_path / "s.tif",
        MODEL=tmp_path / "m.sdm",
    )
    soil = read_raster(example.soil)[:60, :70]
    soil[55, 60] = 9
    corner = write_raster(tmp_path / "soil.tif", soil, (-32, -24), 4 / 120)
    part = run(
        "sdm:predict",
        MODEL=whole["MODEL"],
        PREDICTORS=[corner, *example.predictors],
        OUTPUT=tmp_path / "p.tif",
    )
    expected = read_raster(whole["OUTPUT"])[:60, :70]
    expected[55, 60] = np.nan
    np.testing.assert_array_equal(read_raster(part["OUTPUT"]), expected)
    assert "soil=9 (12 km²)" in part.log
    with pytest.raises(Refused, match="needs soil, but the rasters are named"):
        run(
            "sdm:predict",
            MODEL=whole["MODEL"],
            PREDICTORS=example.predictors,
            OUTPUT=tmp_path / "q.tif",
        )


@pytest.mark.parametrize(("weighted", "name"), [(True, "glm"), ("no", "glm_unweighted")])
def test_the_unclamped_glm_matches_r(run, data, tmp_path, weighted, name):
    folder = data / "americas"
    rasters = [folder / f"bio{number}.tif" for number in (1, 5, 6, 8, 12, 16, 17)]
    points = {
        key: folder / "reference" / f"{own}.csv"
        for key, own in (("PRESENCES", "presences"), ("ABSENCES", "background"))
    }
    run(
        "sdm:fit",
        **points,
        PREDICTORS=rasters,
        MODELS="GLM",
        WEIGHTED=weighted,
        MODEL=tmp_path / "m.sdm",
    )
    run(
        "sdm:predict",
        MODEL=tmp_path / "m.sdm",
        PREDICTORS=rasters,
        CLAMP=False,
        OUTPUT=tmp_path / "s.tif",
    )
    rows = read_csv(folder / "reference" / "predictions.csv")
    assert values_at(tmp_path / "s.tif", rows) == pytest.approx(column(rows, name), abs=0.002)
