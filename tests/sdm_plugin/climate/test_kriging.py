import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sdm_workbench.sdm_plugin.climate.kriging import Surfaces, fit_variogram
from sdm_workbench.sdm_plugin.climate.lapse import LapseRates
from sdm_workbench.sdm_plugin.climate.patches import distances_km, patches, places_km
from sdm_workbench.sdm_plugin.job import Job
from sdm_workbench.sdm_plugin.rasters.crs import WGS84, Crs
from sdm_workbench.sdm_plugin.rasters.grid import Grid, Window
from sdm_workbench.sdm_plugin.rasters.stack import Tile

PLANE = Crs("EPSG:3857")
GRIDS = {
    "plane": Grid(PLANE, (-20_500, 1000, 0, 120_500, 0, -1000), 141, 141),
    "thin cells": Grid(PLANE, (0, 1000, 0, 0, 0, -30), 600, 200),
    "30 seconds": Grid(WGS84, (-109, 1 / 120, 0, 41, 0, -1 / 120), 400, 300),
    "globe": Grid(WGS84, (-180, 0.5, 0, 90, 0, -0.5), 720, 360),
}


def mapped(surfaces, grid, window=None, valid=None):
    """(fields, rows, columns) of the first surfaces."""
    window = window or Window(0, 0, grid.width, grid.height)
    valid = np.full((window.height, window.width), True) if valid is None else valid
    tile = Tile(grid, window, valid, [], [], [])
    result = np.full((len(surfaces.weights), valid.size), np.nan)
    for patch in patches(tile, Job()):
        result[:, tile.places[patch.indices]] = surfaces.on(patch)[:, 0]
    return result.reshape(-1, *valid.shape)


def semivariance(variogram, distance):
    scaled = distance / variogram.range_km
    shape = {
        "exponential": 1 - np.exp(-3 * scaled),
        "spherical": np.where(scaled < 1, 1.5 * scaled - 0.5 * scaled**3, 1),
    }[variogram.model]
    return np.where(distance > 0, variogram.nugget + variogram.partial_sill * shape, 0)


def textbook(sites, values, variogram, places):
    """The primal system, with weights for each place."""
    sites, values = sites[~np.isnan(values)], values[~np.isnan(values)]
    system = np.ones((len(sites) + 1,) * 2)
    system[:-1, :-1] = semivariance(variogram, np.linalg.norm(sites[:, None] - sites, axis=2))
    system[-1, -1] = 0
    apart = np.linalg.norm(sites[:, None] - places, axis=2)
    targets = np.vstack([semivariance(variogram, apart), np.ones(len(places))])
    return values @ np.linalg.solve(system, targets)[:-1]


def network(seed, count=30):
    rng = np.random.default_rng(seed)
    sites = rng.uniform(0, 100, (count, 2))
    values = np.sin(sites.T / 20) + rng.normal(0, 0.2, (2, count))
    values[rng.random(values.shape) < 0.15] = np.nan
    return rng, sites, values


@given(st.integers(0, 1000), st.sampled_from(["exponential", "spherical"]))
def test_estimates_and_left_out_errors_equal_the_textbook_system(seed, model):
    rng, sites, values = network(seed)
    sites[:2] = [[10, 20], [70, 50]]  # the centres of cells
    surfaces = Surfaces.fit(sites, values[:, None], model, Job())
    places = np.r_[rng.integers(-20, 120, (3, 2)), sites[:2]].astype(int)
    found = mapped(surfaces, GRIDS["plane"])[:, 120 - places[:, 1], 20 + places[:, 0]]
    for own, variogram, row, errors in zip(values, surfaces.variograms, found, surfaces.errors):
        np.testing.assert_allclose(row, textbook(sites, own, variogram, places), atol=1e-5)
        left_out = own[0] - textbook(sites[1:], own[1:], variogram, sites[:1])
        np.testing.assert_allclose(errors[0, 0], left_out, atol=1e-5)


def scattered_over(grid, model):
    """Fields from smooth to pure noise, at sites of which some are close pairs."""
    rng = np.random.default_rng(5)
    column, row = rng.random((2, 120))
    column[:10], row[:10] = column[10:20] + 1e-3, row[10:20]
    sites = places_km(grid.crs, *grid.coordinates(column * grid.width, row * grid.height))
    waves = [np.sin(pace * column) * np.cos(pace * row) for pace in (1, 4, 6, 8, 11, 16, 30)]
    values = np.array([*waves, rng.normal(size=120)])
    values[rng.random(values.shape) < 0.1] = np.nan
    return Surfaces.fit(sites, values[:, None], model, Job()), values


