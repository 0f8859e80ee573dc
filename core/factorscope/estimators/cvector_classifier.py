"""The whole first paper as a scikit-learn classifier of raw texts."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from factorscope.arrays import Array, spans
from factorscope.errors import InputError
from factorscope.estimators.topic_views import TopicViews
from factorscope.estimators.total_variability import TotalVariability
from factorscope.estimators.validation import checked_texts
from factorscope.experiments.themes.model import BATCH, ThemeModel
from factorscope.experiments.themes.settings import ThemeSettings
from factorscope.runtime.seeds import as_seed
from factorscope.runtime.workers import parallel
from factorscope.scoring.calibration import TemperatureCalibration, fit_temperature
from factorscope.scoring.linear import log_priors


class CVectorClassifier(
    ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """The whole first paper: texts → LDA spaces over α → c-vectors → EFR → Mahalanobis.

    It equals the Pipeline of `TopicViews`, `TotalVariability`, `EFR` and `MahalanobisClassifier`.
    It also gives the themes' priors to a text with no known word, calibrates, and can be saved.

    Parameters
    ----------
    n_spaces, n_topics, n_iter
        As in `TopicViews`.
    n_gaussians, size
        As in `TotalVariability`.
    language, engine, n_jobs, random_state, alphas, betas, topic_counts, char_ngram
        As in `TopicViews`.

    Attributes
    ----------
    classes_ : array of shape (themes,)
        The training themes, sorted.
    n_gaussians_, size_ : int
        The sizes that the data allowed.
    model_ : ThemeModel
        The fitted system, which can be saved.

    Examples
    --------
    >>> from factorscope import CVectorClassifier
    >>> texts = ["lost bag", "lost coat", "lost keys", "bus fare", "tram fare", "child fare"] * 3
    >>> themes = (["lost"] * 3 + ["fares"] * 3) * 3
    >>> classifier = CVectorClassifier(n_spaces=16, n_topics=2, n_gaussians=1).fit(texts, themes)
    >>> classifier.predict(["I lost my keys"]).tolist()
    ['lost']
    """

    def __init__(
        self,
        n_spaces: int = ThemeSettings.spaces,
        n_topics: int = ThemeSettings.topics,
        n_iter: int | None = None,
        n_gaussians: int = ThemeSettings.gaussians,
        size: int = ThemeSettings.size,
        language: str | None = None,
        engine: str = "gibbs",
        n_jobs: int | None = None,
        random_state: Any = 0,
        *,
        alphas: Any = None,
        betas: Any = None,
        topic_counts: Any = None,
        char_ngram: int | None = None,
    ) -> None:
        self.n_spaces = n_spaces
        self.n_topics = n_topics
        self.n_iter = n_iter
        self.n_gaussians = n_gaussians
        self.size = size
        self.language = language
        self.engine = engine
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.alphas = alphas
        self.betas = betas
        self.topic_counts = topic_counts
        self.char_ngram = char_ngram

    def fit(self, X: Any, y: Any, dev: tuple[Any, Any] | None = None) -> Self:
        """Fit to a list of texts and their themes.

        `dev` is (texts, themes) to calibrate probabilities on. Without it they are Eq. 4's.
        """
        texts, y, seed = checked_texts(X), column_or_1d(y), as_seed(self.random_state)
        check_consistent_length(texts, y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("Telling themes apart needs transcripts of at least two themes.")
        views = TopicViews()
        shared = {name: getattr(self, name) for name in views.get_params().keys() & vars(self)}
        self._views = views.set_params(**shared | {"random_state": seed})
        self._vectors = TotalVariability(self.n_gaussians, self.size, None, self.n_jobs, seed)
        # Validate these now, and not after the slow sweep.
        ThemeSettings(gaussians=self.n_gaussians, size=self.size)
        self._vectors.fit(views.fit_transform(texts, labels), labels)
        assert self._vectors.head_
        self.n_gaussians_, self.size_ = self._vectors.n_gaussians_, self._vectors.size_
        self._n_features_out = self.size_
        self.model_ = ThemeModel(
            system="cvector",
            corpus=f"{len(texts):,} transcripts",
            themes=list(map(str, self.classes_)),
            log_priors=log_priors(labels),
            stop_words=views.stop_words_,
            front=views.extractor_,
            head=self._vectors.head_,
            calibration=TemperatureCalibration(1.0),
            turkish_i=True,
        )
        if dev is not None:
            known = np.isin(dev[1], self.classes_)
            scores = self.predict_log_proba(dev[0])[known]
            themes = np.searchsorted(self.classes_, np.asarray(dev[1])[known])
            self.model_ = replace(self.model_, calibration=fit_temperature(scores, themes))
        return self

    def transform(self, X: Any) -> Array:
        """(texts, size): the c-vectors, before EFR."""
        check_is_fitted(self)
        texts = checked_texts(X)
        with parallel(self.n_jobs):
            views = (self._views.transform(texts[batch]) for batch in spans(len(texts), BATCH))
            return np.concatenate(list(map(self._vectors.transform, views)))

    def predict_log_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        with parallel(self.n_jobs):
            return self.model_.log_probabilities(checked_texts(X))

    def predict_proba(self, X: Any) -> Array:
        """(texts, themes)."""
        probabilities: Array = np.exp(self.predict_log_proba(X))
        return probabilities

    def predict(self, X: Any) -> Array:
        """(texts,): the likeliest theme."""
        best = self.predict_log_proba(X).argmax(axis=1)
        classes: Array = self.classes_[best]
        return classes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
