"""The fitted end of each system: from documents to a score per theme.

These are stored in saved models, so their fields are part of the model format.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Protocol

import numpy as np

from factorscope.arrays import Array
from factorscope.factors.gmm import DiagonalGMM
from factorscope.factors.statistics import baum_welch
from factorscope.factors.subspace import Subspace
from factorscope.runtime.archive import storable
from factorscope.scoring.linear import LinearScorer, fit_mahalanobis
from factorscope.scoring.radial import RadialPass, apply_radial, fit_radial
from factorscope.topics.tfidf import PhrasePieces, WordPieces, weighted
from factorscope.topics.views import Views, project


class Documents(Protocol):
    """What a head may read. Each is worked out only if it is asked for."""

    @property
    def tokens(self) -> list[list[str]]: ...

    @property
    def views(self) -> Views: ...


class Head(ABC):
    reads_views: ClassVar[bool] = True
    reads_words: ClassVar[bool] = False  # also those that are not in the topics' vocabulary

    @abstractmethod
    def scores(self, documents: Documents) -> Array:
        """(documents, themes); the highest wins."""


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


@storable("cvector-head")
@dataclass(frozen=True)
class CVectorHead(Head):
    ubm: DiagonalGMM
    subspace: Subspace
    backend: Backend

    @cached_property
    def _precise(self) -> Subspace:
        return Subspace(self.subspace.loadings.astype(float))

    def vectors(self, views: Views) -> Array:
        """(documents, size): the c-vectors, before EFR."""
        basis, subspace = views.basis.astype(float), self._precise
        return views.vectors(
            lambda block: subspace.extract(baum_welch(self.ubm, project(block, basis)))
        )

    def scores(self, documents: Documents) -> Array:
        return self.backend.scores(self.vectors(documents.views))


def mean_views(views: Views) -> Array:
    basis = np.concatenate(views.basis, dtype=float) / len(views.basis)
    return views.vectors(lambda block: block.reshape(len(block), -1) @ basis)


@storable("mean-views-head")
@dataclass(frozen=True)
class MeanViewsHead(Head):
    backend: Backend

    def scores(self, documents: Documents) -> Array:
        return self.backend.scores(mean_views(documents.views))


@storable("space-head")
@dataclass(frozen=True)
class SpaceHead(Head):
    """A decision on one space's topic mixtures."""

    space: int
    projection: Array  # (topics, dimensions)
    decision: Backend | LinearScorer

    def scores(self, documents: Documents) -> Array:
        return self.decision.scores(documents.views.mixtures[:, self.space] @ self.projection)


def view_coordinates(word_probabilities: Array) -> Array:
    """(K, min(K, V)): takes a mixture to its view in an orthonormal basis of that space's views.

    EFR is blind to the change of basis, and works on K dimensions in place of V.
    """
    relative = word_probabilities / word_probabilities.mean(axis=0, dtype=float)
    return np.asarray(np.linalg.qr(relative.T, mode="r")).T


@storable("tfidf-head")
@dataclass(frozen=True)
class TfidfHead(Head):
    reads_views, reads_words = False, True

    pieces: WordPieces | PhrasePieces
    weights: Array  # (terms,)
    scorer: LinearScorer

    def score_frequencies(self, frequencies: Any) -> Array:
        return self.scorer.scores(weighted(frequencies, self.weights))

    def scores(self, documents: Documents) -> Array:
        return self.score_frequencies(self.pieces.frequencies(documents.tokens))


def rooted(mixtures: Array, centre: Array) -> Array:
    """(documents, spaces · topics), of length one: the centred √mixtures, weighing the same."""
    features = np.sqrt(mixtures) - centre
    lengths = np.sqrt(np.einsum("dsk,dsk->ds", features, features) * len(centre))
    features /= np.maximum(lengths, 1e-12)[..., None]
    flat: Array = features.reshape(len(features), -1)
    return flat


@storable("all-spaces-head")
@dataclass(frozen=True)
class AllSpacesHead(Head):
    centre: Array  # (spaces, topics): the mean √mixture of the training documents
    scorer: LinearScorer

    def scores(self, documents: Documents) -> Array:
        return documents.views.vectors(lambda block: self.scorer.scores(rooted(block, self.centre)))


@storable("fused-head")
@dataclass(frozen=True)
class FusedHead(Head):
    members: list[Head]
    weights: Array  # (members,)
    offsets: Array  # (themes,)

    @property
    def reads_words(self) -> bool:  # type: ignore[override]
        return any(member.reads_words for member in self.members)

    def scores(self, documents: Documents) -> Array:
        members = np.stack([member.scores(documents) for member in self.members], axis=2)
        scores: Array = members @ self.weights + self.offsets
        return scores
