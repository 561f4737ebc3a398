import numpy as np
import pytest
from helpers import column, read_csv, read_raster, values_at, write_box, write_raster
from runner import Refused
from scipy import stats
from sdm_workbench.sdm_plugin.evaluation.adaptive_threshold import adaptive_threshold
from sdm_workbench.sdm_plugin.virtual.experiment import Experiment
from statsmodels.stats.multitest import multipletests

ISLAND = {"origin": (-32, -24), "cell": 4 / 120}
SMALL = {
    "SPECIES_COUNT": 3,
    "PREVALENCES": "0.2,0.5",
    "SAMPLE_SIZES": "40",
    "COUNTS": "400",
    "REPEATS": 1,
    "REPLICATES": 1,
}


def make(run, example, tmp_path, **settings):
    paths = {"OUTPUT": tmp_path / "p.tif", "RANGE": tmp_path / "r.tif", "MODEL": tmp_path / "v.sdm"}
    return run("sdm:virtualspecies", **{"PREDICTORS": example.predictors, **paths, **settings})


@pytest.mark.parametrize(
    ("prevalence", "conversion"), [(0.1, "bernoulli"), (0.7, "bernoulli"), (0.3, "threshold")]
)
def test_the_requested_prevalence_is_met(run, example, tmp_path, prevalence, conversion):
    results = make(
        run, example, tmp_path, PREVALENCE=prevalence, BREADTH="wide", CONVERSION=conversion
    )
    assert results["TRUE_PREVALENCE"] == pytest.approx(prevalence, abs=0.012)
    chances, occupied = read_raster(results["OUTPUT"]), read_raster(results["RANGE"])
    if conversion == "threshold":
        assert chances[occupied == 1].min() > chances[occupied == 0].max()
    else:
        assert np.nanmean(chances) == pytest.approx(prevalence, abs=0.003)


def test_an_explicit_niche_follows_the_formula_and_moves_with_the_climate(run, example, tmp_path):
    results = make(
        run,
        example,
        tmp_path,
        RESPONDS_TO="temperature,rainfall",
        MEANS="20,1500",
        WIDTHS="2,300",
        PREVALENCE=0.3,
        ALPHA=-0.1,
    )
    heat, rain = map(read_raster, example.predictors[:2])
    land, now = ~np.isnan(heat), read_raster(results["OUTPUT"])

    def bell(heat):
        return np.exp(-((heat - 20) ** 2) / 8 - (rain - 1500) ** 2 / 180_000)[land]

    slope, intercept = np.polyfit(bell(heat), np.log(now / (1 - now))[land], 1)
    assert slope == pytest.approx(10 / np.ptp(bell(heat)), rel=1e-4)
    warmer = [
        write_raster(tmp_path / "future" / "temperature.tif", heat + 2, **ISLAND),
        *example.predictors[1:],
    ]
    future = run(
        "sdm:virtualspecies",
        PREDICTORS=warmer,
        SAME_AS=results["MODEL"],
        OUTPUT=tmp_path / "f.tif",
        RANGE=tmp_path / "fr.tif",
    )
    later, change = (
        read_raster(future["OUTPUT"]),
        read_raster(future["RANGE"]) - read_raster(results["RANGE"]),
    )
    assert later[land] == pytest.approx(
        1 / (1 + np.exp(-intercept - slope * bell(heat + 2))), abs=1e-3
    )
    assert (later > now)[change == 1].all() and (later < now)[change == -1].all()


def test_a_narrow_niche_is_narrower(run, example, tmp_path):
    def prevalence(breadth, seed):
        return make(run, example, tmp_path, BREADTH=breadth, SEED=seed)["TRUE_PREVALENCE"]

    assert all(prevalence("narrow", seed) < prevalence("wide", seed) for seed in range(3))


