"""The mixture of factor analysers as a scikit-learn density estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from factorscope.arrays import Array, spans
from factorscope.errors import require_range
from factorscope.factors import defaults
from factorscope.factors.gmm import BLOCK, fit_gmm, normalise
from factorscope.factors.mfa import MAX_ITERATIONS, MAX_RANK, fit_mfa
from factorscope.runtime.seeds import as_seed
from factorscope.runtime.workers import parallel


class MFA(DensityMixin, BaseEstimator):
    """A Gaussian mixture whose covariances are a diagonal plus `rank` directions (Miguel Eq. 5).

    The rows of X are independent frames. After `fit`, `model_` holds the weights, means, variances
    and loadings, and `n_gaussians_` and `rank_` the sizes that the data allowed.
    """

    def __init__(
        self,
        n_gaussians: int = defaults.GAUSSIANS,
        rank: int = defaults.SPEAKER_RANK,
        n_iter: int = defaults.MFA_ITERATIONS,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_gaussians = n_gaussians
        self.rank = rank
        self.n_iter = n_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        require_range("The rank", self.rank, 0, MAX_RANK)
        require_range("The number of iterations", self.n_iter, 0, MAX_ITERATIONS)
        frames = validate_data(self, X, dtype=np.float32)
        with parallel(self.n_jobs):
            ubm = fit_gmm(frames, self.n_gaussians, seed=as_seed(self.random_state))
            self.model_ = fit_mfa(ubm, frames, self.rank, iterations=self.n_iter)
        self.n_gaussians_, _, self.rank_ = self.model_.loadings.shape
        return self

    def score_samples(self, X: Any) -> Array:
        """The log-likelihood of each frame."""
        frames = self._frames(X)
        return self.model_.log_likelihood(frames)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood of a frame."""
        return float(self.score_samples(X).mean(dtype=float))

    def predict_proba(self, X: Any) -> Array:
        """(frames, components): each component's responsibility."""
        frames = self._frames(X)
        shares = np.hstack([self.model_.log_joint(frames[b]) for b in spans(len(frames), BLOCK)])
        normalise(shares)
        return shares.T

    def predict(self, X: Any) -> Array:
        components: Array = self.predict_proba(X).argmax(axis=1)
        return components

    def _frames(self, X: Any) -> Array:
        check_is_fitted(self)
        frames: Array = validate_data(self, X, dtype=np.float32, reset=False)
        return frames
