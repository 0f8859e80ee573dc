"""A system fitted, chosen, calibrated and judged, by whichever protocol its corpus has."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from factorscope.arrays import Array
from factorscope.experiments.themes.alpha_sweep import AlphaSweep
from factorscope.experiments.themes.heads import Head
from factorscope.experiments.themes.results import SystemResult, merit
from factorscope.experiments.themes.validation import (
    Candidate,
    CrossValidation,
    Learner,
    fold_numbers,
)
from factorscope.experiments.themes.wordless import no_known_word, with_priors
from factorscope.runtime.archive import storable
from factorscope.runtime.progress import report
from factorscope.scoring.calibration import TemperatureCalibration, fit_temperature
from factorscope.scoring.linear import log_priors


@storable("fitted-theme-system")
@dataclass(frozen=True)
class Fitted:
    head: Head | None  # None for a user's system, which only scores the corpus
    calibration: TemperatureCalibration
    result: SystemResult
    candidate: int  # its place among the learner's


class _Choice(NamedTuple):
    candidate: int
    calibration: TemperatureCalibration
    merit: tuple[float, float]


def fit_system(system: str, sweep: AlphaSweep, learner: Callable[[int | None], Learner]) -> Fitted:
    """`learner` is given the place of a fold that it must not choose its space by, or None."""
    corpus, folds = sweep.corpus, fold_numbers(sweep.corpus)
    candidates = list(learner(None)(sweep.train, sweep.labels, np.arange(len(corpus.texts))))
    wordless = _wordless(sweep, candidates[0].head)
    validation = cache(partial(CrossValidation, corpus))

    dev = corpus.judged("dev")
    if folds:
        scores, _ = validation(learner(None)).held_out()
    else:
        scores = np.stack([candidate.scores[dev] for candidate in candidates])
    priors = log_priors(sweep.labels)
    choice = _choose(candidates, scores, corpus.labels[dev], wordless[dev], priors)
    chosen = candidates[choice.candidate]
    verdicts = with_priors(choice.calibration.log_probabilities(chosen.scores), wordless, priors)

    merits = np.zeros((len(folds), 2))
    for number, fold in enumerate(folds):
        report(system, number, len(folds))
        nested = validation(learner(number))
        held, others = dev[nested.folds == fold], dev[nested.folds != fold]
        counts = np.bincount(corpus.labels[others], minlength=len(corpus.themes)).clip(0.5)
        priors = np.log(counts / counts.sum())
        inner = _choose(candidates, *nested.held_out(fold), wordless[others], priors)
        scores = nested.without(fold).take(inner.candidate, axis=0, mode="clip")
        verdicts[held] = with_priors(
            inner.calibration.log_probabilities(scores), wordless[held], priors
        )
        merits[number] = inner.merit
    result = SystemResult(
        system, verdicts, corpus.labels, corpus.split, chosen.used, corpus.protocol.name, merits
    )
    return Fitted(chosen.head, choice.calibration, result, choice.candidate)


def _wordless(sweep: AlphaSweep, head: Head | None) -> Array:
    """A user's system decides for itself what to make of a text with no words."""
    if head is None:
        return np.zeros(len(sweep.corpus.texts), bool)
    return sweep.blank if head.reads_words else no_known_word(sweep.words.counts)


def _choose(
    candidates: Sequence[Candidate], scores: Array, labels: Array, wordless: Array, priors: Array
) -> _Choice:
    """By (candidates, rows, themes) scores on rows that their fits did not see."""
    choices = []
    for number, held_out in enumerate(scores):
        calibration = fit_temperature(held_out, labels)
        verdicts = with_priors(calibration.log_probabilities(held_out), wordless, priors)
        accuracy, fit = merit(verdicts, labels)
        choices.append(_Choice(number, calibration, (accuracy - candidates[number].handicap, fit)))
    return max(choices, key=lambda choice: choice.merit)
