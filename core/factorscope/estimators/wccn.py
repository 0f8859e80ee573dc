"""Within-class covariance normalisation as a scikit-learn transformer."""

from typing import Any, Self

from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from factorscope.arrays import Array
from factorscope.errors import InputError
from factorscope.estimators.validation import checked_classes, checked_vectors
from factorscope.scoring.mahalanobis import wccn


class WCCN(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Within-class covariance normalisation: the linear map after which W is the identity.

    It shrinks the directions in which a class varies, and usually comes before cosine scoring.
    W is pooled over all vectors, so a class may have any number of them.

    Attributes
    ----------
    projection_ : array of shape (features, features)
        The inverse square root of W.

    Examples
    --------
    >>> from factorscope import WCCN
    >>> X = [[0, 0], [4, 0], [9, 1], [9, 2]]
    >>> WCCN().fit(X, ["a", "a", "b", "b"]).transform([[1, 1]]).round(2)
    array([[0.71, 2.83]])
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to (vectors, features) and their labels, which are any numbers or strings."""
        vectors, classes, labels = checked_classes(self, X, y)
        if len(vectors) - len(classes) < vectors.shape[1]:
            raise InputError(
                f"W is singular with {len(vectors):,} sample(s) of {len(classes):,} class(es) and "
                f"{vectors.shape[1]:,} features: add vectors, or put EFR(n_components=...) first."
            )
        self.projection_ = wccn(vectors, labels)
        self._n_features_out = vectors.shape[1]
        return self

    def transform(self, X: Any) -> Array:
        """(vectors, features)."""
        normalised: Array = checked_vectors(self, X) @ self.projection_
        return normalised

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
