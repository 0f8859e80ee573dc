"""A block of LDA topic spaces that differ only in α, and the Gibbs engine that fits and uses them.

D documents, V words, S spaces, K topics.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from scipy import sparse

from factorscope.arrays import Array, spans
from factorscope.runtime.archive import storable
from factorscope.runtime.progress import checkpoint
from factorscope.runtime.seeds import content_seed
from factorscope.runtime.simd import LANES, aligned_zeros
from factorscope.topics import gibbs, sparse_gibbs

BETA = 0.01
INFERENCE_SWEEPS = 20
BURN_IN = 5
MAX_DENSE_TOPICS = 150  # with more, it is quicker to visit only the topics that hold a word
WORK_PER_CHECKPOINT = 50_000_000  # tokens × topics: about a tenth of a second


@dataclass(frozen=True)
class Tokens:
    """A document-term matrix spelled out token by token."""

    counts: Any  # (D, V) CSR of whole numbers, indices sorted
    words: Array  # (tokens,) int32
    starts: Array  # (D + 1,) int64

    @staticmethod
    def of(counts: Any) -> "Tokens":
        counts = sparse.csr_array(counts, dtype=np.int64, copy=True)
        counts.sum_duplicates()
        starts = np.concatenate([[0], counts.data.cumsum()])[counts.indptr]
        return Tokens(counts, np.repeat(counts.indices.astype(np.int32), counts.data), starts)

    @cached_property
    def seeds(self) -> Array:
        """(D,): from each document's content, so its row and its neighbours do not matter."""
        documents = np.split(self.words.astype("<i4"), self.starts[1:-1])
        return np.array([content_seed(words.tobytes()) >> 1 for words in documents])

    @cached_property
    def compact(self) -> tuple[Array, Array]:
        """The words that occur, and each token as an index into those."""
        present, renumbered = np.unique(self.words, return_inverse=True)
        return present, renumbered.astype(np.int32)

    def batches(self, work_per_token: int) -> list[slice]:
        """Runs of documents between which work can be cancelled."""
        documents = len(self.starts) - 1
        count = 1 + len(self.words) * work_per_token // WORK_PER_CHECKPOINT
        return spans(documents, max(1, -(-documents // count)))


@storable("topic-spaces")
@dataclass(frozen=True)
class TopicSpaces:
    """At most sixteen spaces."""

    engine: str  # "gibbs" or "gensim"
    alphas: Array  # (S,), per topic
    topics: int
    beta: float
    seed: int
    word_counts: Any  # CSR with a row of `gibbs.Chains` per word: n_wk, or its expectation
    topic_counts: Array  # such a row: n_k
    sparse_draws: bool = False  # which kernel infers; models of 0.1.0 know the dense one alone
    inference_sweeps: int = INFERENCE_SWEEPS  # a saved model may have fewer

    def by_space(self, rows: Array) -> Array:
        """(N, row) as a view of shape (N, S, K)."""
        lanes = rows.reshape(len(rows), len(self.topic_counts) // LANES, LANES)
        return lanes[:, : self.topics, : len(self.alphas)].transpose(0, 2, 1)

    def word_probabilities(self, words: Array | slice = slice(None)) -> Array:
        """(S, K, words) float32: P(w | z_k)."""
        counts = self.word_counts[words].astype(np.float32).toarray()
        totals = self.topic_counts + self.beta * self.word_counts.shape[0]
        return self.by_space((counts + self.beta) / totals.astype(np.float32)).transpose(1, 2, 0)

    def top_words(self, count: int) -> Array:
        """(S, K, count): each topic's likeliest words, then −1 where it holds fewer."""
        columns = self.word_counts.tocsc()
        owners = np.repeat(np.arange(columns.shape[1]), np.diff(columns.indptr))
        order = np.argsort(owners - columns.data / (columns.data.max() + 1.0), kind="stable")
        places = columns.indptr[:-1] + np.arange(count)[:, None]
        words = columns.indices[order].take(places, mode="clip")
        return self.by_space(np.where(places < columns.indptr[1:], words, -1)).transpose(1, 2, 0)

    def only(self, space: int) -> "TopicSpaces":
        """One space, which infers just as it does in the block."""
        width = len(self.topic_counts)
        columns = np.arange(0, width, LANES)
        ones = np.ones(len(columns), self.word_counts.dtype)
        move = sparse.csr_array((ones, (columns + space, columns)), shape=(width, width))
        counts, totals = self.word_counts @ move, self.topic_counts @ move
        alphas = self.alphas[space : space + 1]
        return replace(self, alphas=alphas, word_counts=counts, topic_counts=totals)


def chain_seed(seed: int, alpha: float) -> int:
    """From the seed and α alone, so a space is the same in any sweep, block or lane."""
    return content_seed(f"{seed} {alpha:.12g}".encode()) % 2**32


def new_chains(
    alphas: Sequence[float] | Array,
    topics: int,
    beta: float,
    seed: int,
    *,
    vocabulary: int,
    word_counts: Array,
    tokens: int,
) -> gibbs.Chains:
    """Chains with room for `tokens`. Spare lanes repeat the αs, and are ignored."""
    width, lanes = gibbs.row_width(topics), np.resize(alphas, LANES)
    return gibbs.Chains(
        topics=int(topics),
        alphas=lanes.astype(np.float32),
        beta=np.float32(beta),
        beta_sum=np.float32(beta * vocabulary),
        seeds=np.array([chain_seed(seed, alpha) for alpha in lanes], np.uint32),
        word_counts=word_counts,
        topic_counts=aligned_zeros(width, np.int32),
        document_counts=aligned_zeros(width, np.int32),
        weights=aligned_zeros(width, np.float32),
        sums=aligned_zeros(width, np.float32),
        assigned=aligned_zeros(tokens * LANES, np.uint16),
    )


def fit_gibbs(
    tokens: Tokens, alphas: Array, topics: int, beta: float, sweeps: int, seed: int
) -> TopicSpaces:
    vocabulary, width = tokens.counts.shape[1], gibbs.row_width(topics)
    frequencies, is_sparse = (
        np.bincount(tokens.words, minlength=vocabulary),
        topics > MAX_DENSE_TOPICS,
    )
    # 16-bit counts halve the memory traffic, and are safe while no word is more frequent than that.
    number = np.uint16 if frequencies.max() < 2**16 else np.uint32
    table = aligned_zeros(0 if is_sparse else vocabulary * width, number)
    chains = new_chains(
        alphas,
        topics,
        beta,
        seed,
        vocabulary=vocabulary,
        word_counts=table,
        tokens=len(tokens.words),
    )
    if is_sparse:
        lists = sparse_gibbs.empty_lists(np.minimum(frequencies, topics), topics)
        _run_sweeps(partial(sparse_gibbs.train, chains, lists), tokens, topics, sweeps)
        counts = sparse_gibbs.as_matrix(lists, len(alphas), width).astype(number)
    else:
        _run_sweeps(partial(gibbs.train, chains), tokens, topics, sweeps)
        counts = _as_matrix(table, len(alphas), width)
    return TopicSpaces("gibbs", alphas, topics, beta, seed, counts, chains.topic_counts, is_sparse)


def _run_sweeps(train: Callable[..., None], tokens: Tokens, topics: int, sweeps: int) -> None:
    train(tokens.words, tokens.starts, 0)
    batches = tokens.batches(topics)
    for sweep in range(1, sweeps + 1):
        for batch in batches:
            checkpoint()
            train(tokens.words, tokens.starts[batch.start : batch.stop + 1], sweep)


def _as_matrix(table: Array, spaces: int, width: int) -> Any:
    table.reshape(-1, LANES)[:, spaces:] = 0
    cells, vocabulary = np.flatnonzero(table != 0), len(table) // width
    row_starts = np.searchsorted(cells, np.arange(vocabulary + 1) * width).astype(np.int32)
    columns = (cells % width).astype(np.int32)
    return sparse.csr_array((table[cells], columns, row_starts), shape=(vocabulary, width))


def infer_gibbs(spaces: TopicSpaces, tokens: Tokens) -> Array:
    """(D, S, K) float32: P(z_k | d), averaged over the sweeps after the burn-in."""
    sweeps = spaces.inference_sweeps
    burn_in = sweeps * BURN_IN // INFERENCE_SWEEPS
    present, words = tokens.compact
    width, lengths = len(spaces.topic_counts), np.diff(tokens.starts)
    counts = spaces.word_counts[present]
    table = aligned_zeros(0 if spaces.sparse_draws else len(present) * width, counts.dtype)
    chains = new_chains(
        spaces.alphas,
        spaces.topics,
        spaces.beta,
        spaces.seed,
        vocabulary=spaces.word_counts.shape[0],
        word_counts=table,
        tokens=lengths.max(),
    )
    chains.topic_counts[:] = spaces.topic_counts
    if spaces.sparse_draws:
        infer = partial(sparse_gibbs.infer, chains, sparse_gibbs.lists_of(counts, spaces.topics))
    else:
        counts.toarray(out=table.reshape(-1, width))
        infer = partial(gibbs.infer, chains)
    mixtures = np.empty((len(lengths), len(spaces.alphas), spaces.topics), np.float32)
    totals = (lengths[:, None] + spaces.topics * spaces.alphas)[..., None].astype(np.float32)
    for batch in tokens.batches(spaces.topics * sweeps):
        checkpoint()
        starts = tokens.starts[batch.start : batch.stop + 1]
        sums = aligned_zeros((len(starts) - 1) * width, np.float32).reshape(-1, width)
        infer(words, starts, tokens.seeds[batch], sweeps, burn_in, sums)
        sums /= sweeps - burn_in
        sums += np.tile(chains.alphas, width // LANES)
        np.divide(spaces.by_space(sums), totals[batch], out=mixtures[batch])
    return mixtures
