"""One-against-the-rest linear SVMs with the squared hinge loss, by dual coordinate descent.

This is the problem that scikit-learn's LinearSVC solves. All classes read the same rows in the
same order, so here they share one pass, sixteen to a vector.
"""

from typing import Any

import numpy as np
from numpy import float32
from scipy import sparse

from factorscope.arrays import Array, spans
from factorscope.runtime.kernels import kernel
from factorscope.runtime.progress import checkpoint
from factorscope.runtime.simd import LANES, aligned_zeros, load, splat, store, where
from factorscope.scoring.linear import LinearScorer

TOLERANCE = 3e-3  # on the dual's projected gradient, in units of the margin
MAX_EPOCHS = 200


@kernel(error_model="numpy")
def _epoch(
    rows: tuple[Array, Array, Array],
    order: Array,
    signs: Array,
    ridge: Any,
    duals: Array,
    weights: Array,
    steps: Array,
) -> None:
    """Update each row's duals (N, lanes) in turn. `steps` gets the size of each change."""
    starts, columns, values = rows
    zero, one = splat(float32(0)), splat(float32(1))
    for row in order:
        score, curvature = zero, ridge
        for at in range(starts[row], starts[row + 1]):
            score = score + load(weights, columns[at] * LANES) * splat(values[at])
            curvature += values[at] * values[at]
        sign, old = load(signs, row * LANES), load(duals, row * LANES)
        new = old - (sign * score - one + splat(ridge) * old) / splat(curvature)
        new = where(new <= zero, zero, new)
        store(duals, row * LANES, new)
        store(steps, row * LANES, (new - old) * splat(curvature))
        for at in range(starts[row], starts[row + 1]):
            to = columns[at] * LANES
            store(weights, to, load(weights, to) + (new - old) * sign * splat(values[at]))


def fit_svm(features: Any, labels: Array, cost: float = 1.0, classes: int = 0) -> LinearScorer:
    """Rows of `features` should be of about unit length. `classes` may count absent ones."""
    ones = sparse.csr_array(np.ones((len(labels), 1), float32))  # the intercept's feature
    matrix = sparse.hstack([sparse.csr_array(features, dtype=float32), ones], format="csr")
    rows = (matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data)
    fitted = []
    for group in spans(classes or labels.max() + 1, LANES):
        lanes = np.resize(np.arange(group.start, group.stop), LANES)
        signs = np.where(labels[:, None] == lanes, float32(1), float32(-1))
        duals, steps = np.zeros_like(signs), np.zeros_like(signs)
        weights = aligned_zeros(matrix.shape[1] * LANES, float32)
        random = np.random.default_rng(0)
        for _ in range(MAX_EPOCHS):
            checkpoint()
            order = random.permutation(len(labels))
            _epoch(rows, order, signs, float32(0.5 / cost), duals, weights, steps)
            if np.abs(steps).max() < TOLERANCE:
                break
        fitted.append(weights.reshape(-1, LANES)[:, : group.stop - group.start])
    weights = np.hstack(fitted)
    return LinearScorer(weights[:-1], weights[-1])
