"""Latent axes of n-gram features, from the inner products of L landmark documents.

A document's coordinates on R axes are linear in its similarities to the landmarks. A landmark's
similarity to itself is left out, so that it gets coordinates of the same kind as a new document.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from factorscope.arrays import Array
from factorscope.runtime.archive import storable

NEIGHBOURS = 6
LANDMARKS_PER_AXIS = 4  # at least: further axes describe single documents


def _largest(matrix: Array, count: int) -> tuple[Array, Array]:
    values, vectors = eigh(matrix, subset_by_index=(len(matrix) - count, len(matrix) - 1))
    return values, vectors


def principal_axes(centred: Array, count: int) -> Array:
    """(L, R): latent semantic analysis of a centred kernel."""
    values, vectors = _largest(centred, count)
    return np.asarray(vectors * (values > 1e-4) / np.sqrt(values.clip(1e-4)))


def neighbour_axes(centred: Array, count: int) -> Array:
    """(L, R): the directions that vary least between nearest neighbours (a diffusion map)."""
    others = centred.copy()
    np.fill_diagonal(others, -np.inf)
    links = np.zeros_like(centred)
    np.put_along_axis(links, np.argsort(-others, axis=1, kind="stable")[:, :NEIGHBOURS], 1, axis=1)
    links += links.T
    roots = np.sqrt(links.sum(axis=1))
    # The leading eigenvector is known, and tells only how many links each landmark has.
    walk = links / np.outer(roots, roots) - np.outer(roots, roots) / (roots @ roots)
    values, vectors = _largest(walk, count)
    return np.asarray(vectors * values.clip(0) ** 2)


@storable("latent-axes")
@dataclass(frozen=True)
class LatentAxes:
    """A new document's coordinates are `similarities @ axes - centre`."""

    axes: Array  # (L, R)
    centre: Array  # (R,)
    own: Array  # (L,) each landmark's centred similarity to itself
    coordinates: Array  # (L, R) of the landmarks, with a mean squared length of one

    @staticmethod
    def fit(kernel: Array, find_axes: Callable[[Array, int], Array], count: int) -> "LatentAxes":
        means = kernel.mean(axis=0)
        centred = kernel - means - means[:, None] + means.mean()
        axes = find_axes(centred, min(count, len(kernel) // LANDMARKS_PER_AXIS) or 1)
        axes -= axes.mean(axis=0)
        own = centred.diagonal().copy()
        coordinates = centred @ axes - own[:, None] * axes
        length = np.sqrt(np.sum(coordinates**2, axis=1).mean())
        scale = 1 / length if length > 1e-4 else 0
        return LatentAxes(axes * scale, means @ axes * scale, own, coordinates * scale)
