"""Two-covariance PLDA: a vector is its class's centre, N(m, B), plus noise, N(0, W).

M models, U tests, R dimensions. It is kept in the basis where W = I and B is diagonal.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from factorscope.arrays import Array
from factorscope.errors import InputError
from factorscope.runtime.archive import storable
from factorscope.scoring.linear import class_means_and_within

LENGTH_TOLERANCE = 1e-3  # a file may hold rounded numbers


@storable("plda")
@dataclass(frozen=True)
class TwoCovariance:
    mean: Array  # (R,)
    basis: Array  # (R, R)
    between: Array  # (R,) the diagonal of B
    on_sphere: bool = False  # whether the training vectors had length one

    def require_as_trained(self, vectors: Array) -> None:
        """Vectors that skipped the training vectors' normalisation would get arbitrary scores."""
        if vectors.shape[1:] != self.mean.shape:
            raise InputError(f"PLDA takes (vectors, {len(self.mean)}), not {vectors.shape}.")
        if self.on_sphere and not _are_on_sphere(vectors):
            raise InputError(
                "PLDA was fitted to vectors of length one, and these have other lengths: pass "
                "them through the same EFR or normalisation first."
            )

    def _project(self, vectors: Array) -> Array:
        projected: Array = (vectors - self.mean) @ self.basis
        return projected

    def squared_distances(self, models: Array, tests: Array) -> Array:
        """(M, U): Mahalanobis distances under W."""
        self.require_as_trained(tests)
        return _weighted_squares(self._project(models), self._project(tests), np.ones_like(models))

    def log_ratios(self, models: Array, takes: Array, tests: Array) -> Array:
        """(M, U): same class against different, for models that are means of (M,) `takes`."""
        self.require_as_trained(tests)
        tests, total = self._project(tests), 1 + self.between
        uncertainty = self.between / (1 + takes[:, None] * self.between)  # of the class's centre
        centres, spread = takes[:, None] * uncertainty * self._project(models), 1 + uncertainty
        same = _weighted_squares(centres, tests, 1 / spread) + np.log(spread).sum(axis=1)[:, None]
        ratios: Array = 0.5 * (tests**2 @ (1 / total) + np.log(total).sum() - same)
        return ratios


def _are_on_sphere(vectors: Array) -> bool:
    """EFR leaves a vector with no direction at zero."""
    lengths = np.linalg.norm(vectors, axis=1)
    return bool(np.all((np.abs(lengths - 1) < LENGTH_TOLERANCE) | (lengths == 0)))


def _weighted_squares(centres: Array, points: Array, weights: Array) -> Array:
    """(M, U): Σ_r weights_mr (points_ur − centres_mr)²."""
    own = np.sum(weights * centres**2, axis=1, keepdims=True)
    squares: Array = weights @ (points**2).T - 2 * (weights * centres) @ points.T + own
    return squares


def fit_plda(vectors: Array, labels: Array) -> TwoCovariance:
    """By moments. `labels` (N,) name the classes of the (N, R) vectors, by any numbers or strings.

    Each covariance is drawn towards a sphere as if by R more vectors, since a small background has
    fewer classes than dimensions, and would rule out directions that new speakers do take.
    """
    labels = np.unique(labels, return_inverse=True)[1]
    centres, within = class_means_and_within(vectors, labels)
    mean, size = centres.mean(axis=0), vectors.shape[1]
    between = (centres - mean).T @ (centres - mean)
    least = 1e-3 * (vectors.var(axis=0).mean() or 1)

    def smoothed(scatter: Array, freedom: int) -> Array:
        sphere = max(np.trace(scatter) / size / max(freedom, 1), least) * np.eye(size)
        blend: Array = (scatter + size * sphere) / (freedom + size)
        return blend

    variances, basis = eigh(
        smoothed(between, len(centres) - 1),
        smoothed(within * len(vectors), len(vectors) - len(centres)),
    )
    # A class's mean also holds the noise of its few vectors, which is no part of B.
    noise = np.mean(1 / np.bincount(labels))
    on_sphere = bool(vectors.any()) and _are_on_sphere(vectors)
    return TwoCovariance(mean, basis, np.maximum(variances - noise, 0.1 * variances), on_sphere)
