"""Gaussian posteriors of many latent vectors at once, one per SIMD lane.

LAPACK spends most of its time on overhead at these sizes. Symmetric R × R matrices are packed by
rows of the lower triangle (`np.tril_indices`), and the last axis of every array is the problem.
The Cholesky factor L is worked on four rows at a time, which keeps four sums in flight and reads
each earlier row once for all four.
"""

import numpy as np

from factorscope.arrays import Array
from factorscope.runtime.kernels import kernel
from factorscope.runtime.simd import LANES, Lanes, aligned_zeros, load, splat, sqrt, store, where

PANEL = 4  # rows

_helper = kernel(helper=True, forceinline=True)


def solve_posteriors(precisions: Array, linear: Array, *, moments: bool) -> Array:
    """With Λ = I + `precisions` (packed, B), turn `linear` (R, B) into E[x] = Λ⁻¹ `linear`.

    If `moments`, `precisions` becomes E[x xᵗ] = Λ⁻¹ + E[x] E[x]ᵗ. Both are C-ordered float32, and
    B is a multiple of LANES. Returns log det Λ, (B,).
    """
    rank = len(linear)
    # [row, column, lane], with rows to spare for the last panel
    lower, inverse = (aligned_zeros((rank + PANEL) * rank * LANES, np.float32) for _ in range(2))
    mean, pivots = aligned_zeros(rank * LANES, np.float32), np.empty_like(linear)
    _solve(precisions, linear, pivots, lower, inverse, mean, moments)
    log_determinants: Array = 2 * np.log(pivots).sum(axis=0, dtype=float)
    return log_determinants


@_helper
def _dots(
    panel: Array, first: int, rank: int, other: Array, row: int, start: int, stop: int
) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """Four rows of `panel` from `first`, each times `row` of `other`, over columns start:stop."""
    d0 = d1 = d2 = d3 = splat(np.float32(0))
    for k in range(start, stop):
        shared, at = load(other, (row * rank + k) * LANES), (first * rank + k) * LANES
        d0 = d0 + shared * load(panel, at)
        d1 = d1 + shared * load(panel, at + rank * LANES)
        d2 = d2 + shared * load(panel, at + 2 * rank * LANES)
        d3 = d3 + shared * load(panel, at + 3 * rank * LANES)
    return d0, d1, d2, d3


@_helper
def _substitute(panel: Array, first: int, rank: int, lower: Array, j: int, start: int) -> None:
    """One step of forward substitution: column j of four rows, which are zero before `start`."""
    dots = _dots(panel, first, rank, lower, j, start, j)
    scale, at = load(lower, (j * rank + j) * LANES), (first * rank + j) * LANES
    for dot in dots:
        store(panel, at, (load(panel, at) - dot) * scale)
        at += rank * LANES


@_helper
def _dot(a: Array, i: int, b: Array, j: int, length: int) -> Lanes:
    total = splat(np.float32(0))
    for k in range(length):
        total = total + load(a, (i + k) * LANES) * load(b, (j + k) * LANES)
    return total


@_helper
def _factorise(precisions: Array, lane: int, lower: Array, pivots: Array) -> None:
    """Λ = L Lᵗ. `lower` gets L, but with 1 / L_ii on its diagonal, and `pivots` the L_ii."""
    rank, problems = pivots.shape
    one, zero = splat(np.float32(1)), splat(np.float32(0))
    for first in range(0, rank, PANEL):
        rows = range(first, min(first + PANEL, rank))
        for i in rows:
            for j in range(i + 1):
                entry = load(precisions, (i * (i + 1) // 2 + j) * problems + lane)
                store(lower, (i * rank + j) * LANES, entry)
        for j in range(first):
            _substitute(lower, first, rank, lower, j, 0)
        for i in rows:
            for j in range(first, i + 1):
                at = (i * rank + j) * LANES
                rest = load(lower, at) - _dot(lower, i * rank, lower, j * rank, j)
                if j < i:
                    store(lower, at, rest * load(lower, (j * rank + j) * LANES))
                else:
                    pivot = sqrt(where(rest <= zero, zero, rest) + one)  # only rounding is negative
                    store(pivots, i * problems + lane, pivot)
                    store(lower, at, one / pivot)


@_helper
def _mean(lower: Array, linear: Array, lane: int, mean: Array) -> None:
    """`linear` becomes L⁻ᵗ L⁻¹ `linear`."""
    rank, problems = linear.shape
    for i in range(rank):
        rest = load(linear, i * problems + lane) - _dot(lower, i * rank, mean, 0, i)
        store(mean, i * LANES, rest * load(lower, (i * rank + i) * LANES))
    for i in range(rank - 1, -1, -1):
        solved = load(mean, i * LANES) * load(lower, (i * rank + i) * LANES)
        store(linear, i * problems + lane, solved)
        for j in range(i):
            rest = load(mean, j * LANES) - solved * load(lower, (i * rank + j) * LANES)
            store(mean, j * LANES, rest)


@_helper
def _second_moments(lower: Array, inverse: Array, means: Array, lane: int, out: Array) -> None:
    """`inverse` gets L⁻ᵗ, by substitution in the identity, and `out` L⁻ᵗ L⁻¹ + E[x] E[x]ᵗ."""
    rank, problems = means.shape
    for first in range(0, rank, PANEL):
        rows = range(first, min(first + PANEL, rank))
        for j in range(first, rank):
            for i in rows:
                store(inverse, (i * rank + j) * LANES, splat(np.float32(i == j)))
            _substitute(inverse, first, rank, lower, j, first)
        for j in range(rows.stop):
            dots = _dots(inverse, first, rank, inverse, j, first, rank)
            for i, dot in enumerate(dots, first):
                if j <= i < rank:
                    outer = load(means, i * problems + lane) * load(means, j * problems + lane)
                    store(out, (i * (i + 1) // 2 + j) * problems + lane, outer + dot)


@kernel()
def _solve(
    precisions: Array,
    linear: Array,
    pivots: Array,
    lower: Array,
    inverse: Array,
    mean: Array,
    moments: bool,
) -> None:
    for lane in range(0, linear.shape[1], LANES):
        _factorise(precisions, lane, lower, pivots)
        _mean(lower, linear, lane, mean)
        if moments:
            _second_moments(lower, inverse, linear, lane, precisions)
