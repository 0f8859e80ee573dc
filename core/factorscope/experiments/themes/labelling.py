"""Which calls to label next, and which labels to look at again."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import softmax

from factorscope.arrays import Array
from factorscope.corpora.text.transcripts import Transcripts, number_themes
from factorscope.display import Displayed, frame
from factorscope.errors import InputError, require_range
from factorscope.experiments.themes.alpha_sweep import AlphaSweep
from factorscope.experiments.themes.experiment import ThemeExperiment
from factorscope.experiments.themes.refined import Recipe, dual_sample
from factorscope.experiments.themes.text_space import MAX_TEXTS
from factorscope.experiments.themes.wordless import with_priors
from factorscope.runtime.workers import parallel
from factorscope.scoring.coverage import representatives
from factorscope.scoring.efr import unit_length
from factorscope.scoring.linear import log_priors

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_SUGGESTIONS = 5000
AXES = {"latent": 1.0, "neighbours": 1.0, "opening neighbours": 0.5}  # where calls are compared


class Suggestion(NamedTuple):
    row: int  # in the corpus
    id: str
    text: str


class AuditedLabel(NamedTuple):
    row: int  # in the corpus
    id: str
    label: str
    theme: str  # the likeliest, to a model that did not see this label
    probability: float  # of that theme
    label_probability: float


class Suggestions(Displayed, list[Suggestion]):
    """A list of calls to label, the most useful first."""

    def to_frame(self) -> "DataFrame":
        """The sheet to fill in: `id`, `text` and an empty `label`."""
        ids, texts = [call.id for call in self], [call.text for call in self]
        return frame({"id": ids, "text": texts, "label": [""] * len(self)})

    def _headline(self) -> str:
        return f"{len(self):,} calls to label"

    def _overview(self) -> "DataFrame":
        return self.to_frame()


class Audit(Displayed, list[AuditedLabel]):
    """A list of labelled calls, the most doubtful first."""

    def to_frame(self) -> "DataFrame":
        """A row for each call."""
        names = AuditedLabel._fields[1:]
        return frame({name: [getattr(call, name) for call in self] for name in names})

    def _headline(self) -> str:
        disputed = sum(call.theme != call.label for call in self)
        return f"{len(self):,} labels; for {disputed:,}, another theme is likelier"

    def _overview(self) -> "DataFrame":
        return self.to_frame()


def _with_every_label(experiment: ThemeExperiment, split: Array) -> AlphaSweep:
    """The experiment's sweep with these sides, and with train's rare themes as themes."""
    corpus = experiment.corpus
    names = ["" if side else name for name, side in zip(corpus.theme_names(), split, strict=True)]
    themes, labels = number_themes(names)
    whole = replace(corpus, themes=themes, labels=labels, split=split, rare={}, drawn=())
    return experiment.sweep.relabelled(whole)


def suggest(experiment: ThemeExperiment, count: int = 50) -> Suggestions:
    """Choose the unlabelled calls that are most worth labelling. No label is needed.

    They are typical of the calls that `refined` is unsure of, and unlike each other and the calls
    that have labels. A text is suggested once, and never if it has a label or no words.

    Parameters
    ----------
    experiment : ThemeExperiment
    count : int
        How many. Fewer come back if no more are left.

    Returns
    -------
    Suggestions
        A list of (row, id, text), the most useful first, with `to_frame()`.

    Examples
    --------
    >>> from factorscope import ThemeExperiment, load_transcripts, suggest
    >>> calls = load_transcripts("transit", wer=0).to_frame().head(200)  # synthetic
    >>> calls["theme"] = None
    >>> experiment = ThemeExperiment(load_transcripts(calls))
    >>> len(suggest(experiment, count=5))
    5
    """
    require_range("The number of calls", count, 1, MAX_SUGGESTIONS)
    corpus = experiment.corpus
    if not len(corpus.rows("unlabelled")):
        raise InputError(f"Every call of {corpus.name} has a label: there is none to suggest.")
    with parallel():
        sweep = _with_every_label(experiment, corpus.for_model().split)
        seed = sweep.settings.seed
        labelled, labels = dual_sample(sweep)
        recipe = Recipe(sweep, labelled=labelled)
        shuffled = np.random.default_rng(seed).permutation(_candidates(corpus, sweep))
        rows = np.sort(shuffled[:MAX_TEXTS])
        if not len(rows):
            return Suggestions()
        doubts = np.ones(len(rows))
        if len(sweep.corpus.themes) > 1:
            scores = recipe.candidate(recipe.best_fit(labelled, labels), rows).scores
            second, first = np.sort(softmax(scores, axis=1))[:, -2:].T
            doubts = 1 - (first - second)
        both = np.r_[rows, labelled]
        parts = [recipe.space.coordinates(name, both) * scale for name, scale in AXES.items()]
        points = unit_length(np.hstack(parts))
        chosen = representatives(points[: len(rows)], doubts, points[len(rows) :], count, seed)
    places = rows[chosen].tolist()
    return Suggestions(Suggestion(row, corpus.ids[row], corpus.texts[row]) for row in places)


def _candidates(corpus: Transcripts, sweep: AlphaSweep) -> Array:
    """The unlabelled rows that have words, and repeat no labelled or earlier text."""
    rows, seen, blank = [], set(), sweep.blank
    unlabelled = np.isin(np.arange(len(corpus.texts)), corpus.rows("unlabelled"))
    for row in np.argsort(unlabelled, kind="stable").tolist():
        text = " ".join(sweep.tokens[row])
        if unlabelled[row] and text not in seen and not blank[row]:
            rows.append(row)
        seen.add(text)
    return np.array(rows, int)


def audit(experiment: ThemeExperiment) -> Audit:
    """Rank the labelled calls of every side by how much their label is in doubt.

    Each is judged by a fit of `refined` that did not see its label.

    Parameters
    ----------
    experiment : ThemeExperiment

    Returns
    -------
    Audit
        A list of (row, id, label, theme, probability, label_probability), the most doubtful
        first, with `to_frame()`.

    Examples
    --------
    >>> from factorscope import ThemeExperiment, audit, load_transcripts
    >>> calls = load_transcripts("transit", wer=0).to_frame().head(200)  # synthetic
    >>> experiment = ThemeExperiment(load_transcripts(calls))
    >>> audit(experiment)[0].label_probability < 0.5
    True
    """
    corpus = experiment.corpus
    with parallel():
        sweep = _with_every_label(experiment, np.zeros_like(corpus.split))
        themes, labels = sweep.corpus.themes, sweep.labels
        if len(themes) < 2 or len(labels) == len(themes):
            raise InputError(
                f"{corpus.name} has too few labels to audit: that needs two themes or more, and "
                "two calls or more of one of them."
            )
        scores = Recipe(sweep).best_fit(sweep.train, labels).held_out
    scores = with_priors(scores, sweep.blank[sweep.train], log_priors(labels))
    posterior = softmax(scores, axis=1)
    own = np.arange(len(labels)), labels
    rivals = scores.copy()
    rivals[own] = -np.inf
    margins = scores[own] - rivals.max(axis=1)

    def audited(place: int) -> AuditedLabel:
        row = int(sweep.train[place])
        return AuditedLabel(
            row,
            corpus.ids[row],
            themes[labels[place]],
            themes[posterior[place].argmax()],
            float(posterior[place].max()),
            float(posterior[place, labels[place]]),
        )

    return Audit(map(audited, np.argsort(margins, kind="stable").tolist()))
