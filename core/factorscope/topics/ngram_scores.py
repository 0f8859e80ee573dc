"""Linear scores of documents' n-grams, and each word's part in them. C classes, W words in all."""

from collections.abc import Sequence

import numpy as np

from factorscope.arrays import Array
from factorscope.runtime.kernels import kernel
from factorscope.runtime.simd import LANES, prefetch
from factorscope.topics.ngrams import AHEAD, Counts, Ngrams, Spelling, count_ngrams
from factorscope.topics.tfidf import Words


@kernel()
def _add_scores(values: Array, terms: Array, starts: Array, weights: Array, scores: Array) -> None:
    """scores += the CSR features @ weights, whose rows are too many for the processor's cache."""
    classes = weights.shape[1]
    for row in range(len(scores)):
        total = np.zeros(classes, np.float32)
        for entry in range(starts[row], starts[row + 1]):
            soon = terms[min(entry + AHEAD, len(terms) - 1)] * classes
            for lane in range(0, classes, LANES):
                prefetch(weights, soon + lane)
            value, by_class = values[entry], weights[terms[entry]]
            for column in range(classes):
                total[column] += value * by_class[column]
        scores[row] += total


@kernel()
def _add_word_scores(
    counted: Counts, values: Array, terms: Array, weights: Array, classes: Array, total: Array
) -> None:
    """An entry's score is shared among its n-grams, and given to the words at their middles."""
    each = np.empty(len(values), np.float32)
    for row in range(len(classes)):
        for entry in range(counted.starts[row], counted.starts[row + 1]):
            each[entry] = values[entry] * weights[terms[entry], classes[row]]
    each /= 2 * counted.counts
    for number, length in enumerate(counted.lengths):
        for first, entry in enumerate(counted.entries[number]):
            if entry >= 0:
                half = each[entry] * counted.fades[first]
                total[counted.words[first + (length - 1) // 2]] += half
                total[counted.words[first + length // 2]] += half


class NgramScores:
    """A block of documents under (terms, C) `weights` for each kind of n-gram."""

    def __init__(
        self, documents: Words, ngrams: Sequence[Ngrams], weights: Sequence[Array], offsets: Array
    ) -> None:
        self.spelling, self._kinds = Spelling(documents), []
        self.scores: Array = np.tile(offsets.astype(float), (len(documents), 1))
        for known, by_term in zip(ngrams, weights, strict=True):
            counted = count_ngrams(known.kind, self.spelling)
            values, terms = known.weigh(counted)
            _add_scores(values, terms, counted.starts, by_term, self.scores)
            self._kinds.append((counted, values, terms, by_term))

    def word_scores(self, classes: Array) -> Array:
        """(W,): what each word adds to its document's score for that document's class."""
        total = np.zeros(self.spelling.word_starts[-1])
        for parts in self._kinds:
            _add_word_scores(*parts, classes, total)
        return total
