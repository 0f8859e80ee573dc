"""One-against-the-rest linear SVMs with the squared hinge loss, by dual coordinate descent.

This is the problem that scikit-learn's LinearSVC solves. All classes read the same rows in the
same order, so here they share one pass, sixteen to a vector.
"""

from typing import Any

import numpy as np
from numpy import float32, uint64
from scipy import sparse

from factorscope.arrays import Array, spans
from factorscope.runtime.kernels import kernel
from factorscope.runtime.progress import checkpoint
from factorscope.runtime.simd import LANES, aligned_zeros, load, prefetch, splat, store, where
from factorscope.scoring.linear import LinearScorer

TOLERANCE = 3e-3  # on the dual's projected gradient, in units of the margin
LOOSEST_TOLERANCE = 0.1  # LIBLINEAR's default
MAX_EPOCHS = 200
RECHECK = 8  # epochs


@kernel(error_model="numpy")
def _epoch(
    rows: tuple[Array, Array, Array],
    order: Array,
    signs: Array,
    ridge: Any,
    floor: Any,
    duals: Array,
    weights: Array,
    steps: Array,
) -> None:
    """Update each row's duals (N, lanes) in turn. `steps` gets each change's size, in order."""
    starts, columns, values = rows
    one, least, intercept = splat(float32(1)), splat(floor), len(weights) - LANES
    last = uint64(len(columns) - 1)
    for place, row in enumerate(order):
        soon = order[min(place + 4, len(order) - 1)]
        prefetch(columns, starts[soon])
        prefetch(values, starts[soon])
        prefetch(signs, soon * LANES)
        prefetch(duals, soon * LANES)
        score, curvature = load(weights, intercept), ridge + float32(1)
        entries = range(uint64(starts[row]), uint64(starts[row + 1]))
        for at in entries:
            score = score + load(weights, columns[at] * LANES) * splat(values[at])
            curvature += values[at] * values[at]
        sign, old = load(signs, row * LANES), load(duals, row * LANES)
        new = old - (sign * score - one + splat(ridge) * old) / splat(curvature)
        new = where(new <= least, least, new)
        store(duals, row * LANES, new)
        store(steps, place * LANES, (new - old) * splat(curvature))
        store(weights, intercept, load(weights, intercept) + (new - old) * sign)
        # This row's weights are now in the cache, so memory is free to fetch the next row's.
        coming = uint64(starts[order[min(place + 1, len(order) - 1)]])
        for at in entries:
            prefetch(weights, columns[min(coming, last)] * LANES)
            coming += uint64(1)
            to = columns[at] * LANES
            store(weights, to, load(weights, to) + (new - old) * sign * splat(values[at]))


def fit_svm(
    features: Any,
    labels: Array,
    cost: float = 1.0,
    among: Array | None = None,
    *,
    hinge: bool = True,
) -> LinearScorer:
    """Rows of `features` should be of about unit length. Only those `among` them are learnt.

    Without the `hinge`, this is ridge regression on targets of ±1, with a penalty of 1 / (2 cost).
    """
    floor = float32(0 if hinge else -1e30)  # of the duals
    matrix = sparse.csr_array(features, dtype=float32)
    rows = (matrix.indptr.astype(np.int64), np.asarray(matrix.indices, np.int32), matrix.data)
    # The largest of many rows' steps lags far behind the weights, which have long settled.
    tolerance = np.clip(TOLERANCE * len(labels) / 1000, TOLERANCE, LOOSEST_TOLERANCE)
    training, fitted = np.arange(len(labels)) if among is None else among, []
    for group in spans(labels.max() + 1, LANES):
        lanes = np.resize(np.arange(group.start, group.stop), LANES)
        signs = np.where(labels[:, None] == lanes, float32(1), float32(-1))
        duals, steps = np.zeros_like(signs), np.zeros_like(signs)
        weights = aligned_zeros((matrix.shape[1] + 1) * LANES, float32)  # the intercepts come last
        random, active, lengths = np.random.default_rng(0), training, []
        for epoch in range(MAX_EPOCHS):
            checkpoint()
            order = random.permutation(active)
            _epoch(rows, order, signs, float32(0.5 / cost), floor, duals, weights, steps)
            if hinge:
                settled = np.abs(steps[: len(order)]).max(initial=0) < tolerance
            else:  # every row stays in play, and near copies pass their duals to and fro for long
                lengths.append(np.linalg.norm(steps[: len(order)]))
                settled = lengths[-1] <= tolerance * lengths[0]
            if settled and len(active) == len(training):
                break
            # Rows beyond every margin are only looked at again now and then.
            is_due = settled or epoch % RECHECK == RECHECK - 1
            active = training if is_due else active[duals[active].any(axis=1)]
        fitted.append(weights.reshape(-1, LANES)[:, : group.stop - group.start])
    weights = np.hstack(fitted)
    return LinearScorer(weights[:-1], weights[-1])
