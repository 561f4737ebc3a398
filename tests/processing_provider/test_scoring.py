import numpy as np
import pytest
from helpers import write_csv, write_raster
from scipy.stats import spearmanr

EQUAL_AREA = {"origin": (4e6, 3e6), "cell": 1000, "epsg": 3035}


def in_columns(path, columns, **more):
    return write_csv(
        path, x=[4e6 + 1000 * c + 500 for c in columns], y=[3e6 - 500] * len(columns), **more
    )


@pytest.mark.parametrize("top", [1, 1000])
def test_scores_of_a_map_worked_by_hand(run, tmp_path, top):
    raster = write_raster(tmp_path / "s.tif", np.float32([np.arange(10) * top / 10]), **EQUAL_AREA)
    survey = in_columns(tmp_path / "s.csv", [9, 8, 7, 3, 0, 1, 2, 5], presence=[1] * 4 + [0] * 4)
    results = run(
        "sdm:evaluate",
        SUITABILITY=raster,
        PRESENCES=survey,
        ABSENCES=survey,
        RANGE_THRESHOLD=0.7 * top,
    )
    expected = {"AUC": 15 / 16, "SENSITIVITY": 0.75, "SPECIFICITY": 1, "TSS": 0.75, "KAPPA": 0.75}
    expected.update(LIKELIHOOD_RATIO=4, PEI=(9.5 + 8.5 + 7.5 + 3.5) / 40, RANGE_THRESHOLD=0.7 * top)
    assert {key: results[key] for key in expected} == pytest.approx(expected)
    assert "against surveyed absences" in results.log


def test_pseudo_absences_never_flatter_a_score(run, island, example, tmp_path):
    run(
        "sdm:pseudoabsences",
        **island,
        METHOD="similarity",
        RELIABILITY_THRESHOLD=0.7,
        OUTPUT=tmp_path / "a.gpkg",
    )
    scoring = {"SUITABILITY": example.truth, "PRESENCES": example.records}
    honest = run("sdm:evaluate", **scoring, ABSENCES=tmp_path / "a.gpkg")
    assert honest["AUC"] == run("sdm:evaluate", **scoring)["AUC"]
    insisted = run(
        "sdm:evaluate", **scoring, ABSENCES=tmp_path / "a.gpkg", ABSENCE_KIND="background"
    )
    assert insisted["AUC"] > honest["AUC"] + 0.05


def test_overlap_agrees_with_the_formulas_over_cells_valid_in_both(run, tmp_path):
    maps = np.random.default_rng(0).random((2, 30, 40))
    maps[1] = (maps[0] + maps[1]) / 2
    maps[0, :3], maps[1, :, :5] = np.nan, np.nan
    paths = {
        key: write_raster(tmp_path / f"{key}.tif", own, **EQUAL_AREA)
        for key, own in zip(("PREDICTED", "REFERENCE"), maps)
    }
    first, second = maps[:, 3:, 5:].reshape(2, -1)
    a, b, predicted, true = first / first.sum(), second / second.sum(), first >= 0.3, second >= 0.5
    assert run(
        "sdm:comparemaps", **paths, PREDICTED_THRESHOLD=0.3, REFERENCE_THRESHOLD=0.5
    ) == pytest.approx(
        {
            "D": 1 - np.abs(a - b).sum() / 2,
            "I": np.sqrt(a * b).sum(),
            "SPEARMAN": spearmanr(first, second)[0],
            "ESP": 2 * (predicted & true).sum() / (predicted.sum() + true.sum()),
            "COMMISSION": predicted[~true].mean(),
            "OMISSION": (~predicted[true]).mean(),
        }
    )
    assert run("sdm:comparemaps", **paths)["ESP"] is None


def test_binary_maps_need_no_threshold_and_an_empty_map_has_no_overlap(run, tmp_path):
    some = write_raster(tmp_path / "a.tif", np.uint8([[1, 1, 0, 0]]), **EQUAL_AREA)
    none = write_raster(tmp_path / "b.tif", np.uint8([[0, 0, 0, 0]]), **EQUAL_AREA)
    assert run("sdm:comparemaps", PREDICTED=some, REFERENCE=some)["ESP"] == 1
    results = run("sdm:comparemaps", PREDICTED=none, REFERENCE=some)
    assert (results["D"], results["ESP"], results["OMISSION"]) == (None, 0, 1)


def test_binary_maps_on_different_grids_are_compared_by_majority(run, tmp_path):
    coarse = write_raster(tmp_path / "a.tif", np.uint8([[1, 1, 0]]), **{**EQUAL_AREA, "cell": 3000})
    fine = write_raster(
        tmp_path / "b.tif", np.uint8([[1, 1, 0, 1, 0, 0, 0, 0, 0]] * 3), **EQUAL_AREA
    )
    results = run("sdm:comparemaps", PREDICTED=coarse, REFERENCE=fine)
    assert (results["ESP"], results["OMISSION"]) == pytest.approx((2 / 3, 0))
