"""Matrix products at full speed inside QGIS.

Debian's QGIS links GSL, whose plain C routines then stand in for numpy's BLAS and take up to
fifteen times as long. There, products go straight to the BLAS that numpy was built for. scipy's
wrappers would reach it too, but they hold up every other thread.
"""

from __future__ import annotations

import ctypes
import sys
from contextlib import suppress

import numpy as np

_WORTH_IT = 20_000  # multiplications
_BY_ROW, _AS_IS, _TURNED = 101, 111, 112  # CBLAS's constants
_ONE, _ZERO = ctypes.c_double(1), ctypes.c_double(0)


def _displaced_blas() -> ctypes.CDLL | None:
    with suppress(KeyError, AttributeError, OSError):
        if sys.platform == "linux":
            own = ctypes.CDLL(sys.modules["numpy.linalg._umath_linalg"].__file__)
            both = (own.cblas_dgemm, ctypes.CDLL(None).cblas_dgemm)
            if len({ctypes.cast(routine, ctypes.c_void_p).value for routine in both}) == 2:
                return own
    return None


_BLAS = _displaced_blas()


def product(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """`first @ second` in float64, for two matrices or a matrix and a vector."""
    inner = len(second)
    fits = first.shape[-1] == inner and {first.ndim, second.ndim} in ({2}, {1, 2})
    if not (_BLAS and fits and first.size * second.size > _WORTH_IT * inner):
        # Unlike @, np.dot lets other threads run even when its result is small.
        return np.dot(first, second)
    result: np.ndarray = np.empty(first.shape[:-1] + second.shape[1:])
    if first.ndim == 1:
        first, second = second.T, first
    (a, turn_a), (b, turn_b) = _by_row(first), _by_row(second)
    at_a, at_b, at_result = (ctypes.c_void_p(own.ctypes.data) for own in (a, b, result))
    if b.ndim == 1:
        operands = (_ONE, at_a, a.shape[1], at_b, 1, _ZERO, at_result, 1)
        _BLAS.cblas_dgemv(_BY_ROW, turn_a, *a.shape, *operands)
    else:
        operands = (_ONE, at_a, a.shape[1], at_b, b.shape[-1], _ZERO, at_result, result.shape[-1])
        _BLAS.cblas_dgemm(_BY_ROW, turn_a, turn_b, *result.shape, inner, *operands)
    return result


def _by_row(array: np.ndarray) -> tuple[np.ndarray, int]:
    """The array or, where that spares a copy, its transpose."""
    turned = array.flags.f_contiguous and not array.flags.c_contiguous
    return np.ascontiguousarray(array.T if turned else array, float), _TURNED if turned else _AS_IS
