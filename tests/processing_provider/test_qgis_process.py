"""The plugin as users install and call it."""

import subprocess
import sys
import zipfile

import numpy as np
import pytest
from headless import PLUGIN, ROOT, Headless
from helpers import read_raster


def install_zip(headless, tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "package", tmp_path / "p.zip"], check=True)
    with zipfile.ZipFile(tmp_path / "p.zip") as archive:
        names = archive.namelist()
        archive.extractall(headless.plugins)
    assert f"{PLUGIN}/LICENSE" in names
    assert not [name for name in names if "/tests/" in name or name.endswith(".pyc")]


def install_clone(headless, tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    subprocess.run(["git", "clone", "-q", ROOT, headless.plugins / PLUGIN], check=True)


def hide_optional_packages(headless, folder):
    folder.mkdir()
    hidden = "dict.fromkeys(['sklearn', 'statsmodels', 'threadpoolctl'])"
    (folder / "sitecustomize.py").write_text(f"import sys\nsys.modules.update({hidden})\n")
    others = headless.environment.get("PYTHONPATH", "")
    headless.environment["PYTHONPATH"] = f"{folder}:{others}"


@pytest.mark.parametrize("install", [install_zip, install_clone])
def test_a_fresh_install_maps_the_sloth_without_the_optional_packages(data, tmp_path, install):
    headless = Headless(tmp_path / "profile")
    install(headless, tmp_path)
    hide_optional_packages(headless, tmp_path / "hide")
    headless.enable()
    study = {
        "PRESENCES": data / "americas" / "bradypus.csv",
        "PREDICTORS": sorted((data / "americas").glob("bio[0-9]*.tif")),
        "CATEGORICAL": data / "americas" / "biome.tif",
        "OUTPUT": tmp_path / "map.tif",
    }
    results = headless.run("sdm:workflow", **study, MODELS="GLM", REPORT=tmp_path / "r.html")
    suitability = read_raster(results["OUTPUT"])
    amazon, patagonia = suitability[84, 110], suitability[170, 112]
    assert results["AUC"] > 0.75
    assert amazon > 0.5 > 0.05 > patagonia
    assert 0 <= np.nanmin(suitability) <= np.nanmax(suitability) <= 1
    if install is install_zip:
        refusal = headless.call(headless.command("sdm:workflow", **study))
        assert refusal.returncode == 1
        assert "scikit-learn is needed" in refusal.stderr


def test_models_that_first_need_their_libraries_on_several_threads(headless, example):
    study = {"PRESENCES": example.records, "PREDICTORS": example.predictors}
    models = {"MODELS": "CTA,ANN,SVM,DOMAIN", "THREADS": 4, "VALIDATION": "none"}
    assert (
        headless.run("sdm:workflow", **study, **models, OUTPUT="TEMPORARY_OUTPUT")["MEMBERS"] == 4
    )


def test_bad_input_exits_non_zero_with_a_message_and_no_file(headless, example, tmp_path):
    rasters = [*example.predictors, tmp_path / "lost.tif"]
    command = headless.command(
        "sdm:workflow", PRESENCES=example.records, PREDICTORS=rasters, OUTPUT=tmp_path / "s.tif"
    )
    finished = headless.call(command)
    assert finished.returncode == 1
    assert "lost.tif" in finished.stderr
    assert "Traceback" not in finished.stderr
    assert list(tmp_path.iterdir()) == []


def test_scores_arrive_as_numbers(headless, example):
    results = headless.run("sdm:evaluate", SUITABILITY=example.truth, PRESENCES=example.records)
    assert len(results) == 9
    assert all(isinstance(value, (int, float)) for value in results.values())


def test_the_demo_says_where_its_map_and_report_are(tmp_path):
    said = subprocess.check_output(
        [sys.executable, ROOT / "scripts" / "demo.py", tmp_path], text=True
    )
    for name in ("suitability.tif", "report.html"):
        assert str(tmp_path / name) in said
        assert (tmp_path / name).stat().st_size > 10_000
