"""A simulated speech recogniser: sound-alike substitutions, deletions and insertions.

It never sees a label. Its lexicon comes from the training texts, and its random draws from each
text itself, so that no dev or test text affects a training one. The draws do not depend on the
rate: a word that is wrong at one rate is wrong at every higher one.
"""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.corpora.text.sound_alikes import sound_alikes
from factorscope.corpora.text.tokens import TAG
from factorscope.corpora.text.transcripts import Transcripts
from factorscope.corpora.text.word_errors import fold_word, word_error_rate, word_spans
from factorscope.errors import InputError, require_range
from factorscope.limits import MAX_WER
from factorscope.runtime.progress import checkpoint

# Kaldi's errors on Earnings-21 are 76 : 9 : 14.
SUBSTITUTIONS, DELETIONS, INSERTIONS = 76 / 99, 9 / 99, 14 / 99

_LEXICON_WORDS = 5000
_CONFUSIONS = 16  # per word
_INSERTED_WORDS = 60  # the commonest, which are short function words
_LINE_QUALITY = 0.3  # a call's rate is within this fraction of the corpus's
# A deletion beside an insertion would score as one substitution, so stretches of this many words
# take turns at having the one or the other.
_STRETCH = 40

_PIECE = re.compile(rf"(?:{TAG}|\S+)\s*|\s+")


@dataclass(frozen=True)
class _Pieces:
    """The distinct pieces of a corpus: a word or a tag, with its punctuation and trailing space."""

    typed: Array  # (pieces,) str, as are the next two
    before: Array  # what precedes the word
    after: Array
    capital: Array  # (pieces,) 1 where the word starts with one
    word: Array  # (pieces,) index into `words`, or -1 where there is none
    words: list[str]


def with_recognition_errors(corpus: Transcripts, wer: float) -> Transcripts:
    """The corpus as a recogniser with about this word error rate would have written it."""
    texts = recognise(corpus.texts, wer, corpus.fitted.tolist())
    measured = word_error_rate(corpus.texts, texts)
    return replace(
        corpus,
        name=f"{corpus.name}, simulated WER {wer:.0%}",
        texts=texts,
        clean_texts=corpus.texts,
        wer=measured,
        notes=[*corpus.notes, f"Simulated a recogniser, whose word error rate is {measured:.1%}."],
    )


def recognise(texts: Sequence[str], wer: float, known: Sequence[int] | None = None) -> list[str]:
    """Texts with errors. Tags, turns and the words heard rightly stay as typed.

    The recogniser knows the words of the texts whose indices are in `known`: by default, all.
    """
    require_range("The word error rate", wer, 0, MAX_WER)
    numbers: dict[str, int] = defaultdict(count().__next__)
    documents = [np.fromiter(map(numbers.__getitem__, _PIECE.findall(t)), np.int32) for t in texts]
    pieces = _dissect(list(numbers))
    lexicon = _lexicon(pieces, documents if known is None else [documents[i] for i in known])
    confusions = sound_alikes(pieces.words, lexicon, min(_CONFUSIONS, len(lexicon) - 1))
    spelled = np.array([lexicon, [word.capitalize() for word in lexicon]], dtype=object)
    heard = []
    for block in spans(len(texts), 256):
        checkpoint()
        lengths = list(map(len, documents[block]))
        draws = np.concatenate(list(map(_draws, texts[block], lengths)), axis=1)
        piece = np.concatenate(documents[block])
        written = _mishear(piece, draws, wer, pieces, confusions, spelled).tolist()
        heard += ["".join(written[a:b]) for a, b in pairwise(np.cumsum([0, *lengths]).tolist())]
    return heard


def _dissect(typed: list[str]) -> _Pieces:
    numbers: dict[str, int] = defaultdict(count().__next__)
    parts = []
    for piece in typed:
        start, end = (word_spans(piece) or [(0, 0)])[0]
        word = piece[start:end]
        number = numbers[fold_word(word)] if word else -1
        capital = word[:1].isupper() and word[:2] not in ("I", "I'")
        parts.append((piece, piece[:start], piece[end:], capital, number))
    whole, before, after, capital, words = np.array(parts, dtype=object).reshape(-1, 5).T
    return _Pieces(whole, before, after, capital.astype(int), words.astype(int), list(numbers))


def _lexicon(pieces: _Pieces, documents: list[Array]) -> list[str]:
    """The known words, from common to rare."""
    words = pieces.word[np.concatenate([np.zeros(0, int), *documents])]
    counts = np.bincount(words[words >= 0], minlength=len(pieces.words)).tolist()
    ranked = sorted((-n, word) for n, word in zip(counts, pieces.words, strict=True) if n)
    if len(ranked) < 2:
        raise InputError("The simulated recogniser needs training texts with two different words.")
    return [word for _, word in ranked[:_LEXICON_WORDS]]


def _draws(text: str, length: int) -> Array:
    """(6, length) random draws, seeded by the text.

    Rows 0 to 3 are uniform. Row 4 is the call's line quality, from -1 to 1. Row 5 is 1 in a
    stretch that allows deletions, and 0 in one that allows insertions.
    """
    random = np.random.Generator(np.random.PCG64(zlib.crc32(text.encode(errors="replace")))).random
    quality, phase = random(2)
    draws = np.empty((6, length))
    draws[:4] = random((4, length))
    draws[4] = 2 * quality - 1
    draws[5] = (np.arange(length) + int(phase * 2 * _STRETCH)) // _STRETCH % 2
    return draws


def _mishear(
    piece: Array, draws: Array, wer: float, pieces: _Pieces, confusions: Array, spelled: Array
) -> Array:
    """(pieces,) what is written for each piece of running text."""
    error, extra, substitute, insert, quality, deleting = draws
    word = pieces.word[piece]
    rate = (word >= 0) * wer * (1 + quality * _LINE_QUALITY * (1 - wer))
    deleted = error < rate * 2 * DELETIONS * deleting
    substituted = ~deleted & (error < rate * (2 * DELETIONS * deleting + SUBSTITUTIONS))
    inserted = extra < rate * 2 * INSERTIONS * (1 - deleting)

    written: Array = pieces.typed[piece]
    at = piece[substituted]
    ranks = _skewed_indices(substitute[substituted], confusions.shape[1])
    new = spelled[pieces.capital[at], confusions[word[substituted], ranks]]
    written[substituted] = pieces.before[at] + new + pieces.after[at]
    written[deleted] = ["\n" * after.count("\n") for after in pieces.after[piece[deleted]]]
    fillers = spelled[0, :_INSERTED_WORDS]
    insertions = fillers[_skewed_indices(insert[inserted], len(fillers))]
    written[inserted] = insertions + " " + written[inserted]
    return written


def _skewed_indices(uniform: Array, size: int) -> Array:
    """Indices below `size`, the first ones likelier."""
    indices: Array = (uniform * uniform * size).astype(int)
    return indices
