import json

import numpy as np
import pytest
from helpers import column, read_csv, read_raster, write_raster
from runner import Refused

KILOMETRES = {"origin": (4_321_000, 3_210_000), "cell": 1000, "epsg": 3035}  # equal-area


@pytest.fixture
def change(run, tmp_path):
    def change(current, future, grid=KILOMETRES, future_grid=None, **more):
        maps = {
            key: write_raster(tmp_path / f"{key}.tif", np.array(values, "float32"), **own)
            for key, values, own in (
                ("CURRENT", current, grid),
                ("FUTURE", future, future_grid or grid),
            )
        }
        return run("sdm:rangechange", **maps, OUTPUT=tmp_path / "change.tif", **more)

    return change


def areas(result):
    return [result[f"{key}_KM2"] for key in ("LOST", "KEPT", "GAINED", "UNCOMPARED")]


def test_a_cell_missing_from_either_map_is_uncompared(change):
    nan = np.nan
    result = change([[1, 1, 1, 0, 0, 1, nan, nan, 0]], [[0, 0, 1, 1, 0, nan, 1, nan, nan]])
    assert areas(result) == [2, 1, 1, 3]
    assert result["UNCOMPARED_RANGE_KM2"] == 1
    assert (result["FUTURE_KM2"], result["FUTURE_NO_DISPERSAL_KM2"]) == (2, 1)
    assert result["CHANGE_PERCENT"] == pytest.approx(-100 / 3)
    assert result["CHANGE_NO_DISPERSAL_PERCENT"] == pytest.approx(-200 / 3)
    expected = [[-2, -2, -1, 1, 0, nan, nan, nan, nan]]
    np.testing.assert_array_equal(read_raster(result["OUTPUT"]), expected)


def test_cells_beyond_the_other_maps_extent_are_uncompared(change):
    moved = {**KILOMETRES, "origin": (4_323_000, 3_210_000)}
    assert areas(change([[1, 1, 1, 1]], [[1, 0, 1, 1, 1]], future_grid=moved)) == [1, 1, 0, 5]


def test_degree_cells_count_by_true_area(change):
    north = np.repeat([[1], [0]], 18, 0).repeat(72, 1)
    result = change(north, np.ones_like(north), {"origin": (-180, 90), "cell": 5})
    assert areas(result) == pytest.approx([0, 510_065_622 / 2, 510_065_622 / 2, 0], rel=1e-6)


def test_the_centroid_and_the_elevation_shift(change, tmp_path):
    current, future = np.zeros((2, 10, 3))
    current[6:9], future[2:7] = 1, 1
    heights = np.repeat(1000.0 - 100 * np.arange(10), 3).reshape(10, 3)
    result = change(current, future, DEM=write_raster(tmp_path / "dem.tif", heights, **KILOMETRES))
    assert result["SHIFT_KM"] == pytest.approx(3, rel=0.005)
    assert result["NORTHWARD_SHIFT_KM"] == pytest.approx(3, rel=0.005)
    assert np.cos(np.radians(result["SHIFT_BEARING"])) > 0.9999
    assert result["SHIFT_NO_DISPERSAL_KM"] == pytest.approx(1, rel=0.005)
    assert result["ELEVATION_SHIFT"] == pytest.approx(300)
    assert result["ELEVATION_SHIFT_NO_DISPERSAL"] == pytest.approx(100)


def test_a_shift_across_the_date_line_is_short(change):
    current, future = np.zeros((2, 1, 360))
    current[0, -1], future[0, 0] = 1, 1
    result = change(current, future, {"origin": (-180, 0.5), "cell": 1})
    assert (result["SHIFT_KM"], result["SHIFT_BEARING"]) == pytest.approx((111.195, 90), rel=1e-4)


def test_an_empty_current_range_has_no_percentages(change, tmp_path):
    result = change([[0, 0]], [[0, 1]], REPORT=tmp_path / "report.html")
    assert result["GAINED_KM2"] == 1
    assert not result["CHANGE_PERCENT"] and not result["SHIFT_KM"]


def test_zones_may_overlap_share_a_name_or_miss_the_maps(change, tmp_path):
    def zone(name, west, east):
        ring = [[west, -1], [east, -1], [east, 1], [west, 1], [west, -1]]
        shape = {"type": "Polygon", "coordinates": [ring]}
        return {"type": "Feature", "properties": {"name": name}, "geometry": shape}

    features = [zone("ends", 0, 1), zone("ends", 3, 4), zone("west", 0, 2), zone("far", 50, 51)]
    zones = tmp_path / "zones.geojson"
    zones.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    more = {"ZONES": zones, "ZONE_FIELD": "name", "TABLE": tmp_path / "table.csv"}
    result = change([[1, 1, 1, 0]], [[0, 1, 1, 1]], {"origin": (0, 0.5), "cell": 1}, **more)
    rows = read_csv(result["TABLE"])
    assert [row["zone"] for row in rows] == ["Whole map", "ends", "west", "far"]
    cells = [column(rows, f"{k}_km2") / result["LOST_KM2"] for k in ("lost", "kept", "gained")]
    np.testing.assert_allclose(cells, [[1, 1, 1, 0], [2, 0, 1, 0], [1, 1, 0, 0]])


def test_maps_that_are_not_binary_are_refused(change):
    with pytest.raises(Refused, match="FUTURE holds 0.25.*RANGE"):
        change([[1, 0]], [[0.25, 1]])
    with pytest.raises(Refused, match="CURRENT declares 0 as NoData"):
        change([[1, 0]], [[0, 1]], {**KILOMETRES, "nodata": 0})
