import numpy as np
import pytest
from helpers import column, read_csv, read_raster, write_csv, write_raster
from runner import Refused

GRID = {"origin": (10, 61), "cell": 0.025}
RNG = np.random.default_rng(3)
LAT, LON = np.mgrid[60.9875:60.0125:40j, 10.0125:10.9875:40j]
GROUND = 1200 + 1000 * np.sin(25 * LON) * np.cos(19 * LAT)
AT = np.unravel_index(RNG.choice(1600, 40, replace=False), (40, 40))
PLACES = {"lon": LON[AT], "lat": LAT[AT], "height": GROUND[AT]}


@pytest.fixture
def downscale(run, tmp_path):
    def downscale(fields, places=PLACES, ground=GROUND, **more):
        return run(
            "sdm:downscale",
            STATIONS=write_csv(tmp_path / "stations.csv", **places, **fields),
            FIELDS=list(fields),
            ELEVATION_FIELD="height",
            DEM=write_raster(tmp_path / "dem.tif", ground, **GRID),
            OUTPUT=tmp_path / "out.tif",
            SCORES=tmp_path / "scores.csv",
            **more,
        )

    return downscale


def test_a_pure_lapse_is_recovered_despite_gaps(downscale):
    truth = 20 - 0.0065 * GROUND
    gappy = ["", "NA", -9999, *truth[AT][3:]]
    ground = np.where(LON > 10.98, np.nan, GROUND)
    result = downscale({"tmax_07": truth[AT], "tmax_08": gappy}, ground=ground)
    np.testing.assert_allclose(read_raster(result["OUTPUT"]), [20 - 0.0065 * ground] * 2, atol=1e-4)
    rows = read_csv(result["SCORES"])
    assert column(rows, "stations").tolist() == [40, 37]
    assert column(rows, "lapse_per_1000") == pytest.approx(-6.5)
    assert column(rows, "rmse_adjusted").max() < 1e-6 < 1 < column(rows, "rmse_kriging").min()


def test_all_months_of_a_variable_share_one_decision(downscale):
    smooth, lapsed = 5 * LON[AT], -0.0065 * GROUND[AT]
    fields = {"tmax_01": smooth, "tmax_07": smooth + lapsed, "tmin_01": smooth - 50}
    rows = read_csv(downscale(fields)["SCORES"])
    worse = column(rows, "rmse_adjusted") > column(rows, "rmse_kriging")
    assert worse.tolist() == [True, False, True]
    assert column(rows, "adjusted").tolist() == [1, 1, 0]
    assert not column(read_csv(downscale(fields, ADJUST="never")["SCORES"]), "adjusted").any()


def test_stations_at_one_place_are_averaged_in_any_order(downscale):
    values = RNG.normal(10, 2, 40)
    expected = read_raster(downscale({"tmean": values})["OUTPUT"])
    np.testing.assert_allclose(expected[AT], values, atol=1e-4)
    twice = {key: np.r_[own, own[:5]][::-1] for key, own in PLACES.items()}
    split = np.r_[values[:5] + 1, values[5:], values[:5] - 1][::-1]
    found = read_raster(downscale({"tmean": split}, twice)["OUTPUT"])
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_degrees_of_longitude_are_shorter_in_the_north(downscale):
    """At 60°, stations 0.2° east and 0.1° north are equally far, so they weigh alike."""
    step = np.array([1, -1, 0, 0])
    places = {"lon": LON[20, 20] + 0.2 * step, "lat": LAT[20, 20] + 0.1 * step[::-1]}
    result = downscale({"t": [0, 0, 10, 10]}, {**places, "height": [1000] * 4})
    assert read_raster(result["OUTPUT"])[20, 20] == pytest.approx(5, abs=0.2)


def test_rain_is_never_negative_nor_a_minimum_above_its_maximum(downscale):
    low = GROUND[AT] < 1500
    places, height = {key: own[low] for key, own in PLACES.items()}, GROUND[AT][low]
    fields = {"tmin_1": 0 * height, "tmax_1": 1500 - height, "prec_1": 1500 - height}
    result = downscale({**fields, "wet": 1500 - height}, places)
    tmin, tmax, rain, wet = read_raster(result["OUTPUT"])
    assert (tmin <= tmax).all() and (tmin == tmax).any()
    np.testing.assert_allclose(rain, np.maximum(1500 - GROUND, 0), atol=0.01)
    assert wet.min() < 0 and "wet fell below 0" in result.log
    named = downscale({"wet": 1500 - height}, places, PRECIPITATION_FIELDS="wet")
    assert read_raster(named["OUTPUT"]).min() == 0


@pytest.mark.parametrize(
    ("places", "values", "message"),
    [
        (PLACES, [1, 2, 3, *[""] * 37], "prec at 3 places"),
        (PLACES, [-5, *[1] * 39], "prec is read as precipitation, but holds -5"),
        ({**PLACES, "height": GROUND[AT] * 3.28}, range(40), "3.28 times the DEM's"),
        ({**PLACES, "height": GROUND[AT] / 1000}, range(40), "0.001 times the DEM's"),
        ({**PLACES, "lon": LAT[AT], "lat": LON[AT]}, range(40), "swapped"),
        ({**PLACES, "lon": -LON[AT]}, range(40), "km from the DEM"),
    ],
)
def test_faulty_stations_are_refused(downscale, places, values, message):
    with pytest.raises(Refused, match=message):
        downscale({"prec": values}, places)


def test_colorado_runs_from_stations_to_a_model(run, data, tmp_path):
    folder, monthly = data / "colorado", tmp_path / "monthly.tif"
    result = run(
        "sdm:downscale",
        STATIONS=folder / "stations.csv",
        FIELDS=[
            f"{kind}_{month:02}" for kind in ("tmin", "tmax", "prec") for month in range(1, 13)
        ],
        ELEVATION_FIELD="elevation",
        DEM=folder / "elevation.tif",
        OUTPUT=monthly,
        SCORES=tmp_path / "scores.csv",
    )
    july = read_csv(result["SCORES"])[18]
    assert float(july["rmse_adjusted"]) < 0.85 and float(july["rmse_kriging"]) > 1.6
    tmin, tmax, rain = np.split(read_raster(monthly), 3)
    assert (tmin <= tmax).all() and rain.min() >= 0
    inputs = dict.fromkeys(("TMIN", "TMAX", "PRECIPITATION"), monthly)
    bio = run("sdm:bioclim", **inputs, OUTPUT=tmp_path / "bio.tif")["OUTPUT"]
    np.testing.assert_allclose(read_raster(bio)[0], (tmin + tmax).mean(axis=0) / 2, atol=1e-4)
    # An alpine species, defined by the DEM alone, must be found again from the climate.
    alpine = read_raster(folder / "elevation.tif") > 3000
    row, col = (part[::25] for part in np.nonzero(alpine))
    places = {"lon": -109.5 + col / 24, "lat": 41.458 - row / 24}
    records = write_csv(tmp_path / "records.csv", **places)
    mapped = {"OUTPUT": tmp_path / "map.tif", "RANGE": tmp_path / "range.tif"}
    run("sdm:workflow", PRESENCES=records, PREDICTORS=[bio], METHOD="random", **mapped)
    assert (read_raster(mapped["RANGE"]) == alpine).mean() > 0.9
