"""From a corpus's words to its views: the steps that the experiment and the estimator share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from sys import intern
from typing import Any

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.text.tokens import stop_words, tokenize
from factorscope.errors import InputError
from factorscope.experiments.themes.settings import ThemeSettings
from factorscope.runtime.archive import storable
from factorscope.runtime.workers import serial_blas
from factorscope.topics import spaces
from factorscope.topics.engines import DEFAULT_ITERATIONS, Sweep, SweepPlan
from factorscope.topics.priors import paper_alphas
from factorscope.topics.views import ViewExtractor, Views, view_moments
from factorscope.topics.vocabulary import (
    NgramVocabulary,
    Vocabulary,
    char_ngrams,
    discriminative_words,
)

MAX_MIXTURE_VALUES = 3 * 10**9  # documents × spaces × topics: 12 GB


@storable("corpus-words")
@dataclass(frozen=True)
class CorpusWords:
    vocabulary: Vocabulary  # of the training documents, less stop words
    counts: Any  # (documents, vocabulary) CSR
    view_words: Array  # the discriminative words V, as numbers in the vocabulary
    stop_words: list[str]


def tokenize_all(texts: Sequence[str]) -> list[list[str]]:
    # One copy of each word.
    return [list(map(intern, tokenize(text))) for text in texts]


def count_words(
    words: Sequence[Sequence[str]],
    train: Array,
    language: str,
    view_words: int,
    char_ngram: int | None = None,
) -> CorpusWords:
    """Both vocabularies come from the `train` rows. With no themes, V goes by TF × IDF alone."""
    stops = stop_words(language)
    content = [[word for word in document if word not in stops] for document in words]
    training = [content[row] for row in train]
    if char_ngram:
        training = list(char_ngrams(training, char_ngram))
    # A word of one document links it to no other. Only a tiny corpus cannot do without those.
    vocabulary = Vocabulary.of(training, min_documents=2)
    if len(vocabulary.terms) < view_words:
        vocabulary = Vocabulary.of(training)
    if not vocabulary.terms:
        raise InputError("The training transcripts hold no words but stop words.")
    if char_ngram:
        vocabulary = NgramVocabulary(vocabulary.terms, char_ngram, sorted(stops))
    counts = vocabulary.count(content)
    chosen = discriminative_words(counts[train], np.zeros(len(train), int), view_words)
    return CorpusWords(vocabulary, counts, chosen, sorted(stops))


def with_themes(words: CorpusWords, train: Array, labels: Array) -> CorpusWords:
    """With the view words that tell the themes of the `train` rows apart."""
    chosen = discriminative_words(words.counts[train], labels, len(words.view_words))
    return replace(words, view_words=chosen)


def require_room(documents: int, spaces: int, topics: int) -> None:
    if documents * spaces * topics > MAX_MIXTURE_VALUES:
        raise InputError(
            f"Documents × spaces × topics may not pass {MAX_MIXTURE_VALUES:,}: with "
            f"{documents:,} documents, use fewer spaces or topics."
        )


def sweep_plan(settings: ThemeSettings) -> SweepPlan:
    iterations = settings.iterations or DEFAULT_ITERATIONS[settings.engine]
    series = [*product(settings.topic_counts or [settings.topics], settings.betas or [spaces.BETA])]
    each = settings.spaces // len(series)
    alphas = np.concatenate([settings.alphas or paper_alphas(each, count) for count, _ in series])
    topics, betas = (
        np.repeat(values, each) if len(series) > 1 else values[0]
        for values in zip(*series, strict=True)
    )
    return SweepPlan(alphas, topics, iterations, settings.seed, settings.engine, betas)


def fit_extractor(
    words: CorpusWords, sweep: Sweep, mixtures: Array, train: Array, seed: int
) -> tuple[ViewExtractor, Views]:
    with serial_blas:
        raw = Views(mixtures, sweep.word_probabilities(words.view_words))
        extractor = ViewExtractor(
            words.vocabulary, sweep, words.view_words, *view_moments(raw, train, seed)
        )
    return extractor, Views(mixtures, extractor.basis)
