import numpy as np
import pytest
from helpers import read_raster, stack_of, whole, write_raster
from osgeo import gdal, ogr
from sdm_workbench.sdm_plugin.errors import InputError
from sdm_workbench.sdm_plugin.job import Job
from sdm_workbench.sdm_plugin.rasters import alignment
from sdm_workbench.sdm_plugin.rasters.crs import WGS84, Crs
from sdm_workbench.sdm_plugin.rasters.layers import predictor_name
from sdm_workbench.sdm_plugin.rasters.study_area import StudyArea
from sdm_workbench.sdm_plugin.rasters.tiles import RasterOutput, write_rasters

RAMP = np.arange(100.0).reshape(10, 10)


def test_scale_and_offset_apply_and_an_impossible_nodata_masks_nothing(tmp_path):
    stored = np.array([[2731, 2831], [0, 65535]], np.uint16)
    path = write_raster(tmp_path / "a.tif", stored, scale=(0.1, -273.15), nodata=-2147483647)
    assert whole(stack_of(path))[0] == pytest.approx(stored * 0.1 - 273.15)


def test_nan_and_float_extremes_are_nodata_beside_the_declared_value(tmp_path):
    values = np.array([[1, np.nan, -9999], [np.inf, -3.4e38, 2]], np.float32)
    found = whole(stack_of(write_raster(tmp_path / "a.tif", values, nodata=-9999)))[0]
    assert np.isnan(found).tolist() == [[False, True, True], [True, True, False]]


def test_no_layer_is_narrowed_to_anothers_type(tmp_path):
    fine = write_raster(tmp_path / "b.tif", np.full((2, 2), 1 + 1e-12))
    byte = write_raster(tmp_path / "a.tif", np.ones((2, 2), np.uint8))
    assert whole(stack_of(byte, fine))[1, 0, 0] == 1 + 1e-12


def test_ascii_grid_of_whole_numbers_keeps_its_nan_cells_and_is_read_as_degrees(tmp_path, job):
    path = tmp_path / "rain.asc"
    path.write_text("ncols 2\nnrows 2\nxllcorner 5\nyllcorner 5\ncellsize 1\n1 2\nnan 4\n")
    stack = stack_of(path, job=job)
    np.testing.assert_array_equal(whole(stack)[0], [[1, 2], [np.nan, 4]])
    assert stack.grid.crs.in_degrees
    assert "rain has no CRS" in job.messages[0].text


def test_the_grid_is_the_overlap_and_ignores_the_order_of_the_list(tmp_path):
    a = write_raster(tmp_path / "a.tif", RAMP)
    b = write_raster(tmp_path / "b.tif", np.ones((20, 20)), origin=(3, 8), cell=0.5)
    grid = stack_of(a, b).grid
    assert grid == stack_of(b, a).grid
    assert tuple(grid.bounds) == (3, 0, 10, 8)
    np.testing.assert_array_equal(whole(stack_of(b, a))[0], RAMP[2:, 3:])


def test_finer_layers_are_averaged_or_take_the_majority(tmp_path, monkeypatch):
    monkeypatch.setattr(alignment, "MOST_SOURCE_CELLS", 200)
    coarse = write_raster(tmp_path / "a.tif", RAMP)
    fine = np.random.default_rng(0).random((30, 30))
    fine[0, 0], fine[3, 3] = np.nan, -9999
    classes = np.kron(RAMP % 7, np.ones((3, 3))).astype(np.uint8)
    classes[1::3, 1::3] = 99
    paths = [
        write_raster(tmp_path / f"{name}.tif", values, cell=1 / 3, nodata=nodata)
        for name, values, nodata in (("b", fine, -9999), ("c", classes, None))
    ]
    found = whole(stack_of(coarse, paths[0], categorical=paths[1:]))
    fine[3, 3] = np.nan
    assert found[1] == pytest.approx(np.nanmean(fine.reshape(10, 3, 10, 3), axis=(1, 3)))
    np.testing.assert_array_equal(found[2], RAMP % 7)


def test_a_layer_in_another_crs_lands_in_the_right_place(tmp_path):
    local = [
        write_raster(tmp_path / f"{n}.tif", np.ones((40, 40)), (4e5, 5e6), 1000, 32632)
        for n in "ab"
    ]
    longitude = np.tile(np.arange(-179.5, 180), (180, 1))
    stack = stack_of(*local, write_raster(tmp_path / "c.tif", longitude, origin=(-180, 90)))
    cells = np.arange(stack.grid.size)
    expected, _ = Crs("EPSG:32632").to(WGS84, *stack.grid.centres(cells))
    assert whole(stack)[2].ravel() == pytest.approx(expected, abs=1e-6)
    assert stack.sample(cells[777:778], Job())[2] == pytest.approx(expected[777], abs=1e-6)


