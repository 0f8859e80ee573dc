"""The decision that follows any vectors: one space's views, their mean, or c-vectors."""

from dataclasses import dataclass

import numpy as np

from factorscope.arrays import Array
from factorscope.runtime.archive import storable
from factorscope.scoring.efr import RadialPass, apply_radial, fit_radial
from factorscope.scoring.linear import LinearScorer, fit_mahalanobis


def supported_size(labels: Array) -> int:
    """The most dimensions that these training documents can whiten.

    As the dimensions near the documents, the within-theme covariance turns singular and accuracy
    falls to chance. Three documents per dimension keeps clear of that.
    """
    return max(2, (len(labels) - int(labels.max()) - 1) // 3)


@storable("theme-backend")
@dataclass(frozen=True)
class Backend:
    """EFR (Eq. 2), then the Mahalanobis decision (Eq. 4)."""

    efr: list[RadialPass]
    scorer: LinearScorer

    @staticmethod
    def fit(vectors: Array, labels: Array, passes: int = 1) -> "Backend":
        efr = fit_radial(vectors, passes, supported_size(labels))
        return Backend(efr, fit_mahalanobis(apply_radial(efr, vectors), labels))

    def scores(self, vectors: Array) -> Array:
        return self.scorer.scores(apply_radial(self.efr, vectors))


def view_coordinates(word_probabilities: Array) -> Array:
    """(K, min(K, V)): takes a mixture to its view in an orthonormal basis of that space's views.

    EFR is blind to the change of basis, and works on K dimensions in place of V.
    """
    relative = word_probabilities / word_probabilities.mean(axis=0, dtype=float)
    return np.asarray(np.linalg.qr(relative.T, mode="r")).T
