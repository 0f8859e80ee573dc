"""EFR as a scikit-learn transformer."""

from typing import Any, Self

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import validate_data

from factorscope.arrays import Array
from factorscope.errors import require_count
from factorscope.estimators.validation import checked_vectors
from factorscope.limits import MAX_EFR_PASSES
from factorscope.scoring.efr import apply_radial, fit_radial


class EFR(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Eigen Factor Radial normalisation (Morchid Eq. 2): whiten, then set each length to one.

    Parameters
    ----------
    n_passes : int
        How often it is applied, each time fitted to the output of the pass before.
    n_components : int, optional
        The most columns to keep. None keeps each direction in which the training vectors vary.

    Attributes
    ----------
    passes_ : list
        Each pass's `mean`, `axes` and `eigenvalues`.

    Examples
    --------
    >>> import numpy as np
    >>> from factorscope import EFR
    >>> normalised = EFR().fit_transform([[0, 0], [4, 1], [8, 0], [3, 5]])
    >>> np.linalg.norm(normalised, axis=1).round(6)
    array([1., 1., 1., 1.])
    """

    def __init__(self, n_passes: int = 1, n_components: int | None = None) -> None:
        self.n_passes = n_passes
        self.n_components = n_components

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit to (vectors, features). y is not used."""
        vectors = validate_data(self, X, dtype=float, ensure_min_samples=2)
        passes = require_count("n_passes", self.n_passes, 1, MAX_EFR_PASSES)
        rank = self.n_components
        if rank is not None:
            rank = require_count("n_components", rank, 1, 2**31)
        self.passes_ = fit_radial(vectors, passes, rank)
        self._n_features_out = len(self.passes_[-1].eigenvalues)
        return self

    def transform(self, X: Any) -> Array:
        """(vectors, components), each of length one."""
        return self.stages(X)[-1]

    def stages(self, X: Any) -> tuple[Array, Array, Array, Array]:
        """The last pass's (a) input, (b) rotation, (c) whitening and (d) output."""
        vectors = checked_vectors(self, X)
        return self.passes_[-1].stages(apply_radial(self.passes_[:-1], vectors))
