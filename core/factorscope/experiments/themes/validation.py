"""Choosing among a system's candidates and judging the choice: on dev and test, or by folds.

Cross-validation is nested. The fold that is judged takes no part in the fit, the choice or the
calibration: those come from cross-validation among the other folds.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.text.transcripts import Transcripts
from factorscope.experiments.themes.results import SystemResult


class Candidate(NamedTuple):
    head: Any  # a Head
    scores: Array  # (scored documents, themes)
    used: dict[str, float]
    handicap: float = 0  # the accuracy by which it must beat the others


# From training rows, their labels (every number from 0 up), and the rows to score.
Learner = Callable[[Array, Array, Array], Iterator[Candidate]]


class CrossValidation:
    """One learner's scores on held-out folds. A fit without two folds serves them both."""

    def __init__(self, corpus: Transcripts, learn: Learner) -> None:
        assert corpus.folds is not None
        self.rows, self.themes, self.learn = corpus.rows("train"), len(corpus.themes), learn
        self.labels, self.folds = corpus.labels[self.rows], corpus.folds[self.rows]
        self._scores: dict[frozenset[int], Array] = {}

    def without(self, *folds: int) -> Array:
        """(candidates, rows of those folds, themes), fitted on the other folds."""
        if (key := frozenset(folds)) not in self._scores:
            held = np.isin(self.folds, folds)
            self._scores[key] = self._fit(~held, held)
        return self._scores[key]

    def _fit(self, train: Array, held: Array) -> Array:
        present, labels = np.unique(self.labels[train], return_inverse=True)
        if len(present) < 2:  # nothing to tell apart: the one theme wins, for every candidate
            one_hot = np.isin(np.arange(self.themes), present)
            return np.tile(one_hot, (1, held.sum(), 1)).astype(float)
        candidates = self.learn(self.rows[train], labels, self.rows[held])
        scores = np.stack([candidate.scores for candidate in candidates])
        # A theme with no example here comes last.
        whole = np.repeat(scores.min(axis=2, keepdims=True) - 1e-6, self.themes, axis=2)
        whole[..., present] = scores
        return whole

    def held_out(self, *outer: int) -> tuple[Array, Array]:
        """Each row's (candidates, rows, themes) scores from a fit without its fold, and the labels.

        An `outer` fold is left out of every fit, and of the result.
        """
        inner = np.setdiff1d(self.folds, outer).tolist()
        parts = [self.without(*outer, fold) for fold in inner]
        scores = np.zeros((max(map(len, parts), default=1), len(self.rows), self.themes))
        for fold, part in zip(inner, parts, strict=True):
            held = self.folds[np.isin(self.folds, [*outer, fold])]
            scores[:, self.folds == fold] = part[:, held == fold]
        kept = ~np.isin(self.folds, outer)
        return scores[:, kept], self.labels[kept]


def fold_numbers(corpus: Transcripts) -> list[int]:
    """Empty where there is a dev set."""
    return [] if corpus.folds is None else np.unique(corpus.folds[corpus.rows("train")]).tolist()


def best_result(corpus: Transcripts, results: Sequence[SystemResult]) -> SystemResult:
    """The best on dev. Each fold gets the verdicts of the one that is best on the other folds."""
    best = max(results, key=SystemResult.merit)
    verdicts = best.log_probabilities.copy()
    for number, fold in enumerate(fold_numbers(corpus)):
        merits = [tuple(result.fold_merits[number]) for result in results]
        rows = corpus.folds == fold
        verdicts[rows] = results[merits.index(max(merits))].log_probabilities[rows]
    return replace(best, log_probabilities=verdicts)
