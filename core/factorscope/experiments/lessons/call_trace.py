"""One document's way through the c-vector system, with every step kept."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.text.tokens import tokenize
from factorscope.corpora.text.transcripts import Transcripts
from factorscope.corpora.text.word_errors import word_error_rate
from factorscope.scoring.efr import apply_radial

if TYPE_CHECKING:
    from factorscope.experiments.themes.experiment import ThemeExperiment

TOP_WORDS = 5


def examples_by_errors(corpus: Transcripts, count: int) -> Array:
    """`count` judged rows, from the best recognised to the worst. Without errors, in file order."""
    rows, clean = corpus.judged("test"), corpus.clean_texts
    if clean:
        rates = [word_error_rate([clean[row]], [corpus.texts[row]]) for row in rows]
        rows = rows[np.argsort(rates, kind="stable")]
    return rows.take(np.linspace(0, len(rows) - 1, count).round().astype(int))


@dataclass(frozen=True)
class CallViews:
    """S spaces, V discriminative words. The words are grouped by theme."""

    alphas: Array  # (S,)
    words: list[str]
    word_themes: Array  # (V,) the theme whose training text uses each word most densely
    present: Array  # (V,) bool: whether the transcript holds the word
    mean_view: Array  # (V,) the mean training view
    probabilities: Array  # (S, V): P(w | d)
    deviations: Array  # (S, V): the same, standardised over the training views

    def top_words(self, space: int) -> Array:
        """The words that a view expects most above their mean rate."""
        return np.argsort(self.mean_view - self.probabilities[space], kind="stable")[:TOP_WORDS]


def call_views(experiment: "ThemeExperiment", row: int) -> CallViews:
    sweep, corpus = experiment.sweep, experiment.corpus
    words, extractor = sweep.words, sweep.extractor
    members = corpus.labels[sweep.train] == np.arange(len(corpus.themes))[:, None]
    counts = members.astype(float) @ words.counts[sweep.train]
    rates = counts / counts.sum(axis=1, keepdims=True).clip(1)
    themes = rates[:, words.view_words].argmax(axis=0)
    order = np.argsort(themes, kind="stable")
    [views] = sweep.views.of(np.array([row]))
    chosen = words.view_words[order]
    return CallViews(
        alphas=sweep.plan.alphas,
        words=[words.vocabulary.terms[word] for word in chosen],
        word_themes=themes[order],
        present=words.counts[[row]].toarray()[0, chosen] > 0,
        mean_view=extractor.mean[order],
        probabilities=(views * extractor.scale + extractor.mean)[:, order],
        deviations=views[:, order],
    )


@dataclass(frozen=True)
class CallVector:
    alphas: Array  # (S,)
    best_gaussians: Array  # (S,) the Gaussian that fits each view best
    occupancy: Array  # (C,) views in each Gaussian, by soft alignment
    vector: Array  # (size,): the c-vector, after EFR
    clean_vector: Array | None  # the same for what was really said
    probabilities: Array  # (themes,)


def call_vector(experiment: "ThemeExperiment", row: int) -> CallVector:
    from factorscope.factors.statistics import baum_welch

    sweep, cvectors, clean = experiment.sweep, experiment.cvectors(), experiment.corpus.clean_texts
    head, views = cvectors.head, sweep.views.of(np.array([row]))
    vectors = cvectors.vectors[[row]]
    if clean:
        vectors = np.vstack([vectors, head.vectors(sweep.extractor.views([tokenize(clean[row])]))])
    normalised = apply_radial(head.backend.efr, vectors)
    return CallVector(
        alphas=sweep.plan.alphas,
        best_gaussians=head.ubm.log_joint(views[0]).argmax(axis=0),
        occupancy=baum_welch(head.ubm, views).counts[0],
        vector=normalised[0],
        clean_vector=normalised[1] if clean else None,
        probabilities=np.exp(experiment.result().log_probabilities[row]),
    )
