"""The two steps of a log-sum-exp, on float32 vectors inside compiled kernels."""

from typing import Any

import numpy as np

from factorscope.runtime.kernels import kernel
from factorscope.runtime.simd import splat, where

NEGLIGIBLE = 20.0  # nats below the largest term, where float32 sums stop noticing


@kernel(helper=True)
def larger(a: Any, b: Any) -> Any:
    return where(a <= b, b, a)


@kernel(helper=True)
def exp_of_gap(x: Any) -> Any:
    """exp(x) for x ≤ 0, to within a few millionths: a short series of x/32, squared five times."""
    x = larger(x, splat(np.float32(-NEGLIGIBLE)))
    y = splat(np.float32(1 / 24 / 32**4)) * x + splat(np.float32(1 / 6 / 32**3))
    y = (y * x + splat(np.float32(1 / 2 / 32**2))) * x + splat(np.float32(1 / 32))
    y = y * x + splat(np.float32(1))
    for _ in range(5):
        y = y * y
    return y
