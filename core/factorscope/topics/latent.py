"""Latent semantic analysis of n-gram features, from the documents' inner products.

A document's coordinates come from its similarities to the L landmark documents. A landmark's
similarity to itself is left out, so that it gets coordinates of the same kind as a new document.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.linalg import eigh

from factorscope.arrays import Array
from factorscope.runtime.archive import storable

DIMENSIONS = 100


@storable("latent-axes")
@dataclass(frozen=True)
class LatentAxes:
    axes: Array  # (L, R) eigenvectors of the landmarks' centred kernel
    eigenvalues: Array  # (R,)
    centre: Array  # (R,) the landmarks' mean coordinates, before centring
    own: Array  # (L,) each landmark's centred similarity to itself

    @staticmethod
    def fit(kernel: Array) -> "LatentAxes":
        means, count = kernel.mean(axis=0), len(kernel)
        centred = kernel - means - means[:, None] + means.mean()
        top = (max(count - DIMENSIONS, 0), count - 1)
        eigenvalues, axes = eigh(centred, subset_by_index=top)
        axes *= eigenvalues > 1e-4  # beyond the rank
        return LatentAxes(axes, eigenvalues.clip(1e-4), means @ axes, centred.diagonal().copy())

    @property
    def coordinates(self) -> Array:
        """(L, R) of the landmarks."""
        return np.asarray(self.axes * (self.eigenvalues - self.own[:, None]))

    def scales(self, power: float) -> Array:
        """(R,): a power of the eigenvalues, sized to give the landmarks about unit length."""
        scales = self.eigenvalues**power
        lengths = np.sum((self.coordinates * scales) ** 2, axis=1)
        return np.asarray(scales / np.sqrt(lengths.mean() or 1), np.float32)

    def term_weights(self, landmarks: Sequence[Any], coefficients: Array) -> list[Array]:
        """(terms, C) for each kind: what scores a new document as (R, C) `coefficients` do.

        The kernel is the mean over kinds, whose (L, terms) features are `landmarks`.
        """
        duals = (self.axes @ coefficients / len(landmarks)).astype(np.float32)
        return [features.T @ duals for features in landmarks]
