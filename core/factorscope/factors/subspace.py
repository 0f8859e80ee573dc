"""The total variability model (Morchid Eq. 1): an utterance's means are m + T x, x ~ N(0, I).

U utterances, C components, D features, R factors. T is kept divided by the UBM's deviations, as
the statistics are, so no covariance appears below.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.errors import require_range
from factorscope.factors import defaults
from factorscope.factors.posteriors import solve_posteriors
from factorscope.factors.statistics import Statistics
from factorscope.limits import MAX_VECTOR_SIZE
from factorscope.runtime.archive import storable
from factorscope.runtime.progress import report
from factorscope.runtime.simd import LANES
from factorscope.runtime.workers import serial_blas, thread_map

BLOCK = 192  # utterances whose posteriors a worker holds at once


@storable("subspace")
@dataclass(frozen=True)
class Subspace:
    loadings: Array  # (C, D, R) float32, or float64 for extraction that rounds alike in any batch

    @property
    def size(self) -> int:
        return int(self.loadings.shape[2])

    @cached_property
    def grams(self) -> Array:
        """(C, packed): T_cᵗ T_c, the precision that one frame of component c adds."""
        lower = np.flatnonzero(np.tri(self.size))

        def gram(components: slice) -> Array:
            return np.array([(block.T @ block).take(lower) for block in self.loadings[components]])

        return np.concatenate(list(thread_map(gram, spans(len(self.loadings), 16))))

    def extract(self, statistics: Statistics) -> Array:
        """(U, R): the posterior means of x, which are the c-vectors or i-vectors."""
        grams = self.grams

        def means(block: slice) -> Array:
            return _posteriors(self.loadings, grams, statistics[block], moments=False)[0]

        return np.concatenate(list(thread_map(means, spans(len(statistics), BLOCK))), dtype=float)


def _posteriors(
    loadings: Array, grams: Array, statistics: Statistics, *, moments: bool
) -> tuple[Array, Array, float]:
    """E[x] (U, R); E[x xᵗ] (packed, U) if asked; and the log-likelihood gained over the UBM."""
    utterances, size = len(statistics), loadings.shape[2]
    padding = ((0, -utterances % LANES), (0, 0))
    projected = statistics.first.reshape(utterances, -1) @ loadings.reshape(-1, size)
    means = np.pad(projected, padding).T.astype(np.float32, order="C")
    counts = np.pad(statistics.counts, padding).astype(grams.dtype)
    second = (grams.T @ counts.T).astype(np.float32, copy=False)
    log_determinants = solve_posteriors(second, means, moments=moments)
    means = means.T[:utterances]
    gain = 0.5 * (np.sum(means * projected, dtype=float) - log_determinants.sum())
    return means, second[:, :utterances], gain


def _unpack(packed: Array, size: int) -> Array:
    """Packed second moments as (..., R, R) matrices, with a ridge just above their rounding."""
    positions = np.zeros((size, size), int)
    positions[np.tril_indices(size)] = np.arange(packed.shape[-1])
    matrices = packed.take(np.maximum(positions, positions.T), axis=-1)
    diagonal = np.einsum("...ii->...i", matrices)
    diagonal += 1e-6 * diagonal.mean(axis=-1, keepdims=True) + 1e-8
    return matrices


def em_step(subspace: Subspace, statistics: Statistics) -> tuple[Subspace, float]:
    """The next T, and the log-likelihood per utterance that this one gains over the UBM."""
    components, features, size = subspace.loadings.shape
    grams = subspace.grams

    def expect(block: slice) -> tuple[Array, Array, float]:
        part = statistics[block]
        means, second, gain = _posteriors(subspace.loadings, grams, part, moments=True)
        weights = np.vstack([part.counts.T, np.ones(len(part))], dtype=np.float32)
        return means, weights @ second.T, gain

    # Σ_u N_uc E[x xᵗ] for each component, then Σ_u E[x xᵗ]
    blocks, weighted, total = [], np.zeros((components + 1, grams.shape[1])), 0.0
    for block, weighted_part, gain in thread_map(expect, spans(len(statistics), BLOCK)):
        blocks.append(block)
        weighted += weighted_part
        total += gain
    means = np.concatenate(blocks)
    # Minimum divergence: fold the factors' observed covariance into T, so the prior stays N(0, I).
    rescale = np.linalg.cholesky(_unpack(weighted[-1], size) / len(statistics))
    supervectors = statistics.first.reshape(len(statistics), -1)

    def maximise(group: slice) -> Array:
        # T_c = (Σ_u F_uc E[x]ᵗ) (Σ_u N_uc E[x xᵗ])⁻¹.
        cross = supervectors[:, group.start * features : group.stop * features].T @ means
        solved = np.linalg.solve(_unpack(weighted[group], size), rescale)
        loadings: Array = cross.reshape(-1, features, size) @ solved.astype(np.float32)
        return loadings

    loadings = np.concatenate(list(thread_map(maximise, spans(components, 8))))
    return Subspace(loadings), total / len(statistics)


def fit_subspace(
    statistics: Statistics,
    size: int,
    *,
    iterations: int = defaults.SUBSPACE_ITERATIONS,
    seed: int = 0,
) -> Subspace:
    """EM from a random T. The size is cut to what the utterances and the supervector can span."""
    require_range("The vector size", size, 1, MAX_VECTOR_SIZE)
    utterances, components, features = statistics.first.shape
    shape = (components, features, min(size, utterances, components * features))
    start = np.random.default_rng(seed).standard_normal(shape, np.float32)
    subspace = Subspace(start * np.float32(0.1 / np.sqrt(shape[2])))
    with serial_blas:
        for iteration in range(iterations):
            report("Total variability", iteration, iterations)
            subspace, _ = em_step(subspace, statistics)
    return subspace
