import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lessons import named
from sdm_workbench.sdm_plugin.errors import InputError
from sdm_workbench.sdm_plugin.job import Job
from sdm_workbench.sdm_plugin.predictors.pca import principal_components
from sdm_workbench.sdm_plugin.predictors.selection import select
from statsmodels.multivariate.factor_rotation import rotate_factors
from statsmodels.stats.outliers_influence import variance_inflation_factor


def tangled(seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(7, 3)) @ rng.normal(size=(3, 400)) + 0.5 * rng.normal(size=(7, 400))


@given(st.integers(0, 999), st.floats(0.2, 0.95))
def test_no_kept_pair_is_too_alike_and_the_forced_predictor_stays(seed, limit):
    settings = {"SELECTION": "pearson", "SELECTION_THRESHOLD": limit, "FORCED": "P3"}
    kept = select(named(7), tangled(seed), settings, Job()).kept
    assert 3 in kept
    assert np.abs(np.corrcoef(tangled(seed)[kept]) - np.eye(len(kept))).max() <= limit
    assert (np.abs(np.corrcoef(tangled(seed))[kept]).max(axis=0) > limit).all()


def test_spearman_sees_what_pearson_misses_and_classes_stay(job):
    x = np.random.default_rng(0).normal(size=500)
    values = np.array([x, np.exp(4 * x), np.sign(x), np.ones(500)])
    assert select(named(4, [2]), values, {"SELECTION": "pearson"}, job).kept == [0, 1, 2]
    assert select(named(4, [2]), values, {"SELECTION": "spearman", "FORCED": "p1"}, job).kept == [
        1,
        2,
    ]
    with pytest.raises(InputError, match="FORCED names p9"):
        select(named(4), values, {"SELECTION": "vif", "FORCED": "p9"}, job)


def test_vif_survives_an_exact_sum_and_agrees_with_statsmodels(job):
    values = np.vstack([tangled(), tangled()[:2].sum(axis=0)])
    chosen = select(named(8), values, {"SELECTION": "vif", "SELECTION_THRESHOLD": 4}, job)
    table = np.column_stack([values[chosen.kept].T, np.ones(400)])
    theirs = [variance_inflation_factor(table, index) for index in range(len(chosen.kept))]
    assert [row["vif"] for row in chosen.rows if row["kept"]] == pytest.approx(theirs)
    assert max(theirs) <= 4


@given(st.integers(0, 999), st.booleans())
def test_scores_are_uncorrelated_and_loadings_are_their_correlations(seed, rotate):
    values = tangled(seed)
    found = principal_components(named(7), values, 0, rotate, Job())
    scores, count = found.scores(values), len(found.axes)
    assert count == (np.linalg.eigvalsh(np.corrcoef(values)) > 1).sum()
    assert np.atleast_2d(np.cov(scores)) == pytest.approx(np.eye(count), abs=1e-9)
    assert found.loadings == pytest.approx(np.corrcoef(values, scores)[:7, 7:])
    assert (np.diff((found.loadings**2).sum(axis=0)) <= 0).all()
    assert (found.loadings.max(axis=0) >= -found.loadings.min(axis=0)).all()


def test_varimax_agrees_with_statsmodels(job):
    plain, turned = (
        principal_components(named(7), tangled(), 3, own, job).loadings for own in (False, True)
    )
    lengths = np.linalg.norm(plain, axis=1, keepdims=True)
    theirs = rotate_factors(plain / lengths, "varimax")[0] * lengths
    assert np.sort(np.abs(turned), axis=1) == pytest.approx(
        np.sort(np.abs(theirs), axis=1), abs=2e-3
    )
    with pytest.raises(InputError, match="span only 7 dimensions"):
        principal_components(named(7), tangled(), 8, False, job)
