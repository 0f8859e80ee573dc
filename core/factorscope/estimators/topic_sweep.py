"""The α sweep as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from factorscope.arrays import Array
from factorscope.errors import InputError, require_range
from factorscope.runtime.seeds import as_seed
from factorscope.runtime.workers import parallel
from factorscope.topics.engines import (
    DEFAULT_ITERATIONS,
    MAX_TOKENS,
    SweepPlan,
    check_sweep,
    paper_alphas,
)
from factorscope.topics.spaces import BETA, Tokens


class TopicSweep(TransformerMixin, BaseEstimator):
    """One LDA model per α, fitted together on a document-term matrix of counts.

    α is per topic and is never re-estimated. `alphas=None` gives the paper's 500 values. `engine`
    is "gibbs" or "gensim", and `n_iter` its sweeps or passes. After `fit`, `alphas_` holds the αs
    and `components_` P(word | topic), as (spaces, topics, words).
    """

    def __init__(
        self,
        alphas: Any = None,
        n_topics: int = 50,
        n_iter: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        beta: float = BETA,
        engine: str = "gibbs",
    ) -> None:
        self.alphas = alphas
        self.n_topics = n_topics
        self.n_iter = n_iter
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.beta = beta
        self.engine = engine

    def fit(self, X: Any, y: Any = None) -> Self:
        check_sweep(1, self.n_topics, self.n_iter, self.engine)
        alphas = paper_alphas(500, self.n_topics) if self.alphas is None else self.alphas
        self.alphas_ = np.array(alphas, float).ravel()
        iterations, seed = (
            self.n_iter or DEFAULT_ITERATIONS[self.engine],
            as_seed(self.random_state),
        )
        plan = SweepPlan(self.alphas_, self.n_topics, iterations, seed, self.engine, self.beta)
        with parallel(self.n_jobs):
            self.sweep_ = plan.fit(self._tokens(X, reset=True))
        return self

    def transform(self, X: Any) -> Array:
        """(documents, spaces, topics): topic proportions."""
        check_is_fitted(self)
        with parallel(self.n_jobs):
            return self.sweep_.mixtures(self._tokens(X, reset=False))

    @property
    def components_(self) -> Array:
        return self.sweep_.word_probabilities()

    def _tokens(self, X: Any, *, reset: bool) -> Tokens:
        counts = sparse.csr_array(validate_data(self, X, accept_sparse="csr", reset=reset))
        check_non_negative(counts, "TopicSweep")
        if np.any(counts.data % 1):
            raise InputError("TopicSweep needs whole word counts, not weights such as TF-IDF.")
        require_range("The number of words", counts.sum(dtype=float), 0, MAX_TOKENS)
        return Tokens.of(counts)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = []
        return tags
