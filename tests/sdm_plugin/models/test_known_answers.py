"""Each method against its definition."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lessons import fitted, lesson, niche
from scipy.optimize import check_grad
from scipy.spatial.distance import cdist
from scipy.stats import chi2, norm, spearmanr
from sdm_workbench.sdm_plugin.job import Job
from sdm_workbench.sdm_plugin.models.kinds import rules
from sdm_workbench.sdm_plugin.models.kinds.intervals import Intervals
from sdm_workbench.sdm_plugin.models.kinds.trees import Trees
from sdm_workbench.sdm_plugin.models.learners import LEARNERS, ann, gnna, maxent
from sdm_workbench.sdm_plugin.models.learners.garp_evolution import Evolution
from sdm_workbench.sdm_plugin.models.learners.maxent_features import Features
from sdm_workbench.sdm_plugin.models.tree_growing import from_sklearn, ranked_features
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeRegressor

CORNERS = [[0, 10], [0, 10]]
FIVE = [[1, 2, 3, 4, 5], [2, 2, 4, 4, 8]]


def test_the_three_envelopes_by_hand():
    at = [[3, 1, 4.5, 6, 0], [4, 4, 3, 4, 9]]
    assert fitted("BIOCLIM", FIVE, CORNERS)(at) == pytest.approx([0.8, 0.2, 0.4, 0, 0])
    assert fitted("SRE", FIVE, CORNERS)(at).tolist() == [1, 0, 1, 0, 0]
    assert fitted("EnvelopeScore", FIVE, CORNERS)(at).tolist() == [1, 1, 1, 0.5, 0]


def test_domain_is_gower_similarity_to_the_nearest_presence_and_keeps_its_order_below_zero():
    scores = fitted("DOMAIN", FIVE, CORNERS)([[3, 6, 50, 90], [4, 5, 0, 0]])
    assert scores[:2] == pytest.approx([1, 1 - (2 / 4 + 1 / 6) / 2])
    assert 0.001 > scores[2] > scores[3] > 0
    left_out = LEARNERS["DOMAIN"].fit(lesson(FIVE, CORNERS)).presence_scores
    assert left_out[0] == pytest.approx(1 - (1 / 4) / 2)


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, 1 - 0.05 / (0.1 * 2**0.5)),
        ({"DISTANCE_METRIC": "gower"}, 1 - 0.035 / 0.1),
        ({"DISTANCE_METRIC": "chebyshev"}, 1 - 0.04 / 0.1),
        ({"DISTANCE_NEIGHBOURS": 2}, 1 - np.hypot(0.02, 0.04) / (0.1 * 2**0.5)),
        ({"DISTANCE_NEIGHBOURS": 0}, 1 - 0.05 / (0.1 * 2**0.5)),
    ],
)
def test_environmental_distance_by_hand(settings, expected):
    predict = fitted("EnvironmentalDistance", FIVE, CORNERS, **settings)
    assert predict([[3.3, 9], [4.4, 0]]) == pytest.approx([expected, 0])


def test_mahalanobis_distance_at_full_reach_is_a_chi_square_tail():
    offset = np.array([1.0, -2])
    expected = chi2.sf(offset @ np.linalg.inv(np.cov(FIVE, bias=True)) @ offset, 2)
    settings = {"DISTANCE_METRIC": "mahalanobis", "DISTANCE_NEIGHBOURS": 0, "DISTANCE_REACH": 1}
    predict = fitted("EnvironmentalDistance", FIVE, CORNERS, **settings)
    assert predict([[3, 4], [4, 2]]) == pytest.approx([1, expected])


def test_csm_keeps_the_real_axis_and_ignores_departures_from_it():
    along = np.random.default_rng(0).normal(size=50)
    along = (along - along.mean()) / along.std(ddof=1)
    predict = fitted("CSM", [along, along], CORNERS)
    assert predict([[0, 2, 5], [0, 2, -5]]) == pytest.approx([1, chi2.sf(4, 1), 1], abs=1e-6)


@pytest.mark.parametrize("classes", ["L", "LQ", "LQH", "LQHP", "HT"])
def test_maxent_balances_every_feature_within_its_penalty(classes):
    data = lesson(*niche(60, 500), categorical=[3])
    background = maxent.with_presences(data.absences, data.presences)
    features = Features(data.coding(background, standardise=False), background, classes)
    means, penalties = features.targets(data.presences)
    raw = maxent.train(data, classes, 1.0, "raw").predict(background, True)
    modelled = features.at(np.arange(len(features)), features.background) @ raw
    assert raw.sum() == pytest.approx(1)
    assert (np.abs(modelled - means) / penalties).max() == pytest.approx(1, abs=0.01)


def test_maxent_outputs_follow_from_the_raw_one():
    presences, background = niche(30, 400)
    both = np.hstack([background, presences])
    raw, logistic, cloglog = (
        fitted("MaxEnt", presences, background, MAXENT_OUTPUT=own)(both)
        for own in ("raw", "logistic", "cloglog")
    )
    scaled = raw * np.exp(-raw @ np.log(raw))
    assert logistic == pytest.approx(scaled / (1 + scaled))
    assert cloglog == pytest.approx(1 - np.exp(-scaled))
    assert fitted("MaxEnt", presences, background, MAXENT_MULTIPLIER=1000)(both) == pytest.approx(
        1 - 1 / np.e
    )


def test_maxent_features_grow_with_the_sample():
    found = [maxent.feature_classes("auto", count) for count in (9, 10, 14, 15, 79, 80)]
    assert found == ["L", "LQ", "LQ", "LQH", "LQH", "LQHP"]


def surveyed(truth, count=6000):
    rng = np.random.default_rng(0)
    values = rng.uniform(-3, 3, (2, count))
    present = rng.random(count) < truth(values[0])
    return values[:, present], values[:, ~present]


@pytest.mark.parametrize(
    ("name", "logit"),
    [
        ("GAM", lambda x: 2 * np.sin(1.5 * x)),
        ("ANN", lambda x: 1.5 - x**2 / 2),
        ("MARS", lambda x: 1.2 * np.maximum(x, 0) - 1.5),
        ("CTA", lambda x: np.where(x > 0.7, 1.5, -1)),
    ],
)
def test_a_known_curve_is_recovered_and_noise_is_ignored(name, logit):
    def truth(x):
        return 1 / (1 + np.exp(-logit(x)))

    at = np.linspace(-2.5, 2.5, 11)
    predict = fitted(name, *surveyed(truth), WEIGHTED=False)
    assert predict([at, at[::-1]]) == pytest.approx(truth(at), abs=0.06)


def test_cta_is_pruned_to_the_one_real_split():
    data = lesson(*surveyed(lambda x: np.where(x > 0.7, 0.8, 0.2), 1500))
    tree = LEARNERS["CTA"].fit(data).fitted
    assert (len(tree.left), tree.feature[0]) == (3, 0)
    assert tree.threshold[0] == pytest.approx(0.7, abs=0.05)


def test_fda_on_two_values_is_linear_discriminant_analysis():
    data = lesson([1] * 30 + [0] * 10, [1] * 20 + [0] * 140, WEIGHTED=False)
    theirs = LinearDiscriminantAnalysis().fit(data.values.T, data.labels).predict_proba([[0], [1]])
    ours = LEARNERS["FDA"].fit(data).fitted.predict(np.array([[0.0, 1]]), True)
    assert ours == pytest.approx(theirs[:, 1], abs=0.005)


@pytest.mark.parametrize("name", ["GBM", "XGB"])
def test_boosting_agrees_with_scikit_learn_on_whole_numbers(name):
    presences, background = (np.round(3 * own[:2]) for own in niche(300, 700))
    data = lesson(
        presences,
        background,
        GBM_TREES=8,
        GBM_RATE=0.3,
        GBM_SUBSAMPLE=1,
        XGB_ROUNDS=3,  # later, XGBoost's least child weight, which scikit-learn lacks, binds
        XGB_RATE=0.3,
        XGB_DEPTH=2,
        XGB_L2=5,
    )
    theirs = {
        "GBM": GradientBoostingClassifier(
            n_estimators=8, learning_rate=0.3, max_leaf_nodes=8, max_depth=None, min_samples_leaf=5
        ),
        "XGB": HistGradientBoostingClassifier(
            max_iter=3, learning_rate=0.3, max_depth=2, min_samples_leaf=1, l2_regularization=5
        ),
    }[name].fit(data.values.T, data.labels, sample_weight=data.weights)
    ours = LEARNERS[name].fit(data).fitted.predict(data.values, True)
    assert ours == pytest.approx(theirs.predict_proba(data.values.T)[:, 1], abs=1e-4)


@given(st.integers(0, 99), st.integers(1, 90), st.booleans())
def test_box_tables_and_walking_both_agree_with_scikit_learn(seed, count, votes):
    data = lesson(*(own[:3] for own in niche(150, 150, seed)))
    ranking, features = ranked_features(data)
    targets = data.labels if votes else data.rng.random(300)
    models = [
        DecisionTreeRegressor(splitter="random", random_state=i).fit(features.T, targets)
        for i in range(count)
    ]
    forest = Trees.join(ranking, [from_sklearn(model) for model in models])
    on_cuts = data.rng.choice(forest.threshold, (3, 100))
    values = np.hstack([data.values, on_cuts])
    expected = sum(model.predict(values.T) for model in models)
    assert forest.predict(values, True) == pytest.approx(expected)
    assert forest.walk(ranking.features(values)) == pytest.approx(expected)


def test_a_forests_own_scores_are_out_of_bag():
    noise = np.random.default_rng(0).random((3, 600))
    fit = LEARNERS["RF"].fit(lesson(noise[:, :100], noise[:, 100:], RF_TREES=200))
    assert fit.fitted.predict(noise[:, :100], True).mean() > 0.7
    assert fit.presence_scores.mean() == pytest.approx(fit.absence_scores.mean(), abs=0.05)


@pytest.mark.parametrize("name", ["RF", "ET", "DOMAIN", "EnvironmentalDistance"])
def test_a_presence_is_not_scored_by_its_twin(name):
    presences, absences, unseen = np.random.default_rng(0).random((3, 3, 200))
    fit = LEARNERS[name].fit(lesson(np.tile(presences, 2), absences, RF_TREES=200))
    expected = fit.fitted.predict(unseen, True).mean()
    assert fit.presence_scores.mean() == pytest.approx(expected, abs=0.05)
    assert fit.presence_scores.max() < 1 or name in ("RF", "ET")
    assert fit.presence_scores[:200].tolist() == fit.presence_scores[200:].tolist()


def test_sites_that_share_their_values_with_many_presences_get_the_mapped_score():
    presences, absences = np.r_[np.zeros(50), 1, 2], np.r_[np.zeros(500), np.linspace(0.5, 3, 20)]
    fit = LEARNERS["ET"].fit(lesson(presences, absences))
    mapped = fit.fitted.predict(np.zeros((1, 1)), True)[0]
    assert set(fit.presence_scores[:50]) == set(fit.absence_scores[:500]) == {mapped}


@pytest.mark.parametrize(
    ("kernel", "name"), [("radial", "rbf"), ("linear", "linear"), ("cubic", "poly")]
)
def test_the_svm_ranks_sites_as_libsvm_does(kernel, name):
    data = lesson(*(own[:3] for own in niche(60, 60)), SVM_KERNEL=kernel)
    z = (data.values.T - data.values.mean(1)) / data.values.std(1, ddof=1)
    theirs = SVC(kernel=name, gamma=1 / 3).fit(z, data.labels).decision_function(z)
    assert spearmanr(LEARNERS["SVM"].fit(data).fitted.predict(data.values, True), theirs)[0] > 0.999


def test_backpropagation_gives_the_true_gradient():
    net = ann.Perceptron(lesson(*niche(10, 20)))

    def gradient(vector):
        hidden, eta = net.forward(vector, net.inputs)
        return net.backward(vector, net.inputs, hidden, 2 * eta)

    start = np.random.default_rng(0).normal(size=net.size)
    assert check_grad(lambda v: (net.forward(v, net.inputs)[1] ** 2).sum(), gradient, start) < 1e-3


@pytest.mark.parametrize("seed", range(3))
def test_the_grey_wolves_beat_a_random_search_of_equal_budget_and_the_printed_equation(seed):
    data = lesson(*niche(60, 180), seed=seed)
    net = ann.Perceptron(data)
    error, calls = gnna.squared_error(net, data), []
    pack = data.rng.uniform(-1, 1, (20, net.size))
    found = gnna.grey_wolf(lambda wolf: calls.append(1) or error(wolf), pack, 100, data.rng)
    assert error(found) < min(map(error, data.rng.uniform(-1, 1, (len(calls), net.size))))
    assert error(found) < error(gnna.grey_wolf(error, pack, 100, data.rng, as_printed=True))


def test_without_the_search_or_training_gnna_is_its_random_start():
    data = lesson(*niche(20, 60), GNNA_SEARCH="off", GNNA_EPOCHS=0)
    start = np.random.default_rng(0).uniform(-1, 1, ann.Perceptron(data).size)
    assert LEARNERS["GNNA"].fit(data).fitted.output.tolist() == start[-6:-1].tolist()


def evolution(desktop):
    points = (rules.rule_space(own[:2] / 3, desktop) for own in niche(100, 500))
    return Evolution(*points, desktop, np.random.default_rng(0))


def test_the_two_garps_differ_in_genes_rule_types_and_fitness():
    modeller, desktop = (evolution(own) for own in (False, True))
    reals, whole = (own.evaluate(own.fresh(200)) for own in (modeller, desktop))
    assert (set(reals.forms), set(whole.forms)) == ({0, 1, 2}, {0, 1, 2, rules.ATOMIC})
    assert (reals.genes % 1).any() and np.abs(reals.genes).max() <= 1
    assert not (whole.genes % 1).any() and 1 <= whole.genes.min() <= whole.genes.max() <= 253
    assert reals.present[reals.forms == rules.RANGE].all()
    assert not whole.present[whole.forms == rules.RANGE].all()
    assert (reals.fitness == reals.significance).all()
    assert (np.abs(whole.fitness) < np.abs(whole.significance)).any()
    assert (modeller.evaluate(reals).fitness == reals.fitness).all()
    assert (desktop.evaluate(whole).fitness != whole.fitness).any()


def test_garp_keeps_significant_rules_fittest_first_with_the_z_of_its_definition():
    own = evolution(False)
    found = own.run(30, Job())
    covered = rules.applies(found.forms, found.genes, own.sample)
    right = (covered & (own.labels == found.present[:, None])).sum(axis=1)
    m, prior = (
        covered.sum(axis=1),
        np.where(found.present, own.labels.mean(), 1 - own.labels.mean()),
    )
    assert found.significance == pytest.approx(
        (right - prior * m) / np.sqrt(m * prior * (1 - prior))
    )
    assert (np.diff(found.fitness) <= 0).all() and found.significance.min() >= 2.7


def test_the_first_applicable_rule_decides_and_none_means_absent():
    coding = lesson([-1, 1], [-1, 1]).coding(standardise=False)
    forms = np.array([rules.NEGATED, rules.RANGE, rules.LOGIT])
    genes = np.array([[[-0.8], [0.8]], [[-0.9], [-0.5]], [[1], [0]]])
    model = rules.Rules(
        coding, False, 1, np.zeros(3, int), forms, np.array([False, True, True]), genes
    )
    assert model.predict(np.array([[-0.85, -0.6, -0.2, 0.3, 0.9]]), True).tolist() == [
        0,
        1,
        0,
        1,
        0,
    ]


def test_the_gaussian_model_is_the_geometric_mean_of_bells_over_normal_scores():
    rng = np.random.default_rng(0)
    presences, background = rng.gamma(9, 0.3, (2, 200)), rng.gamma(2, 1, (2, 3000))

    def scores(values):
        below = [(own[:, None] < values[..., None]).mean(2) for own in (presences, background)]
        return norm.ppf(0.25 * below[0] + 0.75 * below[1]).clip(-2.5, 2.5)

    at, own = background[:, :100], scores(presences)
    variances = 2 * (own.var(axis=1, ddof=1, keepdims=True) + 2 / 200)
    bells = np.exp(-0.5 * (scores(at) - own.mean(axis=1, keepdims=True)) ** 2 / variances)
    predict = fitted("Gaussian", presences, background)
    assert predict(at) == pytest.approx(bells.prod(axis=0) ** 0.5, abs=0.02)
    # So it makes no difference whether a skewed predictor was logged.
    logged = fitted("Gaussian", np.log(presences), np.log(background))
    assert logged(np.log(at)) == pytest.approx(predict(at), abs=0.005)


def test_the_gaussian_model_tells_a_common_tied_value_from_its_neighbour():
    background = np.r_[np.zeros(800), np.arange(1, 201)]
    at_zero, at_one, far = fitted("Gaussian", np.zeros(30), background)([0, 1, 200])
    assert at_zero == pytest.approx(1)
    assert far < at_one < 0.1


def test_the_laplacian_kernel_agrees_with_the_direct_sum():
    presences, background = niche(200)
    model = LEARNERS["KLR"].fit(lesson(presences, background, categorical=[3])).fitted
    centres = model.weights / (2 * model.decay)
    distances = cdist(centres, model.coding.columns(background).T, "sqeuclidean")
    eta = model.output @ np.exp(-np.sqrt(1e-3 + model.decay * distances)) + model.intercept
    assert model.predict(background, False) == pytest.approx(1 / (1 + np.exp(-eta)), abs=1e-6)


FLOATS = st.lists(st.floats(allow_nan=False, allow_infinity=False, width=32), max_size=20)


@given(FLOATS, FLOATS)
def test_intervals_agree_with_a_binary_search(cuts, others):
    cuts = np.unique(np.float32([-np.inf, *cuts, np.inf]))
    beside = [np.nextafter(cuts[1:-1], np.float32(towards)) for towards in (-1, 1)]
    values = np.concatenate([cuts[1:-1], *beside, np.float32(others)])
    assert (Intervals(cuts).of(values) == np.searchsorted(cuts, values)).all()


@pytest.mark.parametrize("name", ["KLR", "ET"])
def test_an_interaction_that_no_additive_model_sees_is_found(name):
    values = np.random.default_rng(0).uniform(-1, 1, (2, 600))
    present = values[0] * values[1] > 0
    predict = fitted(name, values[:, present], values[:, ~present], ET_TREES=40)
    assert predict([[0.6, -0.6, 0.6, -0.6], [0.6, -0.6, -0.6, 0.6]]) == pytest.approx(
        [1, 1, 0, 0], abs=0.15
    )
