"""The Mahalanobis decision as a scikit-learn classifier."""

from typing import Any, Self

from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin

from factorscope.arrays import Array
from factorscope.estimators.validation import checked_classes, checked_vectors
from factorscope.scoring.mahalanobis import fit_mahalanobis


class MahalanobisClassifier(ClassifierMixin, BaseEstimator):
    """The nearest class mean under the pooled within-class covariance (Morchid Eq. 3 and 4).

    The classes' shares of the training vectors are their priors.

    Attributes
    ----------
    classes_ : array of shape (classes,)
        The training labels, sorted.

    Examples
    --------
    >>> from factorscope import MahalanobisClassifier
    >>> X, y = [[0, 0], [1, 1], [5, 4], [4, 5]], ["fares", "fares", "fines", "fines"]
    >>> MahalanobisClassifier().fit(X, y).predict([[4, 4]]).tolist()
    ['fines']
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to (vectors, features) and their labels, which are any numbers or strings."""
        vectors, self.classes_, labels = checked_classes(self, X, y)
        self.scorer_ = fit_mahalanobis(vectors, labels)
        return self

    def predict_proba(self, X: Any) -> Array:
        """(vectors, classes)."""
        vectors = checked_vectors(self, X)
        probabilities: Array = softmax(self.scorer_.scores(vectors), axis=1)
        return probabilities

    def predict(self, X: Any) -> Array:
        """(vectors,): the likeliest class."""
        best = self.predict_proba(X).argmax(axis=1)
        classes: Array = self.classes_[best]
        return classes
