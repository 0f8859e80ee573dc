"""The mixture of factor analysers as a scikit-learn density estimator."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, DensityMixin
from sklearn.utils.validation import validate_data

from factorscope.arrays import Array, spans
from factorscope.errors import require_count
from factorscope.estimators.validation import checked_vectors
from factorscope.factors import defaults
from factorscope.factors.gmm import BLOCK, fit_gmm, normalise
from factorscope.factors.mfa import fit_mfa
from factorscope.limits import MAX_EM_ITERATIONS, MAX_GAUSSIANS, MAX_RANK
from factorscope.runtime.seeds import as_seed
from factorscope.runtime.workers import parallel


class MFA(DensityMixin, BaseEstimator):
    """A mixture of factor analysers (Miguel Eq. 5): each covariance is diagonal plus low rank.

    The rows of X are independent frames.

    Parameters
    ----------
    n_gaussians : int
        Components of the mixture.
    rank : int
        Factors of each component. 0 gives a diagonal mixture.
    n_iter : int
        EM iterations, after a diagonal mixture has been fitted.
    n_jobs : int, optional
        Threads. None uses all cores, or the choice of an enclosing `parallel`.
    random_state : int, RandomState or None
        Equal seeds give equal results, with any number of threads.

    Attributes
    ----------
    model_ : object
        The `weights`, `means`, `variances`, and `loadings` as (components, features, rank).
    n_gaussians_, rank_ : int
        The sizes that the data allowed.

    Examples
    --------
    >>> import numpy as np
    >>> from factorscope import MFA
    >>> frames = np.random.default_rng(0).normal(size=(200, 4))
    >>> MFA(n_gaussians=2, rank=1).fit(frames).predict_proba(frames).shape
    (200, 2)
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
        """Fit to (frames, features). y is not used."""
        gaussians = require_count("n_gaussians", self.n_gaussians, 1, MAX_GAUSSIANS)
        rank = require_count("rank", self.rank, 0, MAX_RANK)
        iterations = require_count("n_iter", self.n_iter, 0, MAX_EM_ITERATIONS)
        frames = validate_data(self, X, dtype=np.float32)
        with parallel(self.n_jobs):
            ubm = fit_gmm(frames, gaussians, seed=as_seed(self.random_state))
            self.model_ = fit_mfa(ubm, frames, rank, iterations=iterations)
        self.n_gaussians_, _, self.rank_ = self.model_.loadings.shape
        return self

    def score_samples(self, X: Any) -> Array:
        """(frames,): the log-likelihood of each."""
        frames = checked_vectors(self, X, np.float32)
        return self.model_.log_likelihood(frames)

    def score(self, X: Any, y: Any = None) -> float:
        """The mean log-likelihood of a frame."""
        return float(self.score_samples(X).mean(dtype=float))

    def predict_proba(self, X: Any) -> Array:
        """(frames, components): each component's responsibility."""
        frames = checked_vectors(self, X, np.float32)
        shares = np.hstack([self.model_.log_joint(frames[b]) for b in spans(len(frames), BLOCK)])
        normalise(shares)
        return shares.T

    def predict(self, X: Any) -> Array:
        """(frames,): the likeliest component."""
        components: Array = self.predict_proba(X).argmax(axis=1)
        return components
