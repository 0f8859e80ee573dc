"""A few points that stand for many, by greedy facility location."""

import heapq

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.runtime.progress import checkpoint

MAX_POINTS = 6000  # of more, a sample is taken: their similarities are held in memory


def representatives(points: Array, weights: Array, taken: Array, count: int, seed: int) -> Array:
    """Up to `count` places among unit-length `points`, the most useful first.

    Coverage is the weighted sum, over all points, of the cosine to the nearest one that is chosen
    or already `taken`. Each choice has the greatest gain in coverage times its own weight.
    """
    # The smallest of these keys are a sample without replacement, by weight.
    keys = np.random.default_rng(seed).exponential(size=len(points)) / (weights + 1e-9)
    sample = np.sort(np.argsort(keys)[:MAX_POINTS])
    points, weights = points[sample].astype(np.float32), weights[sample].astype(np.float32)
    similarities, covered = points @ points.T, np.zeros(len(points), np.float32)
    for block in spans(len(taken), 1024):
        covered = np.maximum(covered, np.max(taken[block] @ points.T, axis=0))

    # A point's gain only falls as others are chosen, so a stale one is an upper bound.
    queue = [(-np.inf, place) for place in range(len(points))]
    chosen: list[int] = []
    while queue and len(chosen) < count:
        checkpoint()
        _, place = heapq.heappop(queue)
        gain = float(weights[place] * (np.maximum(similarities[place] - covered, 0) @ weights))
        if queue and -gain > queue[0][0]:
            heapq.heappush(queue, (-gain, place))
        else:
            chosen.append(place)
            covered = np.maximum(covered, similarities[place])
    return sample[chosen]
