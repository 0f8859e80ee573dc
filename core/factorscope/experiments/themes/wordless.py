"""The rule for a transcript in which a system can read no word: it gets the themes' priors.

A lexical system reads any word but a stop word. A topic space reads only its own vocabulary.
"""

from typing import Any

import numpy as np

from factorscope.arrays import Array
from factorscope.topics.tfidf import Words


def only_stop_words(tokens: Words, stop_words: frozenset[str]) -> Array:
    """(documents,) bool: wordless to a lexical system."""
    return np.fromiter(map(stop_words.issuperset, tokens), bool, len(tokens))


def no_known_word(counts: Any) -> Array:
    """(documents,) bool: wordless to a topic space, from CSR counts over its vocabulary."""
    return np.asarray(np.diff(counts.indptr) == 0)


def with_priors(scores: Array, wordless: Array, log_priors: Array) -> Array:
    """(documents, themes) `scores`, with the wordless rows replaced."""
    return np.where(wordless[:, None], log_priors, scores)
