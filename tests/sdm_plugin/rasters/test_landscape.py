import numpy as np
import pytest
from helpers import stack_of, write_raster
from hypothesis import given
from hypothesis import strategies as st
from sdm_workbench.sdm_plugin.errors import InputError
from sdm_workbench.sdm_plugin.job import Job
from sdm_workbench.sdm_plugin.rasters.landscape import Landscape


@pytest.fixture(scope="module")
def hemisphere(tmp_path_factory):
    values = np.random.default_rng(0).random((90, 200))
    return write_raster(tmp_path_factory.mktemp("north") / "a.tif", values, origin=(-100, 90))


@given(st.integers(50, 5000), st.integers(1, 400), st.floats(0, 0.999), st.integers(7, 90))
def test_a_draw_is_the_same_whatever_the_pool_and_tiles(hemisphere, pool, count, cutoff, side):
    stack = stack_of(hemisphere)
    everything = Landscape.survey(stack, 3, Job(1)).pool
    stack.tile_shape = (4 * side, side)
    landscape = Landscape.survey(stack, 3, Job(2), pool)
    drawn = landscape.draw(count, lambda sites: sites.values[0] >= cutoff, Job(2))
    assert drawn.ids.tolist() == everything.ids[everything.values[0] >= cutoff][:count].tolist()


def test_draws_and_area_samples_follow_true_area(hemisphere, job):
    landscape = Landscape.survey(stack_of(hemisphere), 1, job)
    # Half of a hemisphere lies below 30°, in a third of its rows.
    assert (landscape.pool[:1000].y < 30).mean() == pytest.approx(0.5, abs=0.04)
    for count in (9000, 18000):
        sample, areas = landscape.area_sample(count)
        assert areas[sample.y < 30].sum() / areas.sum() == pytest.approx(0.5, abs=0.015)
        assert areas.sum() == pytest.approx(landscape.area_km2, rel=0.02)


def test_each_layers_gaps_are_reported_and_an_empty_layer_is_refused(tmp_path, job):
    full = write_raster(tmp_path / "full.tif", np.ones((4, 4)))
    holed = write_raster(tmp_path / "holed.tif", np.eye(4), nodata=1)
    assert Landscape.survey(stack_of(full, holed), 1, job).cell_count == 12
    assert "holed lacks 4 cells" in job.messages[0].text
    empty = write_raster(tmp_path / "void.tif", np.ones((4, 4)), nodata=1)
    with pytest.raises(InputError, match="void .* is all NoData"):
        Landscape.survey(stack_of(full, empty), 1, job)
