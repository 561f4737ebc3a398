import numpy as np
import pytest
from helpers import stack_of, write_csv, write_raster
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from sdm_workbench.sdm_plugin.job import Job
from sdm_workbench.sdm_plugin.records.cleaning import clean
from sdm_workbench.sdm_plugin.records.records import Choices
from sdm_workbench.sdm_plugin.records.tables import open_table
from sdm_workbench.sdm_plugin.records.thinning import thin

GOOD = {
    "species": "Aus bus",
    "decimalLongitude": 1.5,
    "decimalLatitude": 1.5,
    "occurrenceStatus": "PRESENT",
    "basisOfRecord": "HUMAN_OBSERVATION",
    "establishmentMeans": "",
    "year": "",
    "coordinateUncertaintyInMeters": "",
}


def cleaned(tmp_path, rows, stack=None, **settings):
    path = write_csv(
        tmp_path / "records.csv", **{key: [row[key] for row in rows] for key in rows[0]}
    )
    return clean(open_table(path, Choices().recognises), Choices(), stack, settings, Job())


def test_each_fault_of_a_gbif_record_gets_its_reason(tmp_path):
    cases = [
        ({"decimalLatitude": ""}, "missing coordinates"),
        ({"decimalLatitude": 0, "decimalLongitude": 0}, "zero coordinates"),
        ({"decimalLatitude": 91}, "impossible coordinates"),
        ({"occurrenceStatus": "ABSENT"}, "marked absent"),
        ({"basisOfRecord": "FOSSIL_SPECIMEN"}, "fossil"),
        ({"basisOfRecord": "LIVING_SPECIMEN"}, "captive or cultivated"),
        ({"establishmentMeans": "MANAGED"}, "captive or cultivated"),
        ({"year": 1969}, "too old"),
        ({"coordinateUncertaintyInMeters": 10_001}, "imprecise"),
        ({"year": 1970, "establishmentMeans": "introduced"}, ""),
        ({}, "duplicate"),
        ({"species": "Aus cus"}, ""),
        ({"decimalLatitude": 0.5, "decimalLongitude": 0}, ""),
        ({"decimalLongitude": 40}, "off the rasters"),
    ]
    stack = stack_of(write_raster(tmp_path / "a.tif", np.ones((10, 10))))
    found = cleaned(tmp_path, [{**GOOD, **change} for change, _ in cases], stack)
    assert found.reasons.tolist() == [reason for _, reason in cases]


def test_gbif_columns_cut_short_by_a_shapefile_still_give_the_uncertainty(tmp_path):
    rows = [
        {"gbifID": lon, "lon": lon, "lat": 1, "coordinate": metres, "coordina_1": 0.001}
        for lon, metres in enumerate([30, 50_000])
    ]
    assert cleaned(tmp_path, rows).reasons.tolist() == ["", "imprecise"]


def test_inaturalist_columns_and_rules_that_are_switched_off(tmp_path):
    good = {"latitude": 1, "observed_on": "2020-05-01", "captive_cultivated": "false"}
    good.update(positional_accuracy=5, public_positional_accuracy=5, coordinates_obscured="false")
    changes = [{}, {"captive_cultivated": "true"}, {"public_positional_accuracy": 28_000}]
    changes += [{"coordinates_obscured": "true"}, {"observed_on": "03/04/1950"}]
    rows = [{**good, "longitude": index, **change} for index, change in enumerate(changes)]
    expected = ["", "captive or cultivated", "imprecise", "imprecise", "too old"]
    assert cleaned(tmp_path, rows).reasons.tolist() == expected
    assert cleaned(tmp_path, rows, DROP_CAPTIVE=False, MAX_UNCERTAINTY_KM=0, MIN_YEAR=0).kept.all()


def test_outliers_are_flagged_by_predictor_and_cells_keep_one_record(tmp_path):
    heat = np.arange(100.0).reshape(10, 10)
    heat[0, 0] = 900
    stack = stack_of(write_raster(tmp_path / "heat.tif", heat))
    rows = [
        {"lon": index % 10 + shift, "lat": 9.5 - index // 10}
        for shift in (0.2, 0.7)
        for index in range(20)
    ]
    found = cleaned(tmp_path, rows, stack, THIN_BY_CELL=True)
    assert found.outliers.tolist() == (["heat"] + [""] * 19) * 2
    assert (found.kept[:20] != found.kept[20:]).all()
    assert cleaned(tmp_path, rows, stack, DROP_OUTLIERS=True).reasons[0] == "environmental outlier"


def test_thinning_is_in_true_km_and_ignores_the_order_of_rows(tmp_path):
    # 0.1° of longitude is 11 km at the equator and 3.8 km at 70°.
    rows = [{"lon": lon, "lat": lat} for lat in (0.5, 70) for lon in (179.95, -179.95)]
    kept = cleaned(tmp_path, rows, THIN_KM=5).kept
    assert (kept[:2].sum(), kept[2:].sum()) == (2, 1)
    assert cleaned(tmp_path, rows[::-1], THIN_KM=5).kept.tolist() == kept.tolist()[::-1]


@given(st.integers(0, 999), st.integers(1, 400), st.floats(0.02, 1))
def test_thinned_points_are_apart_and_no_more_could_be_kept(seed, count, distance):
    places = np.random.default_rng(seed).random((count, 3)) ** 3
    kept = places[thin(places, distance, Job())]
    assert (pdist(kept) > distance).all()
    assert cdist(places, kept).min(axis=1).max() == pytest.approx(0, abs=distance)
