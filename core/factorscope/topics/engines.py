"""The α sweep: its settings, its division into blocks, and the choice of engine."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from factorscope.arrays import Array
from factorscope.errors import InputError, require_count, require_range
from factorscope.limits import MAX_LDA_ITERATIONS, MAX_SPACES, MAX_TOPICS, PRIOR_RANGE
from factorscope.runtime.archive import storable
from factorscope.runtime.progress import report
from factorscope.runtime.seeds import content_seed
from factorscope.runtime.simd import LANES
from factorscope.runtime.workers import distribute
from factorscope.topics.spaces import BETA, Tokens, TopicSpaces, fit_gibbs, infer_gibbs

DEFAULT_ITERATIONS = {"gibbs": 100, "gensim": 10}
MAX_TOKENS = 200_000_000


@dataclass(frozen=True)
class SweepPlan:
    """S spaces. The spaces of one β and one number of topics are a series, along which α varies."""

    alphas: Array  # (S,)
    topics: int | Array  # one for all spaces, or (S,)
    iterations: int
    seed: int
    engine: str = "gibbs"
    beta: float | Array = BETA  # likewise

    def __post_init__(self) -> None:
        for topics in np.unique(self.topics).tolist():
            check_sweep(len(self.alphas), topics, self.iterations, self.engine)
        for priors in (self.alphas, self.beta):
            for prior in (np.min(priors), np.max(priors)):
                require_range("α and β", prior, *PRIOR_RANGE)

    @property
    def most_topics(self) -> int:
        return int(np.max(self.topics))

    @cached_property
    def _series(self) -> dict[tuple[int, float], list[int]]:
        """Space numbers, by the number of topics and β."""
        series = defaultdict(list)
        for space, (_, topics, beta) in enumerate(
            np.broadcast(self.alphas, self.topics, self.beta)
        ):
            series[int(topics), float(beta)].append(space)
        return series

    def blocks(self) -> list[Array]:
        """Space numbers, coarse to fine: each block spans its series and halves the widest gaps."""
        ranked = []
        for spaces in self._series.values():
            count = -(-len(spaces) // (LANES if self.engine == "gibbs" else 1))
            ranked += [(f"{n:032b}"[::-1], spaces[n::count]) for n in range(count)]
        return [np.array(block) for _, block in sorted(ranked)]

    def block_settings(self, block: Array) -> tuple[Array, int, float, int, int]:
        """Its αs, number of topics, β, iterations and seed. Each series draws its own numbers."""
        place, (topics, beta) = next(
            (place, key) for place, key in enumerate(self._series) if block[0] in self._series[key]
        )
        seed = content_seed(f"{self.seed} {place}".encode()) % 2**32 if place else self.seed
        return self.alphas[block], topics, beta, self.iterations, seed

    def settings_at(self, space: int) -> dict[str, float]:
        """Its α, and its β and number of topics if those vary."""
        [alpha], topics, beta, _, _ = self.block_settings(np.array([space]))
        more = {"beta": beta, "topics": topics} if len(self._series) > 1 else {}
        return {"alpha": float(alpha), **more}

    def fit_block(self, tokens: Tokens, block: Array) -> TopicSpaces:
        require_range("The number of training words", len(tokens.words), 1, MAX_TOKENS)
        if self.engine == "gibbs":
            return fit_gibbs(tokens, *self.block_settings(block))
        from factorscope.topics.variational import fit_gensim

        return fit_gensim(tokens, *self.block_settings(block))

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
        require_count("The number of iterations", iterations, 1, MAX_LDA_ITERATIONS)


def infer_block(tokens: Tokens, spaces: TopicSpaces) -> Array:
    """(D, S, K): topic proportions, by the engine that fitted the spaces."""
    if spaces.engine == "gibbs":
        return infer_gibbs(spaces, tokens)
    from factorscope.topics.variational import infer_gensim

    return infer_gensim(spaces, tokens)


@storable("sweep")
@dataclass(frozen=True)
class Sweep:
    """All the fitted spaces. One with fewer than K topics is padded with topics of weight 0."""

    blocks: list[TopicSpaces]
    numbers: list[Array]  # each block's places in the sweep

    def __len__(self) -> int:
        return sum(map(len, self.numbers))

    @property
    def most_topics(self) -> int:
        return max(block.topics for block in self.blocks)

    def mixtures(self, tokens: Tokens) -> Array:
        """(D, S, K) float32: P(z_k | d)."""
        mixtures = np.zeros((tokens.counts.shape[0], len(self), self.most_topics), np.float32)
        parts = distribute(partial(infer_block, tokens), self.blocks)
        for numbers, part in zip(self.numbers, parts, strict=True):
            mixtures[:, numbers, : part.shape[2]] = part
        return mixtures

    def word_probabilities(self, words: Array | slice = slice(None)) -> Array:
        """(S, K, words) float32: P(w | z_k)."""
        count = len(np.arange(self.blocks[0].word_counts.shape[0])[words])
        probabilities = np.zeros((len(self), self.most_topics, count), np.float32)
        for numbers, block in zip(self.numbers, self.blocks, strict=True):
            probabilities[numbers, : block.topics] = block.word_probabilities(words)
        return probabilities
