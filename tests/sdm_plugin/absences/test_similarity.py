import numpy as np
import pytest
from helpers import sites
from hypothesis import given
from hypothesis import strategies as st
from sdm_workbench.sdm_plugin.absences.similarity import COMBINATIONS, Similarity
from sdm_workbench.sdm_plugin.sites import Predictor


def direct_sum(presences, values):
    bandwidth = presences.std(ddof=1) * (4 / (3 * len(presences))) ** 0.2

    def density(at):
        return np.exp(-0.5 * ((at[:, None] - presences) / bandwidth) ** 2).sum(axis=1)

    around = (presences[:, None] + bandwidth * np.linspace(-1, 1, 41)).ravel()
    return density(values) / density(around).max()


@given(st.integers(0, 999), st.integers(3, 120), st.integers(1, 19), st.sampled_from(COMBINATIONS))
def test_reliability_is_within_a_thousandth_of_the_direct_sum(seed, count, predictors, combine):
    rng = np.random.default_rng(seed)
    presences = rng.standard_t(1.5, (predictors, count)) * 10.0 ** rng.integers(-3, 5)
    values = presences[:, rng.integers(count, size=200)]
    values[0] += rng.normal(0, 6 * presences[0].std(), 200)
    each = np.array([direct_sum(*pair) for pair in zip(presences, values)])
    joined = {
        "mean": each.mean(0),
        "minimum": each.min(0),
        "geometric": each.prod(0) ** (1 / predictors),
    }
    similarity = Similarity([Predictor("p")] * predictors, sites(presences), combine)
    assert similarity.reliability(values) == pytest.approx(1 - joined[combine], abs=1e-3)


def test_classes_count_against_the_commonest_and_a_constant_matches_only_itself():
    soil = Similarity([Predictor("soil", True)], sites([1, 1, 1, 1, 5]), "mean")
    assert soil.reliability(np.array([[1.0, 5, 3, 9]])).tolist() == [0, 0.75, 1, 1]
    flat = Similarity([Predictor("flat")], sites([2, 2, 2]), "mean")
    assert flat.reliability(np.array([[2, 2.001]])).tolist() == [0, 1]
