"""Collapsed Gibbs sampling for LDA on a dozen tiny calls, with every draw kept.

It is the update of topics/gibbs.py, one token at a time. N tokens, D documents, V words, K topics,
and S draws: draw s resamples token s mod N.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from factorscope.arrays import Array

TOPICS, SWEEPS = 3, 20
# Three calls each on delays, lost property and fares, then three mixed ones. "left" and "card"
# belong to two subjects each.
VOCABULARY = ("bus", "late", "wait", "left", "bag", "keys", "lost", "card", "pay", "fare", "cash")
CALLS = (
    "bus late wait late left bus",
    "wait bus left late wait bus",
    "late left bus wait late wait",
    "lost bag keys left bag lost",
    "keys lost card bag left keys",
    "left bag lost card keys lost",
    "pay fare card cash fare pay",
    "fare cash pay card pay cash",
    "card fare pay cash card fare",
    "bus late wait lost bag keys",
    "lost keys bag pay cash fare",
    "pay fare card bus late wait",
)
WORDS = np.array([[VOCABULARY.index(word) for word in call.split()] for call in CALLS])


@dataclass(frozen=True)
class Trace:
    """One chain. State s is the one before draw s, so there are S + 1 states."""

    words: Array  # (D, N / D)
    alpha: float
    beta: float
    topics: Array  # (S + 1, N): each token's topic
    uniforms: Array  # (S,) the random number that decides each draw
    in_document: Array  # (S, K): n_dk, without the token that is drawn; so too the next two
    of_word: Array  # (S, K): n_wk
    in_topic: Array  # (S, K): n_k
    weights: Array  # (S, K): (n_dk + α) (n_wk + β) / (n_k + Vβ)

    @cached_property
    def document_counts(self) -> Array:
        """(S + 1, D, K)."""
        by_document = self.topics.reshape(-1, *self.words.shape, 1)
        return np.asarray((by_document == np.arange(self.weights.shape[1])).sum(axis=2))

    @cached_property
    def word_counts(self) -> Array:
        """(S + 1, K, V)."""
        members = self.topics[:, None] == np.arange(self.weights.shape[1])[:, None]
        return np.asarray(members @ np.eye(self.words.max() + 1)[self.words.ravel()])

    @cached_property
    def log_likelihood(self) -> Array:
        """(S + 1,): log p(words, topics), with θ and φ integrated out."""
        documents = _log_marginal(self.document_counts, self.alpha)
        return documents + _log_marginal(self.word_counts, self.beta)

    def mixture(self, document: int) -> Array:
        """(S + 1, K): P(z_k | d)."""
        return _shares(self.document_counts[:, document] + self.alpha)

    def view(self, document: int) -> Array:
        """(S + 1, V): P(w | d), which does not depend on how the topics are numbered."""
        topic_words = _shares(self.word_counts + self.beta)
        return np.asarray(np.einsum("sk,skv->sv", self.mixture(document), topic_words))


def _shares(weights: Array) -> Array:
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def _log_marginal(counts: Array, prior: float) -> Array:
    """Of (states, rows, outcomes) counts, each row drawn under its own symmetric Dirichlet."""
    from scipy.special import gammaln

    total = prior * counts.shape[2]
    cells = (gammaln(counts + prior) - gammaln(prior)).sum(axis=2)
    return np.asarray((cells + gammaln(total) - gammaln(counts.sum(axis=2) + total)).sum(axis=1))


def trace_gibbs(
    alpha: float,
    beta: float,
    seed: int,
    words: Array = WORDS,
    topics: int = TOPICS,
    sweeps: int = SWEEPS,
) -> Trace:
    random, tokens, size = np.random.default_rng(seed), words.ravel(), words.max() + 1
    documents = np.arange(words.size) // words.shape[1]
    assigned = random.integers(topics, size=words.size)
    uniforms = random.random(sweeps * words.size)
    n_dk, n_wk = np.zeros((len(words), topics), int), np.zeros((size, topics), int)
    np.add.at(n_dk, (documents, assigned), 1)
    np.add.at(n_wk, (tokens, assigned), 1)
    states, draws = [assigned.copy()], []
    for draw, uniform in enumerate(uniforms):
        token = draw % words.size
        d, w, k = documents[token], tokens[token], assigned[token]
        n_dk[d, k] -= 1
        n_wk[w, k] -= 1
        n_k = n_wk.sum(axis=0)
        weights = (n_dk[d] + alpha) * (n_wk[w] + beta) / (n_k + size * beta)
        draws.append((n_dk[d].copy(), n_wk[w].copy(), n_k, weights))
        ends = weights.cumsum()
        assigned[token] = k = ends.searchsorted(uniform * ends[-1])
        n_dk[d, k] += 1
        n_wk[w, k] += 1
        states.append(assigned.copy())
    by_draw = map(np.array, zip(*draws, strict=True))
    return Trace(words, alpha, beta, np.array(states), uniforms, *by_draw)
