"""Two-covariance PLDA as a scikit-learn classifier that also scores new classes."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_consistent_length, column_or_1d

from factorscope.arrays import Array
from factorscope.errors import InputError
from factorscope.estimators.validation import checked_classes, checked_vectors
from factorscope.scoring.linear import class_means_and_within, log_priors
from factorscope.scoring.plda import fit_plda


class PLDA(ClassifierMixin, BaseEstimator):
    """Probabilistic LDA: a vector is its class's centre, N(m, B), plus noise, N(0, W).

    `verify` and `score_trials` judge new classes, such as speakers, from any number of enrolment
    takes. `predict` chooses among the training classes. B and W are estimated by moments, and
    shrunk towards a sphere as if by one more vector per feature.

    Put `EFR` before it. A PLDA that was fitted to vectors of length one refuses any others.

    Attributes
    ----------
    classes_ : array of shape (classes,)
        The training labels, sorted.
    mean_ : array of shape (features,)
        m.
    between_, within_ : arrays of shape (features, features)
        B and W.

    Examples
    --------
    >>> from factorscope import PLDA
    >>> X = [[0, 0], [0, 1], [5, 5], [5, 6], [9, 0], [9, 1]]
    >>> plda = PLDA().fit(X, ["a", "a", "b", "b", "c", "c"])
    >>> plda.verify(enrolment=[[2, 8], [2, 9]], X=[[2, 8.5], [8, 2]]) > 0
    array([ True, False])
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to (vectors, features) and their labels, which are any numbers or strings."""
        vectors, self.classes_, labels = checked_classes(self, X, y)
        if len(self.classes_) < 2:
            raise InputError("PLDA needs vectors of at least two classes, and y has one class.")
        self.model_ = fit_plda(vectors, labels)
        self._enrolled = class_means_and_within(vectors, labels)[0], np.bincount(labels)
        self._log_priors = log_priors(labels)
        back = np.linalg.inv(self.model_.basis)
        self.mean_, self.within_ = self.model_.mean, back.T @ back
        self.between_ = back.T * self.model_.between @ back
        return self

    def verify(self, enrolment: Any, X: Any) -> Array:
        """(tests,): log-likelihood ratios that X is of the class of the (takes, features) given."""
        ratios: Array = self.score_trials(enrolment, np.zeros(len(enrolment)), X)[0]
        return ratios

    def score_trials(self, enrolment: Any, labels: Any, X: Any) -> Array:
        """(classes, tests): `verify` for each class in `labels`, in sorted order.

        `labels` names the class of each row of the (takes, features) `enrolment`.
        """
        takes, tests = checked_vectors(self, enrolment), checked_vectors(self, X)
        self.model_.require_as_trained(takes)
        check_consistent_length(takes, labels)
        owners = np.unique(column_or_1d(labels), return_inverse=True)[1]
        means, _ = class_means_and_within(takes, owners)
        return self.model_.log_ratios(means, np.bincount(owners), tests)

    def predict_proba(self, X: Any) -> Array:
        """(vectors, classes), with each training class enrolled from all its vectors."""
        vectors = checked_vectors(self, X)
        ratios = self.model_.log_ratios(*self._enrolled, vectors)
        probabilities: Array = softmax(ratios.T + self._log_priors, axis=1)
        return probabilities

    def predict(self, X: Any) -> Array:
        """(vectors,): the likeliest training class."""
        best = self.predict_proba(X).argmax(axis=1)
        classes: Array = self.classes_[best]
        return classes
