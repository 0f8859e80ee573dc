"""From views to c-vectors: a document is an utterance, and its views are its frames."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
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
from factorscope.runtime.progress import report
from factorscope.runtime.workers import thread_map
from factorscope.scoring.efr import apply_radial
from factorscope.scoring.linear import LinearScorer
from factorscope.topics.views import BLOCK, Views

if TYPE_CHECKING:
    from pandas import DataFrame

UBM_ITERATIONS = 6
T_ITERATIONS = 8
MAX_STATISTICS_HELD = 2**28  # documents × Gaussians × view words: 1 GB
MIN_SAMPLE = 3000  # documents that T learns from, however large their statistics
MAX_ACCURACY_LOST = 0.1  # on train, against one Gaussian; 500 spaces of a public corpus lose none


@storable("view-statistics")
@dataclass(frozen=True)
class ViewStatistics:
    ubm: DiagonalGMM
    train: Array  # (documents,) bool: those that T learns from
    training: Statistics
    others: Statistics  # apart, so that training needs no copy; none if `train` is a sample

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


def view_statistics(
    views: Views, train: Array, gaussians: int, seed: int, labels: Array | None = None
) -> ViewStatistics:
    """Fit the UBM to the `train` rows' views, and take every document's statistics.

    Given those rows' `labels`, a large corpus has only a sample's taken; see `with_all_documents`.
    """
    frames = views.sample(train, seed)
    ubm = fit_gmm(frames, gaussians, iterations=UBM_ITERATIONS, seed=seed)
    everything = np.arange(len(views.mixtures))
    held = max(MIN_SAMPLE, MAX_STATISTICS_HELD // ubm.means.size)
    others = np.setdiff1d(everything, train)
    if labels is not None and len(everything) > held:
        train, others = train[_even_sample(labels, held, seed)], others[:0]

    def of(rows: Array) -> Statistics:
        parts = thread_map(
            lambda block: baum_welch(ubm, views.of(rows[block])), spans(len(rows), BLOCK)
        )
        return Statistics.join(parts, len(rows), ubm)

    return ViewStatistics(ubm, np.isin(everything, train), of(train), of(others))


def _even_sample(labels: Array, count: int, seed: int) -> Array:
    """Sorted places, drawn from each label in turn, so that rare themes are in the sample."""
    order = np.lexsort((np.random.default_rng(seed).random(len(labels)), labels))
    turns = np.arange(len(labels)) - np.searchsorted(labels[order], labels[order])
    return np.sort(order[np.argsort(turns, kind="stable")[:count]])


def with_all_documents(
    cells: list[list[CVectors]], views: Views, train: Array, labels: Array
) -> list[list[CVectors]]:
    """C-vectors fitted on a sample, for every document: one pass serves all cells of a UBM.

    EFR and the decision are fitted again, on all the `train` rows, whose themes are `labels`.
    """
    heads = [kind.head for kinds in cells for kind in kinds]
    ubms = {len(head.ubm.weights): head.ubm for head in heads}  # the UBM, and its pooled Gaussian
    vectors = [np.empty((len(views.mixtures), head.subspace.size)) for head in heads]

    def extract(block: slice) -> None:
        frames = views.of(np.arange(block.start, block.stop))
        statistics = {size: baum_welch(ubm, frames) for size, ubm in ubms.items()}
        for head, own in zip(heads, vectors, strict=True):
            own[block] = head.subspace.extract(statistics[len(head.ubm.weights)])

    blocks = spans(len(views.mixtures), 2 * BLOCK)
    for done, _ in enumerate(thread_map(extract, blocks), 1):
        report("C-vectors", done, len(blocks))
    whole = (
        CVectors(replace(head, backend=_backend(own[train], labels, len(head.backend.efr))), own)
        for head, own in zip(heads, vectors, strict=True)
    )
    return [[next(whole) for _ in kinds] for kinds in cells]


def fit_cvectors(
    statistics: ViewStatistics,
    labels: Array,
    efr_passes: int,
    seed: int,
    size: int,
    iterations: int | None = None,
) -> list[CVectors]:
    """`labels` are those of the UBM's documents. One Gaussian is used if the UBM hides the themes.

    A c-vector holds how views lie about their Gaussians' means, and not which Gaussians those are.
    With few spaces and clear themes, each theme's views of each space get Gaussians of their own,
    whose means then take the theme out, and leave noise.

    With no label to tell by, both kinds are returned, for cross-validation to choose between.
    """
    if iterations is None:
        iterations = T_ITERATIONS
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
    size = min(size, supported_size(len(labels), int(labels.max()) + 1))
    subspace = fit_subspace(statistics.training, size, iterations=iterations, seed=seed)
    vectors = np.zeros((len(statistics.train), subspace.size))
    vectors[statistics.train] = subspace.extract(statistics.training)
    if len(statistics.others):
        vectors[~statistics.train] = subspace.extract(statistics.others)
    backend = _backend(vectors[statistics.train], labels, efr_passes)
    return CVectors(CVectorHead(statistics.ubm, subspace, backend), vectors)


def _backend(vectors: Array, labels: Array, efr_passes: int) -> Backend:
    """EFR learns from all the vectors, and the decision from those with a label."""
    themes, known = int(labels.max()) + 1, labels != NO_LABEL
    efr = fit_efr(vectors, themes, efr_passes)
    labelled = apply_radial(efr, vectors[known])
    no_themes = LinearScorer(np.zeros((labelled.shape[1], 0)), np.zeros(0))
    return Backend(efr, fit_decision(labelled, labels[known]) if themes else no_themes)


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
