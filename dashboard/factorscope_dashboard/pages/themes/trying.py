"""A typed transcript: its themes' probabilities, and its place among the corpus's c-vectors."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from markupsafe import Markup

from factorscope.arrays import Array
from factorscope.experiments.themes.settings import VECTORS
from factorscope_dashboard.pages.themes.study import Cell, Study
from factorscope_dashboard.pages.themes.tab import ThemesTab
from factorscope_dashboard.plots.efr_stages import efr_plot, first_two
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.notes import Plot
from factorscope_dashboard.plots.theme_tables import SYSTEM_LABELS
from factorscope_dashboard.plots.transcripts import marked, probabilities_plot
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.cards import FULL, HALF, Card, card, prose
from factorscope_dashboard.ui.settings import Result

if TYPE_CHECKING:
    from factorscope.experiments.themes.verdicts import Verdict


class Judged(NamedTuple):
    verdict: "Verdict"
    themes: list[str]  # the model's, which knows rare ones too
    probabilities: Array  # (themes,) given that one of them is right
    places: Array  # (4, 1, 2)


def _judge(study: Study, system: str, text: str) -> Judged:
    from factorscope.corpora.text.tokens import tokenize

    experiment, model = study.experiment(), study.model(system)
    head = experiment.cvectors().head
    vector = head.vectors(experiment.sweep.extractor.views([tokenize(text)]))
    [verdict], [logs] = model.explain([text]), model.log_probabilities([text])
    places = first_two(head.backend.efr[0], vector)
    return Judged(verdict, model.themes, np.exp(logs), places)


def _probabilities_plot(system: str, judged: Judged) -> Plot:
    known = min(judged.verdict.probability / judged.probabilities.max(), 1)
    return probabilities_plot(judged.themes, judged.probabilities, SYSTEM_LABELS[system], known)


def _place_plot(corpus: Any, cell: Cell, judged: Judged) -> Plot:
    return efr_plot(corpus, cell.places, yours=judged.places)


def _in_words(verdict: "Verdict") -> Markup:
    fit = "It fits " if verdict.fits else "It fits no theme. The nearest is "
    parts = [fit, tag("b", verdict.theme), f"; the runner-up is {verdict.runner_up}. "]
    return tag("p", *parts, f"Evidence: {', '.join(verdict.evidence) or 'none'}.", class_="verdict")


class TryingTab(ThemesTab):
    label = "Try a transcript"
    cell = Result("The c-vectors at the sliders.")
    result = Result("The sidebar's system.")
    verdict = Result("What that system makes of the text.")

    def _text(self) -> tuple[str, str]:
        """The text to label, and whose it is."""
        text, corpus = self.page.transcript, self.page.transcripts.value
        if text.strip() or not corpus:
            return text, "Your text"
        row = [*corpus.rows("test")[:1], *corpus.rows("unlabelled")[:1], *corpus.rows("train")][0]
        theme, whose = corpus.theme_names()[row], f"Document {corpus.ids[row]}"
        if theme and ("test" in corpus.drawn or corpus.protocol.test != "test"):
            theme += ", as this model has been taught"
        return corpus.texts[row], f"{whose}, about {theme}" if theme else whose

    def request(self) -> None:
        page = self.page
        self.cell, self.result = page.ask_cell(), self.ask_system()
        if page.system == VECTORS:
            self.verdict = Answer(None, "failed", "New text has no vector: choose another system.")
            return
        job = page.study.of("cvector"), page.system, self._text()[0]
        verdict = page.ask(("verdict", *job), partial(_judge, *job), after=self.cell)
        self.verdict = verdict.when(self.cell, page.transcripts)

    def cards(self) -> Iterator[Card]:
        page, corpus = self.page, self.page.transcripts.value
        text, whose = self._text()
        verdict = self.verdict.value.verdict if self.verdict.done else None
        shown = marked(text, verdict.evidence if verdict else ())
        yield prose(
            "typed",
            tag("div", shown, class_="echo", tabindex=0),
            _in_words(verdict) if verdict else tag("p", "…", class_="verdict"),
            title="Your transcript",
            reading=f"{whose}. The marked words point most to the likeliest theme.",
            kind="figure",
            span=HALF,
            controls=["transcript"],
        )
        themes = partial(_probabilities_plot, page.system)
        source = self.source(self.result)
        yield card("probabilities", "Likeliest themes", self.verdict, themes, source=source)
        place, source = partial(_place_plot, corpus, self.cell.value), self.source(page.cvector)
        yield card("place", "EFR, stage by stage", self.verdict, place, source=source, span=FULL)
