"""The Mahalanobis decision as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from factorscope.arrays import Array
from factorscope.scoring.linear import fit_mahalanobis


class MahalanobisClassifier(ClassifierMixin, BaseEstimator):
    """The nearest class mean under the pooled within-class covariance, with log priors."""

    def fit(self, X: Any, y: Any) -> Self:
        vectors, y = validate_data(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.scorer_ = fit_mahalanobis(vectors, labels)
        return self

    def predict_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        vectors = validate_data(self, X, dtype=float, reset=False)
        probabilities: Array = softmax(self.scorer_.scores(vectors), axis=1)
        return probabilities

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        classes: Array = self.classes_[best]
        return classes
