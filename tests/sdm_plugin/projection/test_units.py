import numpy as np
import pytest
from helpers import stack_of, whole, write_raster
from hypothesis import given
from hypothesis import strategies as st
from sdm_workbench.sdm_plugin.models.model import TrainingValues
from sdm_workbench.sdm_plugin.projection.units import Spread, raster_spreads, unit_problems

RNG = np.random.default_rng(0)
HEAT, RAIN = RNG.uniform(-4, 26, 500), RNG.gamma(3, 300, 500)


def suspects(**pairs):
    inputs = [TrainingValues(k, False, np.empty(0), a[:50], a) for k, (a, _) in pairs.items()]
    return set(unit_problems(inputs, {k: Spread.of(b) for k, (_, b) in pairs.items()}))


@pytest.mark.parametrize("name", ["bio1", "summer"])
@pytest.mark.parametrize(
    ("scale", "offset"), [(10, 0), (100, 0), (1, 273.15), (10, 2731.5), (1.8, 32)]
)
def test_other_temperature_units_are_noticed_either_way(name, scale, offset):
    rain = (RAIN, RAIN * 0.9)
    assert suspects(**{name: (HEAT, (HEAT + 3) * scale + offset)}, bio12=rain) == {name}
    assert suspects(**{name: (HEAT * scale + offset, HEAT + 3)}, bio12=rain) == {name}


@pytest.mark.parametrize("scale", [0.1, 1 / 25.4, 0.001, 1 / 31_536_000])
def test_other_precipitation_units_are_noticed(scale):
    assert suspects(bio1=(HEAT, HEAT + 3), bio12=(RAIN, RAIN * scale)) == {"bio12"}


@given(
    st.floats(-10, 10),
    st.floats(0.4, 2),
    st.floats(0.01, 1),
    st.sampled_from([1, 10]),
    st.floats(-20, 25),
)
def test_real_change_never_stops_a_run(warming, wetting, relief, unit, mean):
    now = mean + (HEAT - 11) * relief
    then = mean + warming + (HEAT - 11) * relief * 1.1
    pairs = {"bio1": (now * unit, then * unit), "bio6": ((now - 9) * unit, (then - 8) * unit)}
    assert not suspects(**pairs, bio12=(RAIN, RAIN * wetting))


def test_the_real_future_passes_and_fails_in_whole_degrees(data):
    now, then = (stack_of(*(data / "world" / when).glob("*.tif")) for when in ("current", "future"))
    pairs = {
        name: (a[~np.isnan(a)], b[~np.isnan(b)])
        for (name, _), a, b in zip(now.predictors, whole(now), whole(then))
    }
    assert not suspects(**pairs)
    assert suspects(**{**pairs, "bio11": (pairs["bio11"][0], pairs["bio11"][1] / 10)}) == {"bio11"}


def test_spreads_are_in_unpacked_units(tmp_path, job):
    stored = RNG.integers(2500, 3000, (20, 30)).astype("uint16")
    path = write_raster(tmp_path / "bio1.tif", stored, cell=0.001, scale=(0.1, -273.15))
    assert raster_spreads(stack_of(path), job)["bio1"] == pytest.approx(
        Spread.of(stored * 0.1 - 273.15), rel=1e-3
    )
