"""The systems that c-vectors are measured against. Each offers candidates, and dev picks one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from factorscope.arrays import Array
from factorscope.experiments.themes.alpha_sweep import AlphaSweep
from factorscope.experiments.themes.backend import Backend, view_coordinates
from factorscope.experiments.themes.heads import (
    Head,
    MeanViewsHead,
    SpaceHead,
    TfidfHead,
    mean_views,
)
from factorscope.runtime.workers import thread_map
from factorscope.scoring.svm import fit_svm
from factorscope.topics.tfidf import WordPieces, term_weights, weighted

SVM_COSTS = (0.3, 1.0, 3.0, 10.0)


class Candidate(NamedTuple):
    head: Head
    scores: Array  # (documents, themes)
    used: dict[str, float]


def _chosen_space(sweep: AlphaSweep) -> tuple[int, dict[str, float]]:
    curve = sweep.curve()
    return curve.chosen, {"alpha": float(curve.alphas[curve.chosen])}


def single_space(sweep: AlphaSweep, labels: Array) -> Iterator[Candidate]:
    number, used = _chosen_space(sweep)
    space, mixtures = sweep.space(number)
    projection = view_coordinates(space.word_probabilities(sweep.words.view_words)[0])
    vectors = mixtures @ projection
    backend = Backend.fit(vectors[sweep.train], labels)
    yield Candidate(SpaceHead(number, projection, backend), backend.scores(vectors), used)


def lda_svm(sweep: AlphaSweep, labels: Array) -> Iterator[Candidate]:
    number, used = _chosen_space(sweep)
    mixtures = sweep.space(number)[1]
    # A large α keeps all mixtures near uniform. Centre them, and give them about unit length.
    centring = np.eye(mixtures.shape[1]) - 1 / mixtures.shape[1]
    projection = centring / (np.linalg.norm(mixtures[sweep.train] @ centring, axis=1).mean() or 1)
    vectors = mixtures @ projection
    for cost in SVM_COSTS:
        svm = fit_svm(vectors[sweep.train], labels, cost)
        yield Candidate(
            SpaceHead(number, projection, svm), svm.scores(vectors), used | {"cost": cost}
        )


def mean_of_views(sweep: AlphaSweep, labels: Array) -> Iterator[Candidate]:
    vectors = mean_views(sweep.views)
    backend = Backend.fit(vectors[sweep.train], labels)
    yield Candidate(MeanViewsHead(backend), backend.scores(vectors), {})


def tfidf_svm(
    sweep: AlphaSweep, labels: Array, lengths: tuple[int, ...] = ()
) -> Iterator[Candidate]:
    pieces = WordPieces.of([sweep.tokens[row] for row in sweep.train], lengths)
    frequencies = pieces.frequencies(sweep.tokens)
    weights = term_weights(frequencies[sweep.train])
    features = weighted(frequencies, weights)
    training = features[sweep.train]

    def fit(cost: float) -> Candidate:
        svm = fit_svm(training, labels, cost)
        return Candidate(TfidfHead(pieces, weights, svm), svm.scores(features), {"cost": cost})

    return thread_map(fit, SVM_COSTS)
