"""The UBM and the T matrix as one scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from factorscope.arrays import Array
from factorscope.estimators.validation import checked_sequences
from factorscope.factors import defaults
from factorscope.factors.gmm import fit_gmm
from factorscope.factors.statistics import baum_welch
from factorscope.factors.subspace import fit_subspace
from factorscope.runtime.seeds import as_seed
from factorscope.runtime.workers import parallel


class TotalVariability(TransformerMixin, BaseEstimator):
    """Sequences of frames to one vector each: i-vectors of speech, c-vectors of views.

    X is a list of (frames, features) arrays, or one (sequences, frames, features) array. The rows
    of a 2-D X are sequences of one frame. After `fit`, `ubm_` and `subspace_` hold the model, and
    `n_gaussians_` and `size_` the sizes that the data allowed.
    """

    def __init__(
        self,
        n_gaussians: int = defaults.GAUSSIANS,
        size: int = defaults.IVECTOR_SIZE,
        n_iter: int = defaults.SUBSPACE_ITERATIONS,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_gaussians = n_gaussians
        self.size = size
        self.n_iter = n_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        sequences, seed = checked_sequences(self, X, reset=True), as_seed(self.random_state)
        with parallel(self.n_jobs):
            self.ubm_ = fit_gmm(np.concatenate(sequences), self.n_gaussians, seed=seed)
            statistics = baum_welch(self.ubm_, sequences)
            self.subspace_ = fit_subspace(statistics, self.size, iterations=self.n_iter, seed=seed)
        self.n_gaussians_, self.size_ = len(self.ubm_.weights), self.subspace_.size
        return self

    def transform(self, X: Any) -> Array:
        check_is_fitted(self)
        with parallel(self.n_jobs):
            return self.subspace_.extract(
                baum_welch(self.ubm_, checked_sequences(self, X, reset=False))
            )
