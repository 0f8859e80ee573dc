"""Fitting a TMFA (Miguel section 3.2), and enrolling a speaker in one (section 4).

U utterances, S speakers, C components, D features, R factors. `owners` (U,) numbers the
utterances' speakers from 0.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import reduce
from operator import add

import numpy as np
from scipy.linalg import block_diag

from factorscope.arrays import Array
from factorscope.factors import defaults
from factorscope.factors.adaptation import RELEVANCE
from factorscope.factors.gmm import DiagonalGMM
from factorscope.factors.mfa import variance_floor
from factorscope.factors.sequences import Sequences, runs
from factorscope.factors.statistics import Statistics, baum_welch
from factorscope.factors.tmfa.model import (
    Posterior,
    TiedMixture,
    aligned_statistics,
    posterior,
    sum_by,
)
from factorscope.factors.tmfa.sampling import align
from factorscope.runtime.archive import storable
from factorscope.runtime.progress import report
from factorscope.runtime.workers import parallel, thread_map

_START_VALUES = 2**24  # of utterances' supervectors, held at once for the SVD
TASK = 2**13  # frames that a worker takes at once, in whole speakers


@dataclass(frozen=True)
class Moments:
    """The E step's sums, which add over speakers. z is the factors, then a 1 for the mean."""

    second: Array  # (C, R + 1, R + 1): Σ_t E[z zᵗ] over each component's frames
    cross: Array  # (C, D, R + 1): Σ_t Ψ^-1/2 (x_t − μ_c) E[z]ᵗ
    squares: Array  # (C, D): Σ_t (x_t − μ_c)² / Ψ_c
    per_speaker: Array  # (R + 1, R + 1): Σ E[z zᵗ], each speaker counted once
    per_utterance: Array  # the same, each utterance counted once
    log_likelihood: float

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))


def moments(
    statistics: Statistics, squares: Array, factors: Posterior, owners: Array, log_likelihood: float
) -> Moments:
    z = np.column_stack([factors.means, np.ones(len(owners))])
    outer = z[:, :, None] * z[:, None]
    outer[:, :-1, :-1] += factors.covariances
    cross = statistics.first.reshape(len(z), -1).T @ z.astype(np.float32)
    return Moments(
        second=np.tensordot(statistics.counts.T, outer, 1),
        cross=cross.reshape(*squares.shape, -1).astype(float),
        squares=squares,
        per_speaker=outer[np.unique(owners, return_index=True)[1]].sum(axis=0),
        per_utterance=outer.sum(axis=0),
        log_likelihood=log_likelihood,
    )


def by_speakers(
    expect: Callable[[Sequences, Array], Moments], utterances: Sequences, owners: Array
) -> Moments:
    """The sum of an E step over a few whole speakers at a time, in a fixed order."""
    order = np.argsort(owners, kind="stable")
    starts = np.r_[0, np.cumsum(np.bincount(owners))]

    def of_speakers(speakers: slice) -> Moments:
        rows = order[starts[speakers.start] : starts[speakers.stop]]
        return expect(utterances[rows], owners[rows] - speakers.start)

    tasks = runs(np.r_[0, np.cumsum(utterances.lengths[order])][starts], TASK)
    return reduce(add, thread_map(of_speakers, tasks))


def maximise(model: TiedMixture, sums: Moments, floor: Array, ridge: float = 0) -> TiedMixture:
    """The M step of an ordinary MFA, then minimum divergence. `ridge` shrinks the loadings."""
    rank, scales = model.rank, np.sqrt(model.variances)
    counts = sums.second[:, rank, rank]
    # A component that has no frames stays where it is, with no loadings.
    prior = np.diag(np.append(np.full(rank, ridge), 0) + 1e-8)
    solved = np.linalg.solve(sums.second + prior, sums.cross.mT).mT
    residual = (sums.squares - np.sum(solved * sums.cross, axis=2)) * model.variances
    counts = np.maximum(counts, 1e-3)
    variances = np.maximum(residual / counts[:, None], floor)
    updated = TiedMixture(
        weights=counts / counts.sum(),
        means=model.means + solved[:, :, rank] * scales,
        variances=np.where(counts[:, None] >= 2, variances, model.variances),
        loadings=solved[:, :, :rank] * scales[:, :, None],
        speaker_rank=model.speaker_rank,
    )
    speaker = _observed(sums.per_speaker, slice(model.speaker_rank))
    channel = _observed(sums.per_utterance, slice(model.speaker_rank, rank))
    return updated.renormalised(np.r_[speaker[0], channel[0]], block_diag(speaker[1], channel[1]))


def _observed(sums: Array, level: slice) -> tuple[Array, Array]:
    """The mean of one level's factors, and the Cholesky factor of their covariance."""
    average = sums / sums[-1, -1]
    mean = average[level, -1]
    return mean, np.linalg.cholesky(average[level, level] - np.outer(mean, mean))


