"""From views to c-vectors: a document is an utterance, and its views are its frames."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.corpora.text.transcripts import NO_LABEL
from factorscope.display import Displayed, frame
from factorscope.experiments.themes.backend import (
    Backend,
    backend_learner,
    fit_decision,
    fit_efr,
    supported_size,
)
from factorscope.experiments.themes.heads import CVectorHead
from factorscope.experiments.themes.validation import Candidate, Learner
from factorscope.factors.gmm import DiagonalGMM, fit_gmm
from factorscope.factors.statistics import Statistics, baum_welch
from factorscope.factors.subspace import fit_subspace
from factorscope.runtime.archive import storable
from factorscope.runtime.workers import thread_map
from factorscope.scoring.efr import apply_radial
from factorscope.scoring.linear import LinearScorer
from factorscope.topics.views import Views

if TYPE_CHECKING:
    from pandas import DataFrame

UBM_ITERATIONS = 6
T_ITERATIONS = 8
MAX_ACCURACY_LOST = 0.1  # on train, against one Gaussian; 500 spaces of a public corpus lose none


@storable("view-statistics")
@dataclass(frozen=True)
class ViewStatistics:
    ubm: DiagonalGMM
    train: Array  # (documents,) bool
    training: Statistics
    others: Statistics  # apart, so that training needs no copy

    def pooled(self) -> "ViewStatistics":
        """The same under one Gaussian, which has the UBM's mean and variance."""
        mean = self.ubm.weights @ self.ubm.means
        offsets = self.ubm.means - mean
        variance = self.ubm.weights @ (self.ubm.variances + offsets**2)
        scales = np.sqrt(self.ubm.variances, dtype=np.float32)

        def pool(part: Statistics) -> Statistics:
            sums = np.einsum("ucd,cd->ud", part.first, scales) + part.counts @ offsets
            first = (sums / np.sqrt(variance)).astype(np.float32)
            return Statistics(part.counts.sum(axis=1, keepdims=True), first[:, None])

        ubm = DiagonalGMM(np.ones(1), mean[None], variance[None])
        return ViewStatistics(ubm, self.train, pool(self.training), pool(self.others))


@storable("cvectors")
@dataclass(frozen=True, repr=False)
class CVectors(Displayed):
    head: CVectorHead
    vectors: Array  # (documents, size), before EFR

    @property
    def used(self) -> dict[str, float]:
        return {"gaussians": len(self.head.ubm.weights), "size": self.head.subspace.size}

    def to_frame(self) -> "DataFrame":
        """A row for each document, as in the corpus's frame."""
        return frame({f"c{n}": column for n, column in enumerate(self.vectors.T, 1)})

    def _headline(self) -> str:
        return "{:,} vectors of size {}".format(*self.vectors.shape)


def view_statistics(views: Views, train: Array, gaussians: int, seed: int) -> ViewStatistics:
    """Fit the UBM to the `train` rows' views, and take every document's statistics."""
    frames = views.sample(train, seed)
    ubm = fit_gmm(frames, gaussians, iterations=UBM_ITERATIONS, seed=seed)
    is_train = np.isin(np.arange(len(views.mixtures)), train)

    def of(rows: Array) -> Statistics:
        parts = thread_map(
            lambda block: baum_welch(ubm, views.of(rows[block])), spans(len(rows), 32)
        )
        return Statistics.join(parts, len(rows), ubm)

    return ViewStatistics(ubm, is_train, of(train), of(np.flatnonzero(~is_train)))


def fit_cvectors(
    statistics: ViewStatistics,
    labels: Array,
    efr_passes: int,
    seed: int,
    size: int,
    iterations: int = T_ITERATIONS,
) -> list[CVectors]:
    """`labels` are those of the UBM's documents. One Gaussian is used if the UBM hides the themes.

    A c-vector holds how views lie about their Gaussians' means, and not which Gaussians those are.
    With few spaces and clear themes, each theme's views of each space get Gaussians of their own,
    whose means then take the theme out, and leave noise.

    With no label to tell by, both kinds are returned, for cross-validation to choose between.
    """
    known = labels != NO_LABEL

    def accuracy(fitted: CVectors) -> float:
        scores = fitted.head.backend.scores(fitted.vectors[statistics.train][known])
        return float(np.mean(scores.argmax(axis=1) == labels[known]))

    asked = _fit_cvectors(statistics, labels, efr_passes, seed, size, iterations)
    if known.any() and accuracy(asked) + MAX_ACCURACY_LOST >= 1:
        return [asked]
    pooled = _fit_cvectors(statistics.pooled(), labels, efr_passes, seed, size, iterations)
    if not known.any():
        return [asked, pooled]
    return [pooled if accuracy(pooled) > accuracy(asked) + MAX_ACCURACY_LOST else asked]


def _fit_cvectors(
    statistics: ViewStatistics,
    labels: Array,
    efr_passes: int,
    seed: int,
    size: int,
    iterations: int,
) -> CVectors:
    themes, known = int(labels.max()) + 1, labels != NO_LABEL
    size = min(size, supported_size(len(labels), themes))
    subspace = fit_subspace(statistics.training, size, iterations=iterations, seed=seed)
    vectors = np.empty((len(statistics.train), subspace.size))
    vectors[statistics.train] = subspace.extract(statistics.training)
    if len(statistics.others):
        vectors[~statistics.train] = subspace.extract(statistics.others)
    efr = fit_efr(vectors[statistics.train], themes, efr_passes)
    labelled = apply_radial(efr, vectors[statistics.train][known])
    no_themes = LinearScorer(np.zeros((labelled.shape[1], 0)), np.zeros(0))
    scorer = fit_decision(labelled, labels[known]) if themes else no_themes
    return CVectors(CVectorHead(statistics.ubm, subspace, Backend(efr, scorer)), vectors)


def cvector_learner(kinds: list[CVectors]) -> Learner:
    """A candidate for each of the results of `fit_cvectors`."""
    learners = [
        backend_learner(
            kind.head.backend.efr,
            kind.vectors,
            partial(CVectorHead, kind.head.ubm, kind.head.subspace),
            kind.used,
        )
        for kind in kinds
    ]

    def learn(train: Array, labels: Array, scored: Array) -> Iterator[Candidate]:
        for number, learner in enumerate(learners):
            [candidate] = learner(train, labels, scored)
            yield candidate._replace(handicap=number * MAX_ACCURACY_LOST)

    return learn
