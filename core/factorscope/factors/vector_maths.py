"""The two steps of a log-sum-exp, on float32 vectors inside compiled kernels."""

import numpy as np
from numba import njit

from factorscope.runtime.simd import Vector, splat, where

NEGLIGIBLE = 20.0  # nats below the largest term, where float32 sums stop noticing


@njit
def larger(a: Vector, b: Vector) -> Vector:
    return where(a <= b, b, a)  # type: ignore[no-any-return]


@njit
def exp_of_gap(x: Vector) -> Vector:
    """exp(x) for x ≤ 0, to within a few millionths: a short series of x/32, squared five times."""
    x = larger(x, splat(np.float32(-NEGLIGIBLE)))
    y = splat(np.float32(1 / 24 / 32**4)) * x + splat(np.float32(1 / 6 / 32**3))
    y = (y * x + splat(np.float32(1 / 2 / 32**2))) * x + splat(np.float32(1 / 32))
    y = y * x + splat(np.float32(1))
    for _ in range(5):
        y = y * y
    return y  # type: ignore[no-any-return]