def svd_start(
    ubm: DiagonalGMM,
    utterances: Sequences,
    owners: Array,
    speaker_rank: int,
    channel_rank: int,
    seed: int = 0,
) -> TiedMixture:
    """Loadings from the SVD of the utterances' component means, between and within speakers.

    Each rank is cut to the number of directions in which those means can differ.
    """
    random = np.random.default_rng(seed)
    most = max(_START_VALUES // ubm.means.size, 4 * (speaker_rank + channel_rank), 2)
    rows = np.sort(random.permutation(len(owners))[:most])
    owners = np.unique(owners[rows], return_inverse=True)[1]
    speakers = owners.max() + 1
    statistics = baum_welch(ubm, list(utterances[rows]))
    counts, first = statistics.counts[:, :, None].astype(np.float32), statistics.first
    # Each speaker's MAP shifts of the means. `first` becomes each utterance's shifts from those.
    shifts = sum_by(owners, first, speakers) / (sum_by(owners, counts, speakers) + RELEVANCE)
    first -= counts * shifts[owners]
    first /= counts + RELEVANCE
    # Without this weight, the noisy means of rare components would lead the SVD.
    weight = np.sqrt(ubm.weights + 1e-6).astype(np.float32)[:, None]
    first *= weight
    between = _principal(shifts * weight, min(speaker_rank, speakers - 1), random)
    within = _principal(first, min(channel_rank, len(rows) - speakers), random)
    loadings = np.dstack([between, within]) * (np.sqrt(ubm.variances) / weight)[:, :, None]
    return TiedMixture(ubm.weights, ubm.means, ubm.variances, loadings, between.shape[2])


def _principal(supervectors: Array, rank: int, random: np.random.Generator) -> Array:
    """(C, D, rank): the leading axes of (N, C, D) points, each as long as their deviation."""
    points = supervectors.reshape(len(supervectors), -1)
    points -= points.mean(axis=0)
    basis = random.standard_normal((len(points), min(rank + 10, *points.shape)), np.float32)
    for _ in range(3):  # a randomised range finder
        basis = np.linalg.qr(points @ (points.T @ basis))[0]
    _, values, axes = np.linalg.svd(basis.T @ points, full_matrices=False)
    loadings: Array = axes[:rank].T * values[:rank] / np.sqrt(len(points))
    return loadings.reshape(*supervectors.shape[1:], loadings.shape[1])


def em_step(
    model: TiedMixture,
    utterances: Sequences,
    owners: Array,
    floor: Array,
    ubm: DiagonalGMM | None = None,
) -> tuple[TiedMixture, float]:
    """The next model, and Eq. 19 per frame under this one. `ubm` fixes the alignment."""

    def expect(part: Sequences, speakers: Array) -> Moments:
        alignment = align(model, part, ubm)
        statistics, at_zero = aligned_statistics(model, part, alignment)
        factors = posterior(model, statistics, speakers)
        squares = sum_by(alignment, (part.frames - model.means[alignment]) ** 2, len(model.means))
        log_likelihood = at_zero.sum() + factors.gain
        return moments(statistics, squares / model.variances, factors, speakers, log_likelihood)

    sums = by_speakers(expect, utterances, owners)
    return maximise(model, sums, floor), sums.log_likelihood / len(utterances.frames)


def fit_tmfa(
    ubm: DiagonalGMM,
    utterances: Sequences,
    owners: Array,
    speaker_rank: int,
    channel_rank: int,
    *,
    iterations: int = defaults.TMFA_ITERATIONS,
    sampling: bool = True,
    seed: int = 0,
) -> TiedMixture:
    """EM from the UBM and an SVD. Without `sampling`, the UBM aligns the frames, as in JFA."""
    floor = variance_floor(ubm)
    with parallel():
        report("Tied factor analysers", 0, iterations)
        model = svd_start(ubm, utterances, owners, speaker_rank, channel_rank, seed)
        for iteration in range(iterations):
            report("Tied factor analysers", iteration, iterations)
            model, _ = em_step(model, utterances, owners, floor, None if sampling else ubm)
    return model


@storable("tmfa-speaker")
@dataclass(frozen=True)
class TiedSpeaker:
    shifts: Array  # (C, D) float32: of the background's means
    root: Array  # (speaker rank, speaker rank): Cholesky factor of the factors' covariance

    def model(self, background: TiedMixture) -> TiedMixture:
        """The speaker's loadings shrink to what enrolment left uncertain; the channel's stay."""
        loadings = background.loadings.copy()
        loadings[:, :, : len(self.root)] = loadings[:, :, : len(self.root)] @ self.root
        return replace(background, means=background.means + self.shifts, loadings=loadings)


def residuals(model: TiedMixture, statistics: Statistics, factors: Array) -> tuple[Array, Array]:
    """(C, 1) frames, and the (C, D) sum of what the utterances' (U, R) factors leave of them."""
    explained = model.loadings @ (statistics.counts.T @ factors)[:, :, None]
    left = statistics.first.sum(axis=0) * np.sqrt(model.variances) - explained[:, :, 0]
    return statistics.counts.sum(axis=0)[:, None], left


def adapted_shifts(
    model: TiedMixture, statistics: Statistics, factors: Array, relevance: float = RELEVANCE
) -> Array:
    """(C, D) for one speaker's takes: the speaker factors' move, then MAP on what is left."""
    counts, left = residuals(model, statistics, factors)
    voice = model.loadings[:, :, : model.speaker_rank] @ factors[0, : model.speaker_rank]
    shifts: Array = voice + left / (counts + relevance)
    return shifts.astype(np.float32)


def enrol(
    model: TiedMixture, utterances: Sequences, owners: Array, alignment: Array
) -> list[TiedSpeaker]:
    """Minimum divergence on each speaker's factors, then MAP on the means."""
    statistics, _ = aligned_statistics(model, utterances, alignment)
    factors, s = posterior(model, statistics, owners), slice(model.speaker_rank)
    return [
        TiedSpeaker(
            adapted_shifts(model, statistics[rows], factors.means[rows]),
            np.linalg.cholesky(factors.covariances[rows[0], s, s]),
        )
        for rows in (np.flatnonzero(owners == owner) for owner in range(owners.max() + 1))
    ]
