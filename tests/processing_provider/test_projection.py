import numpy as np
import pytest
from helpers import column, read_csv, read_raster, write_csv, write_raster
from runner import Refused

SIDE = 60
GRID = {"origin": (10, 50), "cell": 0.1}
NORTH, EAST = np.mgrid[1 : 0 : SIDE * 1j, 0 : 1 : SIDE * 1j]
NOW = {
    "bio1": 220 - 160 * NORTH + 20 * EAST,  # tenths of a degree
    "bio12": 300 + 1200 * EAST**2 + 100 * NORTH,
    "soil": 6 + np.sin(9 * EAST) * np.cos(7 * NORTH),
    "cover": 1.0 + (np.arange(SIDE) // 5 % 2) + 0 * NORTH,
}


def rasters(folder, **layers):
    return [
        write_raster(folder / f"{name}.tif", values.astype("float32"), **GRID)
        for name, values in layers.items()
    ]


@pytest.fixture(scope="module")
def trained(run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    files = dict(zip(NOW, rasters(folder, **NOW)))
    x, y = np.random.default_rng(0).normal((13, 47), 0.8, (80, 2)).T
    model = folder / "model.sdm"
    run(
        "sdm:workflow",
        PRESENCES=write_csv(folder / "records.csv", lon=x, lat=y),
        PREDICTORS=[files[name] for name in ("bio1", "bio12", "soil")],
        CATEGORICAL=[files["cover"]],
        METHOD="random",
        VALIDATION="none",
        MODEL=model,
        OUTPUT=folder / "map.tif",
    )
    return {**files, "model": model, "map": read_raster(folder / "map.tif")}


@pytest.fixture
def project(run, trained, tmp_path):
    def project(predictors, algorithm="sdm:predict", **more):
        static = [trained["soil"], trained["cover"]]
        defaults = {"MODEL": trained["model"], "STATIC": static, "OUTPUT": tmp_path / "out.tif"}
        return run(algorithm, PREDICTORS=predictors, **{**defaults, **more})

    return project


@pytest.mark.parametrize(
    "names",
    [
        ("wc2.1_2.5m_bio_1", "wc2.1_2.5m_bio_12"),
        ("CHELSA_bio1_1981-2010_V.2.1", "CHELSA_bio12_1981-2010_V.2.1"),
        ("CHELSA_gfdl-esm4_ssp126_bio01_2041-2070", "CHELSA_gfdl-esm4_ssp126_bio12_2041-2070"),
        ("CHELSA_bio10_01", "CHELSA_bio10_12"),
        ("cc85bi701", "cc85bi7012"),
        ("BIO_01", "Bio 12"),
    ],
)
def test_providers_spellings_give_the_same_map(project, trained, tmp_path, names):
    files = rasters(tmp_path, **dict(zip(names, (NOW["bio1"], NOW["bio12"]))))
    np.testing.assert_array_equal(read_raster(project(files[::-1])["OUTPUT"]), trained["map"])


def test_band_n_of_a_worldclim_future_is_bio_n(project, trained, tmp_path):
    bands = np.ones((19, SIDE, SIDE), "float32")
    bands[0], bands[11] = NOW["bio1"], NOW["bio12"]
    path = tmp_path / "wc2.1_2.5m_bioc_ACCESS-CM2_ssp245_2041-2060.tif"
    write_raster(path, bands, nodata=np.nan, names=[f"layer{19 - n}" for n in range(19)], **GRID)
    np.testing.assert_array_equal(read_raster(project([path])["OUTPUT"]), trained["map"])


def test_unnamed_bands_are_never_matched_by_position(project, trained, tmp_path):
    path = write_raster(tmp_path / "bio.tif", np.array([NOW["bio1"]] * 12), **GRID)
    with pytest.raises(Refused, match="needs bio1, bio12, but"):
        project([path])
    write_raster(path, np.float32([NOW["bio1"], NOW["bio12"]]), names=["bio_1", "bio_12"], **GRID)
    np.testing.assert_array_equal(read_raster(project([path])["OUTPUT"]), trained["map"])


def test_other_names_need_a_mapping(project, trained, tmp_path):
    files = rasters(tmp_path, heat=NOW["bio1"], rain=NOW["bio12"])
    with pytest.raises(Refused, match="needs bio1, bio12.*MAPPING"):
        project(files)
    with pytest.raises(Refused, match="names the raster 'snow'"):
        project(files, MAPPING="bio1=heat,bio12=snow")
    with pytest.raises(Refused, match="MAPPING holds 'heat=bio1'"):
        project(files, MAPPING="heat=bio1")
    result = project(files, MAPPING="BIO12 = rain.tif; bio1=heat")
    np.testing.assert_array_equal(read_raster(result["OUTPUT"]), trained["map"])


def test_two_rasters_for_one_predictor_are_refused(project, trained, tmp_path):
    files = rasters(tmp_path, bio1_2050=NOW["bio1"], bio1_2070=NOW["bio1"])
    with pytest.raises(Refused, match="which raster is bio1: bio1_2050.*bio1_2070"):
        project([*files, trained["bio12"]])


def test_static_layers_fill_only_what_is_missing(project, trained, tmp_path):
    warmer = rasters(tmp_path, bio1=NOW["bio1"] + 40)
    with pytest.raises(Refused, match="needs bio12, cover, soil.*STATIC"):
        project(warmer, STATIC=None)
    result = project(warmer, STATIC=[trained[name] for name in NOW])
    assert "bio12 is held constant" in result.log and "bio1 is held" not in result.log
    assert np.abs(read_raster(result["OUTPUT"]) - trained["map"]).max() > 0.2


def test_other_units_stop_the_run_unless_overridden(project, trained, tmp_path):
    files = [*rasters(tmp_path, bio1=NOW["bio1"] / 10 + 3), trained["bio12"]]
    with pytest.raises(Refused, match="bio1 ran from 60 to 240 .* from 9 to 27 .*CHECK_UNITS"):
        project(files)
    assert not (tmp_path / "out.tif").exists()
    assert project(files, CHECK_UNITS=False)["EXTRAPOLATED_SHARE"] == pytest.approx(1)


def test_warming_keeps_the_threshold_and_extrapolates_more(project, trained, tmp_path):
    now = project([trained["bio1"], trained["bio12"]])
    files = rasters(tmp_path, bio1=NOW["bio1"] + 80, bio12=NOW["bio12"] * 0.7)
    outputs = {key: tmp_path / f"{key}.tif" for key in ("MESS", "MOST_DISSIMILAR")}
    then = project(files, **outputs)
    assert then["RANGE_THRESHOLD"] == now["RANGE_THRESHOLD"]
    assert then["EXTRAPOLATED_SHARE"] > now["EXTRAPOLATED_SHARE"]
    weights = np.cos(np.radians(49.95 - 0.1 * np.arange(SIDE)))[:, None] + 0 * EAST
    share = np.average(read_raster(outputs["MESS"]) < 0, weights=weights)
    assert then["EXTRAPOLATED_SHARE"] == pytest.approx(share, abs=1e-3)
    assert read_raster(outputs["MOST_DISSIMILAR"])[-1, SIDE // 2] == 1
    assert (
        'value="1" color="#0072b2" label="bio1"' in (tmp_path / "MOST_DISSIMILAR.qml").read_text()
    )
    wider = project(files, MESS_REFERENCE="all")
    assert wider["EXTRAPOLATED_SHARE"] < then["EXTRAPOLATED_SHARE"]


def test_an_unseen_class_is_nodata_and_reported(project, trained, tmp_path):
    cover = np.where(NORTH > 0.9, 7, NOW["cover"])
    result = project([trained["bio1"], trained["bio12"], *rasters(tmp_path, cover=cover)])
    np.testing.assert_array_equal(np.isnan(read_raster(result["OUTPUT"])), cover == 7)
    assert "cover=7 (28," in result.log


def test_the_matching_table_shows_problems_without_stopping(project, trained, tmp_path):
    files = rasters(tmp_path, bio_01=NOW["bio1"] / 10, rain=NOW["bio12"])
    result = project(
        files,
        "sdm:matchpredictors",
        STATIC=[trained["soil"]],
        MAPPING="bio12=rain",
        OUTPUT=tmp_path / "table.csv",
    )
    rows = read_csv(result["OUTPUT"])
    assert [(row["predictor"], row["raster"], row["status"]) for row in rows] == [
        ("bio1", "bio_01", "units"),
        ("bio12", "rain", "mapped"),
        ("cover", "", "missing"),
        ("soil", "soil", "static"),
    ]
    assert (column(rows, "training_max")[0], column(rows, "raster_max")[0]) == (240, 24)
    assert (result["PROBLEMS"], result["RASTER_NAMES"]) == (2, "bio_01\nrain\nsoil")


def test_mess_matches_dismo(run, data, tmp_path):
    folder = data / "americas"
    names = ["bio1", "bio5", "bio6", "bio8", "bio12", "bio16", "bio17"]
    run(
        "sdm:fittable",
        PRESENCES=folder / "reference/presences.csv",
        ABSENCES=folder / "reference/background.csv",
        FIELDS=names,
        VALIDATION="none",
        MODEL=tmp_path / "model.sdm",
    )
    result = run(
        "sdm:predict",
        MODEL=tmp_path / "model.sdm",
        PREDICTORS=[folder / f"{name}.tif" for name in names],
        OUTPUT=tmp_path / "map.tif",
        MESS=tmp_path / "mess.tif",
    )
    rows = read_csv(folder / "reference/predictions.csv")
    down, across = (40 - column(rows, "y")) // 0.5, (column(rows, "x") + 125) // 0.5
    found = read_raster(result["MESS"])[down.astype(int), across.astype(int)]
    np.testing.assert_allclose(found, column(rows, "mess"), rtol=1e-6, atol=1e-5)


def test_scenarios_give_what_single_runs_give(run, project, trained, tmp_path):
    warming = {"A/ssp126/2050": 10, "B/ssp126/2050": 20, "A/ssp585/2050": 35, "B/ssp585/2050": 50}
    futures = {
        name: rasters(tmp_path / name, bio1=NOW["bio1"] + rise, bio12=NOW["bio12"])
        for name, rise in warming.items()
    }
    maps = tmp_path / "maps"
    result = project(
        [trained["bio1"], trained["bio12"]],
        "sdm:scenarios",
        FUTURES=sum(futures.values(), []),
        OUTPUT=tmp_path / "agreement.tif",
        FOLDER=maps,
        TABLE=tmp_path / "table.csv",
        REPORT=tmp_path / "report.html",
    )
    rows, ranges = read_csv(result["TABLE"]), []
    assert [f"{r['climate_model']}/{r['pathway']}/{r['period']}" for r in rows] == list(warming)
    for row, files in zip(rows, futures.values()):
        single = project(files, RANGE=tmp_path / "range.tif")
        own = read_raster(maps / f"{row['scenario']}_suitability.tif")
        np.testing.assert_array_equal(own, read_raster(single["OUTPUT"]))
        ranges.append(read_raster(single["RANGE"]))
        pair = {"CURRENT": maps / "current_range.tif", "FUTURE": single["RANGE"]}
        change = run("sdm:rangechange", **pair, OUTPUT=tmp_path / "change.tif")
        assert float(row["lost_km2"]) == pytest.approx(change["LOST_KM2"]) and change["LOST_KM2"]
    expected = [np.mean(part, axis=0) for part in (ranges, ranges[:2], ranges[2:])]
    np.testing.assert_array_equal(read_raster(result["OUTPUT"]), expected)
    assert (np.diff(column(rows, "northward_shift_km")) > 0).all()
    assert 'id="scenarios"' in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_one_bad_scenario_is_named_before_any_is_mapped(project, trained, tmp_path):
    good = rasters(tmp_path / "good", bio1=NOW["bio1"], bio12=NOW["bio12"])
    bad = rasters(tmp_path / "whole", bio1=NOW["bio1"] / 10, bio12=NOW["bio12"])
    with pytest.raises(Refused, match="whole: The rasters seem to be in other units"):
        project(good, "sdm:scenarios", FUTURES=good + bad, FOLDER=tmp_path / "maps")
    assert not list(tmp_path.glob("maps/*"))


def test_the_wolverine_moves_north(run, data, tmp_path):
    world, model = data / "world", tmp_path / "model.sdm"
    now, then = (list((world / when).glob("*.tif")) for when in ("current", "future"))
    records = {"PRESENCES": world / "mammals.csv", "STATUS_FIELD": "GuloGulo"}
    run("sdm:fit", **records, PREDICTORS=now, VALIDATION="none", MODEL=model)
    for name, files in (("now", now), ("then", then)):
        outputs = {"OUTPUT": tmp_path / "map.tif", "RANGE": tmp_path / f"{name}.tif"}
        run("sdm:predict", MODEL=model, PREDICTORS=files, **outputs)
    pair = {"CURRENT": tmp_path / "now.tif", "FUTURE": tmp_path / "then.tif"}
    change = run("sdm:rangechange", **pair, OUTPUT=tmp_path / "change.tif")
    assert change["LOST_KM2"] > change["GAINED_KM2"] and change["NORTHWARD_SHIFT_KM"] > 50
    assert change["UNCOMPARED_KM2"] > change["UNCOMPARED_RANGE_KM2"] > 0
