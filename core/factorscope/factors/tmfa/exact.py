"""The exact TMFA (Miguel Eq. 9, 12, 13 and 18), by listing all Cᵀ sequences of components.

It is feasible only for a toy, where it shows what sampling approximates. K = Cᵀ, R factors.
"""

from dataclasses import dataclass

import numpy as np

from factorscope.arrays import Array
from factorscope.errors import InputError
from factorscope.factors.tmfa.model import TiedMixture

MAX_SEQUENCES = 2**18
MAX_VALUES = 2**24  # in the covariances of all the sequences


@dataclass(frozen=True)
class ExactPosterior:
    sequences: Array  # (K, T) every alignment c̄, in counting order
    log_joints: Array  # (K,) log π̄ N(X̄; μ̄, Σ̄): the terms of Eq. 11
    means: Array  # (K, R) E[y | X̄, c̄], Eq. 15
    covariances: Array  # (K, R, R) Λ⁻¹ of Eq. 17

    @property
    def log_likelihood(self) -> float:
        """Eq. 9."""
        return float(np.logaddexp.reduce(self.log_joints))

    @property
    def probabilities(self) -> Array:
        """(K,): p(c̄ | X̄), Eq. 18."""
        probabilities: Array = np.exp(self.log_joints - self.log_likelihood)
        return probabilities

    @property
    def mean(self) -> Array:
        """(R,): Eq. 12."""
        mean: Array = self.probabilities @ self.means
        return mean

    def row(self, alignment: Array) -> int:
        """Where an alignment, such as the sampled one, stands in `sequences`."""
        return int((self.sequences == alignment).all(axis=1).argmax())

    def density(self, points: Array, row: int | None = None) -> Array:
        """(N,): p(y | X̄) at (N, R) points; with `row`, p(y | X̄, c̄) for that one sequence.

        Sequences that together hold under a millionth of the posterior are left out.
        """
        weights = self.probabilities if row is None else np.eye(1, len(self.means), row)[0]
        order = np.argsort(weights)
        density = np.zeros(len(points))
        for k in order[np.cumsum(weights[order]) > 1e-6]:
            lower = np.linalg.cholesky(2 * np.pi * self.covariances[k])
            distances = np.sum(((points - self.means[k]) @ np.linalg.inv(lower).T) ** 2, axis=1)
            density += weights[k] * np.exp(-np.pi * distances) / lower.diagonal().prod()
        return density


def enumerate_posterior(model: TiedMixture, frames: Array) -> ExactPosterior:
    """Of one (T, D) utterance."""
    components, length, rank = len(model.weights), len(frames), model.rank
    if components**length > min(MAX_SEQUENCES, MAX_VALUES // max(rank, 1) ** 2):
        raise InputError(
            f"{components}^{length} sequences are too many to list: use fewer frames or components."
        )
    residuals = (frames[:, None] - model.means) / np.sqrt(model.variances)  # (T, C, D)
    sequences = np.zeros((1, 0), int)
    at_zero, linear, precisions = np.zeros(1), np.zeros((1, rank)), np.eye(rank)[None]
    for residual in residuals:  # every sequence so far, followed by every component
        at_zero = _extend(at_zero, model.log_peaks - 0.5 * np.sum(residual**2, axis=1))
        linear = _extend(linear, np.einsum("cd,cdr->cr", residual, model.whitened))
        precisions = _extend(precisions, model.grams)
        last = np.tile(np.arange(components), len(sequences))
        sequences = np.column_stack([sequences.repeat(components, axis=0), last])
    covariances = np.linalg.inv(precisions)
    means = np.einsum("krs,ks->kr", covariances, linear)
    gains = 0.5 * (np.sum(means * linear, axis=1) - np.linalg.slogdet(precisions)[1])
    return ExactPosterior(sequences, at_zero + gains, means, covariances)


def _extend(sums: Array, terms: Array) -> Array:
    extended: Array = sums[:, None] + terms
    return extended.reshape(len(sums) * len(terms), *sums.shape[1:])
