"""What the theme experiment returns: plain arrays, and the measures that follow from them."""

from dataclasses import dataclass, fields

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.text.transcripts import SPLITS
from factorscope.runtime.archive import storable
from factorscope.scoring.accuracy import wilson_interval
from factorscope.scoring.det import DetCurve, det_curve


@storable("alpha-curve")
@dataclass(frozen=True)
class AlphaCurve:
    """Fig. 3, with what each space looks like. The first axis is the space, by rising α."""

    spaces: Array  # (S,) places in the whole sweep; fewer than all while it runs
    alphas: Array  # (S,)
    dev: Array  # (S,) accuracy of EFR and Mahalanobis in that space alone
    test: Array  # (S,)
    entropy: Array  # (S,) mean entropy of the documents' topic mixtures, in bits
    topic_shares: Array  # (S, K) of the training words
    top_words: Array  # (S, K, 10) numbers in the experiment's vocabulary; −1 where there is none
    relevant_words: Array  # (S, K, λ, 8) the same, by relevance at each λ of settings.RELEVANCES

    @staticmethod
    def join(parts: list["AlphaCurve"]) -> "AlphaCurve":
        order = np.argsort(np.concatenate([part.spaces for part in parts]))
        columns = ([getattr(part, field.name) for part in parts] for field in fields(AlphaCurve))
        return AlphaCurve(*(np.concatenate(column)[order] for column in columns))

    @property
    def chosen(self) -> int:
        """The point that is best on dev."""
        return int(self.dev.argmax())

    def nearest(self, alpha: float) -> int:
        """The point nearest to an α, on the log scale."""
        return int(np.abs(np.log(self.alphas / alpha)).argmin())


@storable("theme-result")
@dataclass(frozen=True)
class SystemResult:
    """One system's verdict on every document of the corpus, in the corpus's order."""

    system: str
    log_probabilities: Array  # (documents, themes), calibrated on dev
    labels: Array
    split: Array
    used: dict[str, float]  # what was chosen on dev or cut to fit: alpha, gaussians, size, cost

    @property
    def predictions(self) -> Array:
        predictions: Array = self.log_probabilities.argmax(axis=1)
        return predictions

    def rows(self, split: str) -> Array:
        return np.flatnonzero(self.split == SPLITS.index(split))

    def correct(self, split: str = "test") -> Array:
        correct: Array = (self.predictions == self.labels)[self.rows(split)]
        return correct

    def accuracy(self, split: str = "test") -> float:
        return float(self.correct(split).mean())

    def interval(self, split: str = "test") -> tuple[float, float]:
        """The accuracy's 95% interval."""
        low, high = wilson_interval(self.accuracy(split), len(self.rows(split)))
        return float(low), float(high)

    def merit(self) -> tuple[float, float]:
        """What choices maximise: dev accuracy, then dev log-probability of the true themes."""
        dev = self.rows("dev")
        return self.accuracy("dev"), float(self.log_probabilities[dev, self.labels[dev]].mean())

    def confusion(self, split: str = "test") -> Array:
        """(true theme, predicted theme) counts."""
        rows, themes = self.rows(split), self.log_probabilities.shape[1]
        cells = self.labels[rows].astype(int) * themes + self.predictions[rows]
        return np.bincount(cells, minlength=themes**2).reshape(themes, themes)

    def log_likelihood_ratios(self) -> Array:
        """(documents, themes): each theme against the rest; posterior odds over prior odds."""
        train, posterior = self.labels[self.rows("train")], self.log_probabilities
        priors = np.bincount(train) / len(train)
        rest = np.log(np.maximum(-np.expm1(posterior), 1e-300))
        ratios: Array = posterior - rest - np.log(priors / (1 - priors))
        return ratios

    def det(self, theme: int | None = None, split: str = "test") -> DetCurve:
        """One theme against the rest, or all themes pooled."""
        rows = self.rows(split)
        themes = np.arange(self.log_probabilities.shape[1]) if theme is None else np.array([theme])
        ratios = self.log_likelihood_ratios()[np.ix_(rows, themes)]
        is_target = self.labels[rows, None] == themes
        return det_curve(ratios[is_target], ratios[~is_target])
