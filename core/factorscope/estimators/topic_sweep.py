"""The α sweep as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from factorscope.arrays import Array
from factorscope.errors import InputError, require_range
from factorscope.limits import PRIOR_RANGE
from factorscope.runtime.seeds import as_seed
from factorscope.runtime.workers import parallel
from factorscope.topics.engines import (
    DEFAULT_ITERATIONS,
    MAX_TOKENS,
    SweepPlan,
    check_sweep,
)
from factorscope.topics.priors import paper_alphas
from factorscope.topics.spaces import BETA, Tokens


# The output has three axes, so `set_output` must not try to make a table of it.
class TopicSweep(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """One LDA model, or topic space, for each α, fitted together on word counts.

    Topic 3 of one space has nothing to do with topic 3 of another. So the proportions are not
    frames for `TotalVariability`, which refuses them: give it `TopicViews`.

    Parameters
    ----------
    alphas : list of float, optional
        Each space's Dirichlet prior per topic, which stays fixed. None gives the paper's 500.
    n_topics : int
        Topics in each space.
    n_iter : int, optional
        Gibbs sweeps (100), or gensim's passes (10).
    n_jobs : int, optional
        Threads. None uses all cores, or the choice of an enclosing `parallel`.
    random_state : int, RandomState or None
        Equal seeds give equal results, with any number of threads.
    beta : float
        The Dirichlet prior of a topic's words.
    engine : {"gibbs", "gensim"}
        Our collapsed Gibbs sampler, or gensim's variational Bayes.

    Attributes
    ----------
    alphas_ : array of shape (spaces,)
        The αs.
    components_ : array of shape (spaces, topics, words)
        P(word | topic).

    Examples
    --------
    >>> from factorscope import TopicSweep
    >>> counts = [[4, 3, 0, 0], [5, 2, 0, 0], [0, 0, 3, 4]]
    >>> TopicSweep(alphas=[0.01, 0.1, 1], n_topics=2).fit_transform(counts).shape
    (3, 3, 2)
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
        """Fit to (documents, words) whole counts, dense or sparse. y is not used."""
        check_sweep(1, self.n_topics, self.n_iter, self.engine)
        alphas = paper_alphas(500, self.n_topics) if self.alphas is None else self.alphas
        self.alphas_ = np.array(alphas, float, ndmin=1)
        if self.alphas_.ndim > 1:
            raise InputError("alphas must be a flat list, with one number for each space.")
        iterations = int(self.n_iter or DEFAULT_ITERATIONS[self.engine])
        topics, seed = int(self.n_topics), as_seed(self.random_state)
        require_range("beta", self.beta, *PRIOR_RANGE)
        plan = SweepPlan(self.alphas_, topics, iterations, seed, self.engine, self.beta)
        with parallel(self.n_jobs):
            self.sweep_ = plan.fit(self._tokens(X, reset=True))
        return self

    def transform(self, X: Any) -> Array:
        """(documents, spaces, topics): topic proportions."""
        check_is_fitted(self)
        with parallel(self.n_jobs):
            return self.sweep_.mixtures(self._tokens(X, reset=False))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """(spaces × topics,): the names of the columns of `transform(X).reshape(len(X), -1)`."""
        check_is_fitted(self)
        places = np.ndindex(len(self.sweep_), self.sweep_.most_topics)
        return np.array([f"space{space}_topic{topic}" for space, topic in places], object)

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
