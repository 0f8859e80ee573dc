"""scikit-learn's input checks, as the estimators share them."""

from typing import Any

import numpy as np
from pandas import isna
from sklearn.base import BaseEstimator
from sklearn.utils.multiclass import check_classification_targets, type_of_target
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from factorscope.arrays import Array
from factorscope.errors import InputError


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
    may_be_ragged = isinstance(X, list | tuple) and len(X) > 0
    nested = np.ndim(X[0]) == 2 if may_be_ragged else np.asarray(X).ndim == 3
    if not nested:
        return list(validate_data(estimator, X, reset=reset, dtype=np.float32)[:, None])
    return [
        validate_data(estimator, frames, reset=reset and row == 0, dtype=np.float32)
        for row, frames in enumerate(X)
    ]


def checked_texts(X: Any) -> list[str]:
    """A list, array, Series or one-column table of texts. pandas reads an empty one as NaN."""
    cells = np.asarray(X, dtype=object)
    if not cells.size or cells.shape not in ((cells.size,), (cells.size, 1)):
        raise InputError("X must be a list or a single column of transcripts.")
    texts = np.where(isna(cells), "", cells).ravel().tolist()
    if not all(isinstance(text, str) for text in texts):
        raise InputError("X must hold transcripts as text, not numbers or lists of words.")
    return list(texts)


def optional_labels(X: Any, y: Any) -> Array | None:
    """Each sample's class as a number from 0; None if y does not name two classes or more."""
    if y is None or type_of_target(y) not in ("binary", "multiclass"):
        return None
    check_consistent_length(X, y)
    classes, labels = np.unique(column_or_1d(y), return_inverse=True)
    return labels if len(classes) > 1 else None
