"""Word error rate, and the alignment behind it. Case, outer punctuation and tags do not count."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

import regex
from rapidfuzz.distance import Levenshtein

from factorscope.corpora.text.tokens import TAG, without_tags

# A word here is what stands between spaces, as recognisers are scored: "don't" is one.
_TAG_OR_SPOKEN = regex.compile(rf"{TAG}|(\w+(?:[^\w\s<\[]+\w+)*)")

Kind = Literal["correct", "substitution", "insertion", "deletion"]
_KINDS: dict[str, Kind] = {"equal": "correct", "replace": "substitution", "insert": "insertion"}


@dataclass(frozen=True)
class AlignedWord:
    kind: Kind
    said: str  # as typed in the clean text; empty for an insertion
    heard: str  # noisy[start:end]; empty for a deletion, which lies at `start`
    start: int
    end: int


def word_spans(text: str) -> list[tuple[int, int]]:
    return [found.span() for found in _TAG_OR_SPOKEN.finditer(text) if found[1]]


def fold_word(word: str) -> str:
    return unicodedata.normalize("NFC", word.lower().replace("’", "'"))


def _bare(piece: str) -> str:
    return fold_word(" ".join(_TAG_OR_SPOKEN.findall(piece)))


def word_error_rate(clean_texts: Sequence[str], noisy_texts: Sequence[str]) -> float:
    """Substitutions, deletions and insertions over all documents, per word said."""
    bare = cache(_bare)

    def spoken_words(text: str) -> list[str]:
        return " ".join(map(bare, without_tags(text).split())).split()

    errors = words = 0
    for clean, noisy in zip(clean_texts, noisy_texts, strict=True):
        said = spoken_words(clean)
        errors += Levenshtein.distance(said, spoken_words(noisy))
        words += len(said)
    return errors / max(words, 1)


def align_words(clean: str, noisy: str) -> list[AlignedWord]:
    """Every word of both texts in order, by an alignment with the fewest errors."""
    said = [clean[start:end] for start, end in word_spans(clean)]
    spans = word_spans(noisy)
    heard = [noisy[start:end] for start, end in spans]
    aligned = []
    for edit in Levenshtein.opcodes([*map(fold_word, said)], [*map(fold_word, heard)]):
        words = said[edit.src_start : edit.src_end]
        if edit.tag == "delete":
            at = spans[edit.dest_start - 1][1] if edit.dest_start else 0
            aligned += [AlignedWord("deletion", word, "", at, at) for word in words]
            continue
        for offset, (start, end) in enumerate(spans[edit.dest_start : edit.dest_end]):
            word = words[offset] if words else ""
            aligned.append(AlignedWord(_KINDS[edit.tag], word, noisy[start:end], start, end))
    return aligned
