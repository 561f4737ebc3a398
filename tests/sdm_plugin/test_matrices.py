import ctypes
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sdm_workbench.sdm_plugin import matrices

SIZES = st.integers(0, 6)
LAYOUTS = st.sampled_from(
    [np.ascontiguousarray, np.asfortranarray, np.float32, lambda a: a[::-1, ::-1]]
)


@pytest.fixture
def direct(monkeypatch):
    """As inside Debian's QGIS, and for operands of any size."""
    blas = ctypes.CDLL(sys.modules["numpy.linalg._umath_linalg"].__file__)
    if not hasattr(blas, "cblas_dgemm"):
        pytest.skip("this numpy carries a BLAS that nothing can displace")
    monkeypatch.setattr(matrices, "_BLAS", blas)
    monkeypatch.setattr(matrices, "_WORTH_IT", 0)


@given(SIZES, SIZES, SIZES, LAYOUTS, LAYOUTS)
def test_products_equal_the_plain_sums_in_any_layout(direct, rows, inner, columns, one, other):
    rng = np.random.default_rng(0)
    a, b = one(rng.random((rows, inner))), other(rng.random((inner, columns)))
    expected = (a[:, :, None] * b).sum(axis=1)
    assert matrices.product(a, b) == pytest.approx(expected)
    if rows and columns:
        assert matrices.product(a[0], b) == pytest.approx(expected[0])
        assert matrices.product(a, b[:, 0]) == pytest.approx(expected[:, 0])


def test_shapes_that_do_not_match_never_reach_the_blas(direct):
    with pytest.raises(ValueError, match="not aligned"):
        matrices.product(np.ones((2, 3)), np.ones((4, 2)))
