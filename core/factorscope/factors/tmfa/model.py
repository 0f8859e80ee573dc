"""The tied mixture of factor analysers (Miguel Eq. 6-8 and 22), given the frames' components.

U utterances, S speakers, T frames, C components, D features. The R factors of an utterance are
its speaker's, then its own channel's. An alignment holds one component number per frame; the
paper calls it c̄. `sampling.py` finds one, and here it is taken as known.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse

from factorscope.arrays import Array
from factorscope.errors import InputError
from factorscope.factors.mfa import FactorMixture
from factorscope.factors.sequences import Sequences
from factorscope.factors.statistics import Statistics
from factorscope.factors.tmfa.kernels import collect
from factorscope.runtime.archive import storable


@storable("tmfa")
@dataclass(frozen=True)
class TiedMixture:
    weights: Array  # (C,) π
    means: Array  # (C, D) μ
    variances: Array  # (C, D) Ψ
    loadings: Array  # (C, D, R) W: the speaker's columns, then the channel's
    speaker_rank: int

    @property
    def rank(self) -> int:
        return int(self.loadings.shape[2])

    @property
    def channel_rank(self) -> int:
        return self.rank - self.speaker_rank

    @property
    def untied(self) -> FactorMixture:
        """The same parameters with new factors for every frame: the paper's TMFA*."""
        return FactorMixture(self.weights, self.means, self.variances, self.loadings)

    @cached_property
    def whitened(self) -> Array:
        """(C, D, R): Ψ^-1/2 W, which meets statistics that are scaled likewise."""
        whitened: Array = self.loadings / np.sqrt(self.variances)[:, :, None]
        return whitened

    @cached_property
    def grams(self) -> Array:
        """(C, R, R): W_cᵗ Ψ_c⁻¹ W_c, the precision that one frame of component c adds."""
        grams: Array = self.whitened.mT @ self.whitened
        return grams

    @cached_property
    def log_peaks(self) -> Array:
        """(C,): log π_c N(μ_c; μ_c, Ψ_c)."""
        peaks: Array = np.log(self.weights) - 0.5 * np.log(2 * np.pi * self.variances).sum(axis=1)
        return peaks

    @cached_property
    def slopes(self) -> Array:
        """(1 + R, C, D + 1) float32: the terms of log π_c p(x | y, c) in (1, y) times (x, 1)."""
        slopes = np.moveaxis(np.dstack([self.means, self.loadings]), 2, 0) / self.variances
        intercepts = -np.sum(slopes * self.means, axis=2)
        intercepts[0] = self.log_peaks + intercepts[0] / 2
        return np.dstack([slopes, intercepts]).astype(np.float32)

    @cached_property
    def _supermatrix(self) -> Array:
        return self.whitened.reshape(self.means.size, self.rank).astype(np.float32)

    def evidence(self, statistics: Statistics) -> tuple[Array, Array]:
        """W̄ᵗΨ̄⁻¹W̄ (U, R, R) and W̄ᵗΨ̄⁻¹(X̄ − μ̄) (U, R): the two products in Eq. 15."""
        precisions = statistics.counts @ self.grams.reshape(len(self.weights), -1)
        linear = statistics.first.reshape(len(statistics), -1) @ self._supermatrix
        return precisions.reshape(len(statistics), self.rank, self.rank), linear.astype(float)

    def renormalised(self, mean: Array, root: Array) -> "TiedMixture":
        """Minimum divergence: absorb factors seen to be N(mean, root rootᵗ), leaving N(0, I)."""
        return replace(self, means=self.means + self.loadings @ mean, loadings=self.loadings @ root)


@dataclass(frozen=True)
class Posterior:
    """Of each utterance's factors, given all the utterances of its speaker."""

    means: Array  # (U, R)
    covariances: Array  # (U, R, R)
    gain: float  # log-likelihood, over that with every factor at zero


