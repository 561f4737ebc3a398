import json
import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from headless import ROOT
from helpers import column, read_csv, read_raster, values_at, write_csv, write_raster
from runner import Refused
from scipy.spatial.distance import cdist, pdist
from sdm_workbench.sdm_plugin.batch import batch
from sdm_workbench.sdm_plugin.models.model_file import load_model

NAMES = ["Aus bus", "Aus cus", "../Aus dus", "树懒", "Aus eus"]
GLM = {"MODELS": "GLM", "COUNT": 500, "REPEATS": 1}


@pytest.fixture
def flora(example, tmp_path):
    """Five species from west to east, and one with too few records."""
    rows = sorted(read_csv(example.records), key=lambda row: float(row["longitude"]))
    names = [*np.repeat(NAMES, 30)[:-2], "Rara avis", "Rara avis"]
    records = write_csv(
        tmp_path / "flora.csv",
        species=names,
        lon=column(rows, "longitude"),
        lat=column(rows, "latitude"),
    )
    return {"PRESENCES": records, "PREDICTORS": example.predictors, **GLM}


def stamps(folder):
    return {path.parent.name: path.stat().st_mtime_ns for path in folder.glob("*/suitability.tif")}


def maps(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*.tif")}


def test_each_species_gets_what_its_own_workflow_would_give(run, flora, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "_SUMMED", 2)
    results = run(
        "sdm:batch",
        **flora,
        FOLDER=tmp_path / "out",
        SUMMARY=tmp_path / "s.csv",
        RICHNESS=tmp_path / "r.tif",
    )
    summary = {row["species"]: row for row in read_csv(tmp_path / "s.csv")}
    assert (results["MODELLED"], results["FAILED"]) == (5, 1)
    assert "2 usable cells" in summary["Rara avis"]["failure"]
    alone = run("sdm:workflow", **flora, SPECIES="Aus cus", OUTPUT=tmp_path / "alone.tif")
    np.testing.assert_array_equal(
        read_raster(tmp_path / "out" / "Aus_cus" / "suitability.tif"), read_raster(alone["OUTPUT"])
    )
    assert [float(summary["Aus cus"][key]) for key in ("auc", "range_km2")] == pytest.approx(
        [alone["AUC"], alone["RANGE_KM2"]]
    )
    ranges = [read_raster(path) for path in (tmp_path / "out").glob("*/range.tif")]
    assert len(ranges) == 5
    np.testing.assert_array_equal(read_raster(tmp_path / "r.tif"), sum(ranges))


def test_the_other_species_can_be_the_target_group(run, flora, tmp_path):
    run("sdm:batch", **flora, METHOD="random", OTHERS_AS_TARGET_GROUP=True, FOLDER=tmp_path / "out")
    model = load_model(tmp_path / "out" / "Aus_bus" / "model.sdm")
    others = [row for row in read_csv(flora["PRESENCES"]) if row["species"] != "Aus bus"]
    assert set(model.inputs[0].background) == set(
        values_at(flora["PREDICTORS"][1], others, "lon", "lat")
    )


def test_only_what_changed_is_redone(run, flora, example, tmp_path):
    out, rain = tmp_path / "out", read_raster(example.predictors[1])
    flora["PREDICTORS"] = [
        example.predictors[0],
        write_raster(tmp_path / "rain.tif", rain, (-32, -24), 4 / 120),
    ]

    def redone(**changes):
        before = stamps(out)
        run("sdm:batch", **{**flora, **changes}, FOLDER=out)
        return sorted(name for name, stamp in stamps(out).items() if stamp != before.get(name))

    assert len(redone()) == 5
    assert redone(THREADS=1) == []
    (out / "Aus_bus" / "range.tif").write_bytes(b"damaged")
    with flora["PRESENCES"].open("a") as file:
        file.write("Aus eus,-30.01,-26.01\n")
    assert redone() == ["Aus_bus", "Aus_eus"]
    write_raster(tmp_path / "rain.tif", rain**1.1, (-32, -24), 4 / 120)
    assert len(redone()) == 5
    assert len(redone(SEED=2)) == 5


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def many_species(example, tmp_path, count):
    rows, rng = read_csv(example.records), np.random.default_rng(0)
    picks = [rows[index] for _ in range(count) for index in rng.permutation(len(rows))[:25]]
    names = np.repeat([f"sp{number}" for number in range(count)], 25)
    records = write_csv(
        tmp_path / "many.csv",
        species=names,
        lon=column(picks, "longitude"),
        lat=column(picks, "latitude"),
    )
    return {"PRESENCES": records, "PREDICTORS": example.predictors, **GLM}


def test_a_killed_batch_resumes(headless, example, tmp_path):
    job = {**many_species(example, tmp_path, 30), "FOLDER": tmp_path / "out"}
    with subprocess.Popen(
        headless.command("sdm:batch", **job), env=headless.environment
    ) as process:
        wait_for(lambda: len(list(job["FOLDER"].glob("*/done.json"))) >= 3)
        process.kill()
    finished = {path.parent.name for path in job["FOLDER"].glob("*/done.json")}
    before = {name: stamp for name, stamp in stamps(job["FOLDER"]).items() if name in finished}
    assert 3 <= len(before) < 30
    assert headless.run("sdm:batch", **job)["MODELLED"] == 30
    assert before.items() <= stamps(job["FOLDER"]).items()
    assert not list(job["FOLDER"].glob(".sdm-*"))


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The engine as pip installs it from a wheel, and an environment that sees only that copy."""
    folder = tmp_path_factory.mktemp("pip")
    for name in ("sdm_plugin", "pyproject.toml", "LICENSE"):
        subprocess.run(["cp", "-r", ROOT / name, folder / name], check=True)
    pip("wheel", "-w", folder / "wheels", folder)
    pip("install", "--target", folder / "site", *folder.glob("wheels/*.whl"))
    return {**os.environ, "PYTHONPATH": str(folder / "site")}


def pip(action, *arguments):
    options = ["-q", "--no-deps", "--no-index", "--no-build-isolation"]
    subprocess.run([sys.executable, "-m", "pip", action, *options, *arguments], check=True)


def test_the_python_api_gives_the_workflows_map_without_qgis(run, installed, island, tmp_path):
    script = (
        "import json, sys\n"
        "sys.modules['qgis'] = None\n"
        "from sdm_plugin import api\n"
        "records, *rasters = sys.argv[1:]\n"
        "made = api.workflow(records, rasters, 'a.tif', model='m.sdm', report='r.html', "
        "models='GLM', count=500, repeats=1)\n"
        "api.predict('m.sdm', rasters, 'b.tif')\n"
        "print(json.dumps(made.scores))"
    )
    command = [sys.executable, "-c", script, island["PRESENCES"], *island["PREDICTORS"]]
    scores = json.loads(subprocess.check_output(command, env=installed, cwd=tmp_path))
    ours = run("sdm:workflow", **island, **GLM, OUTPUT=tmp_path / "c.tif")
    assert scores["AUC"] == ours["AUC"]
    assert len({(tmp_path / f"{name}.tif").read_bytes() for name in "abc"}) == 1
    assert "<svg" in (tmp_path / "r.html").read_text("utf-8")


def test_the_engine_installs_from_a_git_url(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    pip("install", "--target", tmp_path, f"git+{ROOT.as_uri()}")
    assert (tmp_path / "sdm_plugin" / "report" / "page.html").exists()
    assert not (tmp_path / "processing_provider").exists()


def free_address():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"tcp://127.0.0.1:{probe.getsockname()[1]}"


def test_dask_workers_give_the_same_results_even_if_one_is_killed(
    run, headless, installed, example, tmp_path
):
    job, address = (
        {**many_species(example, tmp_path, 16), "CATEGORICAL": [example.soil]},
        free_address(),
    )

    def start(program, *arguments):
        command = [
            sys.executable,
            "-m",
            f"distributed.cli.{program}",
            *arguments,
            "--host",
            "127.0.0.1",
        ]
        return subprocess.Popen(
            [*command, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
            env=installed,
            cwd=tmp_path,
        )

    processes = [start("dask_scheduler", "--port", address.rpartition(":")[2])]
    processes += [start("dask_worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        outputs = {"FOLDER": tmp_path / "dask", "SUMMARY": tmp_path / "dask.csv"}
        client = subprocess.Popen(
            headless.command("sdm:batch", **job, **outputs, SCHEDULER=address),
            env=headless.environment,
        )
        processes.append(client)
        wait_for(lambda: len(stamps(tmp_path / "dask")) >= 3 or client.poll() is not None)
        processes[1].kill()
        assert len(stamps(tmp_path / "dask")) < 16
        assert client.wait(120) == 0
    finally:
        for process in processes:
            process.kill()
            process.wait()
    run("sdm:batch", **job, FOLDER=tmp_path / "threads", SUMMARY=tmp_path / "threads.csv")
    assert maps(tmp_path / "dask") == maps(tmp_path / "threads") != {}
    assert read_csv(tmp_path / "dask.csv") == read_csv(tmp_path / "threads.csv")


def test_survey_sites_are_the_best_that_keep_their_distance(run, tmp_path):
    suitability, doubt = np.random.default_rng(0).random((2, 60, 600)).astype(np.float32)
    grid = {"origin": (4.0e6, 3.24e6), "cell": 1000, "epsg": 3035}
    rasters = {
        key: write_raster(tmp_path / f"{key}.tif", own, **grid)
        for key, own in (("SUITABILITY", suitability), ("UNCERTAINTY", doubt))
    }
    row, col = np.unravel_index(suitability.argmax(), suitability.shape)
    best = [[4.0e6 + 1000 * col + 500, 3.24e6 - 1000 * row - 500]]
    job = {
        "PRESENCES": write_csv(tmp_path / "p.csv", x=[best[0][0]], y=[best[0][1]]),
        "OUTPUT": tmp_path / "o.csv",
    }
    run("sdm:surveysites", **rasters, **job, COUNT=10, SPACING_KM=30)
    rows = read_csv(job["OUTPUT"])
    places = np.c_[column(rows, "x"), column(rows, "y")]
    assert min(pdist(places).min(), cdist(places, best).min()) > 29_900
    assert [row["reason"] for row in rows] == ["suitability", "disagreement"] * 5
    down, across = np.indices(suitability.shape)
    assert float(rows[0]["suitability"]) == pytest.approx(
        suitability[np.hypot(down - row, across - col) > 30].max()
    )
    assert column(rows[1::2], "uncertainty").min() > 0.99
    with pytest.raises(Refused, match="needs the UNCERTAINTY map"):
        run("sdm:surveysites", SUITABILITY=rasters["SUITABILITY"], **job, GOAL="disagreement")