def test_a_south_up_raster_reads_like_its_north_up_twin(tmp_path):
    path = write_raster(tmp_path / "a.tif", RAMP[::-1])
    gdal.Open(str(path), gdal.GA_Update).SetGeoTransform((0, 1, 0, 0, 0, 1))
    assert whole(stack_of(path))[0] == pytest.approx(RAMP)


def test_a_study_area_crops_and_masks_by_cell_centre(tmp_path):
    triangle = ogr.CreateGeometryFromWkt("POLYGON((2 2,6.1 2,2 6.1,2 2))").ExportToWkb()
    stack = stack_of(write_raster(tmp_path / "a.tif", RAMP), area=StudyArea((triangle,), WGS84))
    found = whole(stack)[0]
    assert sorted(found[~np.isnan(found)]) == [42, 52, 53, 62, 63, 64, 72, 73, 74, 75]


@pytest.mark.parametrize(
    ("origin", "message"), [((50, 10), "far .* does not overlap"), ((200, 10), "0 to 360")]
)
def test_layers_that_cannot_be_aligned_are_refused_by_name(tmp_path, origin, message):
    near = [write_raster(tmp_path / f"{n}.tif", RAMP, origin=(-20, 10)) for n in "ab"]
    with pytest.raises(InputError, match=message):
        stack_of(*near, write_raster(tmp_path / "far.tif", RAMP, origin=origin))


def test_duplicate_names_are_refused(tmp_path):
    twins = [write_raster(tmp_path / folder / "bio1.tif", RAMP) for folder in "ab"]
    with pytest.raises(InputError, match="named 'bio1'.*PREDICTOR_NAMES"):
        stack_of(*twins)


@pytest.mark.parametrize(
    ("path", "band", "bands", "description", "name"),
    [
        ("wc2.1_2.5m_bio_12.tif", 1, 1, "wc2.1_2.5m_bio_12", "bio12"),
        ("wc2.1_2.5m_bioc_ACCESS-CM2_ssp245_2041-2060.tif", 7, 19, "wc2_7", "bio7"),
        ("CHELSA_bio1_1981-2010_V.2.1.tif", 1, 1, "", "bio1"),
        ("CHELSA_bio10_1981-2010_V.2.1.tif", 1, 1, "", "bio10"),
        ("CHELSA_bio10_04.tif", 1, 1, "", "bio4"),
        ("OUTPUT.tif", 1, 1, "slope", "slope"),
        ("soil.tif", 2, 3, "", "soil_2"),
    ],
)
def test_predictor_names(path, band, bands, description, name):
    assert predictor_name(path, band, bands, description) == name


@pytest.mark.parametrize(("epsg", "origin", "cell"), [(4326, (-180, 90), 2), (3857, (0, 9e6), 2e4)])
def test_cell_areas_are_true(tmp_path, epsg, origin, cell):
    grid = stack_of(write_raster(tmp_path / "a.tif", np.ones((90, 180)), origin, cell, epsg)).grid
    areas = grid.areas_km2(np.arange(grid.size))
    if epsg == 4326:
        assert areas.sum() == pytest.approx(510_065_622, rel=1e-6)
    else:
        _, latitude = grid.crs.to(WGS84, *grid.centres(np.arange(grid.size)))
        assert areas == pytest.approx(400 * np.cos(np.radians(latitude)) ** 2, rel=0.01)


@pytest.mark.parametrize(("shape", "threads"), [((256, 256), 3), ((700, 7), 1), ((33, 50), 2)])
def test_written_rasters_do_not_depend_on_tiles_or_threads(tmp_path, shape, threads):
    values = np.random.default_rng(1).random((300, 700)).astype(np.float32)
    values[values < 0.2] = np.nan
    stack = stack_of(write_raster(tmp_path / "a.tif", values, cell=0.01))
    stack.tile_shape = shape
    output = RasterOutput("double", tmp_path / "out.tif")
    write_rasters(stack, lambda tile: ([2 * tile.values[0]], None), [output], Job(threads))
    np.testing.assert_array_equal(read_raster(output.path), 2 * values)
    dataset = gdal.Open(str(output.path))
    assert dataset.GetRasterBand(1).GetDescription() == "double"


def test_a_truncated_raster_is_refused_rather_than_read_as_zeros(tmp_path):
    path = write_raster(tmp_path / "a.tif", np.random.default_rng(0).random((200, 200)), cell=0.01)
    path.write_bytes(path.read_bytes()[:100_000])
    with pytest.raises(InputError, match="Cannot read the raster .*a.tif"):
        whole(stack_of(path))
