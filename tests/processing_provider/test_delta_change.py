import numpy as np
import pytest
from helpers import read_raster, stack_of, write_raster
from runner import Refused

FINE = {"origin": (-3, 48), "cell": 0.2}
COARSE = {"origin": (-8, 53), "cell": 1}
LAT, LON = np.mgrid[47.9:42.1:30j, -2.9:2.9:30j]
COARSE_LAT, COARSE_LON = np.mgrid[52.5:37.5:16j, -7.5:7.5:16j]
DETAIL, ONE = 10 + 3 * np.sin(7 * LON) * np.cos(5 * LAT), np.ones((16, 16))


@pytest.fixture
def delta(run, tmp_path):
    def delta(bands, coarse=COARSE, **more):
        """`bands` holds a baseline, a historical and a future field under each name."""
        files = {}
        for index, key in enumerate(("BASELINE", "HISTORICAL", "FUTURE")):
            names = list(bands)[:: -1 if index == 1 else 1]
            values, grid = [bands[name][index] for name in names], coarse if index else FINE
            files[key] = write_raster(tmp_path / f"{key}.tif", values, names=names, **grid)
        result = run("sdm:deltachange", **files, OUTPUT=tmp_path / "out.tif", **more)
        assert {name for name, _ in stack_of(result["OUTPUT"]).predictors} == set(bands)
        return read_raster(result["OUTPUT"])

    return delta


@pytest.mark.parametrize(("method", "tolerance"), [("bilinear", 1e-5), ("kriging", 0.01)])
def test_temperature_takes_a_difference_and_rain_a_ratio(delta, method, tolerance):
    warming = 2 + 0.1 * COARSE_LON + 0.2 * (COARSE_LAT - 45)
    bands = {
        "tmax_01": (DETAIL, 285 * ONE, 285 + warming),
        "tmax_02": (DETAIL, 285 * ONE, 286 * ONE),
        "prec_01": (5 * DETAIL, 40 * ONE, 30 * ONE),
    }
    expected = [DETAIL + 2 + 0.1 * LON + 0.2 * (LAT - 45), DETAIL + 1, 3.75 * DETAIL]
    np.testing.assert_allclose(delta(bands, METHOD=method), expected, atol=tolerance)


def test_dry_cells_are_safe(delta):
    wet = {"prec_01": (5 * DETAIL, 50 * ONE, 50 * ONE)}
    dry = {
        "prec_07": (DETAIL, 0 * ONE, 0 * ONE),
        "prec_08": (DETAIL, 1e-6 * ONE, 0.5 * ONE),
        "prec_09": (DETAIL, 0 * ONE, 30 * ONE),
    }
    found = delta({**dry, **wet})
    np.testing.assert_allclose(found[:3], [DETAIL, 1.5 * DETAIL, 5 * DETAIL], rtol=1e-5)


def test_a_difference_leaves_no_negative_rain_and_no_crossed_temperatures(delta):
    bands = {
        "prec_01": (DETAIL, 30 * ONE, 20 * ONE),
        "tmin_01": (DETAIL - 2, 5 * ONE, 9 * ONE),
        "tmax_01": (DETAIL, 9 * ONE, 9 * ONE),
    }
    expected = [np.maximum(DETAIL - 10, 0), DETAIL + 1, DETAIL + 1]
    np.testing.assert_allclose(delta(bands, PRECIPITATION_CHANGE="difference"), expected, atol=1e-5)


def test_a_global_model_from_0_to_360_is_read_across_its_seam(delta):
    longitude = np.arange(1, 360, 2) + np.zeros((90, 1))
    warming = 0.02 * ((longitude + 180) % 360 - 180)
    found = delta({"tas": (DETAIL, 0 * warming, warming)}, {"origin": (0, 90), "cell": 2})
    np.testing.assert_allclose(found, DETAIL + 0.02 * LON, atol=1e-5)


def test_a_masked_coast_is_filled_but_not_a_whole_sea(delta):
    found = delta({"tas": (DETAIL, 8 * ONE, np.where(COARSE_LON < -1, 10, np.nan))})
    np.testing.assert_allclose(found[LON < 0.4], DETAIL[LON < 0.4] + 2, atol=1e-5)
    assert np.isnan(found[LON > 1]).all()


def test_other_units_need_a_factor(delta):
    tenths = {"tmax_01": (10 * DETAIL, 285 * ONE, 287 * ONE)}
    with pytest.raises(Refused, match="different units.*TEMPERATURE_FACTOR"):
        delta(tenths)
    np.testing.assert_allclose(delta(tenths, TEMPERATURE_FACTOR=10), 10 * DETAIL + 20, atol=1e-4)
    flux = {"prec_01": (DETAIL / 2, 2e-6 * ONE, 3e-6 * ONE)}
    with pytest.raises(Refused, match="different units.*PRECIPITATION_FACTOR"):
        delta(flux)
    np.testing.assert_allclose(delta(flux, PRECIPITATION_FACTOR=2.6e6), 0.75 * DETAIL, rtol=1e-5)


def test_an_unknown_variable_must_be_stated(delta):
    bands = {"x": (DETAIL, 10 * ONE, 20 * ONE)}
    with pytest.raises(Refused, match="Set VARIABLE"):
        delta(bands)
    np.testing.assert_allclose(delta(bands, VARIABLE="precipitation"), 2 * DETAIL, rtol=1e-6)
