"""A topic's words by relevance (Sievert and Shirley 2014), which demotes those common everywhere.

relevance = λ log P(w | z) + (1 − λ) log(P(w | z) / P(w)) = log P(w | z) − (1 − λ) log P(w)
"""

from collections.abc import Sequence

import numpy as np

from factorscope.arrays import Array
from factorscope.runtime.kernels import kernel
from factorscope.topics.spaces import TopicSpaces


def relevant_words(spaces: TopicSpaces, lambdas: Sequence[float], count: int) -> Array:
    """(S, K, λ, count): the most relevant of the words that a topic holds, then −1."""
    columns = spaces.word_counts.tocsc()  # a column per topic and lane
    totals = np.asarray(spaces.word_counts.sum(axis=1, dtype=float)).ravel()  # ∝ P(w)
    number = np.int16 if len(totals) < 2**15 else np.int32
    best = np.full((columns.shape[1], len(lambdas), count), -1, np.int32)
    log_counts = np.log(columns.data + np.float64(spaces.beta))
    log_totals = np.log(np.maximum(totals, 1e-300))[columns.indices]
    starts, words = columns.indptr.astype(np.int64), columns.indices.astype(np.int32)
    _keep_best(starts, words, log_counts, log_totals, 1 - np.array(lambdas, float), best)
    ranked = spaces.by_space(best.reshape(len(best), -1).T).transpose(1, 2, 0)
    return ranked.reshape(*ranked.shape[:2], len(lambdas), count).astype(number)


@kernel()
def _keep_best(
    starts: Array, words: Array, log_counts: Array, log_totals: Array, weights: Array, best: Array
) -> None:
    """Fill `best`, (columns, λ, count), by insertion. Of equal words the earlier comes first."""
    count = best.shape[2]
    scores = np.empty(count)
    for column in range(len(best)):
        for level, weight in enumerate(weights):
            kept = best[column, level]
            scores[:] = -np.inf
            for entry in range(starts[column], starts[column + 1]):
                score, place = log_counts[entry] - weight * log_totals[entry], count - 1
                if score <= scores[place]:
                    continue
                while place > 0 and score > scores[place - 1]:
                    scores[place], kept[place] = scores[place - 1], kept[place - 1]
                    place -= 1
                scores[place], kept[place] = score, words[entry]
