"""The UBM and the T matrix as one scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from factorscope.arrays import Array
from factorscope.corpora.text.transcripts import NO_LABEL
from factorscope.errors import InputError, require_count
from factorscope.estimators.validation import checked_sequences, optional_labels
from factorscope.experiments.themes.cvectors import T_ITERATIONS, fit_cvectors, view_statistics
from factorscope.experiments.themes.heads import CVectorHead
from factorscope.factors import defaults
from factorscope.factors.gmm import DiagonalGMM, fit_gmm
from factorscope.factors.statistics import baum_welch
from factorscope.factors.subspace import Subspace, fit_subspace
from factorscope.limits import MAX_EM_ITERATIONS, MAX_GAUSSIANS, MAX_VECTOR_SIZE
from factorscope.runtime.seeds import as_seed
from factorscope.runtime.workers import parallel
from factorscope.topics.views import Views


class TotalVariability(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Sequences of frames to one vector each: i-vectors of speech, or c-vectors of views.

    X is a list of (frames, features) arrays, or one (sequences, frames, features) array. The rows
    of a 2-D X are sequences of one frame.

    The output of `TopicViews` is fitted as in the theme experiment. The UBM learns from a sample,
    the size is cut to what the texts support, and one Gaussian is used if more would hide y.

    Parameters
    ----------
    n_gaussians : int
        Components of the universal background model.
    size : int
        Numbers in each vector: the rank of T.
    n_iter : int, optional
        EM iterations of T. None is 5, or 8 for views.
    n_jobs : int, optional
        Threads. None uses all cores, or the choice of an enclosing `parallel`.
    random_state : int, RandomState or None
        Equal seeds give equal results, with any number of threads.

    Attributes
    ----------
    ubm_, subspace_ : object
        The mixture, and T.
    n_gaussians_, size_ : int
        The sizes that the data allowed.

    Examples
    --------
    >>> import numpy as np
    >>> from factorscope import TotalVariability
    >>> random = np.random.default_rng(0)
    >>> takes = [random.normal(size=(frames, 4)) for frames in range(20, 50)]
    >>> TotalVariability(n_gaussians=2, size=3).fit_transform(takes).shape
    (30, 3)
    """

    def __init__(
        self,
        n_gaussians: int = defaults.GAUSSIANS,
        size: int = defaults.IVECTOR_SIZE,
        n_iter: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.n_gaussians = n_gaussians
        self.size = size
        self.n_iter = n_iter
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit to sequences of frames. y is used only with views, to choose as described above."""
        if isinstance(X, Views):
            self._fit_views(X, y)
            return self
        gaussians, size, iterations, seed = self._settings(defaults.SUBSPACE_ITERATIONS)
        sequences = checked_sequences(self, X, reset=True)
        if _are_topic_proportions(X):
            raise InputError(
                "These look like topic proportions, whose topics differ from space to space, so "
                "they make poor c-vectors: use TopicViews in place of TopicSweep. If they are "
                "frames of another kind, pass them as a list."
            )
        with parallel(self.n_jobs):
            ubm = fit_gmm(np.concatenate(sequences), gaussians, seed=seed)
            statistics = baum_welch(ubm, sequences)
            self._keep(ubm, fit_subspace(statistics, size, iterations=iterations, seed=seed), None)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        return self._fit_views(X, y) if isinstance(X, Views) else self.fit(X).transform(X)

    def transform(self, X: Any) -> Array:
        """(sequences, size): the posterior mean of x in m + Tx."""
        check_is_fitted(self)
        with parallel(self.n_jobs):
            if isinstance(X, Views) and self.head_ and X.shape[2] == self.n_features_in_:
                return self.head_.vectors(X)
            sequences = checked_sequences(self, X, reset=False)
            return self.subspace_.extract(baum_welch(self.ubm_, sequences))

    def _settings(self, usual_iterations: int) -> tuple[int, int, int, int]:
        iterations = usual_iterations if self.n_iter is None else self.n_iter
        return (
            require_count("n_gaussians", self.n_gaussians, 1, MAX_GAUSSIANS),
            require_count("size", self.size, 1, MAX_VECTOR_SIZE),
            require_count("n_iter", iterations, 0, MAX_EM_ITERATIONS),
            as_seed(self.random_state),
        )

    def _fit_views(self, views: Views, y: Any) -> Array:
        """As the theme experiment does. Returns the c-vectors."""
        gaussians, size, iterations, seed = self._settings(T_ITERATIONS)
        if (labels := optional_labels(views, y)) is None:
            labels = np.full(len(views), NO_LABEL)
        with parallel(self.n_jobs):
            statistics = view_statistics(views, np.arange(len(views)), gaussians, seed)
            fitted, *_ = fit_cvectors(statistics, labels, 1, seed, size, iterations)
        self.n_features_in_ = views.shape[2]
        self._keep(fitted.head.ubm, fitted.head.subspace, fitted.head)
        return fitted.vectors

    def _keep(self, ubm: DiagonalGMM, subspace: Subspace, head: CVectorHead | None) -> None:
        self.ubm_, self.subspace_, self.head_ = ubm, subspace, head
        self.n_gaussians_, self.size_ = len(ubm.weights), subspace.size
        self._n_features_out = self.size_


def _are_topic_proportions(X: Any) -> bool:
    """Whether X is such as `TopicSweep` gives."""
    is_cube = isinstance(X, np.ndarray) and X.ndim == 3 and min(X.shape[1:]) > 1
    return bool(is_cube and X.min() > 0 and np.allclose(X.sum(axis=2), 1, atol=1e-3))
