"""TF-IDF of word and character n-grams, hashed so that they are counted at compiled speed.

D documents, N symbols (words or characters) in all of them, W words in all of them.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy import uint64
from scipy import sparse

from factorscope.arrays import Array, spans
from factorscope.runtime.archive import storable
from factorscope.runtime.kernels import kernel
from factorscope.runtime.simd import bits_set, prefetch
from factorscope.runtime.workers import thread_map
from factorscope.topics.tfidf import Words

# The hash and its width are part of the model format.
BUCKET_BITS = 22
_MULTIPLIER = 0x9E3779B97F4A7C15
MAX_TERMS = 2**16  # of one kind: the most widespread
OPENING_SPANS = 5  # an opening ends where a word counts e⁻⁵
BLOCK = 128  # documents
AHEAD = 24  # entries, by which memory is fetched early


@storable("ngram-kind")
@dataclass(frozen=True)
class NgramKind:
    characters: bool  # else words; runs of characters cross the spaces between words
    lengths: tuple[int, ...]
    idf_power: float
    opening: float = 0  # if set, an n-gram counts e times less for each this many words before it


class Symbols(NamedTuple):
    """Documents spelled out, one after another."""

    codes: Array  # (N,) uint32
    starts: Array  # (D + 1,)
    words: Array  # (N,) the word that each belongs to, of W; a space goes with the next word
    places: Array  # (N,) that word's place in its document


def word_codes(words: Iterable[str]) -> Array:
    return np.fromiter(map(crc32, map(str.encode, words)), np.uint32)


class Spelling:
    """Some documents as words and as characters, each made once for all kinds of n-gram."""

    def __init__(self, documents: Words) -> None:
        self.documents = documents
        self.word_starts = np.cumsum([0, *map(len, documents)])

    @cached_property
    def words(self) -> Symbols:
        codes = word_codes(chain.from_iterable(self.documents))
        numbers, lengths = np.arange(len(codes)), np.diff(self.word_starts)
        places = numbers - np.repeat(self.word_starts[:-1], lengths)
        return Symbols(codes, self.word_starts, numbers, places)

    @cached_property
    def characters(self) -> Symbols:
        texts = [f" {' '.join(words)} " if words else "" for words in self.documents]
        codes = np.frombuffer("".join(texts).encode("utf-32-le"), "<u4")
        starts = np.cumsum([0, *map(len, texts)])
        opens_word = codes == ord(" ")
        opens_word[starts[1:][np.diff(starts) > 0] - 1] = False
        words = np.cumsum(opens_word) - 1
        return Symbols(codes, starts, words, self.words.places[words])


@kernel()
def _count(
    codes: Array, starts: Array, ends: Array, fades: Array, lengths: Array, entries: Array
) -> tuple[Array, Array, Array]:
    """The parts of a CSR matrix of counts by bucket. `entries` gets each n-gram's place in it."""
    buckets, counts = np.empty(entries.size, np.int32), np.zeros(entries.size, np.float32)
    row_starts, used = np.zeros(len(ends) + 1, np.int64), 0
    for row in range(len(ends)):
        size = 2  # a sparse table, as a collision costs a mispredicted branch
        while size < min(8 * len(lengths) * (ends[row] - starts[row]), 2**BUCKET_BITS):
            size *= 2
        table = np.full(size, -1, np.int32)  # this document's entries, by open addressing
        for number, length in enumerate(lengths):
            for first in range(starts[row], ends[row] - length + 1):
                mixed = uint64(length)
                for at in range(first, first + length):
                    mixed = (mixed ^ (mixed >> uint64(29))) + uint64(codes[uint64(at)])
                    mixed *= uint64(_MULTIPLIER)
                bucket = np.int64(mixed >> uint64(64 - BUCKET_BITS))
                slot = uint64(bucket & (size - 1))
                while table[slot] >= 0 and buckets[uint64(table[slot])] != bucket:
                    slot = (slot + uint64(1)) & uint64(size - 1)
                if table[slot] < 0:
                    table[slot], buckets[uint64(used)] = used, bucket
                    used += 1
                counts[uint64(table[slot])] += fades[uint64(first)]
                entries[number, uint64(first)] = table[slot]
        row_starts[row + 1] = used
    return counts[:used], buckets[:used], row_starts


class Counts(NamedTuple):
    """An entry is one n-gram of one document, however often it is said."""

    counts: Array  # (entries,)
    buckets: Array  # (entries,)
    starts: Array  # (D + 1,) each document's first entry
    entries: Array  # (lengths, N) the entry of the n-gram that begins at each symbol, or −1
    fades: Array  # (N,) what it counts there
    words: Array  # (N,) as in Symbols
    lengths: Array


