"""What the theme experiment returns: plain arrays, and the measures that follow from them."""

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.text.transcripts import SPLITS
from factorscope.display import Displayed, frame
from factorscope.runtime.archive import storable
from factorscope.scoring.accuracy import wilson_interval
from factorscope.scoring.det import DetCurve, det_curve

if TYPE_CHECKING:
    from pandas import DataFrame


@storable("alpha-curve")
@dataclass(frozen=True, repr=False)
class AlphaCurve(Displayed):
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

    def to_frame(self) -> "DataFrame":
        """A row for each space."""
        accuracies = {"dev": self.dev, "test": self.test}
        return frame({"alpha": self.alphas, **accuracies, "entropy": self.entropy})

    def _headline(self) -> str:
        return (
            f"{len(self.alphas):,} spaces; dev picks α = {self.alphas[self.chosen]:.3g}, which "
            f"scores {self.test[self.chosen]:.1%} on test"
        )

    def _overview(self) -> "DataFrame":
        return self.to_frame()


@storable("theme-result")
@dataclass(frozen=True, repr=False)
class SystemResult(Displayed):
    """One system's verdict on every document of the corpus, in the corpus's order."""

    system: str
    log_probabilities: Array  # (documents, themes), calibrated on dev
    labels: Array
    split: Array
    used: dict[str, float]  # what was chosen on dev or cut to fit: alpha, gaussians, size, cost
    corpus: str = ""  # its name
    themes: list[str] = field(default_factory=list)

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

    def to_frame(self) -> "DataFrame":
        """A row for each document, as in the corpus's frame, with its likeliest theme."""
        names = np.array(self.themes or range(self.log_probabilities.shape[1]), dtype=object)
        return frame(
            {
                "split": np.array(SPLITS)[self.split],
                "theme": names[self.labels],
                "predicted": names[self.predictions],
                "probability": np.exp(self.log_probabilities.max(axis=1)),
            }
        )

    def scores(self) -> dict[str, float]:
        """The accuracies on dev and test, with the ends of their 95% intervals."""
        return {
            f"{split}{end}": rate
            for split in ("dev", "test")
            for end, rate in zip(
                ("", "_low", "_high"), (self.accuracy(split), *self.interval(split)), strict=True
            )
        }

    def _headline(self) -> str:
        low, high = self.interval()
        return (
            f"{self.system}{f' on {self.corpus}' if self.corpus else ''}; test accuracy "
            f"{self.accuracy():.1%} ({low:.1%} to {high:.1%}), dev {self.accuracy('dev'):.1%}"
        )

    def _overview(self) -> "DataFrame":
        return frame([self.scores() | self.used])


class AccuracyTable(Displayed, dict[tuple[int, int], SystemResult]):
    """Table 1: a dict of results by the (Gaussians, size) that were asked for."""

    def to_frame(self) -> "DataFrame":
        """A row for each cell, with the sizes really used."""
        return frame(
            {"gaussians": gaussians, "size": size}
            | {f"{name}_used": value for name, value in result.used.items()}
            | result.scores()
            for (gaussians, size), result in self.items()
        )

    def _headline(self) -> str:
        if not self:
            return "no cells"
        cell = max(self, key=lambda cell: self[cell].merit())
        return f"{len(self)} cells by (Gaussians, size); dev picks {cell}: {self[cell]._headline()}"

    def _overview(self) -> "DataFrame":
        return self.to_frame()
