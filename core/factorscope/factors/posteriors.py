"""Gaussian posteriors of many latent vectors at once, one per SIMD lane.

LAPACK spends most of its time on overhead at these sizes. Symmetric R × R matrices are packed by
rows of the lower triangle (`np.tril_indices`), and the last axis of every array is the problem.
"""

from typing import Any

import numpy as np

from factorscope.arrays import Array
from factorscope.runtime.kernels import kernel
from factorscope.runtime.simd import LANES, Lanes, aligned_zeros, load, splat, sqrt, store, where


def solve_posteriors(precisions: Array, linear: Array, *, moments: bool) -> Array:
    """With Λ = I + `precisions` (packed, B), turn `linear` (R, B) into E[x] = Λ⁻¹ `linear`.

    If `moments`, `precisions` becomes E[x xᵗ] = Λ⁻¹ + E[x] E[x]ᵗ. Both are C-ordered float32, and
    B is a multiple of LANES. Returns log det Λ, (B,).
    """
    sizes = len(precisions), len(precisions), len(linear)
    scratch: Any = tuple(aligned_zeros(size * LANES, np.float32) for size in sizes)
    pivots = np.empty_like(linear)
    _solve(precisions, linear, pivots, moments, scratch)
    log_determinants: Array = 2 * np.log(pivots).sum(axis=0, dtype=float)
    return log_determinants


@kernel(helper=True, inline="always")
def _dot(a: Array, i: int, b: Array, j: int, length: int) -> Lanes:
    total = splat(np.float32(0))
    for k in range(length):
        total = total + load(a, (i + k) * LANES) * load(b, (j + k) * LANES)
    return total


@kernel()
def _solve(
    precisions: Array,
    linear: Array,
    pivots: Array,
    moments: bool,
    scratch: tuple[Array, Array, Array],
) -> None:
    # L with 1 / L_ii on its diagonal; L⁻¹ packed by columns; the solution so far
    lower, inverse, mean = scratch
    rank, problems = linear.shape
    one, zero = splat(np.float32(1)), splat(np.float32(0))
    for lane in range(0, problems, LANES):
        for i in range(rank):
            row = i * (i + 1) // 2
            for j in range(i + 1):
                other = j * (j + 1) // 2
                rest = load(precisions, (row + j) * problems + lane)
                rest = rest - _dot(lower, row, lower, other, j)
                if j < i:
                    store(lower, (row + j) * LANES, rest * load(lower, (other + j) * LANES))
                else:
                    pivot = sqrt(where(rest <= zero, zero, rest) + one)  # only rounding is negative
                    store(pivots, i * problems + lane, pivot)
                    store(lower, (row + i) * LANES, one / pivot)
            rest = load(linear, i * problems + lane) - _dot(lower, row, mean, 0, i)
            store(mean, i * LANES, rest * load(lower, (row + i) * LANES))
        for i in range(rank - 1, -1, -1):
            row = i * (i + 1) // 2
            solved = load(mean, i * LANES) * load(lower, (row + i) * LANES)
            store(linear, i * problems + lane, solved)
            for j in range(i):
                rest = load(mean, j * LANES) - solved * load(lower, (row + j) * LANES)
                store(mean, j * LANES, rest)
        if not moments:
            continue
        for j in range(rank):
            column = j * rank - j * (j + 1) // 2  # entry (i, j) of L⁻¹ is at column + i
            for i in range(j, rank):
                row = i * (i + 1) // 2
                rest = (one if i == j else zero) - _dot(lower, row + j, inverse, column + j, i - j)
                store(inverse, (column + i) * LANES, rest * load(lower, (row + i) * LANES))
        for i in range(rank):
            column = i * rank - i * (i + 1) // 2
            for j in range(i + 1):
                other = j * rank - j * (j + 1) // 2
                outer = load(linear, i * problems + lane) * load(linear, j * problems + lane)
                moment = outer + _dot(inverse, column + i, inverse, other + i, rank - i)
                store(precisions, (i * (i + 1) // 2 + j) * problems + lane, moment)
