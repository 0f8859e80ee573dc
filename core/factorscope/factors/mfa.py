"""The mixture of factor analysers (Miguel Eq. 1-5): every frame has factors of its own.

T frames, C components, D features, R factors. Component c is N(μ_c, W_c W_cᵗ + Ψ_c), and the
inversion lemma keeps that D × D matrix from ever being formed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from factorscope.arrays import Array, spans
from factorscope.factors import defaults
from factorscope.factors.gmm import BLOCK, TASK, VARIANCE_FLOOR, DiagonalGMM, normalise
from factorscope.runtime.archive import storable
from factorscope.runtime.progress import report
from factorscope.runtime.workers import parallel, thread_map

NEGLIGIBLE = 1e-6  # a component's share of a frame that the M step leaves out
_TILE = 2**18  # projections that stay in the processor's cache


@storable("mfa")
@dataclass(frozen=True)
class FactorMixture:
    weights: Array  # (C,) π
    means: Array  # (C, D) μ
    variances: Array  # (C, D) Ψ
    loadings: Array  # (C, D, R) W

    @cached_property
    def diagonal(self) -> DiagonalGMM:
        """The mixture with every factor at zero."""
        return DiagonalGMM(self.weights, self.means, self.variances)

    @property
    def centre(self) -> Array:
        return self.diagonal.centre

    @cached_property
    def _lemma(self) -> tuple[Array, Array]:
        """G (C, R, D) and h (C,): Σ⁻¹ = Ψ⁻¹ − GᵗG, and log|Σ| = log|Ψ| + 2h."""
        scaled = self.loadings.mT / self.variances[:, None]
        lower = np.linalg.cholesky(np.eye(self.loadings.shape[2]) + scaled @ self.loadings)
        return np.linalg.inv(lower) @ scaled, np.log(np.linalg.diagonal(lower)).sum(axis=1)

    @cached_property
    def _projection(self) -> Array:
        """(C·R, D + 1): takes x − centre, then a one, to every G_c (x − μ_c) / √2."""
        factors = self._lemma[0]
        rows = np.dstack([factors, factors @ (self.centre - self.means)[:, :, None]])
        projection: Array = rows.reshape(-1, rows.shape[2]) * 0.5**0.5
        return projection.astype(np.float32)

    def solve(self, vectors: Array) -> Array:
        """Σ_c⁻¹ v for (M, C, D) vectors."""
        factors = self._lemma[0]
        explained = vectors.swapaxes(0, 1) @ factors.mT @ factors
        solved: Array = vectors / self.variances - explained.swapaxes(0, 1)
        return solved

    def log_joint(self, frames: Array) -> Array:
        """(C, T): log π_c N(x_t; μ_c, Σ_c), the terms of Eq. 5."""
        components, features, rank = self.loadings.shape
        log_joint = self.diagonal.log_joint(frames)
        log_joint -= self._lemma[1].astype(np.float32)[:, None]
        inputs = np.ones((features + 1, len(frames)), np.float32)
        inputs[:-1] = (frames - self.centre).T
        for part in spans(components if rank else 0, _TILE // (max(rank, 1) * len(frames)) + 1):
            projected = self._projection[part.start * rank : part.stop * rank] @ inputs
            projected = projected.reshape(-1, rank, len(frames))
            log_joint[part] += np.einsum("crt,crt->ct", projected, projected)
        return log_joint

    def log_likelihood(self, frames: Array) -> Array:
        """(T,): Eq. 5."""
        blocks = spans(len(frames), BLOCK)
        return np.concatenate([normalise(self.log_joint(frames[block])) for block in blocks])


def _responsibilities(mixture: FactorMixture | DiagonalGMM, frames: Array) -> sparse.csr_array:
    """(C, T), sparse: a frame belongs to only a few components."""

    def shares(task: slice) -> sparse.csr_array:
        posteriors = np.hstack([mixture.log_joint(part) for part in _split(frames[task])])
        normalise(posteriors)
        kept = np.flatnonzero(posteriors > NEGLIGIBLE)
        places = np.divmod(kept, posteriors.shape[1])
        return sparse.csr_array((posteriors.take(kept), places), shape=posteriors.shape)

    return sparse.hstack(list(thread_map(shares, spans(len(frames), TASK))), format="csr")


def _split(frames: Array) -> list[Array]:
    return [frames[block] for block in spans(len(frames), BLOCK)]


def _members(shares: sparse.csr_array, component: int) -> tuple[Array, Array]:
    """A component's frame numbers, and its (n, 1) shares of them."""
    entries = slice(*shares.indptr[component : component + 2])
    return shares.indices[entries], shares.data[entries, None].astype(float)


