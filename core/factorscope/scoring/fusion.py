"""Weights for adding several systems' scores, by multi-class logistic regression."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from factorscope.arrays import Array

PENALTY = 3.0  # on the squared weights of standardised scores; keeps a small set from overfitting


def fit_fusion(scores: Array, labels: Array) -> Array:
    """(members,) weights, none negative, for held-out scores of shape (rows, classes, members)."""
    centred = scores - scores.mean(axis=1, keepdims=True)
    spreads = centred.std(axis=(0, 1))
    spreads[spreads < 1e-9] = np.inf  # a member that says nothing gets no weight
    standard, truth = centred / spreads, labels[:, None] == np.arange(scores.shape[1])

    def loss(weights: Array) -> tuple[float, Array]:
        posterior = log_softmax(standard @ weights, axis=1)
        slope = np.tensordot(np.exp(posterior) - truth, standard, 2) + 2 * PENALTY * weights
        return PENALTY * weights @ weights - posterior[truth].sum(), slope

    start = np.full(len(spreads), 0.1)
    weights: Array = minimize(loss, start, jac=True, bounds=[(0, None)] * len(start)).x / spreads
    return weights