def count_ngrams(kind: NgramKind, spelling: Spelling) -> Counts:
    codes, starts, words, places = spelling.characters if kind.characters else spelling.words
    ends, fades = starts[1:], np.ones(len(codes), np.float32)
    if kind.opening:
        fades = np.exp(places.astype(np.float32) / np.float32(-kind.opening))
        past = np.searchsorted(words, spelling.word_starts[:-1] + OPENING_SPANS * kind.opening)
        ends = np.minimum(ends, past)
    entries = np.full((len(kind.lengths), len(codes)), -1, np.int32)
    lengths = np.array(kind.lengths)
    parts = _count(codes, starts, ends, fades, lengths, entries)
    return Counts(*parts, entries, fades, words, lengths)


@kernel(error_model="numpy")
def _weigh(
    counted: Counts, damped: Array, index: Array, weights: Array, values: Array, terms: Array
) -> None:
    """Fill `values` and `terms`. `damped` has each entry's term frequency."""
    unknown, last = uint64(len(weights) - 1), len(terms) - 1
    for entry, bucket in enumerate(counted.buckets):
        prefetch(index, 2 * (counted.buckets[uint64(min(entry + AHEAD, last))] >> 5))
        group, bit = uint64(bucket >> 5), uint64(1) << uint64(bucket & 31)
        known, before = uint64(index[group, 0]), uint64(index[group, 1])
        place = before + bits_set(known & (bit - uint64(1)))
        terms[entry] = min(place + unknown * uint64(known & bit == 0), unknown)  # with no branch
    for row in range(len(counted.starts) - 1):
        entries = range(uint64(counted.starts[row]), uint64(counted.starts[row + 1]))
        squares = 1e-30
        for entry in entries:
            value = weights[uint64(terms[entry])] * damped[entry]
            squares += value * value
            values[entry] = value * np.float32(terms[entry] != unknown)
        scale = np.float32(1 / np.sqrt(squares))
        for entry in entries:  # a slice would take seconds to compile
            values[entry] *= scale


@storable("ngrams")
@dataclass(frozen=True)
class Ngrams:
    """The known n-grams of one kind. A last term stands for all the unknown ones."""

    kind: NgramKind
    buckets: Array  # (terms − 1,) sorted
    weights: Array  # (terms,) the IDF, to the kind's power

    @cached_property
    def _index(self) -> Array:
        """For each 32 buckets: a bit for each that is known, and the number of terms before them.

        This fits in the processor's cache, where a term number for every bucket would not.
        """
        known = np.zeros(2**BUCKET_BITS, bool)
        known[self.buckets] = True
        bits = np.packbits(known, bitorder="little").view("<u4")
        counts = np.bitwise_count(bits)
        return np.column_stack([bits, np.cumsum(counts, dtype=np.uint32) - counts])

    def weigh(self, counted: Counts) -> tuple[Array, Array]:
        """Each entry's TF-IDF and term. A document has length one before unknown terms are zeroed.

        So the stranger a text is, the nearer to zero all its scores are.
        """
        counts = counted.counts
        damped = np.log1p(counts) if self.kind.opening else 1 + np.log(counts)
        values, terms = np.empty_like(counts), np.empty_like(counted.buckets)
        _weigh(counted, damped, self._index, self.weights, values, terms)
        return values, terms

    def features(self, counted: Counts) -> Any:
        """The same as a (D, terms) CSR matrix."""
        parts = *self.weigh(counted), counted.starts.astype(np.int32)
        return sparse.csr_array(parts, shape=(len(counted.starts) - 1, len(self.weights)))


def fit_ngrams(kinds: Sequence[NgramKind], documents: Words) -> list[Ngrams]:
    def count(block: slice) -> list[Array]:
        spelling = Spelling(documents[block])
        return [count_ngrams(kind, spelling).buckets for kind in kinds]

    spreads = np.zeros((len(kinds), 2**BUCKET_BITS), np.int32)
    for block in thread_map(count, spans(len(documents), BLOCK)):
        for spread, buckets in zip(spreads, block, strict=True):
            np.add.at(spread, buckets, np.int32(1))
    fitted = []
    for kind, spread in zip(kinds, spreads, strict=True):
        seen = np.flatnonzero(spread)
        kept = np.sort(seen[np.argsort(-spread[seen], kind="stable")[:MAX_TERMS]])
        idf = 1 + np.log((1 + len(documents)) / (1 + np.append(spread[kept], 0)))
        fitted.append(Ngrams(kind, kept.astype(np.int32), (idf**kind.idf_power).astype(np.float32)))
    return fitted


def ngram_features(ngrams: Sequence[Ngrams], documents: Words) -> list[Any]:
    """A (D, terms) CSR matrix for each kind."""

    def features(block: slice) -> list[Any]:
        spelling = Spelling(documents[block])
        return [one.features(count_ngrams(one.kind, spelling)) for one in ngrams]

    blocks = thread_map(features, spans(len(documents), BLOCK))
    return [sparse.vstack(parts, format="csr") for parts in zip(*blocks, strict=True)]
