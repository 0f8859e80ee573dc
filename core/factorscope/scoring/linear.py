"""The Mahalanobis decision (Morchid Eq. 3 and 4). N vectors of R dimensions, K classes."""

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


def fit_mahalanobis(vectors: Array, labels: Array, shrinkage: float = 0) -> LinearScorer:
    """Eq. 4, less the term −½ xᵗW⁻¹x that all classes share, which leaves it linear in x.

    `shrinkage`, from 0 to 1, moves W towards a sphere as wide as the vectors' own spread.
    """
    means, within = class_means_and_within(vectors, labels)
    sphere = (vectors.var(axis=0).mean() or 1) * np.eye(len(within))
    within = (1 - shrinkage) * within + shrinkage * sphere
    centre = vectors.mean(axis=0)
    weights = np.linalg.solve(within, (means - centre).T)
    return LinearScorer(weights, log_priors(labels) - np.sum((means + centre).T * weights, 0) / 2)


def wccn(vectors: Array, labels: Array) -> Array:
    """(R, R): within-class covariance normalisation; `vectors @ wccn` has W = I."""
    eigenvalues, axes = np.linalg.eigh(class_means_and_within(vectors, labels)[1])
    projection: Array = (axes / np.sqrt(eigenvalues)) @ axes.T
    return projection
