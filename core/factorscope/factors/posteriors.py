"""Gaussian posteriors of many latent vectors at once, one per SIMD lane.

LAPACK spends most of its time on overhead at these sizes. Symmetric R × R matrices are packed by
rows of the lower triangle (`np.tril_indices`), and the last axis of every array is the problem.
"""

import numpy as np
from numba import njit

from factorscope.arrays import Array
from factorscope.runtime.simd import LANES, Lanes, load, splat, sqrt, store


@njit(inline="always")
def _dot(a: Array, i: int, b: Array, j: int, length: int) -> Lanes:
    total = splat(0.0)
    for k in range(length):
        total = total + load(a, (i + k) * LANES) * load(b, (j + k) * LANES)
    return total


@njit(nogil=True, cache=True)
def solve_posteriors(precisions: Array, linear: Array, pivots: Array, moments: bool) -> None:
    """With Λ = I + `precisions` (packed, B): `linear` (R, B) becomes E[x] = Λ⁻¹ `linear`.

    `pivots` (R, B) receives the diagonal of Λ's Cholesky factor L. If `moments`, `precisions`
    becomes E[x xᵗ] = Λ⁻¹ + E[x] E[x]ᵗ. All are float64, and B is a multiple of LANES.
    """
    rank, problems = linear.shape
    lower = np.empty(rank * (rank + 1) // 2 * LANES)  # L, with 1 / L_ii on its diagonal
    inverse = np.empty(rank * (rank + 1) // 2 * LANES)  # L⁻¹, packed by columns
    mean = np.empty(rank * LANES)
    one, zero = splat(1.0), splat(0.0)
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
                    store(pivots, i * problems + lane, sqrt(rest + one))
                    store(lower, (row + i) * LANES, one / sqrt(rest + one))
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
