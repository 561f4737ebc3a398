"""Loads the checkout as `sdm_workbench`, and starts a real QGIS for the tests that need one."""

import os
from pathlib import Path

import pytest
from headless import Headless
from hypothesis import HealthCheck, settings
from plugin import import_checkout, start_qgis

import_checkout()

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def qgis_app():
    return start_qgis()


@pytest.fixture(scope="session")
def run(qgis_app):
    """Runs an algorithm through the registry, as a model or a background task would."""
    from runner import run_algorithm

    return run_algorithm


@pytest.fixture(scope="session")
def headless(tmp_path_factory):
    return Headless.with_checkout(tmp_path_factory.mktemp("profile"))


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    from sdm_workbench.sdm_plugin.example import write_example

    return write_example(tmp_path_factory.mktemp("island"), side=120)


@pytest.fixture
def island(example):
    return {"PRESENCES": example.records, "PREDICTORS": example.predictors}


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("SDM_DATA", "unset"))
    if not (folder / "americas").is_dir():
        pytest.skip("set SDM_DATA to the folder of real data")
    return folder


@pytest.fixture
def job():
    from sdm_workbench.sdm_plugin.job import Job

    return Job()
