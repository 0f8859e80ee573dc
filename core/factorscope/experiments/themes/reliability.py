"""How often a system is right when it claims a probability: the reliability curve."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from factorscope.arrays import Array
from factorscope.display import Displayed, frame
from factorscope.experiments.themes.experiment import ThemeExperiment
from factorscope.experiments.themes.refined import LEXICAL, Recipe, fit_reader
from factorscope.runtime.workers import parallel

if TYPE_CHECKING:
    from pandas import DataFrame

EDGES = (0, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97, 1)  # narrow where most calls are


@dataclass(frozen=True, repr=False)
class Reliability(Displayed):
    """A system's verdicts on the test documents, all of which are on known themes."""

    system: str
    corpus: str
    among_themes: Array  # the likeliest theme's probability, given that one of them is right
    probability: Array  # the same, allowing for none of them: what `predict` gives
    fits: Array
    correct: Array

    def curve(self, probability: Array) -> tuple[Array, Array, Array]:
        """For each bin that holds any: the mean of `probability`, the accuracy and the count."""
        bins = np.digitize(probability, EDGES[1:-1])
        _, bins, counts = np.unique(bins, return_inverse=True, return_counts=True)
        claimed, right = (np.bincount(bins, values) for values in (probability, self.correct))
        return claimed / counts, right / counts, counts

    def to_frame(self) -> "DataFrame":
        """A row for each bin of the two curves, `probability` and `among_themes`."""
        return frame(
            {"curve": name, "claimed": claimed, "accuracy": accuracy, "documents": count}
            for name in ("probability", "among_themes")
            for claimed, accuracy, count in zip(*self.curve(getattr(self, name)), strict=True)
        )

    def _headline(self) -> str:
        return (
            f"{self.system} on {self.corpus}; it claims {self.probability.mean():.1%} on average, "
            f"and {self.correct.mean():.1%} are right"
        )

    def _overview(self) -> "DataFrame":
        return self.to_frame()


def reliability(experiment: ThemeExperiment, system: str = "refined") -> Reliability:
    """Compare the probabilities that a system claims on test with how often it is right.

    Parameters
    ----------
    experiment : ThemeExperiment
    system : str
        Any system that `ThemeExperiment.result` takes.

    Returns
    -------
    Reliability
        `to_frame()` gives the curve, bin by bin.

    Examples
    --------
    >>> from factorscope import ThemeExperiment, load_transcripts, reliability
    >>> calls = load_transcripts("transit", wer=0).to_frame().head(200)  # synthetic
    >>> experiment = ThemeExperiment(load_transcripts(calls))
    >>> reliability(experiment, "tfidf_svm").to_frame().columns.tolist()
    ['curve', 'claimed', 'accuracy', 'documents']
    """
    result, sweep = experiment.result(system), experiment.sweep
    rows = result.rows("test")
    with parallel():
        if np.array_equal(rows, sweep.train):  # cross-validation stands in for the test
            fit = Recipe(sweep).fit(sweep.train, sweep.labels, LEXICAL)
            doubt, logits = fit.doubt, fit.held_out
        else:
            reader = fit_reader(sweep)
            doubt = reader.doubt
            logits = reader.lexical.score_tokens([sweep.tokens[row] for row in rows])
    among = np.exp(result.log_probabilities[rows].max(axis=1))
    known, fits = doubt.judge(logits, sweep.blank[rows])
    return Reliability(system, result.corpus, among, among * known, fits, result.correct())
