import numpy as np
import pytest
from helpers import sites
from hypothesis import given
from hypothesis import strategies as st
from sdm_workbench.sdm_plugin.errors import InputError
from sdm_workbench.sdm_plugin.evaluation.folds import make_folds
from sdm_workbench.sdm_plugin.job import Job
from sdm_workbench.sdm_plugin.rasters.crs import WGS84, Crs
from sdm_workbench.sdm_plugin.sites import Sites


@given(st.integers(15, 300), st.sampled_from(["spatial", "kfold"]), st.integers(0, 99))
def test_folds_hold_out_every_site_once_and_are_balanced(count, scheme, seed):
    presences, background = sites(np.zeros(count), seed), sites(np.zeros(500), 1000)
    folds = make_folds(presences, WGS84, {"VALIDATION": scheme}, seed, Job()).folds
    assert (sum(fold.held_presences for fold in folds) == 1).all()
    assert (sum(fold.holds_out(background) for fold in folds) == 1).all()
    assert all(0 < fold.held_presences.mean() < 0.4 for fold in folds)


def test_a_block_is_held_out_whole(job):
    rng = np.random.default_rng(0)
    x, y = rng.uniform(0, 50_000, (2, 200))
    presences = Sites(np.arange(200), np.zeros((1, 200)), x, y)
    corners = Sites(presences.ids + 999, presences.values, x // 1e4 * 1e4 + 1, y // 1e4 * 1e4 + 1)
    for fold in make_folds(presences, Crs("EPSG:3035"), {"BLOCK_KM": 10}, 1, job).folds:
        assert (fold.holds_out(corners) == fold.held_presences).all()


def test_few_presences_are_left_out_one_at_a_time_and_the_log_says_so(job):
    folds = make_folds(sites(np.zeros(6)), WGS84, {}, 1, job).folds
    assert [fold.held_presences.sum() for fold in folds] == [1] * 6
    assert "leaves one out" in job.messages[0].text


def test_splits_hold_out_the_share_asked_for(job):
    settings = {"VALIDATION": "split", "FOLDS": 3, "TEST_SHARE": 0.2}
    folds = make_folds(sites(np.zeros(50)), WGS84, settings, 1, job).folds
    assert [fold.held_presences.sum() for fold in folds] == [10] * 3
    assert folds[0].holds_out(sites(np.zeros(5000))).mean() == pytest.approx(0.2, abs=0.02)


def test_blocks_too_large_for_the_folds_are_refused(job):
    with pytest.raises(InputError, match="Lower BLOCK_KM"):
        make_folds(sites(np.zeros(50)), WGS84, {"BLOCK_KM": 5000}, 1, job)
