import json
import re
import zipfile

import numpy as np
import pytest
from helpers import read_csv, read_raster, write_csv, write_raster
from qgis.PyQt.QtGui import QImage
from runner import Refused


@pytest.fixture(scope="module")
def study(run, example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    results = run(
        "sdm:workflow",
        PRESENCES=example.records,
        PREDICTORS=example.predictors,
        METHOD="similarity",
        MODELS=["GLM", "MaxEnt"],
        COUNT=700,
        FOLDS=3,
        SEED=4321,
        OUTPUT=folder / "s.tif",
        MODEL=folder / "m.sdm",
        REPORT=folder / "r.html",
    )
    return results, (folder / "r.html").read_text()


def section(html, heading):
    return re.search(f">{heading}</h2>(.*?)<(h2|footer)", html, re.S)[1]


def test_the_methods_say_what_was_run_and_cite_only_that(study):
    results, html = study
    methods, references = section(html, "Methods"), section(html, "References")
    threshold = f"reliability of at least {results['RELIABILITY_THRESHOLD']:g}"
    for fact in ("150 presences", "700 pseudo-absences", "3 folds", "seed 4321", threshold):
        assert fact in methods
    cited = set(re.findall(r"([\w-]+) (?:et al\. |&amp; \w+ )?(\d{4})\)", methods))
    listed = set(re.findall(r"<p>([\w-]+) .*?\((\d{4})\)", references))
    assert cited == listed - {("Zurell", "2020")}
    assert ("Phillips", "2006") in cited
    assert "Breiman" not in html
    assert f"AUC {results['AUC']:.3f}" in section(html, "ODMAP")
    assert np.__version__ in section(html, "Versions and settings")


def test_the_methods_follow_other_settings(run, island, tmp_path):
    settings = {"METHOD": "geographic", "DISTANCE_KM": 12, "VALIDATION": "none", "WEIGHTED": False}
    outputs = {"OUTPUT": tmp_path / "s.tif", "REPORT": tmp_path / "r.html"}
    run("sdm:workflow", **island, **settings, **outputs, MODELS="GLM", RANGE_THRESHOLD=0.25)
    methods = section((tmp_path / "r.html").read_text(), "Methods")
    for fact in ("more than 12 km", "not validated", "reaches 0.25, a value set beforehand"):
        assert fact in methods
    assert not re.search("Wang|weight|joined", methods)


def test_a_saved_model_gives_the_same_report_and_figures_for_print(run, study, example, tmp_path):
    results, html = study
    run(
        "sdm:report",
        MODEL=results["MODEL"],
        SUITABILITY=results["OUTPUT"],
        PRESENCES=example.records,
        REPORT=tmp_path / "r.html",
        FIGURES=tmp_path / "f.zip",
    )
    again = (tmp_path / "r.html").read_text()
    for heading in ("Data", "Scores", "Methods", "Reliability threshold"):
        assert section(again, heading) == section(html, heading)
    assert f"{results['RANGE_KM2']:,.0f} km²" in section(again, "Maps")
    with zipfile.ZipFile(tmp_path / "f.zip") as archive:
        for name in ("suitability", "range", "importance", "curves", "sweep"):
            width = int(re.search(rb'width="(\d+)"', archive.read(f"{name}.svg"))[1])
            image = QImage.fromData(archive.read(f"{name}.png"))
            assert image.dotsPerMeterX() * 0.0254 == pytest.approx(300, abs=0.1)
            assert image.width() == pytest.approx(width * 300 / 96, abs=1)


def test_a_raster_that_is_not_suitability_is_refused(run, study, example, tmp_path):
    with pytest.raises(Refused, match="from 0 to 1"):
        run("sdm:report", MODEL=study[0]["MODEL"], SUITABILITY=example.predictors[0])


def test_the_check_counts_records_and_names_correlated_predictors(run, tmp_path):
    first, other = np.random.default_rng(0).normal(size=(2, 10, 10))
    layers = {"a": first, "b": -2 * first, "c": other}
    rasters = [write_raster(tmp_path / f"{name}.tif", values) for name, values in layers.items()]
    records = write_csv(tmp_path / "p.csv", lon=[1.5, 1.6, 3.5, 5.5, 50], lat=[2.5] * 5)
    results = run("sdm:checkdata", PRESENCES=records, PREDICTORS=rasters)
    assert (results["RECORDS"], results["USABLE"], results["CORRELATED_PAIRS"]) == (5, 3, 1)
    assert results["CELLS"] == read_raster(rasters[0]).size
    assert "a–b (-1.00)" in results.log


def test_species_and_columns_are_listed_even_without_known_coordinates(run, tmp_path):
    names = ["Aus bus", "Cus dus", "Cus dus L.", "Aus bus"]
    table = write_csv(tmp_path / "p.csv", species=names, e=[1] * 4, presence=[1, 1, 1, 0])
    results = run("sdm:listspecies", PRESENCES=table, OUTPUT=tmp_path / "s.csv")
    assert json.loads(results["COLUMNS"]) == ["species", "e", "presence"]
    assert [list(row.values()) for row in read_csv(tmp_path / "s.csv")] == [
        ["Cus dus", "2"],
        ["Aus bus", "1"],
    ]


def test_the_check_notices_absences_that_are_read_as_presences(run, tmp_path):
    raster = write_raster(tmp_path / "a.tif", np.arange(100.0).reshape(10, 10))
    x, y = np.mgrid[:10, :10].reshape(2, -1) + 0.5
    grid = {"PRESENCES": write_csv(tmp_path / "p.csv", lon=x, lat=y, wolf=(x < 3) * 1)}
    assert "STATUS_FIELD" in run("sdm:checkdata", **grid, PREDICTORS=raster).log
    named = run("sdm:checkdata", **grid, PREDICTORS=raster, STATUS_FIELD="wolf")
    assert named["USABLE"] == 30
    assert "STATUS_FIELD" not in named.log
