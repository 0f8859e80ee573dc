"""scikit-learn's input checks, for estimators whose samples are sequences of frames."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from factorscope.arrays import Array


def checked_sequences(estimator: BaseEstimator, X: Any, *, reset: bool) -> list[Array]:
    """X as float32 (frames, features) arrays. The rows of a 2-D X are sequences of one frame."""
    nested = np.ndim(X[0]) == 2 if isinstance(X, list | tuple) and X else np.asarray(X).ndim == 3
    if not nested:
        return list(validate_data(estimator, X, reset=reset, dtype=np.float32)[:, None])
    return [
        validate_data(estimator, frames, reset=reset and not row, dtype=np.float32)
        for row, frames in enumerate(X)
    ]
