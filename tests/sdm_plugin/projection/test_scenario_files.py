from itertools import product

import numpy as np
from helpers import write_raster
from sdm_workbench.sdm_plugin.projection.scenario_files import group_scenarios
from sdm_workbench.sdm_plugin.rasters.layers import RasterFile, bands_of

FUTURES = list(product(("ACCESS-CM2", "MIROC6"), ("ssp126", "ssp585"), ("2041-2060", "2081-2100")))


def grouped(folder, names, bands=1):
    paths = [write_raster(folder / f"{name}.tif", np.ones((bands, 1, 1))) for name in names]
    return group_scenarios([layer for path in paths for layer in bands_of(RasterFile(str(path)))])


def described(scenarios):
    return sorted((s.climate_model, s.pathway, s.period, len(s.layers)) for s in scenarios)


def test_worldclim_has_a_file_for_each_scenario(tmp_path):
    found = grouped(tmp_path, ["wc2.1_2.5m_bioc_{}_{}_{}".format(*own) for own in FUTURES], 19)
    assert described(found) == [(*own, 19) for own in FUTURES]


def test_chelsa_has_a_file_for_each_variable(tmp_path):
    names = [f"CHELSA_bio{n}_{c}_{a}_{b}_V.2.1" for a, b, c in FUTURES for n in (1, 10, 12)]
    assert described(grouped(tmp_path, names)) == [(*own, 3) for own in FUTURES]


def test_nested_folders_name_their_scenarios(tmp_path):
    names = [f"{a}/{b}/{c}/layers/{name}" for a, b, c in FUTURES for name in ("bio1", "forest")]
    assert described(grouped(tmp_path, names)) == [(f"{a}_layers", b, c, 2) for a, b, c in FUTURES]


def test_a_lone_scenario_takes_its_folders_name(tmp_path):
    assert [s.name for s in grouped(tmp_path, ["未来/bio1", "未来/rain"])] == ["未来"]
