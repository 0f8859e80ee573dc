"""Each system's accuracy when it is given only a few labels a theme, and the rest unlabelled."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.text.transcripts import SPLITS, Transcripts
from factorscope.display import Displayed, frame
from factorscope.errors import InputError, require_range
from factorscope.experiments.themes.experiment import ON_ONE_SPACE, ThemeExperiment
from factorscope.experiments.themes.settings import SYSTEMS, require_system
from factorscope.experiments.themes.validation import Learner, fold_numbers
from factorscope.runtime.cache import stage_key
from factorscope.runtime.progress import report
from factorscope.runtime.workers import parallel
from factorscope.scoring.spread import spread_of

if TYPE_CHECKING:
    from pandas import DataFrame

LABELS_PER_THEME = (2, 3, 5, 10, 20)
MAX_DRAWS = 1000


@dataclass(frozen=True, repr=False)
class LearningCurves(Displayed):
    corpus: str
    labels_per_theme: Array  # (counts,) a theme with fewer gives all that it has
    accuracies: dict[str, Array]  # by system: (counts, draws), on test or on a held-out fold

    def to_frame(self) -> "DataFrame":
        """A row for each system and count, with the mean and deviation over the draws."""
        return frame(
            {
                "system": system,
                "labels_per_theme": count,
                "accuracy": draws.mean(),
                "deviation": spread_of(draws).deviation,
            }
            for system, accuracies in self.accuracies.items()
            for count, draws in zip(self.labels_per_theme, accuracies, strict=True)
        )

    def _headline(self) -> str:
        counts = ", ".join(map(str, self.labels_per_theme))
        return f"{len(self.accuracies)} systems on {self.corpus}, at {counts} labels a theme"

    def _overview(self) -> "DataFrame":
        return self.to_frame()


def learning_curves(
    experiment: ThemeExperiment,
    systems: Sequence[str] = tuple(SYSTEMS),
    labels_per_theme: Sequence[int] = LABELS_PER_THEME,
    draws: int = 5,
) -> LearningCurves:
    """Measure each system's test accuracy with only a few labels a theme.

    Every system gets the same random draws of training labels, and all the training texts. The
    baselines' α and cost are still chosen with the whole of dev, which favours them. With no test
    side, folds take turns as test, and no call's label helps to choose the system that judges it.

    Parameters
    ----------
    experiment : ThemeExperiment
    systems : sequence of str
    labels_per_theme : sequence of int
        A count that adds no label to the one before is left out.
    draws : int
        Of the labels, at each count.

    Returns
    -------
    LearningCurves
        `accuracies[system]` is (counts, draws); `to_frame()` gives the means.

    Examples
    --------
    >>> from factorscope import ThemeExperiment, learning_curves, load_transcripts
    >>> calls = load_transcripts("transit", wer=0).to_frame().head(200)  # synthetic
    >>> experiment = ThemeExperiment(load_transcripts(calls))
    >>> learning_curves(experiment, ["tfidf_svm"], [2, 5], draws=3).accuracies["tfidf_svm"].shape
    (2, 3)
    """
    corpus, settings = experiment.corpus, experiment.settings
    corpus.require_labels()
    require_range("The number of draws", draws, 1, MAX_DRAWS)
    if not len(labels_per_theme):
        raise InputError("Give at least one number of labels a theme.")
    for count in labels_per_theme:
        require_range("The number of labels a theme", count, 1, 10**9)
    for system in systems:
        require_system(system)
    counts = np.unique(labels_per_theme)
    counts = counts[: 1 + np.searchsorted(counts, np.bincount(experiment.sweep.labels).max())]
    # A corpus with folds has views that no label has shaped, so one UBM and T serve every draw.
    folds = np.zeros(len(corpus.texts), int) if corpus.folds is None else corpus.folds
    blind = ThemeExperiment(replace(corpus, folds=folds), settings, experiment.cache)

    def curve(system: str) -> Array:
        @cache
        def learner(tested_fold: int | None) -> Learner:
            return blind.learner(
                system, lambda: experiment.sweep.curve().chosen_without(tested_fold)
            )

        accuracies = np.empty((len(counts), draws))
        by_fold = system in ON_ONE_SPACE and not len(corpus.rows("test"))
        for done, (place, draw) in enumerate(np.ndindex(accuracies.shape)):
            report(f"Learning curve of {system}", done, accuracies.size)
            learn = learner(draw % len(fold_numbers(corpus)) if by_fold else None)
            sides = _draw(corpus, int(counts[place]), draw, settings.seed)
            accuracies[place, draw] = _accuracy(learn, corpus.labels, *sides)
        return accuracies

    found = {}
    with parallel():
        for system in systems:
            inputs = experiment.key(system), counts, draws, settings.seed
            key = stage_key("learning", __name__, *inputs)
            found[system] = experiment.cache.remember(key, partial(curve, system))
    return LearningCurves(corpus.name, counts, found)


def _draw(corpus: Transcripts, count: int, draw: int, seed: int) -> tuple[Array, Array, Array]:
    """The rows to learn from, to choose on and to test on. With no dev, folds take turns."""
    train, dev, test = map(corpus.rows, SPLITS)
    if corpus.folds is not None:
        folds = fold_numbers(corpus)
        held = corpus.folds[train] == folds[draw % len(folds)]
        dev = train[held]
        if len(folds) > 1:
            train = train[~held]
    shuffled = np.random.default_rng([seed, draw]).permutation(train)
    themes = corpus.labels[shuffled]
    drawn = np.concatenate([shuffled[themes == theme][:count] for theme in np.unique(themes)])
    return np.sort(drawn), dev, test if len(test) else dev


def _accuracy(learn: Learner, labels: Array, train: Array, dev: Array, test: Array) -> float:
    present, renumbered = np.unique(labels[train], return_inverse=True)
    if len(present) < 2:
        return float(np.mean(labels[test] == present[0]))
    scored = np.union1d(dev, test)
    candidates = list(learn(train, renumbered, scored))
    correct = np.array([present[one.scores.argmax(axis=1)] for one in candidates]) == labels[scored]

    def right(choosing: Array, tested: Array) -> int:
        """How many of the `tested` rows the best candidate on the `choosing` rows gets right."""
        hits = correct[:, np.isin(scored, choosing)].sum(axis=1)
        best = np.argmax(hits - len(choosing) * np.array([one.handicap for one in candidates]))
        return int(correct[best, np.isin(scored, tested)].sum())

    if not np.array_equal(dev, test):
        return right(dev, test) / len(test)
    # One fold is both, so each half of it chooses for the other.
    return (right(test[::2], test[1::2]) + right(test[1::2], test[::2])) / len(test)
