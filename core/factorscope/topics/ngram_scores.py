"""Linear scores of documents' n-grams, and each word's part in them. C classes, W words in all."""

from collections.abc import Sequence

import numpy as np
from numpy import float32, uint64

from factorscope.arrays import Array
from factorscope.runtime.kernels import kernel
from factorscope.runtime.simd import LANES, aligned_zeros, load, prefetch, splat, store
from factorscope.topics.ngrams import AHEAD, Counts, Ngrams, Spelling, count_ngrams
from factorscope.topics.tfidf import Words


def in_lanes(weights: Array) -> Array:
    """(rows, C) as float32, with columns of zeros that make each row whole vectors."""
    rows, classes = weights.shape
    width = classes + -classes % LANES
    wide = aligned_zeros(rows * width, float32).reshape(rows, width)
    wide[:, :classes] = weights
    return wide


@kernel()
def _score(values: Array, terms: Array, starts: Array, weights: Array, scores: Array) -> None:
    """scores = the CSR features @ weights, whose rows are too many for the processor's cache."""
    width, last = weights.shape[1], len(terms) - 1
    for row in range(len(scores)):
        for lane in range(0, width, LANES):
            total = splat(float32(0))
            for entry in range(starts[row], starts[row + 1]):
                prefetch(weights, terms[uint64(min(entry + AHEAD, last))] * width + lane)
                by_class = load(weights, terms[uint64(entry)] * width + lane)
                total = total + splat(values[uint64(entry)]) * by_class
            store(scores, row * width + lane, total)


@kernel(error_model="numpy")
def _add_word_scores(
    counted: Counts, values: Array, terms: Array, weights: Array, classes: Array, total: Array
) -> None:
    """An entry's score is shared among its n-grams, and given to the words at their middles."""
    halves = np.zeros(len(values) + 1, float32)  # the last is for entry −1, which is none
    for row, chosen in enumerate(classes):
        for entry in range(uint64(counted.starts[row]), uint64(counted.starts[row + 1])):
            score = values[entry] * weights[uint64(terms[entry]), uint64(chosen)]
            halves[entry] = score / (float32(2) * counted.counts[entry])
    # By symbol first: sums into one word would each wait for the one before.
    symbols = len(counted.words)
    by_symbol = np.zeros(symbols, float32)
    for number, length in enumerate(counted.lengths):
        for middle in (uint64((length - 1) // 2), uint64(length // 2)):
            for first in range(uint64(max(0, symbols - length + 1))):
                half = halves[counted.entries[number, first]] * counted.fades[first]
                by_symbol[first + middle] += half
    for symbol, word in enumerate(counted.words):
        total[uint64(word)] += by_symbol[symbol]


class NgramScores:
    """A block of documents under (terms, C) `weights`, each `in_lanes`, for each kind of n-gram."""

    def __init__(
        self, documents: Words, ngrams: Sequence[Ngrams], weights: Sequence[Array], offsets: Array
    ) -> None:
        self.spelling, self._kinds = Spelling(documents), []
        self.scores: Array = np.tile(offsets.astype(float), (len(documents), 1))
        part = np.empty((len(documents), weights[0].shape[1]), float32)
        for known, by_term in zip(ngrams, weights, strict=True):
            counted = count_ngrams(known.kind, self.spelling)
            values, terms = known.weigh(counted)
            _score(values, terms, counted.starts, by_term, part)
            self.scores += part[:, : len(offsets)]
            self._kinds.append((counted, values, terms, by_term))

    def word_scores(self, classes: Array) -> Array:
        """(W,): what each word adds to its document's score for that document's class."""
        total = np.zeros(self.spelling.word_starts[-1])
        for parts in self._kinds:
            _add_word_scores(*parts, classes, total)
        return total