def aligned_statistics(
    model: TiedMixture, utterances: Sequences, alignment: Array
) -> tuple[Statistics, Array]:
    """The statistics, and (U,) log p(X̄, c̄) with every factor at zero."""
    shape = (len(utterances), *model.means.shape)
    fits = (
        utterances.frames.shape == (len(alignment), shape[2]) and model.variances.shape == shape[1:]
    )
    if not (fits and 0 <= alignment.min() <= alignment.max() < shape[1]):  # the kernel trusts these
        raise InputError("The frames or their alignment do not match the model.")
    statistics = Statistics(np.zeros(shape[:2]), np.zeros(shape, np.float32))
    distances = collect(
        np.ascontiguousarray(utterances.frames, np.float32),
        np.ascontiguousarray(utterances.offsets, np.int64),
        np.ascontiguousarray(alignment, np.int64),
        np.ascontiguousarray(model.means, float),
        np.ascontiguousarray(model.variances**-0.5, float),
        statistics.counts,
        statistics.first,
    )
    return statistics, statistics.counts @ model.log_peaks - 0.5 * distances


def aligned_log_likelihoods(model: TiedMixture, utterances: Sequences, alignment: Array) -> Array:
    """(U,): Eq. 19 with K = 1, each utterance alone, by the inversion lemma."""
    statistics, at_zero = aligned_statistics(model, utterances, alignment)
    precisions, linear = model.evidence(statistics)
    rank = model.rank
    # The Cholesky factor of Λ bordered by b has L⁻¹b as its last row, which saves a solve.
    bordered = np.empty((len(utterances), rank + 1, rank + 1))
    np.add(precisions, np.eye(rank), out=bordered[:, :rank, :rank])
    bordered[:, rank, :rank] = bordered[:, :rank, rank] = linear
    bordered[:, rank, rank] = 1 + 2 * np.sum(linear**2, axis=1)
    lower = np.linalg.cholesky(bordered)
    half_log_det = np.log(np.linalg.diagonal(lower)[:, :rank]).sum(axis=1)
    log_likelihoods: Array = at_zero + 0.5 * np.sum(lower[:, rank, :rank] ** 2, 1) - half_log_det
    return log_likelihoods


def sum_by(owners: Array, values: Array, size: int) -> Array:
    """(size, ...): the sum of the rows of `values` that each owner has."""
    rows = np.arange(len(owners))
    members = sparse.csr_array(
        (np.ones(len(rows), values.dtype), (owners, rows)), (size, len(rows))
    )
    sums: Array = members @ values.reshape(len(rows), -1)
    return sums.reshape(size, *values.shape[1:])


def posterior(model: TiedMixture, statistics: Statistics, owners: Array) -> Posterior:
    """Eq. 15 and 17 under Eq. 22. `owners` (U,) numbers each utterance's speaker from 0.

    A speaker's joint precision is block-arrow shaped. The channel blocks are eliminated one by
    one (the Schur complement), so time grows with the number of utterances and not with its cube.
    """
    precisions, linear = model.evidence(statistics)
    s, c = slice(model.speaker_rank), slice(model.speaker_rank, None)  # speaker and channel factors
    speakers = owners.max() + 1
    linear = linear[:, :, None]
    channel = np.linalg.inv(np.eye(model.channel_rank) + precisions[:, c, c])
    alone = channel @ linear[:, c]  # the channel factors, were the speaker's zero
    coupling = channel @ precisions[:, c, s]
    reduced = sum_by(owners, precisions[:, s, s] - precisions[:, s, c] @ coupling, speakers)
    reduced_linear = sum_by(owners, linear[:, s] - precisions[:, s, c] @ alone, speakers)
    speaker_covariances = np.linalg.inv(np.eye(model.speaker_rank) + reduced)
    speaker_means = (speaker_covariances @ reduced_linear)[owners]

    covariances = np.empty_like(precisions)
    covariances[:, s, s] = speaker_covariances[owners]
    covariances[:, c, s] = -coupling @ covariances[:, s, s]
    covariances[:, s, c] = covariances[:, c, s].mT
    covariances[:, c, c] = channel - covariances[:, c, s] @ coupling.mT
    means = np.concatenate([speaker_means, alone - coupling @ speaker_means], axis=1)
    log_det = np.linalg.slogdet(speaker_covariances)[1].sum() + np.linalg.slogdet(channel)[1].sum()
    return Posterior(means[:, :, 0], covariances, 0.5 * float(np.sum(means * linear) + log_det))
