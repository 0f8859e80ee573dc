"""The two vocabularies: all training words, for LDA, and the discriminative ones, for the views."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain, repeat
from typing import Any

import numpy as np
from scipy import sparse

from factorscope.arrays import Array
from factorscope.runtime.archive import storable


@storable("vocabulary")
@dataclass(frozen=True)
class Vocabulary:
    terms: list[str]  # sorted

    @staticmethod
    def of(documents: Iterable[Iterable[str]], min_documents: int = 1) -> "Vocabulary":
        """The terms that at least `min_documents` hold."""
        if min_documents == 1:
            return Vocabulary(sorted(set(chain.from_iterable(documents))))
        spread = Counter(chain.from_iterable(map(set, documents)))
        return Vocabulary(sorted(term for term, n in spread.items() if n >= min_documents))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {term: number for number, term in enumerate(self.terms)}

    def count(self, documents: Iterable[Sequence[str]]) -> Any:
        """(documents, terms) CSR counts. Unknown terms are passed over."""
        documents = list(documents)
        ends = np.cumsum([0, *map(len, documents)])
        numbers = map(self._numbers.get, chain.from_iterable(documents), repeat(-1))
        columns = np.fromiter(numbers, np.int32, ends[-1])
        starts = ends - np.searchsorted(np.flatnonzero(columns < 0), ends)
        parts = np.ones(starts[-1], np.int32), columns[columns >= 0], starts.astype(np.int32)
        counts = sparse.csr_array(parts, shape=(len(starts) - 1, len(self.terms)))
        counts.sum_duplicates()
        return counts

    def first_mentions(self, documents: Sequence[Sequence[str]], decay: float) -> Any:
        """(documents, terms) CSR: exp(−position / decay) where a term is first said."""
        firsts = [
            {term: at for at, term in reversed(list(enumerate(terms)))} for terms in documents
        ]
        columns = [self._numbers[term] for first in firsts for term in first]
        positions = np.array([at for first in firsts for at in first.values()], float)
        parts = np.exp(-positions / decay), columns, np.cumsum([0, *map(len, firsts)])
        return sparse.csr_array(parts, shape=(len(documents), len(self.terms)))


@storable("ngram-vocabulary")
@dataclass(frozen=True)
class NgramVocabulary(Vocabulary):
    """Its terms are character n-grams. It counts documents of words, as any vocabulary does."""

    length: int
    stop_words: list[str]  # whose n-grams do not count

    def count(self, documents: Iterable[Sequence[str]]) -> Any:
        return super().count(char_ngrams(documents, self.length, frozenset(self.stop_words)))


def char_ngrams(
    documents: Iterable[Sequence[str]], length: int, skipped: frozenset[str] = frozenset()
) -> Iterator[list[str]]:
    """The runs of characters inside each word, whose ends are marked by _. A short word is one."""

    @cache
    def cut(word: str) -> list[str]:
        marked = f"_{word}_"
        return [marked[at : at + length] for at in range(max(1, len(marked) - length + 1))]

    for words in documents:
        yield [ngram for word in words if word not in skipped for ngram in cut(word)]


def discriminative_words(counts: Any, labels: Array, size: int) -> Array:
    """Numbers of `size` words, taken in turn from each theme's ranking by TF × IDF × Gini."""
    members = sparse.csr_array(labels == np.arange(labels.max() + 1)[:, None], dtype=float)
    by_theme = (members @ counts).toarray()  # (themes, words)
    frequency = by_theme / np.maximum(by_theme.sum(axis=1, keepdims=True), 1)
    # Some words may be in unlabelled documents only.
    idf = np.log(counts.shape[0] / np.maximum((counts > 0).sum(axis=0), 1))
    gini = np.sum((by_theme / np.maximum(by_theme.sum(axis=0), 1)) ** 2, axis=0)  # Σ P(theme | w)²
    rankings = np.argsort(-frequency * idf * gini, axis=1, kind="stable")
    in_turn = dict.fromkeys(rankings[:, :size].T.ravel().tolist())
    return np.sort(list(in_turn)[:size])
