"""The decision that follows any vectors: one space's views, their mean, or c-vectors."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from factorscope.arrays import Array
from factorscope.experiments.themes.validation import Candidate, Learner
from factorscope.runtime.archive import storable
from factorscope.scoring.efr import RadialPass, apply_radial, fit_radial
from factorscope.scoring.linear import LinearScorer
from factorscope.scoring.mahalanobis import fit_mahalanobis


def supported_size(documents: int, themes: int) -> int:
    """The most dimensions that these training documents can whiten.

    As the dimensions near the documents, the within-theme covariance turns singular and accuracy
    falls to chance. Three documents per dimension keeps clear of that.
    """
    return max(2, (documents - themes) // 3)


def fit_efr(vectors: Array, themes: int, passes: int = 1) -> list[RadialPass]:
    """The vectors need no labels."""
    return fit_radial(vectors, passes, supported_size(len(vectors), themes))


def fit_decision(normalised: Array, labels: Array) -> LinearScorer:
    """Unlabelled documents give EFR more dimensions than the labelled ones support.

    The within-theme covariance is then shrunk, by the share of the dimensions that is in excess.
    """
    supported = supported_size(len(labels), int(labels.max()) + 1)
    return fit_mahalanobis(normalised, labels, max(0, 1 - supported / normalised.shape[1]))


@storable("theme-backend")
@dataclass(frozen=True)
class Backend:
    """EFR (Eq. 2), then the Mahalanobis decision (Eq. 4)."""

    efr: list[RadialPass]
    scorer: LinearScorer

    def scores(self, vectors: Array) -> Array:
        return self.scorer.scores(apply_radial(self.efr, vectors))


def backend_learner(
    efr: list[RadialPass], vectors: Array, head: Callable[[Backend], Any], used: dict[str, float]
) -> Learner:
    """The decision on every document's `vectors`, after an EFR that is already fitted."""
    normalised = apply_radial(efr, vectors)

    def learn(train: Array, labels: Array, scored: Array) -> Iterator[Candidate]:
        scorer = fit_decision(normalised[train], labels)
        yield Candidate(head(Backend(efr, scorer)), scorer.scores(normalised[scored]), used)

    return learn


def view_coordinates(word_probabilities: Array) -> Array:
    """(K, min(K, V)): takes a mixture to its view in an orthonormal basis of that space's views.

    EFR is blind to the change of basis, and works on K dimensions in place of V.
    """
    relative = word_probabilities / word_probabilities.mean(axis=0, dtype=float)
    return np.asarray(np.linalg.qr(relative.T, mode="r")).T
