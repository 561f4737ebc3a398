import numpy as np
import pytest
from helpers import stack_of, write_raster
from sdm_workbench.sdm_plugin.absences.sweep import sweep
from sdm_workbench.sdm_plugin.errors import InputError
from sdm_workbench.sdm_plugin.rasters.landscape import Landscape


def gradient(tmp_path, job, side=100, pool=100_000):
    """Values rise evenly from 0 to 1, and the species fills the lowest tenth."""
    values = np.linspace(0, 1, side**2).reshape(side, side)
    stack = stack_of(write_raster(tmp_path / "a.tif", values, (0, 0), 100, 3035))
    cells = np.unique(np.linspace(0, side**2 // 10, 60).astype(int))
    landscape = Landscape.survey(stack, 1, job, pool)
    return landscape, landscape, stack.sites(cells, stack.sample(cells, job))


def test_the_best_mean_wins_and_pei_is_as_the_geometry_says(tmp_path, job):
    result = sweep(*gradient(tmp_path, job), lambda sites: sites.values[0], {}, job)
    assert [row["threshold"] for row in result.rows] == pytest.approx(np.arange(20) * 0.05)
    means = [(row["pei"] + row["sensitivity"]) / 2 for row in result.rows]
    assert result.threshold == result.rows[int(np.argmax(means))]["threshold"]
    # Presences spread over the best tenth of the area capture it at 1 − 0.1/2.
    assert result.rows[0]["pei"] == pytest.approx(0.95, abs=0.01)
    assert result.rows[-1]["pei"] < 0.9
    assert result.rows[-1]["auc"] == 1


@pytest.mark.parametrize("pool", [100_000, 300])
def test_thresholds_with_too_few_cells_are_skipped_whatever_the_pool(tmp_path, job, pool):
    result = sweep(*gradient(tmp_path, job, pool=pool), lambda s: s.values[0] * 0.602, {}, job)
    assert [row["status"] == "skipped" for row in result.rows] == [False] * 12 + [True] * 8
    assert result.rows[12]["cells"] == 34
    assert np.isnan(result.rows[12]["pei"])


def test_a_tie_goes_to_the_lowest(tmp_path, job):
    assert sweep(*gradient(tmp_path, job), lambda s: np.ones(len(s)), {}, job).threshold == 0


def test_a_landscape_too_small_to_sweep_is_refused(tmp_path, job):
    with pytest.raises(InputError, match="needs 100"):
        sweep(*gradient(tmp_path, job, side=9), lambda sites: sites.values[0], {}, job)
