"""MAP adaptation of a mixture's means, and the trial scores of the adapted mixtures.

M speakers, U test utterances, T frames, C components, D features. A speaker differs from the
background in the means alone, so all the quadratic terms are computed once per frame, and one
matrix product gives every speaker's correction to them. No component is skipped.
"""

from typing import Protocol

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.factors.gmm import BLOCK, normalise
from factorscope.factors.sequences import Sequences
from factorscope.runtime.progress import checkpoint

RELEVANCE = 1.0  # τ
_TILE = 2**17  # (speaker, component, frame) terms that stay in the processor's cache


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
    intercepts = -np.sum(slopes * (mixture.means - mixture.centre + shifts / 2), axis=2)
    coefficients = np.dstack([slopes, intercepts]).astype(np.float32)
    ratios = np.empty((speakers, len(tests.frames)), np.float32)
    step = max(_TILE // components, 128)
    for block in spans(len(tests.frames), step):
        checkpoint()
        frames = tests.frames[block]
        log_posteriors = mixture.log_joint(frames)
        log_posteriors -= log_sum_exp(log_posteriors.copy())
        inputs = np.ones((features + 1, len(frames)), np.float32)
        inputs[:-1] = (frames - mixture.centre).T
        terms = np.empty_like(log_posteriors)
        for speaker in range(speakers):
            np.matmul(coefficients[speaker], inputs, out=terms)
            terms += log_posteriors
            ratios[speaker, block] = log_sum_exp(terms)
    scores: Array = tests.sums(ratios) / tests.lengths
    return scores


def log_sum_exp(terms: Array) -> Array:
    """(T,) from (C, T) terms, which it overwrites."""
    peak = terms.max(axis=0)
    terms -= peak
    np.maximum(terms, -50, out=terms)  # subnormal results are slow
    total: Array = peak + np.log(np.exp(terms, out=terms).sum(axis=0))
    return total
