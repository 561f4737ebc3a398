from pathlib import Path

import numpy as np
import pytest
from helpers import read_raster, stack_of, write_raster
from sdm_workbench.sdm_plugin.errors import InputError
from sdm_workbench.sdm_plugin.job import Job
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


def write_noise(folder, path, threads):
    values = np.random.default_rng(0).random((2, 600, 700), "float32")
    stack = stack_of(write_raster(folder / "in.tif", values, cell=0.01, options=["TILED=YES"]))
    output = RasterOutput(["a", "b"], path)
    write_rasters(stack, lambda tile: ([tile.values], None), [output], Job(threads))
    return values


@pytest.mark.parametrize("threads", [1, 4])
def test_any_number_of_threads_compresses_without_loss(tmp_path, threads):
    values = write_noise(tmp_path, tmp_path / "out.tif", threads)
    np.testing.assert_array_equal(read_raster(tmp_path / "out.tif"), values)


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("share", [0.3, 0.999])
def test_a_full_disk_is_reported(tmp_path, threads, share):
    write_noise(tmp_path, tmp_path / "out.tif", threads)
    room = int(share * (tmp_path / "out.tif").stat().st_size)
    with pytest.raises(InputError, match="free space"):
        write_noise(tmp_path, Path(f"/vsimem/out.tif||maxlength={room}"), threads)


def test_a_tile_that_only_adjoins_a_layer_has_no_data(tmp_path):
    stack = stack_of(write_raster(tmp_path / "in.tif", np.ones((4, 4))))
    assert not stack.read(Window(4, 0, 2, 2)).valid.any()
