"""The whole first paper as a scikit-learn classifier of raw texts."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from pandas import isna
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from factorscope.arrays import Array, spans
from factorscope.corpora.text.tokens import detect_language
from factorscope.errors import InputError
from factorscope.experiments.themes.cvectors import fit_cvectors, view_statistics
from factorscope.experiments.themes.front import (
    count_words,
    fit_front,
    require_room,
    sweep_plan,
    tokenize_all,
    with_themes,
)
from factorscope.experiments.themes.model import BATCH, ThemeModel
from factorscope.experiments.themes.settings import ThemeSettings
from factorscope.runtime.seeds import as_seed
from factorscope.runtime.workers import parallel
from factorscope.scoring.calibration import TemperatureCalibration, fit_temperature
from factorscope.scoring.linear import log_priors
from factorscope.topics.spaces import Tokens


class CVectorClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Transcripts → LDA spaces over α → c-vectors → EFR → Mahalanobis.

    `language` names the stop list; None detects it. `transform` gives the c-vectors, before EFR.
    After `fit`, `n_gaussians_` and `size_` are the sizes that the data allowed, and `model_` is a
    `ThemeModel`, which can be saved.
    """

    def __init__(
        self,
        n_spaces: int = 500,
        n_topics: int = 50,
        n_iter: int | None = None,
        n_gaussians: int = 64,
        size: int = 100,
        language: str | None = None,
        engine: str = "gibbs",
        n_jobs: int | None = None,
        random_state: Any = 0,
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

    def fit(self, X: Any, y: Any, dev: tuple[Any, Any] | None = None) -> Self:
        """`dev` is (texts, themes) to calibrate probabilities on. Without it they are Eq. 4's."""
        texts, y, seed = _texts(X), column_or_1d(y), as_seed(self.random_state)
        check_consistent_length(texts, y)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("Telling themes apart needs transcripts of at least two themes.")
        settings = ThemeSettings(
            self.n_spaces,
            self.n_topics,
            self.n_iter,
            self.engine,
            self.n_gaussians,
            self.size,
            seed=seed,
        )
        require_room(len(texts), settings.spaces, settings.topics)
        plan, rows = sweep_plan(settings), np.arange(len(texts))
        language = self.language or detect_language(texts)
        with parallel(self.n_jobs):
            words = count_words(tokenize_all(texts), rows, language, settings.view_words)
            words = with_themes(words, rows, labels)
            tokens = Tokens.of(words.counts)
            sweep = plan.fit(tokens)
            self._front, views = fit_front(words, sweep, sweep.mixtures(tokens), rows, seed)
            statistics = view_statistics(views, rows, settings.gaussians, seed)
            [cvectors] = fit_cvectors(statistics, labels, 1, seed, settings.size)
            self._head = cvectors.head
        self.n_gaussians_, self.size_ = len(self._head.ubm.weights), self._head.subspace.size
        self.model_ = ThemeModel(
            system="cvector",
            corpus=f"{len(texts):,} transcripts",
            themes=list(map(str, self.classes_)),
            log_priors=log_priors(labels),
            stop_words=words.stop_words,
            front=self._front,
            head=self._head,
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
        check_is_fitted(self)
        tokens = tokenize_all(_texts(X))
        with parallel(self.n_jobs):
            views = (self._front.views(tokens[batch]) for batch in spans(len(tokens), BATCH))
            return np.concatenate(list(map(self._head.vectors, views)))

    def predict_log_proba(self, X: Any) -> Array:
        check_is_fitted(self)
        with parallel(self.n_jobs):
            return self.model_.log_probabilities(_texts(X))

    def predict_proba(self, X: Any) -> Array:
        probabilities: Array = np.exp(self.predict_log_proba(X))
        return probabilities

    def predict(self, X: Any) -> Array:
        best = self.predict_log_proba(X).argmax(axis=1)
        classes: Array = self.classes_[best]
        return classes

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


def _texts(X: Any) -> list[str]:
    """A list, array, Series or one-column table of texts. pandas reads an empty one as NaN."""
    cells = np.asarray(X, dtype=object)
    if not cells.size or cells.shape not in ((cells.size,), (cells.size, 1)):
        raise InputError("X must be a list or a single column of transcripts.")
    texts = np.where(isna(cells), "", cells).ravel().tolist()
    if not all(isinstance(text, str) for text in texts):
        raise InputError("X must hold transcripts as text, not numbers or lists of words.")
    return list(texts)
