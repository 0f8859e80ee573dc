"""scikit-learn's input checks, as the estimators share them."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from factorscope.arrays import Array


def checked_classes(estimator: BaseEstimator, X: Any, y: Any) -> tuple[Array, Array, Array]:
    """For `fit`: the vectors, the sorted classes, and each vector's place among those."""
    vectors, y = validate_data(estimator, X, y, dtype=float)
    check_classification_targets(y)
    return vectors, *np.unique(y, return_inverse=True)


def checked_vectors(estimator: BaseEstimator, X: Any, dtype: type = float) -> Array:
    """X as a matrix with the features that `estimator` was fitted to."""
    check_is_fitted(estimator)
    vectors: Array = validate_data(estimator, X, dtype=dtype, reset=False)
    return vectors


def checked_sequences(estimator: BaseEstimator, X: Any, *, reset: bool) -> list[Array]:
    """X as float32 (frames, features) arrays. The rows of a 2-D X are sequences of one frame."""
    nested = np.ndim(X[0]) == 2 if isinstance(X, list | tuple) and X else np.asarray(X).ndim == 3
    if not nested:
        return list(validate_data(estimator, X, reset=reset, dtype=np.float32)[:, None])
    return [
        validate_data(estimator, frames, reset=reset and not row, dtype=np.float32)
        for row, frames in enumerate(X)
    ]
