"""The diagonal Gaussian mixture that both papers use as their universal background model.

T frames, D features, C components. Per-frame arrays are (C, T), so that sums over components
vectorise. Frames are handled in float32, about the mixture's centre to keep their precision.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.errors import InputError, require_range
from factorscope.limits import MAX_GAUSSIANS
from factorscope.runtime.archive import storable
from factorscope.runtime.progress import report
from factorscope.runtime.workers import serial_blas, thread_map

VARIANCE_FLOOR = 1e-3  # as a share of each feature's overall variance
BLOCK = 1024  # frames whose working arrays stay in the processor's cache
TASK = 8 * BLOCK  # frames that a worker takes at once


@storable("gmm")
@dataclass(frozen=True)
class DiagonalGMM:
    weights: Array  # (C,)
    means: Array  # (C, D)
    variances: Array  # (C, D)

    @cached_property
    def centre(self) -> Array:
        centre: Array = (self.weights @ self.means).astype(np.float32)
        return centre

    @cached_property
    def _coefficients(self) -> Array:
        """(C, 1 + 2D): log π_c N(x; μ_c, Σ_c) is linear in `powers`."""
        means, precisions = self.means - self.centre, 1 / self.variances
        spread = means**2 * precisions + np.log(2 * np.pi * self.variances)
        constant = np.log(self.weights) - 0.5 * spread.sum(axis=1)
        return np.column_stack([constant, means * precisions, -0.5 * precisions]).astype(np.float32)

    def powers(self, frames: Array) -> Array:
        """(T, 1 + 2D): one, x − centre, and its square."""
        features = frames.shape[1]
        centred = frames - self.centre
        powers = np.empty((len(frames), 1 + 2 * features), np.float32)
        powers[:, 0] = 1
        powers[:, 1 : 1 + features] = centred
        powers[:, 1 + features :] = np.square(centred, out=centred)
        return powers

    def log_joint(self, frames: Array) -> Array:
        """(C, T): log π_c N(x_t; μ_c, Σ_c)."""
        log_joint: Array = self._coefficients @ self.powers(frames).T
        return log_joint

    def log_likelihood(self, frames: Array) -> Array:
        """(T,): log p(x_t)."""
        blocks = spans(len(frames), BLOCK)
        return np.concatenate([normalise(self.log_joint(frames[block])) for block in blocks])

    def accumulate(self, frames: Array, order: int = 2) -> tuple[Array, float]:
        """Each component's sums of `powers` up to `order`, (C, 1 + order·D), and log p(frames)."""
        width = 1 + order * frames.shape[1]
        sums, log_likelihood = np.zeros((len(self.weights), width)), 0.0
        for block in spans(len(frames), BLOCK):
            powers = self.powers(frames[block])
            posteriors = self._coefficients @ powers.T
            log_likelihood += normalise(posteriors).sum(dtype=float)
            sums += posteriors @ powers[:, :width]
        return sums, log_likelihood


def normalise(log_joint: Array) -> Array:
    """Turn (C, T) log joints into posteriors in place, and return the (T,) log-likelihoods."""
    peak = log_joint.max(axis=0)
    log_joint -= peak
    np.maximum(log_joint, -50, out=log_joint)  # subnormal posteriors would slow every product
    np.exp(log_joint, out=log_joint)
    total = log_joint.sum(axis=0)
    log_joint *= 1 / total
    log_likelihood: Array = peak + np.log(total)
    return log_likelihood


def em_step(gmm: DiagonalGMM, frames: Array, floor: Array) -> tuple[DiagonalGMM, float]:
    """The next mixture, and the mean log-likelihood of a frame under this one."""
    parts = list(thread_map(lambda task: gmm.accumulate(frames[task]), spans(len(frames), TASK)))
    sums = np.sum([part[0] for part in parts], axis=0)
    counts = sums[:, :1]
    first, second = np.hsplit(sums[:, 1:] / counts, 2)
    used = counts > 1e-6  # a component that explains nothing stays where it is
    updated = DiagonalGMM(
        weights=counts[:, 0] / counts.sum(),
        means=np.where(used, first + gmm.centre, gmm.means),
        variances=np.where(used, np.maximum(second - first**2, floor), gmm.variances),
    )
    return updated, sum(part[1] for part in parts) / len(frames)


def fit_gmm(
    frames: Array,
    gaussians: int,
    *,
    iterations: int = 20,
    seed: int = 0,
    variance_floor: float = VARIANCE_FLOOR,
) -> DiagonalGMM:
    """k-means, then EM. With fewer distinct frames than `gaussians`, the mixture is that small."""
    require_range("The number of Gaussians", gaussians, 1, MAX_GAUSSIANS)
    frames = np.asarray(frames, np.float32)
    if not len(frames) or not np.isfinite([frames.min(), frames.max()]).all():
        raise InputError("A mixture needs at least one frame, and finite values in all of them.")
    centre = frames.mean(axis=0, dtype=float)
    squares = (np.square(frames[task] - centre).sum(axis=0) for task in spans(len(frames), TASK))
    spread = sum(squares, np.zeros_like(centre)) / len(frames)
    spread[spread == 0] = 1
    with serial_blas:
        means = _k_means(frames, gaussians, centre, np.sqrt(spread), np.random.default_rng(seed))
    size = len(means)
    gmm = DiagonalGMM(np.full(size, 1 / size), means, np.tile(spread / 4, (size, 1)))
    for iteration in range(iterations):
        report("Background model", iteration, iterations)
        gmm, _ = em_step(gmm, frames, variance_floor * spread)
    return gmm


def _k_means(
    frames: Array, clusters: int, centre: Array, scale: Array, random: np.random.Generator
) -> Array:
    """A few Lloyd passes over a standardised sample, from distinct frames drawn at random."""
    order = random.permutation(len(frames))
    starts: dict[bytes, int] = {}
    for row in order:
        starts.setdefault(frames[row].tobytes(), row)
        if len(starts) == clusters:
            break
    sample = ((frames[order[: 100 * clusters]] - centre) / scale).astype(np.float32)
    means = ((frames[list(starts.values())] - centre) / scale).astype(np.float32)

    def nearest(block: slice) -> Array:
        rows: Array = (sample[block] @ means.T - 0.5 * (means**2).sum(axis=1)).argmax(axis=1)
        return rows

    for _ in range(5):
        owners = np.concatenate(list(thread_map(nearest, spans(len(sample), 2 * BLOCK))))
        for cluster in np.unique(owners):
            means[cluster] = sample[owners == cluster].mean(axis=0)
    unscaled: Array = means * scale + centre
    return unscaled
