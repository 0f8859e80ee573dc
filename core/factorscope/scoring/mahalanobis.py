"""The Mahalanobis decision (Morchid Eq. 4), and WCCN. Vectors have R dimensions."""

import numpy as np

from factorscope.arrays import Array
from factorscope.scoring.linear import LinearScorer, class_means_and_within, log_priors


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
