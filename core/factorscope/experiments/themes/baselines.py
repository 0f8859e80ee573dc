"""The systems that c-vectors are measured against.

Each does its work that needs no labels once, and returns a learner, which offers candidates.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.experiments.themes.alpha_sweep import AlphaSweep
from factorscope.experiments.themes.backend import backend_learner, fit_efr, view_coordinates
from factorscope.experiments.themes.heads import MeanViewsHead, SpaceHead, TfidfHead, mean_views
from factorscope.experiments.themes.validation import Candidate, Learner
from factorscope.runtime.workers import thread_map
from factorscope.scoring.ridge import stacked
from factorscope.scoring.svm import fit_svm
from factorscope.topics.tfidf import WordPieces, term_weights, weighted

SVM_COSTS = (0.3, 1.0, 3.0, 10.0)
BLOCK = 20_000  # documents; counting and weighting take several copies of their features


def single_space(sweep: AlphaSweep, number: int) -> Learner:
    space, mixtures = sweep.space(number)
    projection = view_coordinates(space.word_probabilities(sweep.words.view_words)[0])
    vectors, used = mixtures @ projection, sweep.plan.settings_at(number)
    efr = fit_efr(vectors[sweep.fitted], len(sweep.corpus.themes))
    return backend_learner(efr, vectors, partial(SpaceHead, number, projection), used)


def lda_svm(sweep: AlphaSweep, number: int) -> Learner:
    mixtures, used = sweep.space(number)[1], sweep.plan.settings_at(number)
    # A large α keeps all mixtures near uniform. Centre them, and give them about unit length.
    centring = np.eye(mixtures.shape[1]) - 1 / mixtures.shape[1]
    projection = centring / (np.linalg.norm(mixtures[sweep.fitted] @ centring, axis=1).mean() or 1)
    vectors = mixtures @ projection

    def learn(train: Array, labels: Array, scored: Array) -> Iterator[Candidate]:
        for cost in SVM_COSTS:
            svm = fit_svm(vectors[train], labels, cost)
            head = SpaceHead(number, projection, svm)
            yield Candidate(head, svm.scores(vectors[scored]), used | {"cost": cost})

    return learn


def mean_of_views(sweep: AlphaSweep) -> Learner:
    vectors = mean_views(sweep.views)
    efr = fit_efr(vectors[sweep.fitted], len(sweep.corpus.themes))
    return backend_learner(efr, vectors, MeanViewsHead, {})


def tfidf_svm(sweep: AlphaSweep, lengths: tuple[int, ...] = ()) -> Learner:
    """The terms and their IDF come from the unlabelled texts too."""
    tokens = sweep.tokens
    pieces = WordPieces.of([tokens[row] for row in sweep.fitted], lengths)
    blocks = spans(len(tokens), BLOCK)
    features = stacked(pieces.frequencies(tokens[rows]) for rows in blocks)
    weights = term_weights(features[sweep.fitted])
    for rows in blocks:
        first, stop = features.indptr[[rows.start, rows.stop]]
        features.data[first:stop] = weighted(features[rows], weights).data

    def learn(train: Array, labels: Array, scored: Array) -> Iterator[Candidate]:
        training = features[train]
        wanted = features if np.array_equal(scored, np.arange(len(tokens))) else features[scored]

        def fit(cost: float) -> Candidate:
            svm = fit_svm(training, labels, cost)
            return Candidate(TfidfHead(pieces, weights, svm), svm.scores(wanted), {"cost": cost})

        return thread_map(fit, SVM_COSTS)

    return learn
