"""The T matrix as one would write it in NumPy: batched, in float32, with a block on each core.

U utterances, C components, D features, R factors. `counts` is (U, C), `first` (U, C, D), centred
and whitened, and `loadings` (C, D, R).
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from benchmarks.measure import CORES
from factorscope.arrays import Array, spans
from factorscope.runtime.workers import serial_blas

BLOCK = 128


def _on_every_core(work: Callable[[slice], Any], rows: int, block: int) -> list[Any]:
    with serial_blas, ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(work, spans(rows, block)))


def _grams(loadings: Array) -> Array:
    parts = _on_every_core(lambda c: loadings[c].mT @ loadings[c], len(loadings), 16)
    return np.concatenate(parts)


def _equations(loadings: Array, grams: Array, counts: Array, first: Array) -> tuple[Array, Array]:
    """Each posterior's precision (U, R, R) and linear term (U, R, 1)."""
    size = loadings.shape[2]
    precisions = np.tensordot(counts, grams, 1) + np.eye(size, dtype=np.float32)
    return precisions, (first.reshape(len(first), -1) @ loadings.reshape(-1, size))[..., None]


def extract(loadings: Array, counts: Array, first: Array) -> Array:
    grams = _grams(loadings)

    def means(rows: slice) -> Array:
        return np.linalg.solve(*_equations(loadings, grams, counts[rows], first[rows]))[..., 0]

    return np.concatenate(_on_every_core(means, len(counts), BLOCK))


def em_step(loadings: Array, counts: Array, first: Array) -> Array:
    grams = _grams(loadings)

    def expect(rows: slice) -> tuple[Array, Array, Array]:
        precisions, linear = _equations(loadings, grams, counts[rows], first[rows])
        second = np.linalg.inv(precisions)
        means = second @ linear
        second += means * means.mT
        return means[..., 0], np.tensordot(counts[rows].T, second, 1), second.sum(axis=0)

    parts = list(zip(*_on_every_core(expect, len(counts), BLOCK), strict=True))
    means, weighted, total = np.concatenate(parts[0]), sum(parts[1]), sum(parts[2])
    weighted += 1e-6 * np.eye(loadings.shape[2], dtype=np.float32)
    rescale = np.linalg.cholesky(total / len(counts))  # minimum divergence

    def maximise(group: slice) -> Array:
        cross = first[:, group].reshape(len(first), -1).T @ means
        solved = np.linalg.solve(weighted[group], rescale)
        return np.asarray(cross.reshape(loadings[group].shape) @ solved)

    return np.concatenate(_on_every_core(maximise, len(loadings), 8))


def fit(counts: Array, first: Array, size: int, iterations: int) -> Array:
    start = np.random.default_rng(0).standard_normal((*first.shape[1:], size), np.float32)
    loadings = start * np.float32(0.1 / np.sqrt(size))
    for _ in range(iterations):
        loadings = em_step(loadings, counts, first)
    return loadings
