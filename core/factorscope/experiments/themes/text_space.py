"""What `refined` learns from texts alone: the n-grams' IDF, and their latent axes."""

from collections.abc import Collection, Mapping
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
from factorscope.topics.latent import LatentAxes, neighbour_axes, principal_axes
from factorscope.topics.ngrams import BLOCK, NgramKind, Ngrams, fit_ngrams, ngram_features
from factorscope.topics.tfidf import Words

NGRAMS = {
    "words": NgramKind(False, (1,), 1.5),
    "rare words": NgramKind(False, (1,), 3.0),
    "short pieces": NgramKind(True, (3, 4), 1.0),
    "long pieces": NgramKind(True, (5,), 2.0),
    "word pairs": NgramKind(False, (2,), 1.0),
    "opening": NgramKind(True, (4,), 1.0, opening=12.0),
}
_CONTENT = ("rare words", "short pieces", "long pieces")
# Each set of latent axes: the n-grams whose mean kernel gives it, its method, and its size.
LATENT = {
    "latent": (_CONTENT, principal_axes, 200),
    "neighbours": (_CONTENT, neighbour_axes, 100),
    "opening neighbours": (("opening",), neighbour_axes, 50),
}
MAX_TEXTS = 20_000  # that give the n-grams and their IDF
MAX_LANDMARKS = 2000  # texts that give the latent axes


@storable("text-space")
@dataclass(frozen=True)
class FittedSpace:
    ngrams: list[Ngrams]
    landmarks: Array  # (L,) rows of the corpus, sorted
    latent: dict[str, LatentAxes]


class TextSpace:
    """Fitted to a sweep's training and unlabelled texts. R is the size of a set of axes."""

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
        features = self._landmark_features
        kernels = dict(zip(features, thread_map(gram, features.values()), strict=True))

        def fit(name: str) -> LatentAxes:
            kinds, method, size = LATENT[name]
            return LatentAxes.fit(np.mean([kernels[kind] for kind in kinds], axis=0), method, size)

        latent = dict(zip(LATENT, thread_map(fit, LATENT), strict=True))
        return FittedSpace(self.ngrams, self.landmarks, latent)

    def documents(self, rows: Array) -> Words:
        return [self.tokens[row] for row in rows]

    def features(self, kinds: Collection[str], rows: Array) -> dict[str, Any]:
        """A (rows, terms) CSR matrix for each of these kinds of n-gram."""
        ngrams = dict(zip(NGRAMS, self.ngrams, strict=True))
        found = ngram_features([ngrams[kind] for kind in kinds], self.documents(rows))
        return dict(zip(kinds, found, strict=True))

    @cached_property
    def _landmark_features(self) -> dict[str, Any]:
        kinds = {kind for kinds, _, _ in LATENT.values() for kind in kinds}
        return self.features(sorted(kinds), self.landmarks)

    def term_weights(self, coefficients: Mapping[str, Array]) -> dict[str, Array]:
        """Turn (R, C) weights on each set of axes into (terms, C) ones on each kind of n-gram."""
        duals: dict[str, Array] = {}
        for name, by_axis in coefficients.items():
            kinds = LATENT[name][0]
            share = (self.latent[name].axes @ by_axis / len(kinds)).astype(np.float32)
            duals |= {kind: duals.get(kind, 0) + share for kind in kinds}
        return {kind: self._landmark_features[kind].T @ dual for kind, dual in duals.items()}

    def _among_landmarks(self, rows: Array) -> tuple[Array, Array]:
        """Which rows are landmarks, and their places among them."""
        found = np.isin(rows, self.landmarks)
        return found, np.searchsorted(self.landmarks, rows[found])

    def self_likeness(self, name: str, rows: Array, coefficients: Array) -> Array:
        """(rows, C): what a landmark's scores get from itself, and a new text's would not."""
        (found, places), latent = self._among_landmarks(rows), self.latent[name]
        likeness = np.zeros((len(rows), coefficients.shape[1]), np.float32)
        likeness[found] = latent.own[places, None] * latent.axes[places] @ coefficients
        return likeness

    def coordinates(self, name: str, rows: Array) -> Array:
        """(rows, R) on one set of axes."""
        (found, places), latent = self._among_landmarks(rows), self.latent[name]
        coordinates = np.empty((len(rows), len(latent.centre)), np.float32)
        coordinates[found] = latent.coordinates[places]
        if not found.all():
            coordinates[~found] = self._projected(name, rows[~found]) - latent.centre
        return coordinates

    def _projected(self, name: str, rows: Array) -> Array:
        weights = self.term_weights({name: np.eye(len(self.latent[name].centre))})

        def project(block: slice) -> Array:
            features = self.features(weights, rows[block])
            return np.asarray(np.sum([features[kind] @ weights[kind] for kind in weights], axis=0))

        return np.concatenate(list(thread_map(project, spans(len(rows), BLOCK))))
