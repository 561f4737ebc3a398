"""What every learner owes its users, and agreement with R."""

import numpy as np
import pytest
from helpers import column, read_csv
from hypothesis import given
from hypothesis import strategies as st
from lessons import QUICK, fitted, lesson, niche, true_suitability
from scipy.stats import spearmanr
from sdm_workbench.sdm_plugin.errors import FitError
from sdm_workbench.sdm_plugin.evaluation.metrics import Roc
from sdm_workbench.sdm_plugin.models.learners import LEARNERS

WITHOUT_CLASSES = {name for name, own in LEARNERS.items() if own.needs == "presences"}
WITHOUT_CLASSES |= {"OMGARP", "DKGARP"}


@pytest.mark.parametrize("name", LEARNERS)
def test_each_learner_finds_the_niche_and_uses_classes_or_says_that_it_cannot(name):
    data, (presences, background) = (
        lesson(*niche(120), categorical=[3], **QUICK),
        niche(300, seed=1),
    )
    model = LEARNERS[name].fit(data).fitted
    scores = [model.predict(values, True) for values in (presences, background)]
    best = Roc(true_suitability(presences), true_suitability(background)).auc()
    # CSM keeps one axis of these uncorrelated predictors, and is blind along the others.
    # EnvelopeScore has only four levels here.
    assert Roc(*scores).auc() > best - {"CSM": 0.4, "EnvelopeScore": 0.2}.get(name, 0.13)
    assert 0 <= min(map(np.min, scores)) <= max(map(np.max, scores)) <= 1
    presences[3] = 3
    if name in WITHOUT_CLASSES:
        assert "left out p3, as it takes no classes" in [own.text for own in data.job.messages]
    else:
        assert model.predict(presences, True).mean() < scores[0].mean() - 0.05


@pytest.mark.parametrize("name", LEARNERS)
@given(st.integers(0, 7))
def test_awkward_data_give_a_model_or_a_reason(name, case):
    presences, background = niche(5 if case % 2 else 3, 60, seed=case)
    rows, classes = [([0], []), ([3], [0]), ([0, 0, 3], [2]), ([0, 1], [])][case // 2]
    presences, background = presences[rows], background[rows]
    if case >= 6:
        presences[:] = presences[:, :1]
    try:
        predict = fitted(name, presences, background, categorical=classes, **QUICK)
    except FitError as error:
        assert len(str(error)) > 20
    else:
        scores = predict(np.hstack([background, 1e4 * background]), False)
        assert ((scores >= 0) & (scores <= 1)).all()


@pytest.mark.parametrize(
    ("name", "theirs", "least"),
    [
        ("BIOCLIM", "bioclim", None),
        ("MaxEnt", "maxnet", 0.99),
        ("GAM", "gam", 0.95),
        ("GBM", "gbm", 0.95),
        ("RF", "rf", 0.95),
        ("MARS", "mars", 0.9),
        ("FDA", "fda", 0.9),
    ],
)
def test_agreement_with_r(data, name, theirs, least):
    folder = data / "americas" / "reference"
    tables = [read_csv(folder / f"{own}.csv") for own in ("presences", "background", "predictions")]
    names = [f"bio{number}" for number in (1, 5, 6, 8, 12, 16, 17)]
    presences, background, cells = (np.array([column(rows, n) for n in names]) for rows in tables)
    ours, expected = (
        fitted(name, presences, background)(cells, name == "MaxEnt"),
        column(tables[2], theirs),
    )
    if least is None:
        assert ours == pytest.approx(expected, abs=1e-7)
    else:
        assert spearmanr(ours, expected)[0] >= least
    if name == "MaxEnt":
        assert ours == pytest.approx(expected, abs=0.03)
