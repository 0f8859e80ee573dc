"""The α sweep: its settings, its division into blocks, and the choice of engine."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from factorscope.arrays import Array
from factorscope.errors import InputError, require_count, require_range
from factorscope.runtime.archive import storable
from factorscope.runtime.progress import report
from factorscope.runtime.simd import LANES
from factorscope.runtime.workers import distribute
from factorscope.topics.spaces import BETA, Tokens, TopicSpaces, fit_gibbs, infer_gibbs

DEFAULT_ITERATIONS = {"gibbs": 100, "gensim": 10}
MAX_SPACES = 5000
MAX_TOPICS = 2000
MAX_ITERATIONS = 100_000
MAX_TOKENS = 200_000_000


def paper_alphas(spaces: int, topics: int) -> Array:
    """α_n = (n / p)(50 / q), per topic."""
    return np.arange(1, spaces + 1) / spaces * 50 / topics


@dataclass(frozen=True)
class SweepPlan:
    alphas: Array  # (S,)
    topics: int
    iterations: int
    seed: int
    engine: str = "gibbs"
    beta: float = BETA

    def __post_init__(self) -> None:
        check_sweep(len(self.alphas), self.topics, self.iterations, self.engine)
        for prior in (self.alphas.min(), self.alphas.max(), self.beta):
            require_range("α and β", prior, 1e-6, 1e6)

    def blocks(self) -> list[Array]:
        """Space numbers, coarse to fine: each block spans the range and halves the widest gaps."""
        count = -(-len(self.alphas) // (LANES if self.engine == "gibbs" else 1))
        order = sorted(range(count), key=lambda block: f"{block:032b}"[::-1])
        return [np.arange(block, len(self.alphas), count) for block in order]

    def fit_block(self, tokens: Tokens, block: Array) -> TopicSpaces:
        require_range("The number of training words", len(tokens.words), 1, MAX_TOKENS)
        settings = (self.alphas[block], self.topics, self.beta, self.iterations, self.seed)
        if self.engine == "gibbs":
            return fit_gibbs(tokens, *settings)
        from factorscope.topics.variational import fit_gensim

        return fit_gensim(tokens, *settings)

    def fit(self, tokens: Tokens) -> "Sweep":
        blocks, fitted = self.blocks(), []
        for spaces in distribute(partial(self.fit_block, tokens), blocks):
            fitted.append(spaces)
            report("Topic spaces", len(fitted), len(blocks))
        return Sweep(fitted, blocks)


def check_sweep(spaces: int, topics: int, iterations: int | None, engine: str) -> None:
    if engine not in list(DEFAULT_ITERATIONS):
        raise InputError(f"The engine must be gibbs or gensim, not {engine!r}.")
    require_range("The number of spaces", spaces, 1, MAX_SPACES)
    require_count("The number of topics", topics, 1, MAX_TOPICS)
    if iterations is not None:
        require_count("The number of iterations", iterations, 1, MAX_ITERATIONS)


def infer_block(tokens: Tokens, spaces: TopicSpaces) -> Array:
    """(D, S, K): topic proportions, by the engine that fitted the spaces."""
    if spaces.engine == "gibbs":
        return infer_gibbs(spaces, tokens)
    from factorscope.topics.variational import infer_gensim

    return infer_gensim(spaces, tokens)


@storable("sweep")
@dataclass(frozen=True)
class Sweep:
    """All the fitted spaces."""

    blocks: list[TopicSpaces]
    numbers: list[Array]  # each block's places in the sweep

    def __len__(self) -> int:
        return sum(map(len, self.numbers))

    def mixtures(self, tokens: Tokens) -> Array:
        """(D, S, K) float32: P(z_k | d)."""
        mixtures = np.empty((tokens.counts.shape[0], len(self), self.blocks[0].topics), np.float32)
        parts = distribute(partial(infer_block, tokens), self.blocks)
        for numbers, part in zip(self.numbers, parts, strict=True):
            mixtures[:, numbers] = part
        return mixtures

    def word_probabilities(self, words: Array | slice = slice(None)) -> Array:
        """(S, K, words) float32: P(w | z_k)."""
        stacked = np.concatenate([block.word_probabilities(words) for block in self.blocks])
        return np.ascontiguousarray(stacked[np.argsort(np.concatenate(self.numbers))])
