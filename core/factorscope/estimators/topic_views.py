"""From raw texts to their views, as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from factorscope.arrays import Array
from factorscope.corpora.text.tokens import detect_language
from factorscope.estimators.validation import checked_texts, optional_labels
from factorscope.experiments.themes.settings import ThemeSettings
from factorscope.experiments.themes.view_steps import (
    count_words,
    fit_extractor,
    require_room,
    sweep_plan,
    tokenize_all,
    with_themes,
)
from factorscope.runtime.seeds import as_seed
from factorscope.runtime.workers import parallel
from factorscope.topics.spaces import Tokens
from factorscope.topics.views import Views


# The output has three axes, so `set_output` must not try to make a table of it.
class TopicViews(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """Raw texts to their views: P(word | text) for the discriminative words, in each topic space.

    These are the frames from which `TotalVariability` makes c-vectors. They stand for an array of
    (texts, spaces, words), which is worked out a block at a time; `np.asarray` gives it whole.

    Parameters
    ----------
    n_spaces : int
        LDA models, each with its own α.
    n_topics : int
        Topics in each.
    n_iter : int, optional
        Gibbs sweeps (100), or gensim's passes (10).
    n_words : int
        Discriminative words.
    language : str, optional
        The stop list, such as "en" or "none". None detects it.
    engine : {"gibbs", "gensim"}
        Our collapsed Gibbs sampler, or gensim's variational Bayes.
    n_jobs : int, optional
        Threads. None uses all cores, or the choice of an enclosing `parallel`.
    random_state : int, RandomState or None
        Equal seeds give equal results, with any number of threads.
    alphas, betas, topic_counts, char_ngram : optional
        Other sweeps than the paper's, as in `ThemeSettings`.

    Attributes
    ----------
    extractor_ : object
        The vocabulary, the spaces, and the views' means and scales.
    stop_words_ : list of str
        The words that were left out.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from factorscope import EFR, MahalanobisClassifier, TopicViews, TotalVariability
    >>> texts = ["lost bag", "lost coat", "lost keys", "bus fare", "tram fare", "child fare"] * 3
    >>> themes = (["lost"] * 3 + ["fares"] * 3) * 3
    >>> views = TopicViews(n_spaces=16, n_topics=2)
    >>> views.fit_transform(texts, themes).shape
    (18, 16, 7)
    >>> steps = views, TotalVariability(n_gaussians=1), EFR(), MahalanobisClassifier()
    >>> make_pipeline(*steps).fit(texts, themes).predict(["I lost my keys"]).tolist()
    ['lost']
    """

    def __init__(
        self,
        n_spaces: int = ThemeSettings.spaces,
        n_topics: int = ThemeSettings.topics,
        n_iter: int | None = None,
        n_words: int = ThemeSettings.view_words,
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
        self.n_words = n_words
        self.language = language
        self.engine = engine
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.alphas = alphas
        self.betas = betas
        self.topic_counts = topic_counts
        self.char_ngram = char_ngram

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit to a list of texts. Their themes y choose the words; without y, TF-IDF does."""
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Views:
        texts = checked_texts(X)
        labels, rows = optional_labels(texts, y), np.arange(len(texts))
        settings = ThemeSettings(
            self.n_spaces,
            self.n_topics,
            self.n_iter,
            self.engine,
            view_words=self.n_words,
            seed=as_seed(self.random_state),
            alphas=self.alphas,
            betas=self.betas,
            topic_counts=self.topic_counts,
            char_ngram=self.char_ngram,
        )
        require_room(len(texts), settings.spaces, settings.topics)
        language = str(self.language or detect_language(texts))
        with parallel(self.n_jobs):
            words = count_words(
                tokenize_all(texts), rows, language, settings.view_words, settings.char_ngram
            )
            if labels is not None:
                words = with_themes(words, rows, labels)
            tokens = Tokens.of(words.counts)
            sweep = sweep_plan(settings).fit(tokens)
            self.extractor_, views = fit_extractor(
                words, sweep, sweep.mixtures(tokens), rows, settings.seed
            )
        self.stop_words_ = words.stop_words
        return views

    def transform(self, X: Any) -> Views:
        """(texts, spaces, words): the views, with each word standardised as on the training set."""
        check_is_fitted(self)
        texts, sweep = checked_texts(X), self.extractor_.sweep
        require_room(len(texts), len(sweep), sweep.most_topics)
        with parallel(self.n_jobs):
            return self.extractor_.views(tokenize_all(texts))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """(words,): the discriminative words, which are the features of each view."""
        check_is_fitted(self)
        return np.array(self.extractor_.vocabulary.terms, object)[self.extractor_.view_words]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags
