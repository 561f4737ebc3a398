import numpy as np
from helpers import read_raster, stack_of, write_raster
from sdm_workbench.sdm_plugin.rasters.grid import Window
from sdm_workbench.sdm_plugin.rasters.tiles import RasterOutput, write_rasters


def test_an_output_holds_a_named_band_for_each_description(tmp_path, job):
    values = np.arange(600 * 700, dtype="float32").reshape(600, 700) + 0.5
    values[3, 4] = np.nan
    stack = stack_of(write_raster(tmp_path / "in.tif", values, cell=0.01, options=["TILED=YES"]))
    output = RasterOutput(["same", "négatif"], tmp_path / "out.tif")
    write_rasters(stack, lambda tile: ([tile.values * [[1], [-1]]], None), [output], job)
    np.testing.assert_array_equal(read_raster(output.path), [values, -values])
    assert {name for name, _ in stack_of(output.path).predictors} == {"same", "négatif"}


def test_a_tile_that_only_adjoins_a_layer_has_no_data(tmp_path):
    stack = stack_of(write_raster(tmp_path / "in.tif", np.ones((4, 4))))
    assert not stack.read(Window(4, 0, 2, 2)).valid.any()
