"""What the theme experiment returns: plain arrays, and the measures that follow from them."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.text.transcripts import (
    HELD_OUT,
    NO_LABEL,
    PROTOCOLS,
    SPLITS,
    UNJUDGED,
    Protocol,
    judged_rows,
)
from factorscope.display import Displayed, frame
from factorscope.runtime.archive import storable
from factorscope.scoring.accuracy import wilson_interval
from factorscope.scoring.det import DetCurve, det_curve
from factorscope.scoring.spread import Spread, spread_of

if TYPE_CHECKING:
    from pandas import DataFrame

DET_MEASURES = ("eer", "det08", "det10", "cllr", "min_cllr")


@storable("alpha-curve")
@dataclass(frozen=True, repr=False)
class AlphaCurve(Displayed):
    """Fig. 3, with what each space looks like. The first axis is the space.

    Spaces are in order of their number of topics, then β, then α.
    """

    spaces: Array  # (S,) places in the whole sweep; fewer than all while it runs
    alphas: Array  # (S,)
    betas: Array  # (S,)
    topics: Array  # (S,) how many; the arrays of K topics are padded past it, with 0 or −1
    dev: Array  # (S,) accuracy of EFR and Mahalanobis in that space alone; NaN with no labels
    test: Array  # (S,)
    without_folds: Array  # (S, folds) the same as `dev`, with each fold left out altogether
    entropy: Array  # (S,) mean entropy of the documents' topic mixtures, in bits
    topic_shares: Array  # (S, K) of the training words
    top_words: Array  # (S, K, 10) numbers in the experiment's vocabulary; −1 where there is none
    relevant_words: Array  # (S, K, λ, 8) the same, by relevance at each λ of settings.RELEVANCES
    protocol_name: str = UNJUDGED.name
    other_seeds: list["AlphaCurve"] = field(default_factory=list)
    corpus: str = ""  # its name

    @property
    def protocol(self) -> Protocol:
        return PROTOCOLS[self.protocol_name]

    @staticmethod
    def join(parts: list["AlphaCurve"]) -> "AlphaCurve":
        order = np.argsort(np.concatenate([part.spaces for part in parts]))
        columns: dict[str, Any] = {
            name: np.concatenate([getattr(part, name) for part in parts])[order]
            for name, value in vars(parts[0]).items()
            if isinstance(value, np.ndarray)
        }
        return replace(parts[0], **columns)

    @property
    def is_mixed(self) -> bool:
        """Whether β or the number of topics varies too."""
        return bool(np.ptp(self.betas) or np.ptp(self.topics))

    def series(self, point: int) -> "AlphaCurve":
        """The spaces that differ from this one in α alone."""
        kept = (self.betas == self.betas[point]) & (self.topics == self.topics[point])
        columns: dict[str, Any] = {
            name: value[kept] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        for name in ("topic_shares", "top_words", "relevant_words"):
            columns[name] = columns[name][:, : self.topics[point]]
        others = [curve.series(point) for curve in self.other_seeds]
        return replace(self, **columns, other_seeds=others)

    def maps(self, columns: int = 7) -> dict[int, Array]:
        """By the number of topics, a (βs, αs) grid of points. Many αs are thinned."""
        grids = {}
        for topics in np.unique(self.topics).tolist():
            points = np.flatnonzero(self.topics == topics)
            grid = points.reshape(len(np.unique(self.betas[points])), -1)
            if grid.shape[1] > columns:
                logs = np.log(self.alphas[grid[0]])
                targets = np.linspace(logs[0], logs[-1], columns)
                grid = grid[:, np.unique(np.abs(logs - targets[:, None]).argmin(axis=1))]
            grids[topics] = grid
        return grids

    def over_seeds(self, split: str) -> tuple[Array, Array | None]:
        """Each space's mean accuracy on "dev" or "test", and its deviation if there are seeds."""
        runs = np.array([getattr(curve, split) for curve in (self, *self.other_seeds)])
        return runs.mean(axis=0), runs.std(axis=0, ddof=1) if self.other_seeds else None

    @property
    def chosen(self) -> int:
        """The point that is best on dev; with no labels, that at a tenth of the largest α."""
        if np.isnan(self.dev).all():
            return self.nearest(self.alphas[-1] / 10)
        return int(self.dev.argmax())

    def chosen_without(self, fold: int | None) -> int:
        """The best point when the fold at this place has no say; with None, `chosen`."""
        return self.chosen if fold is None else int(self.without_folds[:, fold].argmax())

    def nearest(self, alpha: float) -> int:
        """The point nearest to an α, on the log scale."""
        return int(np.abs(np.log(self.alphas / alpha)).argmin())

    def to_frame(self) -> "DataFrame":
        """A row for each space."""
        accuracies = {name: getattr(self, split) for split, name in self.protocol.columns.items()}
        more = {"beta": self.betas, "topics": self.topics} if self.is_mixed else {}
        return frame({"alpha": self.alphas, **more, **accuracies, "entropy": self.entropy})

    def _headline(self) -> str:
        spaces, protocol = f"{len(self.alphas):,} spaces", self.protocol
        if protocol is UNJUDGED:
            return f"{spaces}; too few labels to choose among them"
        picked = f"{spaces}; {protocol.dev} picks α = {self.alphas[self.chosen]:.3g}"
        if protocol.dev == protocol.test:  # the best of many would flatter
            return picked
        return f"{picked}, which scores {self.test[self.chosen]:.1%} on test"

    def _overview(self) -> "DataFrame":
        return self.to_frame()


