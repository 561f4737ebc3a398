import calendar

import numpy as np
import pytest
from helpers import column, read_csv, read_raster, stack_of, write_raster
from runner import Refused

KINDS = {"TMIN": "tmin", "TMAX": "tmax", "PRECIPITATION": "prec"}
MONTH = np.arange(1.0, 13)[:, None, None] + np.zeros((1, 2))
CLIMATE = {"tmin": MONTH - 5, "tmax": 2 * MONTH, "prec": 10 * MONTH}


@pytest.fixture
def bioclim(run, tmp_path):
    def bioclim(climate=CLIMATE, **more):
        given = {k: write_raster(tmp_path / f"{v}.tif", climate[v]) for k, v in KINDS.items()}
        return run("sdm:bioclim", **{**given, "OUTPUT": tmp_path / "bio.tif", **more})

    return bioclim


def test_the_variables_match_dismo(bioclim, data):
    reference = read_csv(data / "colorado/reference_bioclim.csv")
    stations = {row["station"]: row for row in read_csv(data / "colorado/stations.csv")}
    rows = [stations[row["station"]] for row in reference]
    climate = {
        kind: np.array([[column(rows, f"{kind}_{month:02}")] for month in range(1, 13)])
        for kind in CLIMATE
    }
    path = bioclim(climate)["OUTPUT"]
    names = [f"bio{number}" for number in range(1, 20)]
    assert [name for name, _ in stack_of(path).predictors] == names
    expected = [column(reference, name) for name in names]
    np.testing.assert_allclose(read_raster(path)[:, 0], expected, rtol=1e-6, atol=1e-6)


def test_seasonal_variables_follow_the_months_given(bioclim, tmp_path):
    path = tmp_path / "seasonal.tif"
    bioclim(SEASONAL=path)
    assert read_raster(path)[:, 0, 0].tolist() == [7.25, 24, -4, 8, 5, 28, 780, 210, 150]
    bioclim(SEASONAL=path, SUMMER_MONTHS="11-2", WINTER_MONTHS="7")
    assert read_raster(path)[[3, 4, 7, 8], 0, 0].tolist() == [7.25, 8, 260, 70]
    with pytest.raises(Refused, match="WINTER_MONTHS is '13'"):
        bioclim(WINTER_MONTHS="13")


@pytest.mark.parametrize(
    "pattern",
    ["tmin{n}", "wc2.1_10m_tmin_{n:02}", "CHELSA_tasmin_{n:02}_1981-2010_V.2.1", "{name}"],
)
def test_files_are_ordered_by_the_month_in_their_names(bioclim, tmp_path, pattern):
    expected = read_raster(bioclim()["OUTPUT"])
    files = [
        write_raster(tmp_path / f"{pattern.format(n=n, name=calendar.month_abbr[n])}.tif", values)
        for n, values in enumerate(CLIMATE["tmin"], 1)
    ]
    shuffled = files[5:] + files[:5][::-1]
    np.testing.assert_array_equal(read_raster(bioclim(TMIN=shuffled)["OUTPUT"]), expected)
    with pytest.raises(Refused, match="TMIN holds 11 bands"):
        bioclim(TMIN=files[1:])
    with pytest.raises(Refused, match="do not tell the 12 months apart"):
        bioclim(TMIN=[files[1], *files[1:]])


def test_a_missing_month_gives_nodata_and_a_level_year_no_bio3(bioclim):
    level = np.full(MONTH.shape, 5.0)
    rain = level.copy()
    rain[3, 0, 1] = np.nan
    found = read_raster(bioclim({"tmin": level, "tmax": level, "prec": rain})["OUTPUT"])[:, 0]
    assert np.flatnonzero(np.isnan(found[:, 0])).tolist() == [2] and np.isnan(found[:, 1]).all()


def test_impossible_climates_are_refused(bioclim, tmp_path):
    with pytest.raises(Refused, match="TMIN is above TMAX in 100%"):
        bioclim({**CLIMATE, "tmin": CLIMATE["tmax"], "tmax": CLIMATE["tmin"]})
    with pytest.raises(Refused, match="TMIN holds rasters named as tmax"):
        bioclim(TMIN=tmp_path / "tmax.tif")
    with pytest.raises(Refused, match="PRECIPITATION holds -9999"):
        bioclim({**CLIMATE, "prec": np.where(MONTH == 2, -9999, MONTH)})
