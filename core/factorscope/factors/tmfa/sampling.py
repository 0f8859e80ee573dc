"""Alignment by sampling (Miguel Eq. 21): the best point of a grid on two latent directions.

U utterances, T frames, C components, D features, R factors.
"""

from dataclasses import dataclass

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.factors.gmm import BLOCK, DiagonalGMM
from factorscope.factors.sequences import Sequences
from factorscope.factors.tmfa.kernels import POINTS, REACH, search_grid
from factorscope.factors.tmfa.model import TiedMixture, aligned_log_likelihoods
from factorscope.runtime.progress import checkpoint
from factorscope.runtime.simd import LANES

GRID = np.linspace(-REACH, REACH, POINTS)

_AXIS = np.append(GRID, 0.0)
_Y1, _Y2 = np.meshgrid(_AXIS, _AXIS, indexing="ij")
_MONOMIALS = np.array([_Y1**2, _Y2**2, _Y1 * _Y2]).reshape(3, -1)
_LOG_PRIOR = np.full((LANES, LANES), -np.inf)  # the padding can never win
_LOG_PRIOR[:POINTS, :POINTS] = -0.5 * np.add.outer(GRID**2, GRID**2) - np.log(2 * np.pi)
_TILE = 2**15  # (frame, component) pairs whose terms stay in the processor's cache


@dataclass(frozen=True)
class Sampled:
    surfaces: Array  # (U, 15, 15): log p(ỹ) + log p(X̄ | ỹ), at ỹ = (GRID[i], GRID[j])
    alignment: Array  # (T,): each frame's best component at its utterance's best point


def dominant_directions(model: TiedMixture) -> Array:
    """(R, 2): where in latent space an average frame's likelihood changes fastest.

    The prior is round, so turning the space onto these axes changes no likelihood. A model with
    fewer than two factors gets zero columns.
    """
    _, axes = np.linalg.eigh(np.tensordot(model.weights, model.grams, 1))
    directions = np.zeros((model.rank, 2))
    directions[:, : model.rank] = axes[:, ::-1][:, :2]
    return directions


def sample_alignment(model: TiedMixture, utterances: Sequences) -> Sampled:
    """Each utterance is searched alone, with all its factors free."""
    components, features = model.means.shape
    centre = model.weights @ model.means
    means, precisions = model.means - centre, 1 / model.variances
    moves = np.moveaxis(model.loadings @ dominant_directions(model), 2, 0)  # (2, C, D)
    slopes = np.array([means, *moves]) * precisions
    intercepts = -np.sum(slopes * means, axis=2)
    intercepts[0] = model.log_peaks + intercepts[0] / 2
    coefficients = np.dstack([slopes, intercepts]).reshape(3 * components, -1).T.copy()
    curvatures = np.sum(moves[[0, 1, 0]] * slopes[[1, 2, 2]], axis=2) * [[0.5], [0.5], [1]]
    bowls = (curvatures.T @ _MONOMIALS).astype(np.float32)
    of_squares = (-0.5 * precisions).T.copy()

    surfaces = np.tile(_LOG_PRIOR.ravel(), (len(utterances), 1))
    alignment = np.empty(len(utterances.frames), np.int64)
    for block in utterances.blocks(max(_TILE // components, 64)):
        checkpoint()
        part = utterances[block]
        inputs = np.ones((len(part.frames), features + 1))
        np.subtract(part.frames, centre, out=inputs[:, :-1])
        terms = (inputs @ coefficients).reshape(-1, 3, components)
        terms[:, 0] += inputs[:, :-1] ** 2 @ of_squares
        chosen = alignment[utterances.offsets[block.start] :]
        offsets = part.offsets.astype(np.int64)
        search_grid(terms, offsets, curvatures, bowls, _AXIS, surfaces[block], chosen)
    return Sampled(surfaces.reshape(-1, LANES, LANES)[:, :POINTS, :POINTS], alignment)


def fixed_alignment(ubm: DiagonalGMM, frames: Array) -> Array:
    """(T,): each frame's best component under the UBM, whoever is speaking."""
    blocks = spans(len(frames), BLOCK)
    return np.concatenate([ubm.log_joint(frames[block]).argmax(axis=0) for block in blocks])


def align(model: TiedMixture, utterances: Sequences, ubm: DiagonalGMM | None = None) -> Array:
    """(T,): by sampling, or fixed by `ubm` if there is one."""
    if ubm is not None:
        return fixed_alignment(ubm, utterances.frames)
    return sample_alignment(model, utterances).alignment


def log_likelihoods(model: TiedMixture, utterances: Sequences) -> Array:
    """(U,): Eq. 19, on the one sequence of components that sampling finds."""
    return aligned_log_likelihoods(model, utterances, align(model, utterances))
