"""The fitted end of each system: from documents to a score per theme.

These are stored in saved models, so their fields are part of the model format.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Protocol

import numpy as np

from factorscope.arrays import Array
from factorscope.experiments.themes.backend import Backend
from factorscope.factors.gmm import DiagonalGMM
from factorscope.factors.statistics import baum_welch
from factorscope.factors.subspace import Subspace
from factorscope.runtime.archive import storable
from factorscope.scoring.linear import LinearScorer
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
