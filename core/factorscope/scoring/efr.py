"""Eigen Factor Radial normalisation (Morchid Eq. 2): centre, rotate, whiten, set length to one."""

from dataclasses import dataclass

import numpy as np

from factorscope.arrays import Array
from factorscope.errors import require_range
from factorscope.limits import MAX_EFR_PASSES
from factorscope.runtime.archive import storable

RANK_TOLERANCE = 1e-9  # eigenvalues below this share of the largest are float32 rounding


def unit_length(vectors: Array) -> Array:
    """Rows on the unit sphere. A zero row has no direction, and stays zero."""
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    scaled: Array = vectors / np.where(lengths > 0, lengths, 1)
    return scaled


@storable("radial-pass")
@dataclass(frozen=True)
class RadialPass:
    """The training vectors' mean x̄ and covariance P D Pᵗ, within the span of those vectors."""

    mean: Array  # (R,)
    axes: Array  # (R, rank): P, by falling eigenvalue
    eigenvalues: Array  # (rank,): D

    def stages(self, vectors: Array) -> tuple[Array, Array, Array, Array]:
        """Fig. 2: (a) as given, (b) centred and rotated, (c) whitened, (d) of length one."""
        rotated = (vectors - self.mean) @ self.axes
        whitened = rotated / np.sqrt(self.eigenvalues)
        return vectors, rotated, whitened, unit_length(whitened)


def fit_radial(vectors: Array, passes: int = 1, max_rank: int | None = None) -> list[RadialPass]:
    """Each pass is fitted to the output of the one before, and keeps at most `max_rank` axes."""
    require_range("The number of EFR passes", passes, 1, MAX_EFR_PASSES)
    fitted: list[RadialPass] = []
    for _ in range(passes):
        vectors = apply_radial(fitted[-1:], vectors)
        mean = vectors.mean(axis=0)
        centred = vectors - mean
        eigenvalues, axes = np.linalg.eigh(centred.T @ centred / len(vectors))
        rounding = max(RANK_TOLERANCE * eigenvalues[-1], 1e-14 * (mean @ mean))
        kept = np.flatnonzero(eigenvalues > rounding)[::-1][:max_rank]
        if not len(kept):  # identical vectors: every input maps to zero
            fitted.append(RadialPass(mean, np.zeros((len(mean), 1)), np.ones(1)))
            continue
        axes = axes[:, kept]
        # An eigenvector's sign is arbitrary. Fixing it keeps plots from flipping.
        axes *= np.sign(axes[np.abs(axes).argmax(axis=0), np.arange(len(kept))])
        fitted.append(RadialPass(mean, axes, eigenvalues[kept]))
    return fitted


def apply_radial(passes: list[RadialPass], vectors: Array) -> Array:
    vectors = np.asarray(vectors, float)
    for one_pass in passes:
        vectors = one_pass.stages(vectors)[-1]
    return vectors