@pytest.mark.parametrize("model", ["exponential", "spherical"])
@pytest.mark.parametrize("grid", GRIDS.values(), ids=GRIDS)
def test_interpolating_far_sites_errs_by_under_a_millionth_of_the_spread(grid, model):
    surfaces, values = scattered_over(grid, model)
    cells = np.arange(0, grid.size, 23)
    places = places_km(grid.crs, *grid.centres(cells))
    fields = zip(mapped(surfaces, grid), values, surfaces.variograms, surfaces.nuggets)
    for found, own, variogram, nugget in fields:
        solved = variogram._replace(nugget=nugget, partial_sill=1)
        expected = textbook(surfaces.sites, own, solved, places)
        assert np.abs(found.ravel()[cells] - expected).max() < 1e-6 * np.nanstd(own)


def test_a_cells_value_depends_on_neither_tile_nor_extent_nor_gaps():
    grid, window = GRIDS["30 seconds"], Window(37, 101, 150, 70)
    surfaces, _ = scattered_over(grid, "exponential")
    valid = np.random.default_rng(1).random((70, 150)) < 0.5
    expected = np.where(valid, mapped(surfaces, grid)[:, 101:171, 37:187], np.nan)
    for found in (
        mapped(surfaces, grid, window, valid),
        mapped(surfaces, grid.crop(window), None, valid),
    ):
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-11)


def test_a_simulated_variogram_is_recovered():
    rng = np.random.default_rng(1)
    sites = rng.uniform(0, 100, (600, 2))
    apart = distances_km(sites, sites)
    factor = np.linalg.cholesky(4 * np.exp(-3 * apart / 20) + np.eye(600))
    ranges = np.geomspace(2, 200, 30)
    fits = [
        fit_variogram("exponential", apart, factor @ rng.normal(size=600), ranges) for _ in range(9)
    ]
    assert np.median([fit[1:] for fit in fits], axis=0) == pytest.approx([1, 4, 20], rel=0.3)


def test_a_constant_field_stays_constant():
    _, sites, _ = network(0)
    surfaces = Surfaces.fit(sites, np.full((1, 1, 30), 7.0), "exponential", Job())
    np.testing.assert_allclose(mapped(surfaces, GRIDS["plane"]), 7)


@given(st.integers(0, 1000))
def test_lapse_rates_are_regressions_on_the_nearest_twelve_with_data(seed):
    rng, sites, values = network(seed)
    heights = np.where(np.isnan(values), np.nan, rng.uniform(0, 3000, 30))
    rates, places = LapseRates(sites, values, heights, 12), rng.uniform(40, 60, (4, 2))

    def slope(field, place, skip):
        order = np.argsort(np.linalg.norm(sites - place, axis=1))[skip:]
        near = order[~np.isnan(values[field, order])][:12]
        return np.polyfit(heights[field, near], values[field, near], 1)[0]

    expected = [[slope(field, place, 0) for place in places] for field in (0, 1)]
    np.testing.assert_allclose(rates.at(places), expected, atol=1e-12)
    expected = [[slope(field, site, 1) for site in sites] for field in (0, 1)]
    np.testing.assert_allclose(rates.left_out(), expected, atol=1e-12)


@pytest.mark.parametrize("nearest", [5, 12, 500])
@pytest.mark.parametrize("cell", [1 / 64, 1 / 8, 2])
def test_lapse_rates_over_a_patch_count_stations_that_tie(nearest, cell):
    rng = np.random.default_rng(2)
    sites = np.mgrid[-60:70:10, -60:70:10].reshape(2, -1).T.astype(float)
    places = np.mgrid[-32:32, -32:32].reshape(2, -1).T * cell
    values = rng.normal(size=(3, len(sites)))
    values[rng.random(values.shape) < [[0], [0.2], [0.9]]] = np.nan
    heights = np.where(np.isnan(values), np.nan, rng.uniform(0, 3000, len(sites)))
    found = LapseRates(sites, values, heights, nearest).at(places)
    for rates, own, height in zip(found, values, heights):
        has = np.flatnonzero(~np.isnan(own))
        for rate, place in zip(rates[::13], places[::13]):
            apart = np.linalg.norm(sites[has] - place, axis=1)
            near = has[apart <= np.sort(apart)[:nearest][-1]]
            assert rate == pytest.approx(np.polyfit(height[near], own[near], 1)[0], abs=1e-12)


def test_stations_on_level_ground_take_the_whole_networks_rate():
    sites = np.c_[np.r_[0:12, 100:112], np.zeros(24)]
    heights = np.r_[np.arange(12) % 2, np.linspace(500, 3000, 12)]
    values = -0.006 * heights + np.r_[np.arange(12) % 2, np.zeros(12)]
    rate = LapseRates(sites, values[None], heights[None], 12).at(sites[:1])
    assert rate[0, 0] == pytest.approx(np.polyfit(heights, values, 1)[0])