def test_surveys_follow_effort_and_detection_and_not_suitability(run, example, tmp_path):
    truth = make(run, example, tmp_path, PREVALENCE=0.5, BREADTH="wide")

    def survey(**settings):
        return read_csv(
            run("sdm:samplespecies", RANGE=truth["RANGE"], **settings, OUTPUT=tmp_path / "s.csv")[
                "OUTPUT"
            ]
        )

    plain, chances = survey(COUNT=1000), read_raster(truth["OUTPUT"])
    assert values_at(truth["RANGE"], plain).tolist() == [1] * 1000
    assert values_at(truth["OUTPUT"], plain).mean() == pytest.approx(
        chances[read_raster(truth["RANGE"]) == 1].mean(), abs=0.02
    )
    assert len(survey(COUNT=1000, DETECTION=0.6)) == pytest.approx(600, abs=45)
    assert column(survey(COUNT=1000, ERROR_RATE=0.2), "truth").mean() == pytest.approx(
        0.89, abs=0.03
    )
    both = survey(COUNT=2000, SURVEY="presence-absence", DETECTION=0.5)
    assert [column(both, key).mean() for key in ("truth", "presence")] == pytest.approx(
        [0.5, 0.25], abs=0.03
    )
    west = write_box(tmp_path / "west.geojson", (-32, -28, -30, -24))
    assert (column(survey(REGION=west), "x") < -30).mean() > 0.9 > (column(plain, "x") < -30).mean()
    effort = write_raster(
        tmp_path / "effort.tif", np.tile(np.arange(120.0) >= 60, (120, 1)) * 1.0, **ISLAND
    )
    assert column(survey(BIAS=effort), "x").min() > -30
    with pytest.raises(Refused, match="only 0 and 1"):
        run("sdm:samplespecies", RANGE=truth["OUTPUT"], OUTPUT=tmp_path / "s.csv")


def experiment(run, example, tmp_path, **settings):
    results = run(
        "sdm:experiment",
        **{"PREDICTORS": example.predictors, **SMALL, "OUTPUT": tmp_path / "o.csv", **settings},
    )
    return results, read_csv(results["OUTPUT"])


def test_every_factor_is_crossed_and_counted_beforehand(run, example, tmp_path):
    areas = write_box(tmp_path / "areas.geojson", (-32, -28, -30, -24), (-32, -28, -28, -24))
    design = {
        "SPECIES_COUNT": 1,
        "PREVALENCES": "0.5",
        "TRAINING_AREAS": areas,
        "BIAS": example.predictors[1],
        "METHODS": "random",
        "COUNTS": "300,2x",
        "WEIGHTINGS": "weighted,unweighted",
        "PREDICTOR_SETS": "all; rainfall; pca:2",
        "MODELS": "GLM,BIOCLIM",
        "MODELS_AS": "both",
        "VARIANTS": "line: MODELS=GLM GLM_DEGREE=1",
    }
    planned, blank = experiment(
        run, example, tmp_path, **design, COUNT_ONLY=True, REPORT=tmp_path / "r.html"
    )
    assert planned["FITS"] == len(blank) == 2 * 2 * 2 * 2 * 3 * 4
    assert "REPORT" not in planned and not blank[0]["tss"]
    results, rows = experiment(run, example, tmp_path, **design, REPORT=tmp_path / "r.html")
    assert results.log.index("has 192 fits") > 0 and not any(row["failure"] for row in rows)
    assert len({row["d"] for row in rows if row["model"] == "GLM"}) == 48
    assert column(rows, "tss") == pytest.approx(
        1 - column(rows, "omission") - column(rows, "commission")
    )
    assert (tmp_path / "r.html").read_text().count("<figure") == 6


def test_the_tests_agree_with_scipy_and_statsmodels(run, example, tmp_path):
    _, rows = experiment(
        run, example, tmp_path, METHODS="auto,random,sre", TESTS=tmp_path / "t.csv"
    )
    found = [row for row in read_csv(tmp_path / "t.csv") if row["factor"] == "method"]
    esp = [
        column([row for row in rows if row["method"] == own], "esp")
        for own in ("auto", "random", "sre")
    ]
    pairs = [(esp[0], esp[1]), (esp[0], esp[2]), (esp[1], esp[2])]
    for name, theirs in (
        ("t", [stats.ttest_rel(*own) for own in pairs]),
        ("Wilcoxon", [stats.wilcoxon(*own) for own in pairs]),
        ("ANOVA", [stats.f_oneway(*esp)]),
    ):
        ours = column(
            [row for row in found if (row["score"], row["test"]) == ("esp", name)], "p_holm"
        )
        assert ours == pytest.approx(
            multipletests([own.pvalue for own in theirs], method="holm")[1]
        )
    level = next(
        row
        for row in found
        if (row["first"], row["second"], row["test"]) == ("auto", "level 0.7", "t")
    )
    assert float(level["p"]) == pytest.approx(
        stats.ttest_1samp(column(rows[::3], "auc"), 0.7).pvalue
    )


