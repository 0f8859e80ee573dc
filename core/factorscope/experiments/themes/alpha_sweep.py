"""The experiment's first stages: words, the α sweep, and each space's own accuracy."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from copy import copy
from dataclasses import astuple, dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from factorscope.arrays import Array, padded
from factorscope.corpora.text.tokens import stop_words
from factorscope.corpora.text.transcripts import HELD_OUT, Transcripts
from factorscope.experiments.themes.backend import backend_learner, fit_efr, view_coordinates
from factorscope.experiments.themes.results import AlphaCurve
from factorscope.experiments.themes.settings import RELEVANCES, ThemeSettings
from factorscope.experiments.themes.validation import CrossValidation, fold_numbers
from factorscope.experiments.themes.view_steps import (
    CorpusWords,
    count_words,
    fit_extractor,
    require_room,
    sweep_plan,
    tokenize_all,
    with_themes,
)
from factorscope.experiments.themes.wordless import no_known_word, only_stop_words, with_priors
from factorscope.runtime.archive import storable
from factorscope.runtime.cache import StageCache, content_key
from factorscope.runtime.code_digest import GENSIM_ENGINE, code_digest
from factorscope.runtime.progress import report
from factorscope.runtime.workers import distribute, parallel, thread_map
from factorscope.topics.engines import (
    Sweep,
    SweepPlan,
    infer_block,
)
from factorscope.topics.mixture_file import empty_mixtures
from factorscope.topics.relevance import relevant_words
from factorscope.topics.spaces import Tokens, TopicSpaces
from factorscope.topics.views import ViewExtractor, Views

TOP_WORDS, RELEVANT_WORDS = 10, 8


@storable("swept-block")
@dataclass(frozen=True)
class SweptBlock:
    spaces: TopicSpaces
    mixtures: Array  # (documents, spaces, topics)
    curve: AlphaCurve  # without accuracies: no label reaches a block


def _fit_block(plan: SweepPlan, training: Tokens, everything: Tokens, block: Array) -> SweptBlock:
    spaces = plan.fit_block(training, block)
    mixtures = infer_block(everything, spaces)
    sizes = spaces.by_space(spaces.topic_counts[None])[0]
    shares = (sizes / sizes.sum(axis=1, keepdims=True)).astype(np.float32)
    width = plan.most_topics
    curve = AlphaCurve(
        spaces=block,
        alphas=spaces.alphas,
        betas=np.full(len(block), spaces.beta),
        topics=np.full(len(block), spaces.topics),
        dev=np.full(len(block), np.nan),
        test=np.full(len(block), np.nan),
        without_folds=np.zeros((len(block), 0)),
        entropy=np.array([-np.vecdot(own, np.log2(own)).mean() for own in mixtures.swapaxes(0, 1)]),
        topic_shares=padded(shares, width, 1),
        top_words=padded(spaces.top_words(TOP_WORDS), width, 1, -1),
        relevant_words=padded(relevant_words(spaces, RELEVANCES, RELEVANT_WORDS), width, 1, -1),
    )
    return SweptBlock(spaces, mixtures, curve)


def _accuracies(corpus: Transcripts, wordless: Array, vectors: Array) -> list[float]:
    """Of one space: on dev, on test, and by cross-validation without each fold."""
    efr = fit_efr(vectors[corpus.fitted], len(corpus.themes))
    learn = backend_learner(efr, vectors, lambda backend: None, {})

    def accuracy(scores: Array, rows: Array, train: Array) -> float:
        sizes = np.bincount(corpus.labels[train], minlength=len(corpus.themes))
        predictions = with_priors(scores, wordless[rows], np.log(sizes.clip(0.5))).argmax(axis=1)
        return float(np.mean(predictions == corpus.labels[rows]))

    train, found = corpus.rows("train"), {}
    for side in ("dev", "test"):
        if len(rows := corpus.rows(side)):
            [candidate] = learn(train, corpus.labels[train], rows)
            found[side] = accuracy(candidate.scores, rows, train)
    if corpus.folds is None:
        return [found["dev"], found["test"]]
    validation = CrossValidation(corpus, learn)
    [scores], _ = validation.held_out()
    dev = accuracy(scores, train, train)
    without_folds = []
    for fold in fold_numbers(corpus):
        others = train[validation.folds != fold]
        if len(others):
            [scores], _ = validation.held_out(fold)
            without_folds.append(accuracy(scores, others, others))
        else:
            without_folds.append(0)
    return [dev, found.get("test", dev), *without_folds]


class _Swept(NamedTuple):
    curves: list[AlphaCurve]  # by block
    extractor: ViewExtractor
    views: Views


class AlphaSweep:
    """One corpus's topic spaces. They are cached block by block, so a stopped run resumes.

    They learn from the rows `fitted`, and no label reaches them. The view words come from the
    labels of the rows `train`, unless those are to be held out in turn.
    """

    def __init__(self, corpus: Transcripts, settings: ThemeSettings, cache: StageCache) -> None:
        self.corpus, self.settings, self.cache = corpus, settings, cache
        self._inputs: tuple[Any, ...] = ()
        self._refresh()

    def _current_inputs(self) -> tuple[Any, ...]:
        corpus, code = self.corpus, [code_digest(__name__)]
        if self.settings.engine == "gensim":
            code.append(code_digest(GENSIM_ENGINE))
        texts = (
            list(corpus.texts),
            (corpus.split == 0).tolist(),
            sorted(stop_words(corpus.language)),
        )
        folds = None if corpus.folds is None else corpus.folds.tolist()
        return code, texts, (corpus.labels.tolist(), corpus.split.tolist(), folds)

    def _refresh(self) -> None:
        """Drop what is kept in memory if the corpus was edited in place, or a constant was set."""
        if (inputs := self._current_inputs()) == self._inputs:
            return
        code, texts, labels = inputs
        corpus = self.corpus
        self.plan, self.train, self.fitted = self._plan(), corpus.rows("train"), corpus.fitted
        self._origin = corpus  # of the spaces and views, which `relabelled` keeps
        self._memory: dict[str, Any] = {}
        texts_key = content_key("texts", texts)
        self._corpus_key = content_key("corpus", texts_key, labels)
        self._words_key = content_key("words", code, texts_key, self._word_settings)
        self._view_labels = corpus.labels.tolist() if corpus.protocol is HELD_OUT else None
        self._inputs = inputs

    def relabelled(self, corpus: Transcripts) -> "AlphaSweep":
        """The same spaces and views, shared in memory, under other labels or sides."""
        self._refresh()
        other = copy(self)
        other.corpus, other.train, other.fitted = corpus, corpus.rows("train"), corpus.fitted
        other._inputs = other._current_inputs()
        other._corpus_key = content_key("corpus", self._corpus_key, other._inputs[-1])
        return other

    @property
    def _word_settings(self) -> tuple[int, int | None]:
        return self.settings.view_words, self.settings.char_ngram

    def _plan(self) -> SweepPlan:
        return sweep_plan(self.settings)

    def _key(self, stage: str, *inputs: Any) -> str:
        return content_key(stage, self._words_key, self.plan.engine, self.plan.most_topics, *inputs)

    @property
    def corpus_key(self) -> str:
        """Names the texts, their labels and their sides."""
        self._refresh()
        return self._corpus_key

    @property
    def views_key(self) -> str:
        self._refresh()
        return self._key("views", astuple(self.plan), self._view_labels)

    @property
    def key(self) -> str:
        """Names the views and the labels."""
        return content_key("sweep", self.views_key, self._corpus_key)

    @property
    def tokens(self) -> list[list[str]]:
        if "tokens" not in self._memory:
            self._memory["tokens"] = tokenize_all(self.corpus.texts)
        tokens: list[list[str]] = self._memory["tokens"]
        return tokens

    @property
    def blank(self) -> Array:
        """(documents,) bool: empty, or all stop words."""
        return only_stop_words(self.tokens, stop_words(self.corpus.language))

    @property
    def labels(self) -> Array:
        """The training documents' themes."""
        labels: Array = self.corpus.labels[self.train]
        return labels

    @property
    def words(self) -> CorpusWords:
        def count() -> CorpusWords:
            return count_words(self.tokens, corpus.fitted, corpus.language, *self._word_settings)

        if "words" not in self._memory:
            self._refresh()
            corpus, train = self._origin, self._origin.rows("train")
            words = self.cache.remember(self._words_key, count)
            if self._view_labels:
                words = with_themes(words, train, corpus.labels[train])
            self._memory["words"] = words
        kept: CorpusWords = self._memory["words"]
        return kept

    def _blocks(self, blocks: list[Array]) -> Generator[SweptBlock, None, None]:
        def fit(missing: list[Array]) -> Iterator[SweptBlock]:
            counts = self.words.counts
            tokens = (Tokens.of(counts[self._origin.fitted]), Tokens.of(counts))
            yield from distribute(partial(_fit_block, self.plan, *tokens), missing)

        keys = (self._key("block", block, self.plan.block_settings(block)) for block in blocks)
        return self.cache.remember_each(dict(zip(keys, blocks, strict=True)), fit)

    def _judged(self, block: SweptBlock) -> AlphaCurve:
        """The block's curve, with the accuracy of each space by itself."""
        if not self.corpus.themes:
            return block.curve
        wordless = no_known_word(self.words.counts)
        probabilities = block.spaces.word_probabilities(self.words.view_words)

        def judge(lane: int) -> list[float]:
            vectors = block.mixtures[:, lane] @ view_coordinates(probabilities[lane])
            return _accuracies(self.corpus, wordless, vectors)

        found = np.array(list(thread_map(judge, range(len(probabilities)))))
        return replace(
            block.curve,
            dev=found[:, 0],
            test=found[:, 1],
            without_folds=found[:, 2:],
            protocol_name=self.corpus.protocol.name,
        )

    def _run(self, on_block: Callable[[SweptBlock], None] | None = None) -> _Swept:
        """Fit or recall every block, and keep them in memory for the stages that follow."""
        self._refresh()
        kept: _Swept | None = self._memory.get("swept")
        if kept:
            if on_block:
                for spaces, curve in zip(kept.extractor.sweep.blocks, kept.curves, strict=True):
                    mixtures = kept.views.mixtures[:, curve.spaces, : spaces.topics]
                    on_block(SweptBlock(spaces, mixtures, curve))
            return kept
        blocks, total = self.plan.blocks(), len(self.plan.alphas)
        require_room(len(self.corpus.texts), total, self.settings.topics)
        mixtures = empty_mixtures((len(self.corpus.texts), total, self.plan.most_topics))
        curves, fitted = [], []
        with parallel(), closing(self._blocks(blocks)) as swept:
            report("Topic spaces", 0, total)
            for block in swept:
                mixtures[:, block.curve.spaces, : block.spaces.topics] = block.mixtures
                curves.append(block.curve)
                fitted.append(block.spaces)
                report("Topic spaces", sum(len(curve.spaces) for curve in curves), total)
                if on_block:
                    on_block(block)
        sweep = Sweep(fitted, blocks)
        extractor, views = fit_extractor(
            self.words, sweep, mixtures, self._origin.fitted, self.plan.seed
        )
        kept = self._memory["swept"] = _Swept(curves, extractor, views)
        return kept

    def curve(self, on_update: Callable[[AlphaCurve], None] | None = None) -> AlphaCurve:
        """Fig. 3. While spaces are fitted, `on_update` gets the curve so far, coarse to fine."""
        curves: list[AlphaCurve] = []

        def judge(block: SweptBlock) -> None:
            curves.append(self._judged(block))
            if on_update:
                on_update(AlphaCurve.join(curves))

        def compute() -> AlphaCurve:
            self._run(judge)
            return AlphaCurve.join(curves)

        # A corpus of another name but the same content shares what is cached.
        return replace(self.cache.remember(self.key, compute), corpus=self.corpus.name)

    @property
    def extractor(self) -> ViewExtractor:
        return self._run().extractor

    @property
    def views(self) -> Views:
        """Every document's topic mixtures and views."""
        return self._run().views

    def coarse(self, spaces: int) -> tuple[ViewExtractor, Views]:
        """The first blocks that hold this many spaces, which span all α. No other is fitted."""
        self._refresh()
        blocks = self.plan.blocks()
        blocks = blocks[: 1 + np.searchsorted(np.cumsum([*map(len, blocks)]), spaces)]
        if sum(map(len, blocks)) == len(self.plan.alphas):
            return self.extractor, self.views
        edges = np.cumsum([*map(len, blocks)])
        places, fitted = np.split(np.arange(edges[-1]), edges[:-1]), []
        require_room(len(self.corpus.texts), edges[-1], self.settings.topics)
        width = max(self.plan.block_settings(block)[1] for block in blocks)
        mixtures = empty_mixtures((len(self.corpus.texts), edges[-1], width))
        with parallel():
            for numbers, block in zip(places, self._blocks(blocks), strict=True):
                mixtures[:, numbers, : block.spaces.topics] = block.mixtures
                fitted.append(block.spaces)
        sweep = Sweep(fitted, places)
        return fit_extractor(self.words, sweep, mixtures, self._origin.fitted, self.plan.seed)

    def space(self, number: int) -> tuple[TopicSpaces, Array]:
        """One space and its (documents, topics) mixtures. Only its own block is read or fitted."""
        self._refresh()
        place, block = next(pair for pair in enumerate(self.plan.blocks()) if number in pair[1])
        lane = list(block).index(number)
        if kept := self._memory.get("swept"):  # a large corpus's blocks may have left the cache
            spaces = kept.extractor.sweep.blocks[place]
            return spaces.only(lane), kept.views.mixtures[:, number, : spaces.topics].copy()
        [swept] = self._blocks([block])
        return swept.spaces.only(lane), swept.mixtures[:, lane]

    def coherence(self, number: int) -> Array:
        """(topics,): UMass coherence on the training documents; NaN under ten words."""
        from factorscope.topics.variational import coherence

        top_words = self.space(number)[0].top_words(TOP_WORDS)[0]
        scores, full = np.full(len(top_words), np.nan), (top_words >= 0).all(axis=1)
        if full.any():
            scores[full] = coherence(top_words[full], self.words.counts[self.fitted])
        return scores
