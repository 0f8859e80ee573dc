"""Linear scorers, and the class statistics behind them. N vectors of R dimensions, K classes."""

from dataclasses import dataclass

import numpy as np

from factorscope.arrays import Array
from factorscope.runtime.archive import storable


@storable("linear-scorer")
@dataclass(frozen=True)
class LinearScorer:
    weights: Array  # (R, K)
    offsets: Array  # (K,)

    def scores(self, vectors: Array) -> Array:
        """(N, K); the highest wins."""
        scores: Array = vectors @ self.weights + self.offsets
        return scores


def class_means_and_within(vectors: Array, labels: Array) -> tuple[Array, Array]:
    """The (K, R) class means and the pooled within-class covariance W of Eq. 3.

    `labels` holds every number from 0 to K − 1. A faint ridge keeps W invertible.
    """
    means = np.zeros((labels.max() + 1, vectors.shape[1]))
    np.add.at(means, labels, vectors)
    means /= np.bincount(labels)[:, None]
    residuals = vectors - means[labels]
    ridge = 1e-8 * (vectors.var(axis=0).mean() or 1) * np.eye(vectors.shape[1])
    return means, residuals.T @ residuals / len(vectors) + ridge


def log_priors(labels: Array) -> Array:
    priors: Array = np.log(np.bincount(labels) / len(labels))
    return priors