def test_an_interrupted_experiment_resumes_but_never_from_other_inputs(
    run, example, tmp_path, monkeypatch
):
    _, expected = experiment(run, example, tmp_path, METHODS="random")
    with pytest.raises(Refused, match="Cancelled"):
        experiment(run, example, tmp_path, METHODS="random", cancel_at=55)
    assert "Resuming" not in experiment(run, example, tmp_path, METHODS="random", SEED=2)[0].log
    redone, real = [], Experiment._rows
    monkeypatch.setattr(Experiment, "_rows", lambda *given: redone.append(1) or real(*given))
    results, rows = experiment(run, example, tmp_path, METHODS="random")
    assert (rows, len(redone)) == (expected, 2)
    assert "Resuming: 4 of 6" in results.log


def test_real_records_are_scored_on_cells_that_trained_nothing(run, example, tmp_path):
    real = {
        "PRESENCES": example.records,
        "SAMPLE_SIZES": "0",
        "METHODS": "random",
        "MODELS": "DOMAIN",
    }
    with pytest.raises(Refused, match="no independent presences"):
        experiment(run, example, tmp_path, **real, TEST_RECORDS=example.records)
    north, south = (write_box(tmp_path / f"{y}.geojson", (-32, y, -28, y + 2)) for y in (-26, -28))
    _, rows = experiment(
        run,
        example,
        tmp_path,
        **real,
        TEST_RECORDS=example.records,
        TRAINING_AREAS=north,
        TEST_AREA=south,
    )
    assert 0.6 < float(rows[0]["auc"]) < 0.97 and not rows[0]["esp"]
    _, rows = experiment(
        run, example, tmp_path, **{**real, "REPLICATES": 3, "SAMPLE_SIZES": "50,500"}
    )
    assert [bool(row["failure"]) for row in rows] == [False, True] * 3


def test_the_adaptive_threshold_prices_area_high_for_a_rare_species_and_low_for_a_common_one():
    background = stats.norm.ppf(np.linspace(0.0001, 0.9999, 9999))
    # Two unit normals a distance d apart have a likelihood ratio r at d/2 + ln(r)/d.
    for apart, price in ((2.5, 1.11), (0.6, 0.61)):
        found = adaptive_threshold(background[::5] + apart, background)
        assert found == pytest.approx(apart / 2 + np.log(price) / apart, abs=0.06)
    assert adaptive_threshold(np.full(9, 50.0), background) > background[-30]


def test_auto_keeps_some_similar_cells_and_says_which_range_rule_it_used(run, island, tmp_path):
    surface = run("sdm:reliability", **island, OUTPUT=tmp_path / "r.tif")["OUTPUT"]
    points = run(
        "sdm:pseudoabsences", **island, RELIABILITY_THRESHOLD=0.6, OUTPUT=tmp_path / "a.csv"
    )["OUTPUT"]
    kept = (values_at(surface, read_csv(points)) < 0.6).sum() / (read_raster(surface) < 0.6).sum()
    assert kept == pytest.approx(0.15, abs=0.02)
    fit = {
        **island,
        "ABSENCES": points,
        "MODELS": "GLM",
        "VALIDATION": "none",
        "MODEL": tmp_path / "m.sdm",
    }
    default, adaptive, best = (
        run("sdm:fit", **fit, RANGE_RULE=own)["RANGE_THRESHOLD"]
        for own in ("auto", "adaptive", "max-tss")
    )
    assert default == adaptive != best
