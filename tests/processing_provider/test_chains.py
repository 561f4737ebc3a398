import numpy as np
import pytest
from helpers import read_csv, read_raster
from qgis.core import QgsApplication
from sdm_workbench.processing_provider.chain import registered
from sdm_workbench.processing_provider.shipped_chains import CHAINS

QUICK = {"MODELS": "GLM", "COUNT": 500}


@pytest.mark.parametrize("key", CHAINS)
def test_a_chain_is_in_the_toolbox_and_offers_todays_choices(qgis_app, key):
    """If this fails, run scripts/make_chains.py."""
    chain = QgsApplication.processingRegistry().createAlgorithmById(f"sdm:{key}")
    assert chain.canExecute()[0]
    assert chain.group() == registered("sdm:workflow").group()
    for definition in chain.parameterDefinitions():
        own = registered("sdm:workflow").parameterDefinition(definition.name())
        if own and own.type() == "enum":
            assert definition.options() == own.options()
            assert definition.defaultValue() == own.defaultValue()


def test_the_five_steps_give_the_workflows_map(run, headless, island, tmp_path):
    run("sdm:workflow", **island, **QUICK, OUTPUT=tmp_path / "whole.tif")
    outputs = {
        "reliability:Reliability": tmp_path / "r.tif",
        "threshold:Sweep": tmp_path / "s.csv",
        "absences:Pseudo-absences": tmp_path / "a.gpkg",
        "fit:Model": tmp_path / "m.sdm",
        "map:Suitability": tmp_path / "chain.tif",
    }
    headless.run("sdm:fivesteps", **island, **QUICK, **outputs)
    np.testing.assert_array_equal(*(read_raster(tmp_path / n) for n in ("chain.tif", "whole.tif")))


def test_the_comparison_gathers_each_methods_own_scores(run, island, tmp_path):
    methods = ("similarity", "random", "geographic", "environmental")
    maps = {f"{method}:{method}": tmp_path / f"{method}.tif" for method in methods}
    run("sdm:comparemethods", **island, **QUICK, **maps, **{"all:Scores": tmp_path / "s.csv"})
    aucs = {r["method"]: r["auc"] for r in read_csv(tmp_path / "s.csv") if r["fold"] == "mean"}
    alone = run("sdm:workflow", **island, **QUICK, METHOD="geographic", OUTPUT=tmp_path / "g.tif")
    assert set(aucs) == set(methods)
    assert float(aucs["geographic"]) == pytest.approx(alone["AUC"])


def test_an_unchanged_future_loses_and_gains_nothing(run, island, tmp_path):
    outputs = {
        "today:Suitability": tmp_path / "t.tif",
        "future:Future suitability": tmp_path / "f.tif",
        "change:Range change": tmp_path / "c.tif",
    }
    run("sdm:recordstochange", **island, **QUICK, FUTURE_PREDICTORS=island["PREDICTORS"], **outputs)
    change = read_raster(tmp_path / "c.tif")
    assert set(change[~np.isnan(change)]) == {-1, 0}
