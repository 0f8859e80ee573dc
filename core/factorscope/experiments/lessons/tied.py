"""A TMFA small enough to solve exactly: three components and two factors, in the plane."""

from dataclasses import dataclass, replace

import numpy as np

from factorscope.arrays import Array
from factorscope.factors.sequences import Sequences
from factorscope.factors.tmfa.exact import ExactPosterior, enumerate_posterior
from factorscope.factors.tmfa.model import TiedMixture
from factorscope.factors.tmfa.sampling import GRID, dominant_directions, sample_alignment

MAX_FRAMES = 10
TAKE_FRAMES = 45
OTHER_SPEAKERS = ((-1.2, -0.9), (-0.3, 1.4))
LATENT_AXIS = np.linspace(-3.2, 3.2, 129)

_MEANS = np.array([[-1.5, -0.9], [1.5, -0.9], [0.0, 1.6]])
# Each component has different loadings, which makes y identifiable.
_LOADINGS = np.array([[[1.0, 0.2], [0.3, 0.7]], [[0.8, -0.3], [-0.3, 0.8]], [[1.0, 0], [0, 0.6]]])


def toy_model(strength: float, noise: float) -> TiedMixture:
    """`strength` scales W, and `noise` is the deviation that Ψ gives each feature."""
    model = TiedMixture(np.full(3, 1 / 3), _MEANS, np.full((3, 2), noise**2), _LOADINGS, 2)
    # Turned onto its dominant directions, so that the sampling grid stands upright.
    turn = dominant_directions(model)
    return replace(model, loadings=strength * _LOADINGS @ (turn * np.sign(turn.diagonal())))


@dataclass(frozen=True)
class Takes:
    """One take from each of S speakers. The two models share every draw but the factors."""

    factors: Array  # (S, 2)
    components: Array  # (S, T)
    tied: Array  # (S, T, 2): Eq. 7, with the speaker's y in every frame
    untied: Array  # (S, T, 2): Eq. 2, with a new y for each frame


def toy_takes(model: TiedMixture, speaker: tuple[float, float], seed: int) -> Takes:
    random, factors = np.random.default_rng(seed), np.array([speaker, *OTHER_SPEAKERS])
    shape = (len(factors), TAKE_FRAMES)
    components = random.choice(len(model.weights), shape, p=model.weights)
    plain = random.normal(model.means[components], np.sqrt(model.variances[components]))
    loadings = model.loadings[components]
    tied = np.einsum("stdr,sr->std", loadings, factors)
    untied = np.einsum("stdr,str->std", loadings, random.standard_normal((*shape, model.rank)))
    return Takes(factors, components, plain + tied, plain + untied)


@dataclass(frozen=True)
class Inference:
    """What T frames say of their speaker's y and of their components."""

    exact: ExactPosterior
    exact_density: Array  # [row, column] is y = (LATENT_AXIS[column], LATENT_AXIS[row])
    sampled_density: Array  # the same, given the one sequence that sampling finds
    grid: Array  # (225, 2): the y that sampling tries
    grid_scores: Array  # (225,): the logarithms of Eq. 21's terms
    sampled: int  # the row of `exact.sequences` that sampling finds
    alone: int  # the row that the MFA finds, judging each frame alone
    untied_log_likelihood: float  # Eq. 5


def infer(model: TiedMixture, frames: Array) -> Inference:
    exact = enumerate_posterior(model, frames)
    found = sample_alignment(model, Sequences.of([frames]))
    sampled, side = exact.row(found.alignment), len(LATENT_AXIS)
    plane = np.dstack(np.meshgrid(LATENT_AXIS, LATENT_AXIS)).reshape(-1, 2)
    grid = np.dstack(np.meshgrid(GRID, GRID, indexing="ij")).reshape(-1, 2)
    # Eq. 20 is the same sum as Eq. 9, and costs C·T terms at a point in place of Cᵀ.
    log_density = log_joint(model, frames, plane) - exact.log_likelihood
    return Inference(
        exact=exact,
        exact_density=np.exp(log_density).reshape(side, side),
        sampled_density=exact.density(plane, sampled).reshape(side, side),
        grid=grid @ dominant_directions(model).T,
        grid_scores=found.surfaces[0].ravel(),
        sampled=sampled,
        alone=exact.row(model.untied.log_joint(frames).argmax(axis=0)),
        untied_log_likelihood=float(model.untied.log_likelihood(frames).sum()),
    )


def log_joint(model: TiedMixture, frames: Array, points: Array) -> Array:
    """(N,): log p(y) p(X̄ | y) at (N, R) points, the integrand of Eq. 20."""
    residuals = (frames[:, None] - model.means) / np.sqrt(model.variances)  # (T, C, D)
    misfits = residuals[..., None] - model.whitened @ points.T  # (T, C, D, N)
    terms = model.log_peaks[:, None] - 0.5 * np.sum(misfits**2, axis=2)
    prior = -0.5 * (np.sum(points**2, axis=1) + model.rank * np.log(2 * np.pi))
    total: Array = prior + np.logaddexp.reduce(terms, axis=1).sum(axis=0)
    return total
