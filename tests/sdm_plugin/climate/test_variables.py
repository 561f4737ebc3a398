import pytest
from sdm_workbench.sdm_plugin.climate.variables import Variable


@pytest.mark.parametrize(
    ("name", "kind", "month"),
    [
        ("tmin_01", "tmin", 1),
        ("TMAX12", "tmax", 12),
        ("tmin.3", "tmin", 3),
        ("Jul_Tmax", "tmax", 7),
        ("min temp September", "tmin", 9),
        ("precipitation (mm) 5", "prec", 5),
        ("P7", "prec", 7),
        ("降水7", "prec", 7),
        ("wc2.1_10m_prec_02", "prec", 2),
        ("wc2.1_2.5m_tmin_ACCESS-CM2_ssp245_2041-2060_11", "tmin", 11),
        ("CHELSA_tasmax_04_1981-2010_V.2.1", "tmax", 4),
        ("CHELSA_pr_04_1981-2010_V.2.1", "prec", 4),
        ("tmean", "tmean", None),
        ("bio12", "bio12", None),
        ("Psmr", "psmr", None),
        ("pressure_03", "pressure", 3),
    ],
)
def test_a_name_tells_its_variable_and_month(name, kind, month):
    assert Variable.named(name)[:2] == (kind, month)
