"""MAP adaptation of a mixture's means, and the trial scores of the adapted mixtures.

M speakers, U test utterances, T frames, C components, D features. A speaker differs from the
background in the means alone, so all the quadratic terms are computed once per frame, and one
matrix product gives every speaker's correction to them. No component is skipped.
"""

from typing import Protocol

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.factors.adaptation_kernel import COMPONENT_STEP, FRAME_STEP, sum_components
from factorscope.factors.gmm import BLOCK, normalise
from factorscope.factors.sequences import Sequences
from factorscope.runtime.progress import checkpoint

RELEVANCE = 1.0  # τ


class Mixture(Protocol):
    @property
    def means(self) -> Array: ...

    @property
    def centre(self) -> Array: ...

    def log_joint(self, frames: Array) -> Array: ...


def map_shifts(mixture: Mixture, frames: Array, relevance: float = RELEVANCE) -> Array:
    """(C, D): how far one MAP iteration on a speaker's frames moves each mean."""
    counts, first = np.zeros((len(mixture.means), 1)), np.zeros(mixture.means.shape)
    for block in spans(len(frames), BLOCK):
        posteriors = mixture.log_joint(frames[block])
        normalise(posteriors)
        counts += posteriors.sum(axis=1, keepdims=True)
        first += posteriors @ (frames[block] - mixture.centre)
    shifts: Array = (first - counts * (mixture.means - mixture.centre)) / (counts + relevance)
    return shifts.astype(np.float32)


def adapted_scores(mixture: Mixture, shifts: Array, slopes: Array, tests: Sequences) -> Array:
    """(M, U) log-likelihood ratios per frame, from (M, C, D) `shifts` δ and `slopes` Σ⁻¹δ."""
    speakers, components, features = shifts.shape
    # log N(x; μ + δ, Σ) − log N(x; μ, Σ) = (x − μ − δ/2)ᵗ Σ⁻¹δ
    centred = (mixture.means - mixture.centre).astype(np.float32)
    intercepts = -np.einsum("mcd,mcd->mc", slopes, centred + shifts / 2)
    # The background is speaker 0, with no shift.
    padded = components + -components % COMPONENT_STEP
    weights = np.zeros((1 + speakers, padded, features + 1), np.float32)
    weights[1:, :components, :-1], weights[1:, :components, -1] = slopes, intercepts
    ratios = np.empty((speakers, len(tests.frames)), np.float32)
    for block in spans(len(tests.frames), BLOCK):
        checkpoint()
        frames = tests.frames[block]
        inputs = _tiles((frames - mixture.centre).T, features + 1, 1)
        peaks, sums = np.empty((2, 1 + speakers, len(inputs) * FRAME_STEP), np.float32)
        sum_components(
            weights, inputs, _tiles(mixture.log_joint(frames), padded, -1e30), peaks, sums
        )
        ratios[:, block] = (peaks[1:] - peaks[0] + np.log(sums[1:] / sums[0]))[:, : len(frames)]
    scores: Array = tests.sums(ratios) / tests.lengths
    return scores


def _tiles(values: Array, rows: int, fill: float) -> Array:
    """(rows, T) values in the kernel's layout. `fill` makes up the missing rows and frames."""
    height, frames = values.shape
    whole = np.full((rows, frames + -frames % FRAME_STEP), fill, np.float32)
    whole[:height, :frames] = values
    return whole.reshape(rows, -1, FRAME_STEP).swapaxes(0, 1).copy()