def merit(log_probabilities: Array, labels: Array) -> tuple[float, float]:
    """What choices maximise: accuracy, then the mean log-probability of the true themes."""
    accuracy = np.mean(log_probabilities.argmax(axis=1) == labels)
    return float(accuracy), float(log_probabilities[np.arange(len(labels)), labels].mean())


@storable("theme-result")
@dataclass(frozen=True, repr=False)
class SystemResult(Displayed):
    """One system's verdict on every document of the corpus, in the corpus's order.

    Where cross-validation stands in for "dev" or "test", those are the labelled training rows, and
    each one's verdict comes from a fit without its fold.
    """

    system: str
    log_probabilities: Array  # (documents, themes), calibrated on dev
    labels: Array
    split: Array
    used: dict[str, float]  # what was chosen on dev or cut to fit: alpha, gaussians, size, cost
    protocol_name: str = HELD_OUT.name
    fold_merits: Array = field(default_factory=lambda: np.zeros((0, 2)))  # each without that fold
    corpus: str = ""  # its name
    themes: list[str] = field(default_factory=list)
    rare: dict[str, list[int]] = field(default_factory=dict)  # as the corpus has them
    other_seeds: list["SystemResult"] = field(default_factory=list)

    @property
    def protocol(self) -> Protocol:
        return PROTOCOLS[self.protocol_name]

    @property
    def predictions(self) -> Array:
        predictions: Array = self.log_probabilities.argmax(axis=1)
        return predictions

    def rows(self, split: str) -> Array:
        return judged_rows(self.labels, self.split, self.protocol, split)

    def correct(self, split: str = "test") -> Array:
        correct: Array = (self.predictions == self.labels)[self.rows(split)]
        return correct

    def accuracy(self, split: str = "test") -> float:
        return float(self.correct(split).mean())

    def interval(self, split: str = "test") -> tuple[float, float]:
        """The accuracy's 95% interval."""
        low, high = wilson_interval(self.accuracy(split), len(self.rows(split)))
        return float(low), float(high)

    def over_seeds(self, measure: str = "test") -> list[float]:
        """Each seed's accuracy on "dev" or "test", or one of its pooled DET_MEASURES."""
        if measure in DET_MEASURES:
            return [getattr(det, measure) for det in (self.det(), *self.repeats)]
        return [result.accuracy(measure) for result in (self, *self.other_seeds)]

    def spread(self, measure: str = "test") -> Spread:
        """The mean and standard deviation of `over_seeds`."""
        return spread_of(self.over_seeds(measure))

    @property
    def repeats(self) -> list[DetCurve]:
        """The other seeds' pooled DET curves."""
        return [result.det() for result in self.other_seeds]

    def merit(self) -> tuple[float, float]:
        dev = self.rows("dev")
        return merit(self.log_probabilities[dev], self.labels[dev])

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
        """A row for each document, as in the corpus's frame, with its likeliest theme.

        `split` names the figure that it counts in, or is "unlabelled" or "rare".
        """
        names = np.array(self.themes or range(self.log_probabilities.shape[1]), dtype=object)
        splits, themes = np.array(SPLITS, dtype=object)[self.split], names[self.labels]
        splits[self.rows("dev")] = self.protocol.dev
        unlabelled = self.labels == NO_LABEL
        splits[unlabelled], themes[unlabelled] = "unlabelled", None
        for theme, rows in self.rare.items():
            splits[rows], themes[rows] = "rare", theme
        return frame(
            {
                "split": splits,
                "theme": themes,
                "predicted": names[self.predictions],
                "probability": np.exp(self.log_probabilities.max(axis=1)),
            }
        )

    def scores(self) -> dict[str, float]:
        """The accuracies on dev and test, or by cross-validation, and their 95% intervals.

        With several seeds those are the first one's, and the mean and deviation follow.
        """
        scores = {}
        for split, name in self.protocol.columns.items():
            scores[name] = self.accuracy(split)
            scores[f"{name}_low"], scores[f"{name}_high"] = self.interval(split)
        if self.other_seeds:
            for split, name in self.protocol.columns.items():
                for part, value in self.spread(split)._asdict().items():
                    scores[f"{name}_{part}"] = value
        return scores

    def _headline(self) -> str:
        (low, high), protocol = self.interval(), self.protocol
        dev = f", {protocol.dev} {self.accuracy('dev'):.1%}" if "dev" in protocol.columns else ""
        return (
            f"{self.system}{f' on {self.corpus}' if self.corpus else ''}; {protocol.test} accuracy "
            f"{self.accuracy():.1%} ({low:.1%} to {high:.1%}){dev}"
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
        picked = f"{self[cell].protocol.dev} picks {cell}: {self[cell]._headline()}"
        return f"{len(self)} cells by (Gaussians, size); {picked}"

    def _overview(self) -> "DataFrame":
        return self.to_frame()
