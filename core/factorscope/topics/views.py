"""Views: a document seen through each space, as P(w | d) = Σ_k P(w | z_k) P(z_k | d) for w in V.

D documents, S spaces, K topics, V discriminative words. All views together are V / K times the
size of the mixtures that they come from, so they are only ever made a block at a time.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.runtime.archive import storable
from factorscope.runtime.workers import thread_map
from factorscope.topics.engines import Sweep
from factorscope.topics.spaces import Tokens
from factorscope.topics.vocabulary import Vocabulary

BLOCK = 32
SAMPLE_FRAMES = 50_000


def project(mixtures: Array, basis: Array) -> Array:
    """(D, S, K) mixtures as (D, S, V) views."""
    views = np.empty((len(mixtures), len(basis), basis.shape[2]), np.float32)
    for spaces in spans(len(basis), 8):  # so that a product is still in the cache when it is copied
        views[:, spaces] = (mixtures[:, spaces].swapaxes(0, 1) @ basis[spaces]).swapaxes(0, 1)
    return views


@dataclass(frozen=True)
class Views:
    mixtures: Array  # (D, S, K): P(z_k | d)
    basis: Array  # (S, K, V): P(w | z_k), standardised; the mixtures sum to one, so views are too

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self), len(self.basis), self.basis.shape[2]

    def __len__(self) -> int:
        return len(self.mixtures)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(project(self.mixtures, self.basis), dtype)

    def __getitem__(self, key: Any) -> Any:
        """As an array is indexed, but a choice of documents stays `Views`."""
        rows, *rest = key if isinstance(key, tuple) else (key,)
        if isinstance(rows, int | np.integer):
            return self.of(np.array([rows]))[0, *rest]
        if all(axis is ... for axis in rest):  # scikit-learn's splitters ask for X[rows, ...]
            return Views(self.mixtures[rows], self.basis)
        return np.asarray(self)[key]

    def __repr__(self) -> str:
        return "<Views: {:,} documents × {:,} spaces × {:,} words>".format(*self.shape)

    def of(self, rows: Array) -> Array:
        """(rows, S, V)."""
        return project(self.mixtures[rows], self.basis)

    def vectors(self, work: Callable[[Array], Array]) -> Array:
        """A vector for every document, from a function of (block, S, K) float64 mixtures.

        BLAS rounds a row by its place in the block. In float64 that is too little to show, so a
        document scores the same whichever documents come with it.
        """
        blocks = spans(len(self.mixtures), BLOCK)
        parts = thread_map(lambda block: work(self.mixtures[block].astype(float)), blocks)
        return np.concatenate(list(parts))

    def sample(self, rows: Array, seed: int) -> Array:
        """(frames, V): views of `rows`, drawn evenly from all spaces if there are too many."""
        random, each = np.random.default_rng(seed), SAMPLE_FRAMES // len(self.basis)
        return np.concatenate(
            [
                self.mixtures[random.permutation(rows)[:each], space] @ basis
                for space, basis in enumerate(self.basis)
            ]
        )


@storable("topic-front")
@dataclass(frozen=True)
class ViewExtractor:
    """All that turns a document's words into its views."""

    vocabulary: Vocabulary
    sweep: Sweep
    view_words: Array  # (V,) numbers in the vocabulary
    mean: Array  # (V,) of the training views
    scale: Array  # (V,)

    @cached_property
    def basis(self) -> Array:
        basis: Array = (self.sweep.word_probabilities(self.view_words) - self.mean) / self.scale
        return basis

    def views(self, documents: Sequence[Sequence[str]]) -> Views:
        return Views(self.sweep.mixtures(Tokens.of(self.vocabulary.count(documents))), self.basis)


def view_moments(raw: Views, train: Array, seed: int) -> tuple[Array, Array]:
    """Each word's mean and deviation over training views, whose raw variance can be 1e-8."""
    frames = raw.sample(train, seed)
    mean, scale = frames.mean(axis=0, dtype=float), frames.std(axis=0, dtype=float)
    return mean.astype(np.float32), np.maximum(scale, 1e-3 * mean).astype(np.float32)
