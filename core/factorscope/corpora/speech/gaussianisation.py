"""Short-term Gaussianisation: a value becomes the normal deviate of its rank among neighbours."""

import numpy as np
from scipy.special import ndtri

from factorscope.arrays import Array
from factorscope.runtime.kernels import kernel

WINDOW = 301  # frames: three seconds


def gaussianised(frames: Array) -> Array:
    """Warp each feature of (frames, features). A shorter take is one window."""
    window = min(WINDOW, len(frames))
    ranks = np.zeros(frames.shape, np.int32)
    _add_doubled_ranks(frames, window, ranks)
    deviates: Array = ndtri(np.arange(2 * window) / (2 * window)).astype(np.float32)
    return deviates[ranks]


@kernel()
def _add_doubled_ranks(frames: Array, window: int, ranks: Array) -> None:
    """Two for each smaller neighbour and one for each equal one, so ties share their mid-rank."""
    for frame in range(len(frames)):
        start = min(max(frame - window // 2, 0), len(frames) - window)
        values, rank = frames[frame], ranks[frame]
        for neighbour in range(start, start + window):
            others = frames[neighbour]
            for n in range(len(values)):
                rank[n] += (others[n] < values[n]) + (others[n] <= values[n])
