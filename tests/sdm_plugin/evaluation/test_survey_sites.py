import numpy as np
import pytest
from helpers import stack_of, write_raster
from sdm_workbench.sdm_plugin.evaluation.survey_sites import survey_sites
from sdm_workbench.sdm_plugin.job import Job
from sdm_workbench.sdm_plugin.rasters.crs import Crs
from sdm_workbench.sdm_plugin.records.records import Records


@pytest.mark.parametrize(("threads", "side"), [(1, 300), (1, 32), (3, 32)])
def test_sites_are_those_of_a_search_through_every_cell(tmp_path, threads, side):
    """Many cells tie, and the lists are full long before the last tile."""
    values = np.random.default_rng(0).integers(0, 50, (300, 300)).astype("float32")
    grid = {"origin": (4.2e6, 3.3e6), "cell": 1000, "epsg": 3035}
    stack = stack_of(write_raster(tmp_path / "suitability.tif", values, **grid))
    stack.tile_shape = (side, side)
    x, y = np.array([[4_200_500], [3_299_500]])
    records = Records("corner", Crs(), np.arange(1), x, y, np.array([""]), np.array([False]))
    rows = survey_sites(stack, records, {"COUNT": 8, "SPACING_KM": 3.3}, Job(threads))
    down, across = np.indices(values.shape)
    values[np.hypot(down, across) < 3.3] = 0
    for found in rows:
        row, column = np.unravel_index(values.argmax(), values.shape)
        assert (found["x"], found["y"]) == (4_200_500 + 1000 * column, 3_299_500 - 1000 * row)
        values[np.hypot(down - row, across - column) < 3.3] = 0
    assert len(rows) == 8
