import numpy as np
import pytest
import statsmodels.api as sm
from lessons import fitted, lesson, niche
from sdm_workbench.sdm_plugin.models.learners import glm


def test_coefficients_and_intervals_agree_with_statsmodels():
    presences, background = niche(200)
    data = lesson(presences[:3], background[:3])
    z = (data.values.T - data.values.mean(1)) / data.values.std(1, ddof=1)
    terms, family = sm.add_constant(np.c_[z, z**2]), sm.families.Binomial()
    theirs = sm.GLM(data.labels, terms, family, var_weights=data.weights).fit(cov_type="HC0")
    ours = glm.fit(data).coefficients
    assert [row["estimate"] for row in ours] == pytest.approx(theirs.params, abs=0.01)
    assert [row["lower"] for row in ours] == pytest.approx(theirs.conf_int()[:, 0], abs=0.02)


def test_weighting_frees_the_scale_from_the_background_count():
    presences, background = niche(150, 8000)
    optimum = [[1], [-0.5], [0], [1]]
    peaks = {
        weighted: [
            fitted("GLM", presences, background[:, :n], WEIGHTED=weighted)(optimum)[0]
            for n in (800, 8000)
        ]
        for weighted in (True, False)
    }
    assert peaks[True][0] == pytest.approx(peaks[True][1], abs=0.03)
    assert peaks[False][0] > peaks[False][1] + 0.3


def test_separated_classes_give_a_finite_model_and_no_false_intervals():
    data = lesson(np.linspace(0, 1, 20), np.linspace(5, 9, 200))
    fit = glm.fit(data)
    assert fit.fitted.predict(np.array([[0.5, 7]]), True) == pytest.approx([1, 0], abs=1e-3)
    assert np.isnan(fit.coefficients[1]["lower"])


def test_constant_and_redundant_predictors_are_dropped_by_name():
    presences, background = (values[:2] for values in niche())
    data = lesson(
        *(np.vstack([v, v[0] + v[1], np.ones(v.shape[1])]) for v in (presences, background))
    )
    suitability = glm.fit(data).fitted.predict(data.values, True)
    notes = [message.text for message in data.job.messages]
    assert notes == ["left out p3, which is constant", "left out p2, a sum of other terms"]
    without = fitted("GLM", presences, background)(data.values[:2])
    assert suitability == pytest.approx(without, abs=0.15)  # p2^2 remains, as it does in R


def test_classes_get_their_observed_odds():
    predict = fitted("GLM", [1] * 30 + [2] * 10, [1] * 100 + [2] * 100 + [7] * 200, categorical=[0])
    assert predict([1, 2, 7]) == pytest.approx([0.75, 0.5, 0], abs=1e-3)


def test_clamping_holds_the_curve_at_the_edge_of_training():
    predict = fitted("GLM", np.linspace(3, 10, 30), np.linspace(0, 10, 300))
    assert predict([10, 50]) == pytest.approx([predict([10])[0]] * 2)
    assert predict([50], clamp=False)[0] < 0.01


@pytest.mark.parametrize("criterion", ["aic", "bic"])
def test_stepwise_selection_keeps_the_signal_and_drops_the_noise(criterion):
    presences, background = niche(200, 3000)
    rows = glm.fit(lesson(presences[:3], background[:3], GLM_STEPWISE=criterion)).coefficients
    assert {row["term"] for row in rows} == {"(intercept)", "p0", "p0^2", "p1", "p1^2"}


def test_a_higher_degree_can_follow_two_peaks():
    presences, background = (
        np.r_[np.linspace(-2.5, -1.5, 40), np.linspace(1.5, 2.5, 40)],
        np.linspace(-4, 4, 900),
    )
    assert (
        fitted("GLM", presences, background, GLM_DEGREE=4)([-4, -2, 0, 2, 4]) > 0.5
    ).tolist() == [0, 1, 0, 1, 0]
