"""The experiment's first stages: words, the α sweep, and each space's own accuracy."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.text.tokens import stop_words
from factorscope.corpora.text.transcripts import SPLITS, Transcripts
from factorscope.experiments.themes.backend import Backend, view_coordinates
from factorscope.experiments.themes.front import (
    CorpusWords,
    count_words,
    fit_front,
    sweep_plan,
    tokenize_all,
)
from factorscope.experiments.themes.results import AlphaCurve
from factorscope.experiments.themes.settings import RELEVANCES, ThemeSettings
from factorscope.runtime.archive import storable
from factorscope.runtime.cache import StageCache, content_key
from factorscope.runtime.code_digest import GENSIM_ENGINE, code_digest
from factorscope.runtime.progress import report
from factorscope.runtime.workers import distribute, parallel
from factorscope.topics.engines import (
    Sweep,
    SweepPlan,
    infer_block,
)
from factorscope.topics.relevance import relevant_words
from factorscope.topics.spaces import Tokens, TopicSpaces
from factorscope.topics.views import TopicFront, Views

TOP_WORDS, RELEVANT_WORDS = 10, 8


@storable("swept-block")
@dataclass(frozen=True)
class SweptBlock:
    spaces: TopicSpaces
    mixtures: Array  # (documents, spaces, topics)
    curve: AlphaCurve


@dataclass(frozen=True)
class _BlockWork:
    """What a worker needs to fit a block of spaces and to judge each by itself."""

    plan: SweepPlan
    training: Tokens
    everything: Tokens
    view_words: Array
    labels: Array
    split: Array

    def __call__(self, block: Array) -> SweptBlock:
        spaces = self.plan.fit_block(self.training, block)
        mixtures = infer_block(self.everything, spaces)
        train, dev, test = (self.split == split for split in range(len(SPLITS)))
        correct = np.empty((len(block), len(self.labels)), bool)
        for space, probabilities in enumerate(spaces.word_probabilities(self.view_words)):
            vectors = mixtures[:, space] @ view_coordinates(probabilities)
            scores = Backend.fit(vectors[train], self.labels[train]).scores(vectors)
            correct[space] = scores.argmax(axis=1) == self.labels
        commonest = np.bincount(self.labels[train]).argmax()
        wordless = np.diff(self.everything.starts) == 0
        correct[:, wordless] = self.labels[wordless] == commonest
        sizes = spaces.by_space(spaces.topic_counts[None])[0]
        curve = AlphaCurve(
            spaces=block,
            alphas=spaces.alphas,
            dev=correct[:, dev].mean(axis=1),
            test=correct[:, test].mean(axis=1),
            entropy=-np.einsum("dsk,dsk->ds", mixtures, np.log2(mixtures)).mean(axis=0),
            topic_shares=(sizes / sizes.sum(axis=1, keepdims=True)).astype(np.float32),
            top_words=spaces.top_words(TOP_WORDS),
            relevant_words=relevant_words(spaces, RELEVANCES, RELEVANT_WORDS),
        )
        return SweptBlock(spaces, mixtures, curve)


class _Swept(NamedTuple):
    curve: AlphaCurve
    front: TopicFront
    views: Views


class AlphaSweep:
    """One corpus's topic spaces. They are cached block by block, so a stopped run resumes."""

    def __init__(self, corpus: Transcripts, settings: ThemeSettings, cache: StageCache) -> None:
        self.corpus, self.settings, self.cache = corpus, settings, cache
        self._inputs: tuple[Any, ...] = ()
        self._refresh()

    def _refresh(self) -> None:
        """Drop what is kept in memory if the corpus was edited in place, or a constant was set."""
        corpus, settings = self.corpus, self.settings
        code = [code_digest(__name__)]
        if settings.engine == "gensim":
            code.append(code_digest(GENSIM_ENGINE))
        stops = sorted(stop_words(corpus.language))
        content = list(corpus.texts), corpus.labels.tolist(), corpus.split.tolist(), stops
        if self._inputs == (code, content):
            return
        self.plan, self.train = self._plan(), corpus.rows("train")
        self._swept: _Swept | None = None
        for name in ("tokens", "words"):
            vars(self).pop(name, None)
        self._corpus_key = content_key("corpus", content)
        self._words_key = content_key("words", code, self._corpus_key, settings.view_words)
        self._inputs = code, content

    def _plan(self) -> SweepPlan:
        return sweep_plan(self.settings, len(self.corpus.texts))

    def _key(self, stage: str, *inputs: Any) -> str:
        sampler = (self.plan.topics, self.plan.iterations, self.plan.seed, self.plan.engine)
        return content_key(stage, self._words_key, sampler, *inputs)

    @property
    def corpus_key(self) -> str:
        self._refresh()
        return self._corpus_key

    @property
    def key(self) -> str:
        self._refresh()
        return self._key("sweep", self.plan.alphas)

    @cached_property
    def tokens(self) -> list[list[str]]:
        return tokenize_all(self.corpus.texts)

    @property
    def labels(self) -> Array:
        """The training documents' themes."""
        labels: Array = self.corpus.labels[self.train]
        return labels

    @cached_property
    def words(self) -> CorpusWords:
        def count() -> CorpusWords:
            language, view_words = self.corpus.language, self.settings.view_words
            return count_words(self.tokens, self.train, self.labels, language, view_words)

        self._refresh()
        return self.cache.remember(self._words_key, count)

    def _blocks(self, blocks: list[Array]) -> Generator[SweptBlock, None, None]:
        def fit(missing: list[Array]) -> Iterator[SweptBlock]:
            counts, corpus = self.words.counts, self.corpus
            tokens = (Tokens.of(counts[self.train]), Tokens.of(counts))
            work = _BlockWork(
                self.plan, *tokens, self.words.view_words, corpus.labels, corpus.split
            )
            yield from distribute(work, missing)

        keys = (self._key("block", block, self.plan.alphas[block]) for block in blocks)
        return self.cache.remember_each(dict(zip(keys, blocks, strict=True)), fit)

    def _run(self, on_update: Callable[[AlphaCurve], None] | None = None) -> _Swept:
        """Fit or recall every block, and keep them in memory for the stages that follow."""
        self._refresh()
        if self._swept:
            return self._swept
        blocks, total = self.plan.blocks(), len(self.plan.alphas)
        mixtures = np.empty((len(self.corpus.texts), total, self.plan.topics), np.float32)
        curves, fitted = [], []
        with parallel(), closing(self._blocks(blocks)) as swept:
            report("Topic spaces", 0, total)
            for block in swept:
                mixtures[:, block.curve.spaces] = block.mixtures
                curves.append(block.curve)
                fitted.append(block.spaces)
                report("Topic spaces", sum(len(curve.spaces) for curve in curves), total)
                if on_update:
                    on_update(AlphaCurve.join(curves))
        sweep = Sweep(fitted, blocks)
        front, views = fit_front(self.words, sweep, mixtures, self.train, self.plan.seed)
        self._swept = _Swept(AlphaCurve.join(curves), front, views)
        return self._swept

    def curve(self, on_update: Callable[[AlphaCurve], None] | None = None) -> AlphaCurve:
        """Fig. 3. While spaces are fitted, `on_update` gets the curve so far, coarse to fine."""
        return self.cache.remember(self.key, lambda: self._run(on_update).curve)

    @property
    def front(self) -> TopicFront:
        return self._run().front

    @property
    def views(self) -> Views:
        """Every document's topic mixtures and views."""
        return self._run().views

    def space(self, number: int) -> tuple[TopicSpaces, Array]:
        """One space and its (documents, topics) mixtures. Only its own block is read or fitted."""
        self._refresh()
        block = next(block for block in self.plan.blocks() if number in block)
        [swept], lane = self._blocks([block]), list(block).index(number)
        return swept.spaces.only(lane), swept.mixtures[:, lane]

    def coherence(self, number: int) -> Array:
        """(topics,): UMass coherence on the training documents; NaN under ten words."""
        from factorscope.topics.variational import coherence

        top_words = self.space(number)[0].top_words(TOP_WORDS)[0]
        scores, full = np.full(len(top_words), np.nan), (top_words >= 0).all(axis=1)
        if full.any():
            scores[full] = coherence(top_words[full], self.words.counts[self.train])
        return scores
