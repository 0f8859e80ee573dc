"""TF-IDF of words, or of the character n-grams inside words, which survive a misheard word."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from factorscope.arrays import Array
from factorscope.runtime.archive import storable
from factorscope.topics.vocabulary import Vocabulary


def _pieces(word: str, lengths: Sequence[int]) -> list[str]:
    padded = f" {word} "
    return [padded[at : at + n] for n in lengths for at in range(len(padded) - n + 1)]


def _spell(words: Vocabulary, lengths: Sequence[int]) -> list[list[str]]:
    """Each distinct word is cut once, however often it is said."""
    return [_pieces(word, lengths) if lengths else [word] for word in words.terms]


@storable("tfidf")
@dataclass(frozen=True)
class Tfidf:
    lengths: tuple[int, ...]  # of the character n-grams; empty for whole words
    terms: Vocabulary
    idf: Array

    @staticmethod
    def fit(documents: Sequence[Sequence[str]], lengths: tuple[int, ...] = ()) -> "Tfidf":
        words = Vocabulary.of(documents)
        spelled = _spell(words, lengths)
        terms = Vocabulary.of(spelled)
        spread = (words.count(documents) @ terms.count(spelled) > 0).sum(axis=0)
        idf = 1 + np.log((1 + len(documents)) / (1 + spread))
        return Tfidf(lengths, terms, idf.astype(np.float32))

    def counts(self, documents: Sequence[Sequence[str]]) -> Any:
        words = Vocabulary.of(documents)
        counts = words.count(documents) @ self.terms.count(_spell(words, self.lengths))
        counts.sort_indices()
        return counts

    def features(self, documents: Sequence[Sequence[str]]) -> Any:
        """(documents, terms) CSR: (1 + log tf) · idf, in rows of length one."""
        features = self.counts(documents).astype(np.float32)
        features.data = (1 + np.log(features.data)) * self.idf[features.indices]
        return unit_rows(features)


def unit_rows(features: Any) -> Any:
    lengths = np.repeat(np.sqrt(features.power(2).sum(axis=1)), np.diff(features.indptr))
    values = features.data / np.maximum(lengths, 1e-20)
    return sparse.csr_array((values, features.indices, features.indptr), shape=features.shape)
