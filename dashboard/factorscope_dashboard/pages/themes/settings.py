"""The settings and jobs of any page that shows the theme experiment."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, ClassVar

import numpy as np
import param

from factorscope.corpora.text.reading import ROLES
from factorscope.corpora.text.transcripts import UNJUDGED
from factorscope.corpora.transcript_sources import TRANSCRIPT_CORPORA
from factorscope.experiments.themes.settings import LIMITS, ThemeSettings
from factorscope.limits import MAX_WER
from factorscope.topics.priors import paper_alphas
from factorscope_dashboard.pages.corpus_page import CorpusPage, column_name
from factorscope_dashboard.pages.themes.source import Source
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.settings import Result, Scale, Slider, menu

FILE_SETTINGS = (
    *ROLES,
    "turns_of",
    "language",
    "header",
    "encoding",
    "layout",
    "sheet",
    "labels_file",
)
SWEEP_SETTINGS = ("spaces", "topics", "iterations", "view_words", "efr_passes", "seed", "engine")
SETTINGS = (*SWEEP_SETTINGS, "gaussians", "size")
MOST_ALPHA_STOPS = 200

_DEFAULTS = ThemeSettings()
_NO_LABELS = Answer(None, "failed", UNJUDGED.sentence)


def _number(name: str, label: str, doc: str) -> Any:
    default = getattr(_DEFAULTS, name) or 0
    bounds = min(LIMITS[name][0], default), LIMITS[name][1]
    return param.Integer(default, bounds=bounds, label=label, doc=doc)


class TranscriptsPage(CorpusPage):
    subject = "themes"
    how_to_answer: ClassVar = " Choose it on the Data tab of the Themes page."
    named_corpora: ClassVar = {name: name.replace(":", " · ") for name in TRANSCRIPT_CORPORA} | {
        "transit": "transit (synthetic)"
    }

    corpus = menu(
        named_corpora,
        "Corpus",
        "transit is built in. multidogo (chats with a bank) and earnings21 (real calls; by "
        "default in Kaldi's text, by company) are downloaded on first use.",
    )
    wer = Slider(
        0.0,
        stops=[step / 20 for step in range(17)],
        scale=Scale(percent=True),
        label="Word error rate",
        doc="The share of words that a simulated recogniser gets wrong. It needs a new sweep. A "
        "real recogniser's text has errors of its own: simulate them on the manual text.",
    )
    spaces = _number(
        "spaces", "Topic spaces", "How many LDA models the sweep fits, each at its own α."
    )
    topics = _number("topics", "Topics", "How many topics each space has.")
    iterations = _number(
        "iterations", "Iterations", "Gibbs sweeps or gensim passes; 0 is the engine's usual number."
    )
    view_words = _number("view_words", "View words", "How many discriminative words make a view.")
    efr_passes = _number(
        "efr_passes", "EFR passes", "How often the c-vectors are whitened and set to length one."
    )
    seed = _number(
        "seed", "Seed", "Decides every random choice, and the split of a file that has none."
    )
    engine = menu(
        {"gibbs": "Gibbs sampling", "gensim": "gensim (variational)"},
        "LDA engine",
        "The paper's collapsed Gibbs sampling, or gensim's much slower variational LDA.",
    )
    size = Slider(
        _DEFAULTS.size,
        stops=(10, 20, 40, 60, 80, 100, 120, 140, 160, 180, 200),
        bounds=LIMITS["size"],
        label="c-vector size",
        doc="How many numbers stand for all of a document's views. It refits the matrix T.",
    )
    gaussians = Slider(
        _DEFAULTS.gaussians,
        stops=(4, 8, 16, 32, 64, 128, 256),
        bounds=LIMITS["gaussians"],
        label="Gaussians",
        doc="The components of the background model of views. It refits that model and T.",
    )

    preview = Result("The first rows of the visitor's own file.")
    transcripts = Result("The corpus.")

    def settle(self) -> None:
        super().settle()
        known = TRANSCRIPT_CORPORA.get(self.corpus)
        highest = 0 if self._has_real_errors() else MAX_WER
        default = float(known.default_wer) if known else 0.0
        self.adjust("wer", scope=self.corpus, default=default, bounds=(0, highest))

    def more_settings(self) -> Sequence[str]:
        return SWEEP_SETTINGS

    def disabled(self) -> set[str]:
        return {"wer"} if self._has_real_errors() else set()

    def _has_real_errors(self) -> bool:
        known = TRANSCRIPT_CORPORA.get(self.corpus)
        return bool(known and not known.can_simulate)

    @property
    def settings(self) -> ThemeSettings:
        chosen = {name: getattr(self, name) for name in SETTINGS}
        return ThemeSettings(**{**chosen, "iterations": self.iterations or None})

    @property
    def study(self) -> Study:
        where = self.source_file
        options = {"wer": self.wer, **({} if isinstance(where, str) else self.file_options())}
        vectors = self.boxes["vectors"].upload if "vectors" in self.boxes else None
        source = Source(where, tuple(options.items()), self.source_version)
        return Study(source, self.settings, vectors)

    def file_options(self) -> dict[str, Any]:
        """How the visitor's own file is to be read."""
        options: dict[str, Any] = {"seed": self.seed}
        for name, value in self.reading.items():
            options[name] = value if name == "language" else column_name(value)
        if "header" in options:
            options["header"] = options["header"] == "yes"
        return options

    def previewed(self) -> Source:
        source = self.study.source
        unread = "wer", "seed", "language", "turns_of"  # by a preview
        options = [(name, value) for name, value in source.options if name not in unread]
        return replace(source, options=tuple(options))

    @property
    def lacks_labels(self) -> bool:
        return bool(self.transcripts.done and not self.transcripts.value.themes)

    def if_labelled(self, answer: Answer) -> Answer:
        """For a card that shows nothing without labels."""
        return _NO_LABELS if self.lacks_labels else answer

    def request(self) -> None:
        self.preview, self.question = Answer(None, "done"), ""
        if self.corpus in self.own:
            source = self.previewed()
            self.preview = self.ask(("preview", source), source.preview)
            found, chosen = self.preview.value, "text" in self.reading
            if found and len(found.columns) > 1 and not (found.roles["text"] or chosen):
                self.question = f"Which column holds the transcripts?{self.how_to_answer}"
        self.transcripts = self.ask_corpus(self.study)

    def ask_corpus(self, study: Study) -> Answer:
        """A file whose text column is yet to be chosen is not read, so no job fails."""
        ready = None
        if study.source == self.study.source:
            ready = Answer(None, "failed", self.question) if self.question else self.preview
        return self.ask(("transcripts", study.source), study.source.load, after=ready)

    def ask_words(self) -> Answer:
        sweep = self.study.sweep
        return self.ask(("words", sweep), sweep.words, after=self.transcripts)

    def ask_curve(self, study: Study, *after: Answer) -> Answer:
        sweep = study.sweep
        ready = self.ask_corpus(sweep).when(*after)
        return self.ask(("curve", sweep), sweep.curve, long=True, after=ready)

    def ask_result(self, study: Study, system: str, after: Answer) -> Answer:
        study, corpus = study.of(system), self.recall(("transcripts", study.source))
        if corpus and not corpus.themes:
            return _NO_LABELS
        return self.ask(("result", study, system), partial(study.result, system), after=after)

    def ask_cell(self) -> Answer:
        study = self.study.of("cvector")
        return self.ask(("cell", study), study.cell, after=self.ask_curve(study))

    def source(self, *more: str) -> str:
        """The line under a figure: its corpus and sweep, then `more`."""
        corpus = self.transcripts.value
        return source_line(corpus.name if corpus else "", self.settings, *more)


def source_line(corpus: str, settings: ThemeSettings, *more: str) -> str:
    parts = [corpus, settings.description]
    parts += [
        f"{name.replace('_', ' ')} {getattr(settings, name)}"
        for name in SWEEP_SETTINGS[2:]
        if getattr(settings, name) != getattr(_DEFAULTS, name)
    ]
    return " · ".join(filter(None, [*parts, *more]))


@lru_cache(maxsize=8)
def alpha_stops(spaces: int, topics: int) -> tuple[float, ...]:
    """The sweep's α, thinned to be even on the log scale, and rounded to read well in a URL."""
    numbers = {*np.rint(np.geomspace(1, spaces, MOST_ALPHA_STOPS)).tolist(), (spaces + 9) // 10}
    alphas = paper_alphas(spaces, topics)
    return tuple(float(f"{alphas[int(n) - 1]:.5g}") for n in sorted(numbers))
