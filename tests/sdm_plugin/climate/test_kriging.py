import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sdm_workbench.sdm_plugin.climate.kriging import Surfaces, distances_km, fit_variogram
from sdm_workbench.sdm_plugin.climate.lapse import LapseRates
from sdm_workbench.sdm_plugin.job import Job


def semivariance(variogram, distance):
    scaled = distance / variogram.range_km
    shape = {
        "exponential": 1 - np.exp(-3 * scaled),
        "spherical": np.where(scaled < 1, 1.5 * scaled - 0.5 * scaled**3, 1),
    }[variogram.model]
    return np.where(distance > 0, variogram.nugget + variogram.partial_sill * shape, 0)


def textbook(sites, values, variogram, place):
    """The primal system, solved afresh for one place."""
    sites, values = sites[~np.isnan(values)], values[~np.isnan(values)]
    system = np.ones((len(sites) + 1,) * 2)
    system[:-1, :-1] = semivariance(variogram, np.linalg.norm(sites[:, None] - sites, axis=2))
    system[-1, -1] = 0
    target = np.r_[semivariance(variogram, np.linalg.norm(sites - place, axis=1)), 1]
    return np.linalg.solve(system, target)[:-1] @ values


def network(seed, count=30):
    rng = np.random.default_rng(seed)
    sites = rng.uniform(0, 100, (count, 2))
    values = np.sin(sites.T / 20) + rng.normal(0, 0.2, (2, count))
    values[rng.random(values.shape) < 0.15] = np.nan
    return rng, sites, values


@given(st.integers(0, 1000), st.sampled_from(["exponential", "spherical"]))
def test_estimates_and_left_out_errors_equal_the_textbook_system(seed, model):
    rng, sites, values = network(seed)
    surfaces = Surfaces.fit(sites, values[:, None], model, Job())
    places = np.r_[rng.uniform(-20, 120, (3, 2)), sites[:2]]
    found = surfaces.at(distances_km(sites, places))[:, 0]
    for own, variogram, row, errors in zip(values, surfaces.variograms, found, surfaces.errors):
        expected = [textbook(sites, own, variogram, place) for place in places]
        np.testing.assert_allclose(row, expected, atol=1e-5)
        left_out = own[0] - textbook(sites[1:], own[1:], variogram, sites[0])
        np.testing.assert_allclose(errors[0, 0], left_out, atol=1e-5)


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
    np.testing.assert_allclose(surfaces.at(distances_km(sites, sites + 3)), 7)


@given(st.integers(0, 1000))
def test_lapse_rates_are_regressions_on_the_nearest_twelve_with_data(seed):
    rng, sites, values = network(seed)
    heights = np.where(np.isnan(values), np.nan, rng.uniform(0, 3000, 30))
    rates, places = LapseRates(values, heights, 12), rng.uniform(40, 60, (4, 2))

    def slope(field, place, skip):
        order = np.argsort(np.linalg.norm(sites - place, axis=1))[skip:]
        near = order[~np.isnan(values[field, order])][:12]
        return np.polyfit(heights[field, near], values[field, near], 1)[0]

    expected = [[slope(field, place, 0) for place in places] for field in (0, 1)]
    np.testing.assert_allclose(rates.at(distances_km(sites, places)), expected, atol=1e-12)
    expected = [[slope(field, site, 1) for site in sites] for field in (0, 1)]
    np.testing.assert_allclose(rates.left_out(distances_km(sites, sites)), expected, atol=1e-12)


def test_stations_on_level_ground_take_the_whole_networks_rate():
    sites = np.c_[np.r_[0:12, 100:112], np.zeros(24)]
    heights = np.r_[np.arange(12) % 2, np.linspace(500, 3000, 12)]
    values = -0.006 * heights + np.r_[np.arange(12) % 2, np.zeros(12)]
    rate = LapseRates(values[None], heights[None], 12).at(distances_km(sites, sites[:1]))
    assert rate[0, 0] == pytest.approx(np.polyfit(heights, values, 1)[0])
