"""The fitted end of each system: from documents to a score per theme.

These are stored in saved models, so their fields are part of the model format.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Protocol

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.experiments.themes.backend import Backend
from factorscope.factors.gmm import DiagonalGMM
from factorscope.factors.statistics import baum_welch
from factorscope.factors.subspace import Subspace
from factorscope.runtime.archive import storable
from factorscope.runtime.workers import thread_map
from factorscope.scoring.linear import LinearScorer
from factorscope.scoring.novelty import Doubt
from factorscope.topics.ngram_scores import NgramScores, in_lanes
from factorscope.topics.ngrams import BLOCK, Ngrams
from factorscope.topics.tfidf import PhrasePieces, WordPieces, Words, weighted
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

    @property
    def spaces(self) -> int | None:
        """How many topic spaces it reads, if it may be fewer than the sweep has."""
        return None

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

    def scores(self, documents: Documents) -> Array:
        frequencies = self.pieces.frequencies(documents.tokens)
        return self.scorer.scores(weighted(frequencies, self.weights))


@storable("ngram-head")
@dataclass(frozen=True)
class NgramHead(Head):
    """Linear in the TF-IDF of several kinds of n-gram."""

    reads_views, reads_words = False, True

    ngrams: list[Ngrams]
    weights: list[Array]  # (terms, themes) for each kind
    offsets: Array  # (themes,)

    def scores(self, documents: Documents) -> Array:
        return self.score_tokens(documents.tokens)

    def score_tokens(self, tokens: Words) -> Array:
        blocks = thread_map(lambda rows: self.read(tokens[rows]).scores, spans(len(tokens), BLOCK))
        return np.concatenate(list(blocks))

    @cached_property
    def _weights_in_lanes(self) -> list[Array]:
        return [in_lanes(weights) for weights in self.weights]

    def read(self, tokens: Words) -> NgramScores:
        return NgramScores(tokens, self.ngrams, self._weights_in_lanes, self.offsets)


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

    @property
    def spaces(self) -> int:
        return len(self.centre)

    def scores(self, documents: Documents) -> Array:
        return documents.views.vectors(lambda block: self.scorer.scores(rooted(block, self.centre)))


@storable("refined-head")
@dataclass(frozen=True)
class RefinedHead(Head):
    """Its scores are logits, whose highest also tells whether a text resembles any theme."""

    reads_words = True

    lexical: NgramHead
    topics: AllSpacesHead | None
    doubt: Doubt

    @property
    def reads_views(self) -> bool:  # type: ignore[override]
        return self.topics is not None

    @property
    def spaces(self) -> int | None:
        return self.topics.spaces if self.topics else None

    def scores(self, documents: Documents) -> Array:
        scores = self.lexical.scores(documents)
        return scores + self.topics.scores(documents) if self.topics else scores


@storable("fused-head")
@dataclass(frozen=True)
class FusedHead(Head):
    """`refined` in models of format 1."""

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
