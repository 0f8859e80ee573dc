"""Measures of a trial that need no background model: DTW distances, and recording quality.

Dynamic time warping compares a test with the enrolment takes themselves. It errs more than the
factor analysers do, but the phrase and a noise that both sides share hardly move it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from factorscope.arrays import Array
from factorscope.corpora.speech.front_end import FrontEnd
from factorscope.corpora.speech.masking import masked
from factorscope.runtime.archive import storable
from factorscope.runtime.kernels import kernel

MAX_FRAMES = 400  # of a contour, since warping is quadratic: a longer take is thinned
_SMOOTHING = 5  # frames
_LOUD = 15 * np.log(10) / 10  # 15 dB, in log energy: noise spares the frames this near the peak


@storable("take-profile")
@dataclass(frozen=True)
class Profile:
    contours: tuple[Array, Array]  # of the take as it is, and as a standard noise would leave it
    log_length: float  # of its speech, in frames
    depth: float  # the range of its speech frames' log energy, which noise cuts from below
    spectrum: Array  # (cepstra,) their mean, which shows the band and the noise's colour

    @staticmethod
    def of(frames: Array, front_end: FrontEnd) -> "Profile":
        contours = _contour(frames), _contour(masked(frames, front_end))
        depth = float(np.ptp(frames[:, 0]))
        return Profile(contours, float(np.log(len(frames))), depth, cepstra(frames).mean(axis=0))


def _contour(frames: Array) -> Array:
    """(loud frames, D): smoothed, without the take's own mean and scale, and each of length 1."""
    step = -(-len(frames) // MAX_FRAMES)
    smooth = uniform_filter1d(frames, max(_SMOOTHING, step), axis=0, mode="nearest")[::step]
    loud = smooth[smooth[:, 0] > smooth[:, 0].max() - _LOUD]
    standard = (loud - loud.mean(axis=0)) / (loud.std(axis=0) + 1e-3)
    contour: Array = standard / (np.linalg.norm(standard, axis=1, keepdims=True) + 1e-6)
    return contour


def cepstra(frames: Array) -> Array:
    """Without the log energy and the derivatives."""
    return frames[:, 1 : frames.shape[1] // 3]


def distances(one: Profile, other: Profile) -> list[float]:
    """For each contour, the mean cosine distance between frames along the best alignment."""
    return [_warp(1 - a @ b.T) for a, b in zip(one.contours, other.contours, strict=True)]


def spreads(takes: Sequence[Profile]) -> Array:
    """The same among one speaker's takes. NaN for a single take."""
    if len(takes) < 2:
        return np.full(2, np.nan)
    means: Array = np.mean([distances(take, takes[n - 1]) for n, take in enumerate(takes)], axis=0)
    return means


@kernel()
def _warp(costs: Array) -> float:
    """A diagonal step counts twice, so that every path weighs the same: rows + columns."""
    rows, columns = costs.shape
    least = np.full((rows + 1, columns + 1), np.inf)
    least[0, 0] = 0
    for i in range(rows):
        for j in range(columns):
            cost = costs[i, j]
            least[i + 1, j + 1] = cost + min(least[i, j] + cost, least[i, j + 1], least[i + 1, j])
    return float(least[rows, columns] / (rows + columns))
