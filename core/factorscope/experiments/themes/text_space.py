"""What `refined` learns from texts alone: the n-grams' IDF, and latent semantic axes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.experiments.themes.alpha_sweep import AlphaSweep
from factorscope.runtime.archive import storable
from factorscope.runtime.cache import stage_key
from factorscope.runtime.progress import report
from factorscope.runtime.workers import thread_map
from factorscope.scoring.ridge import gram
from factorscope.topics.latent import LatentAxes
from factorscope.topics.ngrams import BLOCK, NgramKind, Ngrams, fit_ngrams, ngram_features
from factorscope.topics.tfidf import Words

NGRAMS = {
    "words": NgramKind(False, (1,), 1.5),
    "short pieces": NgramKind(True, (3, 4), 1.0),
    "long pieces": NgramKind(True, (5,), 2.0),
    "word pairs": NgramKind(False, (2,), 1.0),
    "opening": NgramKind(True, (4,), 1.0, opening=12.0),
}
LATENT_KINDS = 3  # the latent axes come from this many of the first kinds
MAX_TEXTS = 20_000  # that give the n-grams and their IDF
MAX_LANDMARKS = 2000  # texts that give the latent axes


@storable("text-space")
@dataclass(frozen=True)
class FittedSpace:
    ngrams: list[Ngrams]
    landmarks: Array  # (L,) rows of the corpus, sorted
    latent: LatentAxes


class TextSpace:
    """Fitted to a sweep's training and unlabelled texts. R is the number of latent axes."""

    def __init__(self, sweep: AlphaSweep) -> None:
        self.tokens, seed = sweep.tokens, sweep.settings.seed
        rows = np.random.default_rng(seed).permutation(sweep.fitted)[:MAX_TEXTS]
        key = stage_key("text-space", __name__, [sweep.corpus.texts[row] for row in rows], rows)
        fitted = sweep.cache.remember(key, lambda: self._fit(rows))
        self.ngrams, self.landmarks, self.latent = fitted.ngrams, fitted.landmarks, fitted.latent

    def _fit(self, rows: Array) -> FittedSpace:
        report("N-grams", 0, 2)
        self.ngrams = fit_ngrams(list(NGRAMS.values()), self.documents(rows))
        self.landmarks = np.sort(rows[:MAX_LANDMARKS])
        report("N-grams", 1, 2)
        kernel = np.mean(list(thread_map(gram, self._landmark_features)), axis=0)
        return FittedSpace(self.ngrams, self.landmarks, LatentAxes.fit(kernel))

    def documents(self, rows: Array) -> Words:
        return [self.tokens[row] for row in rows]

    @cached_property
    def _landmark_features(self) -> list[Any]:
        return ngram_features(self.ngrams[:LATENT_KINDS], self.documents(self.landmarks))

    def term_weights(self, coefficients: Array) -> list[Array]:
        """(terms, C) for the first kinds: what scores a text as (R, C) `coefficients` do."""
        return self.latent.term_weights(self._landmark_features, coefficients)

    def _among_landmarks(self, rows: Array) -> tuple[Array, Array]:
        """Which rows are landmarks, and their places among them."""
        found = np.isin(rows, self.landmarks)
        return found, np.searchsorted(self.landmarks, rows[found])

    def self_likeness(self, rows: Array) -> Array:
        """(rows, R): what a landmark's coordinates get from itself, and a new text's would not."""
        found, places = self._among_landmarks(rows)
        likeness = np.zeros((len(rows), len(self.latent.centre)), np.float32)
        likeness[found] = self.latent.own[places, None] * self.latent.axes[places]
        return likeness

    def coordinates(self, rows: Array) -> Array:
        """(rows, R) on the latent axes."""
        found, places = self._among_landmarks(rows)
        coordinates = np.empty((len(rows), len(self.latent.centre)), np.float32)
        coordinates[found] = self.latent.coordinates[places]
        if not found.all():
            coordinates[~found] = self._projected(self.documents(rows[~found]))
        return coordinates

    @cached_property
    def _projections(self) -> list[Array]:
        return self.term_weights(np.eye(len(self.latent.centre)))

    def _projected(self, documents: Words) -> Array:
        projections = self._projections

        def project(block: slice) -> Array:
            kinds = ngram_features(self.ngrams[:LATENT_KINDS], documents[block])
            parts = [one @ by for one, by in zip(kinds, projections, strict=True)]
            return np.asarray(np.sum(parts, axis=0))

        blocks = list(thread_map(project, spans(len(documents), BLOCK)))
        return np.asarray(np.concatenate(blocks) - self.latent.centre)
