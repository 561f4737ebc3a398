import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sdm_workbench.processing_provider.cells import csv_text, storable


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ([1.5, np.nan], [1.5, None]),
        ([np.inf, -np.inf], [None, None]),
        ([1e308, 1e308], [1e308, 1e308]),
        ([np.float64(2), None, 3], [2.0, None, 3]),
        (["a", "=1+1", "-2.5e3", "-x"], ["a", "'=1+1", "-2.5e3", "'-x"]),
        ([None, "@a"], [None, "'@a"]),
    ],
)
def test_a_csv_gets_plain_numbers_and_no_formulas(column, expected):
    found = storable([[value] for value in column], as_csv=True)
    assert [(type(value), value) for (value,) in found] == [(type(own), own) for own in expected]


def test_other_formats_keep_text_as_it_is():
    assert storable([("=1+1", np.nan)], as_csv=False) == [["=1+1", None]]


@given(st.lists(st.lists(st.text('a树1 ,;"\t\r\n'), min_size=2, max_size=2), min_size=1))
def test_any_text_is_read_back_from_a_csv(rows):
    assert list(csv.reader(io.StringIO(csv_text(rows), newline=""))) == rows


def test_numbers_have_fifteen_digits_and_a_gap_is_blank():
    assert csv_text([["007", 0.1 + 0.2, 1 / 3, None]]).strip() == "007,0.3,0.333333333333333,"
