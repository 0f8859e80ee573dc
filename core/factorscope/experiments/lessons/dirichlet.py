"""The Dirichlet prior: its density, the symmetric one's contours, and the entropy it expects."""

import math

import numpy as np
from numpy.typing import ArrayLike

from factorscope.arrays import Array

LOWEST_ALPHA, HIGHEST_ALPHA = 0.002, 20.0


def log_density(alpha: ArrayLike, mixtures: Array) -> Array:
    """At (..., K) mixtures, less that of the flat density of α = 1. `alpha` is one number or K."""
    alphas = np.broadcast_to(alpha, mixtures.shape[-1:])
    scale = math.lgamma(alphas.sum()) - sum(map(math.lgamma, alphas)) - math.lgamma(len(alphas))
    density: Array = scale + np.log(mixtures) @ (alphas - 1)
    return density


def contours(count: int, points: int = 48) -> Array:
    """(count, points, 3): rings from the triangle's edge inwards, each of one density at every α.

    The density depends on a mixture only through θ₁θ₂θ₃. At θ_k = (1 + r cos(φ − 2πk/3)) / 3, 27
    times that is 1 − 3r²/4 + r³ cos(3φ)/4, a cubic in 1/r whose largest root is a cosine.
    """
    angles = np.linspace(0, 2 * np.pi, points, endpoint=False)
    depth = np.sin(np.linspace(np.pi / 2, 0, count + 1)[:-1, None] * 0.985)  # √(1 − 27 θ₁θ₂θ₃)
    radii = depth / np.cos(np.arccos(-depth * np.cos(3 * angles)) / 3)
    rings: Array = 1 + radii[..., None] * np.cos(angles[:, None] - 2 * np.pi * np.arange(3) / 3)
    return rings / 3


def corner_probability(alphas: ArrayLike, share: float = 0.99) -> Array:
    """The probability that one of three topics holds more than `share`, which is over a half."""
    from scipy.special import betaincc

    each = np.asarray(alphas, float)
    return np.asarray(3 * betaincc(each, 2 * each, share))


def expected_entropy(alphas: ArrayLike, topics: int) -> Array:
    """The mean entropy of the prior's draws, in bits."""
    from scipy.special import digamma

    each = np.asarray(alphas, float)
    return np.asarray((digamma(topics * each + 1) - digamma(each + 1)) / np.log(2))
