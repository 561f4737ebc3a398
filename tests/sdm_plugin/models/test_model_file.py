import io
import json
import os
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lessons import QUICK, niche, training_set
from sdm_workbench.sdm_plugin.errors import InputError
from sdm_workbench.sdm_plugin.job import Job
from sdm_workbench.sdm_plugin.models import model_file
from sdm_workbench.sdm_plugin.models.kinds.niche import Niche
from sdm_workbench.sdm_plugin.models.learners import LEARNERS
from sdm_workbench.sdm_plugin.models.model import Member
from sdm_workbench.sdm_plugin.models.model_file import load_model, save_model
from sdm_workbench.sdm_plugin.models.training import train

FORMAT_1 = Path(__file__).with_name("format_1")
PROBE = np.array(
    [[-4, -1, 0.5, 1, 1.5, 2.5], [0, 2, -1, -0.5, 0, 5], [1, 0, -1, 0, 1, 0], [3, 1, 2, 1, 2, 1]]
)
CASES = {name: {"MODELS": (name,)} for name in LEARNERS}
CASES["on-axes"] = {"MODELS": ("GLM",), "PCA": "varimax", "PCA_AXES": 2}
CASES["niche"] = {}
for _method in ("mean", "weighted-mean", "median", "committee"):
    CASES[_method] = {
        "MODELS": ("GLM", "RF", "BIOCLIM"),
        "ENSEMBLE": _method,
        "VALIDATION": "split",
        "FOLDS": 1,
    }


def small_model(case):
    if case == "niche":
        species = Member("virtual species", Niche(np.eye(4)[:2], np.array([-1, 0.5]), 0, 0.9, 0.3))
        return replace(small_model("GLM"), members=(species,))
    settings = {**QUICK, "RF_TREES": 10, "GBM_TREES": 10, "VALIDATION": "none", **CASES[case]}
    return train(training_set(*niche(30, 90), [3]), settings, Job()).model


@pytest.mark.parametrize("case", CASES)
def test_a_saved_model_predicts_exactly_as_before(tmp_path, job, case):
    model = small_model(case)
    # CI points both of its QGIS installations here, and then lets each read the other's files.
    folder = Path(os.environ.get("SDM_SAVE_MODELS", tmp_path))
    save_model(model, folder / f"{case}.sdm")
    expected = model.predict(PROBE, job)
    (folder / f"{case}.json").write_text(json.dumps(expected.tolist()))
    opened = load_model(folder / f"{case}.sdm")
    assert (opened.predict(PROBE, job) == expected).all()
    assert (opened.range_threshold, opened.predictors) == (model.range_threshold, model.predictors)


@pytest.mark.parametrize(
    "folder", [FORMAT_1, os.environ.get("SDM_OPEN_MODELS")], ids=["released", "foreign"]
)
def test_models_saved_elsewhere_predict_as_they_did_there(job, folder):
    if folder is None:
        pytest.skip("set SDM_OPEN_MODELS to another installation's SDM_SAVE_MODELS")
    paths = sorted(Path(folder).glob("*.sdm"))
    assert len(paths) >= 10
    for path in paths:
        expected = json.loads(path.with_suffix(".json").read_text())
        assert load_model(path).predict(PROBE, job) == pytest.approx(expected, abs=1e-6), path.name


def edited(tmp_path, edit, case="RF"):
    with zipfile.ZipFile(FORMAT_1 / f"{case}.sdm") as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(entries["model.json"])
    edit(document, entries)
    with zipfile.ZipFile(tmp_path / "edited.sdm", "w") as archive:
        for name, content in {**entries, "model.json": json.dumps(document)}.items():
            archive.writestr(name, content)
    return tmp_path / "edited.sdm"


def with_array(field, change):
    def edit(document, entries):
        name, buffer = document["model"]["members"][0]["fitted"][field], io.BytesIO()
        np.save(buffer, change(np.load(io.BytesIO(entries[name]))))
        entries[name] = buffer.getvalue()

    return edit


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda document, _: document.update(version=2), "newer SDM Workbench.*Upgrade"),
        (lambda document, _: document.update(format="other"), "not an SDM Workbench model"),
        (lambda document, _: document["model"].update(members=[]), "damaged"),
        (lambda document, _: document["model"].update(range_threshold="high"), "damaged"),
        (
            lambda document, _: document["model"]["members"][0]["fitted"].update(kind="Popen"),
            "damaged",
        ),
        (with_array("left", lambda left: left + 10**6), "damaged"),
        (with_array("left", lambda left: np.minimum(left, 0)), "damaged"),
        (with_array("feature", lambda feature: feature + 4), "damaged"),
        (with_array("value", lambda value: value[1:]), "damaged"),
        (with_array("value", lambda value: value * np.nan), "damaged"),
        (with_array("value", lambda value: value.astype(object)), "damaged"),
    ],
)
def test_a_tampered_file_is_refused(tmp_path, edit, message):
    with pytest.raises(InputError, match=message):
        load_model(edited(tmp_path, edit))


def test_an_oversized_or_missing_file_is_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="Cannot read"):
        load_model(tmp_path / "lost.sdm")
    monkeypatch.setattr(model_file, "MOST_BYTES", 1000)
    with pytest.raises(InputError, match="larger than any model"):
        load_model(FORMAT_1 / "RF.sdm")


@given(st.floats(0, 0.999))
def test_a_truncated_file_is_refused(tmp_path, share):
    content = (FORMAT_1 / "GLM.sdm").read_bytes()
    (tmp_path / "cut.sdm").write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "cut.sdm")
