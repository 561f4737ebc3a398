import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sdm_workbench.sdm_plugin.evaluation.metrics import Roc, boyce, pei, pei_classes, spearman
from sklearn.metrics import cohen_kappa_score, roc_auc_score, roc_curve

scores = st.lists(st.integers(0, 20), min_size=1, max_size=40).map(lambda own: np.array(own) / 20)


@given(scores, scores)
def test_roc_scores_agree_with_scikit_learn(presences, absences):
    labels = np.r_[np.ones(len(presences)), np.zeros(len(absences))]
    values, roc = np.r_[presences, absences], Roc(presences, absences)
    false, true, _ = roc_curve(labels, values, drop_intermediate=False)
    threshold = roc.max_tss_threshold()
    assert roc.auc() == pytest.approx(roc_auc_score(labels, values))
    assert sum(roc.rates(threshold)) - 1 == pytest.approx((true - false).max())
    assert roc.kappa(threshold) == pytest.approx(cohen_kappa_score(labels, values >= threshold))
    first = np.argmax(true >= 0.95)
    expected = true[first] / false[first] if false[first] else np.nan
    assert roc.likelihood_ratio() == pytest.approx(expected, nan_ok=True)


@given(scores, scores)
def test_pei_is_the_auc_of_presences_against_the_area(presences, area):
    assert pei(presences, pei_classes(area)) == pytest.approx(Roc(presences, area).auc())


def test_pei_cannot_tell_values_within_one_class_apart():
    assert pei(np.array([0.509]), pei_classes(np.array([0.501, 0.2]))) == 0.75


def test_boyce_follows_whether_presences_gather_where_suitability_is_high():
    background = np.linspace(0, 1, 5001)
    assert boyce(np.sqrt(background), background) == pytest.approx(1)
    assert boyce(1 - np.sqrt(background), background) == pytest.approx(-1)
    assert np.isnan(boyce(np.ones(5), np.ones(9)))


def test_boyce_matches_a_window_by_window_calculation():
    rng = np.random.default_rng(0)
    presences, background = rng.beta(3, 2, 30), np.r_[0, 1, rng.beta(1, 4, 300)]
    ratios = []
    for start in np.arange(101) * 0.009:
        inside = [
            ((v >= start) & (v <= start + 0.1 + 1e-12)).mean() for v in (presences, background)
        ]
        if inside[1] and (not ratios or not np.isclose(ratios[-1], inside[0] / inside[1])):
            ratios.append(round(inside[0] / inside[1], 9))
    assert boyce(presences, background) == pytest.approx(spearmanr(ratios, range(len(ratios)))[0])


def test_spearman_with_ties_agrees_with_scipy():
    first, second = np.random.default_rng(0).integers(0, 6, (2, 80))
    assert spearman(first, first + second) == pytest.approx(spearmanr(first, first + second)[0])
