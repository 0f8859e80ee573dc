"""Lexical features: counts of words or of pieces of words, weighted by how telling each term is.

Pieces survive a recogniser's errors, since a misheard word tends to share some with the right one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from factorscope.arrays import Array, spans
from factorscope.runtime.archive import storable
from factorscope.runtime.progress import checkpoint
from factorscope.topics.vocabulary import Vocabulary

Words = Sequence[Sequence[str]]  # each document's tokens


def _spell(words: Vocabulary, lengths: Sequence[int]) -> Iterator[list[str]]:
    """Each distinct word is cut once, however often it is said."""
    for word in words.terms:
        padded = f" {word} "
        pieces = [padded[at : at + n] for n in lengths for at in range(len(padded) - n + 1)]
        yield pieces if lengths else [word]


@storable("word-pieces")
@dataclass(frozen=True)
class WordPieces:
    """Whole words, or the character n-grams inside them."""

    lengths: tuple[int, ...]  # empty for whole words
    terms: Vocabulary
    # Set in models of format 1: a word counts once, and e times less for each this many before it.
    opening: float = 0

    @staticmethod
    def of(documents: Words, lengths: tuple[int, ...] = ()) -> "WordPieces":
        return WordPieces(lengths, Vocabulary.of(_spell(Vocabulary.of(documents), lengths)))

    def frequencies(self, documents: Words) -> Any:
        """(documents, terms) CSR, on a log scale."""
        if self.opening:
            documents = [document[: int(6 * self.opening)] for document in documents]
        words = Vocabulary.of(documents)
        counts = (
            words.first_mentions(documents, self.opening)
            if self.opening
            else words.count(documents)
        )
        counts = (counts @ self.terms.count(_spell(words, self.lengths))).astype(np.float32)
        counts.sort_indices()
        counts.data = np.log1p(counts.data) if self.opening else 1 + np.log(counts.data)
        return counts


def _phrase_hashes(documents: Words, length: int) -> Iterator[tuple[Array, Array]]:
    """A few documents at a time: a 64-bit hash of every run of `length` characters, and its row."""
    for block in spans(len(documents), 256):
        checkpoint()
        texts = [" ".join(document) for document in documents[block]]
        letters = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4")
        rows = np.repeat(np.arange(len(texts)), list(map(len, texts)))
        runs = max(len(letters) - length + 1, 0)
        hashes = np.zeros(runs, np.uint64)
        for offset in range(length):
            hashes = hashes * np.uint64(0x9E3779B97F4A7C15) + letters[offset : offset + runs]
        inside = rows[:runs] == rows[length - 1 : length - 1 + runs]
        yield hashes[inside], rows[:runs][inside]


@storable("phrase-pieces")
@dataclass(frozen=True)
class PhrasePieces:
    """Hashed character n-grams that run across words, in models of format 1."""

    length: int
    hashes: Array  # sorted

    def frequencies(self, documents: Words) -> Any:
        parts = []
        blocks = zip(
            spans(len(documents), 256), _phrase_hashes(documents, self.length), strict=True
        )
        for block, (hashes, rows) in blocks:
            order = np.argsort(hashes)  # sorted keys are found several times faster
            columns = np.searchsorted(self.hashes, hashes[order])
            known = self.hashes[columns] == hashes[order]
            cells = rows[order][known].astype(np.int32), columns[known].astype(np.int32)
            shape = (block.stop - block.start, len(self.hashes))
            parts.append(sparse.csr_array((np.ones(known.sum(), np.float32), cells), shape=shape))
        counts = sparse.vstack(parts, format="csr")
        counts.data = 1 + np.log(counts.data)
        return counts


def term_weights(frequencies: Any) -> Array:
    """IDF of the training rows' terms."""
    documents, terms = frequencies.shape
    spread = np.bincount(frequencies.indices, minlength=terms)
    weights = (1 + np.log((1 + documents) / (1 + spread))) * (spread > 0)
    return np.asarray(weights, np.float32)


def weighted(frequencies: Any, weights: Array) -> Any:
    """The features: weighted rows of length one."""
    values = frequencies.data * weights[frequencies.indices]
    features = sparse.csr_array(
        (values, frequencies.indices, frequencies.indptr), frequencies.shape
    )
    lengths = np.sqrt(features.power(2).sum(axis=1))
    features.data /= np.repeat(np.maximum(lengths, 1e-20), np.diff(features.indptr))
    return features
