"""The words that a recogniser would confuse with a word."""

from collections.abc import Sequence

import numpy as np
from jellyfish import metaphone
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from factorscope.arrays import Array, spans
from factorscope.runtime.progress import checkpoint


def sound_alikes(words: Sequence[str], lexicon: Sequence[str], count: int) -> Array:
    """(words, count) indices into `lexicon`, likeliest first, never of the word itself.

    `lexicon` runs from common to rare, and has more than `count` words. Likeness is the edit
    distance between Metaphone keys, which hold the consonants' sounds, and between spellings, which
    hold the vowels and all other scripts. Common words are favoured, as by a language model.
    """
    size = len(lexicon)
    sounds = [metaphone(word) for word in lexicon]
    # One edit costs as much as being 2**3 times rarer. The index in the low digits settles ties
    # the same way on every machine.
    rarity = np.array([(rank + 32).bit_length() * size + rank for rank in range(size)], np.int32)
    nearest = []
    for block in spans(len(words), 256):
        checkpoint()
        spelling = _edits(words[block], lexicon)
        cost = spelling + _edits([metaphone(word) for word in words[block]], sounds)
        cost *= 3 * size
        cost += rarity
        cost[spelling == 0] = np.iinfo(np.int32).max
        cost.partition(count, axis=1)
        nearest.append(np.sort(cost[:, :count], axis=1) % size)
    return np.concatenate(nearest)


def _edits(words: Sequence[str], lexicon: Sequence[str]) -> Array:
    distances: Array = cdist(
        words, lexicon, scorer=Levenshtein.distance, dtype=np.int32, score_cutoff=30
    )
    return distances