def principal_start(ubm: DiagonalGMM, frames: Array, rank: int, floor: Array) -> FactorMixture:
    """Each component's probabilistic PCA, on the frames that the UBM gives it."""
    shares = _responsibilities(ubm, frames)

    def analyse(component: int) -> tuple[Array, Array]:
        rows, weights = _members(shares, component)
        scale = np.sqrt(ubm.variances[component])
        whitened = (frames[rows] - ubm.means[component]) / scale
        values, axes = np.linalg.eigh(whitened.T @ (weights * whitened) / (weights.sum() or 1))
        rest = len(values) - rank
        noise = max(values[:rest].mean(), 0.1)
        loadings = axes[:, rest:] * np.sqrt(np.maximum(values[rest:] - noise, 1e-2))
        return np.maximum(noise * scale**2, floor), loadings * scale[:, None]

    variances, loadings = zip(*thread_map(analyse, range(len(ubm.weights))), strict=True)
    return FactorMixture(ubm.weights, ubm.means, np.array(variances), np.array(loadings))


def em_step(mixture: FactorMixture, frames: Array, floor: Array) -> FactorMixture:
    """Ghahramani and Hinton's update. The mean is one more loading, whose factor is always 1."""
    shares = _responsibilities(mixture, frames)
    rank = mixture.loadings.shape[2]

    def maximise(c: int) -> tuple[float, Array, Array, Array]:
        rows, weights = _members(shares, c)
        mean, variance, loadings = mixture.means[c], mixture.variances[c], mixture.loadings[c]
        count = weights.sum()
        if count < 1e-3:
            return 1e-3, mean, variance, loadings
        scaled = loadings / variance[:, None]
        spread = np.linalg.inv(np.eye(rank) + loadings.T @ scaled)
        centred = frames[rows] - mean
        factors = np.column_stack([centred @ (scaled @ spread), np.ones(len(rows))])
        weighted = weights * factors
        second, cross = factors.T @ weighted, centred.T @ weighted
        second[:rank, :rank] += count * spread
        solved = np.linalg.solve(second, cross.T).T
        residual = (weights[:, 0] @ centred**2 - np.sum(solved * cross, axis=1)) / count
        return count, mean + solved[:, rank], np.maximum(residual, floor), solved[:, :rank]

    updates = thread_map(maximise, range(len(mixture.weights)))
    counts, *parameters = map(np.array, zip(*updates, strict=True))
    return FactorMixture(counts / counts.sum(), *parameters)


def variance_floor(ubm: DiagonalGMM) -> Array:
    """(D,): a share of each feature's overall variance."""
    floor: Array = VARIANCE_FLOOR * (ubm.weights @ (ubm.variances + (ubm.means - ubm.centre) ** 2))
    return floor


def fit_mfa(
    ubm: DiagonalGMM, frames: Array, rank: int, *, iterations: int = defaults.MFA_ITERATIONS
) -> FactorMixture:
    """EM from the UBM's components. The rank is cut to one less than the number of features."""
    floor = variance_floor(ubm)
    with parallel():
        mixture = principal_start(ubm, frames, min(rank, frames.shape[1] - 1), floor)
        for iteration in range(iterations):
            report("Mixture of factor analysers", iteration, iterations)
            mixture = em_step(mixture, frames, floor)
    return mixture
