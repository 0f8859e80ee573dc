"""EFR as a scikit-learn transformer."""

from typing import Any, Self

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from factorscope.arrays import Array
from factorscope.scoring.efr import apply_radial, fit_radial


class EFR(TransformerMixin, BaseEstimator):
    """Whiten vectors, then put them on the unit sphere, `n_passes` times.

    The output has one column per direction in which the training vectors vary, up to
    `n_components`. After `fit`, `passes_` holds each pass's mean, axes and eigenvalues.
    """

    def __init__(self, n_passes: int = 1, n_components: int | None = None) -> None:
        self.n_passes = n_passes
        self.n_components = n_components

    def fit(self, X: Any, y: Any = None) -> Self:
        vectors = validate_data(self, X, dtype=float, ensure_min_samples=2)
        self.passes_ = fit_radial(vectors, self.n_passes, self.n_components)
        return self

    def transform(self, X: Any) -> Array:
        return self.stages(X)[-1]

    def stages(self, X: Any) -> tuple[Array, Array, Array, Array]:
        """The last pass's (a) input, (b) rotation, (c) whitening and (d) output."""
        check_is_fitted(self)
        vectors = validate_data(self, X, dtype=float, reset=False)
        return self.passes_[-1].stages(apply_radial(self.passes_[:-1], vectors))
