from dataclasses import replace

import numpy as np
import pytest
from helpers import sites
from lessons import QUICK, niche, training_set
from sdm_workbench.sdm_plugin.errors import FitError, InputError
from sdm_workbench.sdm_plugin.evaluation.explanation import explain
from sdm_workbench.sdm_plugin.models import training
from sdm_workbench.sdm_plugin.models.learner import Learner
from sdm_workbench.sdm_plugin.models.learners import LEARNERS
from sdm_workbench.sdm_plugin.models.training import train

PRESENCES, BACKGROUND = niche()
DATA = training_set(PRESENCES, BACKGROUND, [3])
THREE = {"MODELS": ("GLM", "MaxEnt", "CSM"), "VALIDATION": "kfold"}


def mean_scores(result, key="tss"):
    return {row["model"]: row[key] for row in result.scores if row["fold"] == "mean"}


@pytest.mark.parametrize("method", ["mean", "weighted-mean", "median", "committee"])
def test_members_share_a_scale_and_join_as_defined(job, method):
    result = train(DATA, {**THREE, "ENSEMBLE": method}, job)
    model, values = result.model, np.hstack([PRESENCES, BACKGROUND])
    scores = model.member_scores(values, job)
    thresholds = np.array([[member.threshold] for member in model.members])
    expected = {
        "mean": scores.mean(axis=0),
        "weighted-mean": np.average(
            scores, 0, [max(0, mean_scores(result)[m.name]) for m in model.members]
        ),
        "median": np.median(scores, axis=0),
        "committee": (scores >= thresholds).mean(axis=0),
    }
    assert (scores.min(axis=1) == 0).all() and (scores.max(axis=1) == 1).all()
    assert model.predict(values, job) == pytest.approx(expected[method], abs=1e-6)
    assert result.summary["AUC"] == mean_scores(result, "auc")["ensemble"] > 0.8


def test_a_member_scores_the_same_alone_as_in_an_ensemble(job):
    alone = train(DATA, {**THREE, "MODELS": ("GLM",)}, job)
    assert mean_scores(train(DATA, THREE, job), "auc")["GLM"] == pytest.approx(
        alone.summary["AUC"], abs=2e-3
    )


def test_the_cutoff_drops_weak_models_and_is_never_lowered(job):
    model = train(DATA, {**THREE, "SCORE_CUTOFF": 0.6}, job).model
    assert [member.name for member in model.members] == ["GLM", "MaxEnt"]
    with pytest.raises(InputError, match=r"No model has a held-out TSS above 0.99: GLM 0\.\d+"):
        train(DATA, {**THREE, "SCORE_CUTOFF": 0.99}, job)
    with pytest.raises(InputError, match="needs held-out scores"):
        train(DATA, {**THREE, "SCORE_CUTOFF": 0.5, "VALIDATION": "none"}, job)


def test_a_failed_member_is_named_and_the_rest_stand(job, monkeypatch):
    def fail(lesson):
        raise FitError("it is out of order")

    monkeypatch.setitem(LEARNERS, "CSM", Learner("CSM", fail))
    assert len(train(DATA, THREE, job).model.members) == 2
    assert ("CSM cannot be fitted: it is out of order.", True) in job.messages


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rows", [[0], [0, 1, 2, 3]])
def test_the_default_gives_a_model_from_five_presences(job, seed, rows):
    presences, background = (own[rows] for own in niche(5, 300, seed))
    result = train(training_set(presences, background, [3]), QUICK, job)
    assert (
        result.model.predict(presences, job).mean() > result.model.predict(background, job).mean()
    )
    assert result.model.record["validation"] == "leave-one-out"


def test_a_missing_package_is_refused_with_the_way_out(job, monkeypatch):
    monkeypatch.setattr(training, "find_spec", lambda name: None)
    with pytest.raises(InputError, match="needed for .*ET.*install.*run without it: GLM, GAM"):
        train(DATA, {}, job)


def test_maxent_gets_background_and_scores_never_see_pseudo_absences(job):
    filtered = (sites(BACKGROUND[:, BACKGROUND[0] < -1], 50_000),)
    pseudo = training_set(PRESENCES, BACKGROUND, [3], absences=filtered, absence_kind="pseudo")
    results = [train(data, {**THREE, "MODELS": ("MaxEnt",)}, job) for data in (DATA, pseudo)]
    assert results[0].summary["AUC"] == results[1].summary["AUC"]
    assert results[1].scores[0]["tested_against"] == "background"


@pytest.mark.parametrize(
    ("settings", "covered"),
    [
        ({"RANGE_RULE": "tenth-percentile"}, 72),
        ({"RANGE_RULE": "sensitivity", "RANGE_SENSITIVITY": 0.5}, 40),
        ({"RANGE_THRESHOLD": 0}, 80),
    ],
)
def test_range_rules_cover_the_presences_that_they_promise(job, settings, covered):
    model = train(DATA, {"MODELS": ("GLM",), "VALIDATION": "none", **settings}, job).model
    assert (model.predict(PRESENCES, job) >= model.range_threshold).sum() == covered


def test_a_model_that_recalls_its_presences_still_gets_a_useful_range(job):
    result = train(DATA, {"MODELS": ("DOMAIN",), "VALIDATION": "kfold"}, job)
    assert result.summary["SENSITIVITY"] > 0.7


def test_importance_and_optima_find_the_true_niche(job):
    presences, background = niche(300, 2000)
    model = train(training_set(presences, background, [3]), {"MODELS": ("GLM", "GAM")}, job).model
    rows = explain(model, presences, background, job)["importance"]
    whole = {row["predictor"]: row for row in rows if row["model"] == "ensemble"}
    assert (
        whole["p2"]["importance"]
        < 0.02
        < 0.1
        < min(whole[p]["importance"] for p in ("p0", "p1", "p3"))
    )
    assert [whole[p]["optimum"] for p in ("p0", "p1")] == pytest.approx([1, -0.5], abs=0.25)


def test_tuning_rescues_maxent_from_features_that_cannot_fit_the_niche(job):
    plain = {"MODELS": ("MaxEnt",), "MAXENT_FEATURES": "L", "VALIDATION": "split", "FOLDS": 1}
    data = training_set(*(own[:2] for own in niche(60, 400)))
    untuned, tuned = (train(data, {**plain, "MAXENT_TUNE": own}, job) for own in (False, True))
    assert tuned.summary["AUC"] > untuned.summary["AUC"] + 0.1
    assert any("tuning chose the features LQ" in text for text, _ in job.messages)


def test_replicate_draws_give_a_learner_no_more_say_in_the_median(job):
    settings = {**THREE, "ENSEMBLE": "median", "VALIDATION": "none"}
    once, thrice = (
        train(replace(DATA, absences=DATA.absences * count), settings, job).model
        for count in (1, 3)
    )
    assert thrice.predict(BACKGROUND, job) == pytest.approx(once.predict(BACKGROUND, job), abs=1e-6)
