"""Ridge regression on one-hot classes, with an intercept, and its scores on rows that it left out.

N rows, C classes. A score is the regression's output less the class's prior, so a row
that resembles no training row scores near zero for every class.
"""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, get_lapack_funcs

from factorscope.arrays import Array, spans
from factorscope.runtime.progress import checkpoint
from factorscope.runtime.workers import thread_map
from factorscope.scoring.linear import LinearScorer
from factorscope.scoring.svm import fit_svm


def gram(features: Any) -> Array:
    """(N, N) float32 inner products. Sparse columns that many rows fill go through BLAS."""
    if not sparse.issparse(features):
        return np.asarray(features @ features.T, np.float32)
    columns = features.tocsc()
    columns.sum_duplicates()
    filled = np.diff(columns.indptr) > features.shape[0] / 25
    rare, common = columns[:, ~filled].tocsr(), columns[:, filled]
    products: Array = (rare @ rare.T).toarray()
    for block in spans(common.shape[1], 2048):
        checkpoint()
        products += gram(common[:, block].toarray())
    return products


def one_hot(labels: Array) -> Array:
    return np.asarray(labels[:, None] == np.arange(labels.max() + 1), np.float32)


@dataclass(frozen=True)
class DualRidge:
    """The solution for a kernel K, by G = (K + penalty · I)⁻¹ with the intercept projected out."""

    targets: Array  # (N, C) one-hot
    inverse: Array  # (N, N) G
    duals: Array  # (N, C)
    offsets: Array  # (C,) scores are kernel @ duals + offsets

    @staticmethod
    def fit(kernel: Array, labels: Array, penalty: float) -> "DualRidge":
        targets, system = one_hot(labels), kernel.copy()
        system[np.diag_indices_from(system)] += penalty
        factor, _ = cho_factor(system.T, overwrite_a=True, check_finite=False)
        upper, _ = get_lapack_funcs("potri", (factor,))(factor, overwrite_c=True)
        inverse = np.triu(upper) + np.triu(upper, 1).T
        sums = inverse.sum(axis=1)
        inverse -= np.outer(sums, sums / sums.sum())
        offsets = sums @ targets / sums.sum() - targets.mean(axis=0)
        return DualRidge(targets, inverse, inverse @ targets, offsets)

    def leave_one_out(self) -> Array:
        """(N, C): each row's scores from the fit to all the others."""
        priors = (self.targets.sum(axis=0) - self.targets) / (len(self.targets) - 1)
        scores: Array = self.targets - self.duals / self.inverse.diagonal()[:, None] - priors
        return scores

    def leave_out(self, groups: Array) -> Array:
        """(N, C): each row's scores from the fit to the other `groups`, of two or more."""
        scores, sizes = self.leave_one_out(), self.targets.sum(axis=0)
        names, counts = np.unique(groups, return_counts=True)
        for group in names[counts > 1]:
            rows = np.flatnonzero(groups == group)
            errors = np.linalg.solve(self.inverse[np.ix_(rows, rows)], self.duals[rows])
            others = sizes - self.targets[rows].sum(axis=0)
            scores[rows] = self.targets[rows] - errors - others / others.sum()
        return scores


def stacked(blocks: Iterable[Any]) -> Any:
    """CSR blocks one under another. Given a generator, it holds nothing twice."""
    values, columns, lengths = array("f"), array("i"), [np.zeros(1, int)]
    for block in blocks:
        values.frombytes(block.data.astype(np.float32).tobytes())
        columns.frombytes(block.indices.astype(np.int32).tobytes())
        lengths.append(np.diff(block.indptr))
    starts = np.cumsum(np.concatenate(lengths))
    narrow = np.int32 if starts[-1] < 2**31 else np.int64  # or SciPy widens the columns to match
    parts = np.asarray(values), np.asarray(columns), starts.astype(narrow)
    return sparse.csr_array(parts, (len(starts) - 1, block.shape[1]))


class PrimalRidge(NamedTuple):
    scorer: LinearScorer
    held_out: Array  # (N, C) each row's scores from the fit to the other folds


def fit_primal(features: Any, labels: Array, penalty: float, folds: Array) -> PrimalRidge:
    """The same regression in linear time and memory, by coordinate descent on CSR `features`."""
    classes = labels.max() + 1

    def fit(rows: Array) -> LinearScorer:
        signed = fit_svm(features, labels, 0.5 / penalty, np.flatnonzero(rows), hinge=False)
        priors = np.bincount(labels[rows], minlength=classes) / rows.sum()
        return LinearScorer(signed.weights / 2, (signed.offsets + 1) / 2 - priors)

    held_out, names = np.zeros((len(labels), classes)), np.unique(folds)
    fits = thread_map(fit, [folds != fold for fold in names] + [np.ones(len(labels), bool)])
    for fold in names:
        scorer, held = next(fits), np.flatnonzero(folds == fold)
        for block in spans(len(held), 1024):
            held_out[held[block]] = scorer.scores(features[held[block]])
    return PrimalRidge(next(fits), held_out)
