"""A typed transcript: its themes' probabilities, and its place among the corpus's c-vectors."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from factorscope.arrays import Array
from factorscope_dashboard.pages.themes.study import Cell, Study
from factorscope_dashboard.pages.themes.tab import ThemesTab
from factorscope_dashboard.plots.efr_stages import efr_plot, first_two
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.notes import Plot
from factorscope_dashboard.plots.theme_tables import SYSTEM_LABELS
from factorscope_dashboard.plots.transcripts import marked, probabilities_plot
from factorscope_dashboard.ui.cards import FULL, HALF, Card, card, prose
from factorscope_dashboard.ui.settings import Result


class Verdict(NamedTuple):
    probabilities: Array  # (themes,)
    places: Array  # (4, 1, 2)


def _judge(study: Study, system: str, text: str) -> Verdict:
    from factorscope.experiments.themes.heads import CVectorHead
    from factorscope.experiments.themes.model import NewDocuments

    model = study.model("cvector")
    assert isinstance(model.head, CVectorHead)
    vector = model.head.vectors(NewDocuments([text], model.front).views)
    probabilities = np.exp(study.model(system).log_probabilities([text])[0])
    return Verdict(probabilities, first_two(model.head.backend.efr[0], vector))


def _probabilities_plot(corpus: Any, system: str, verdict: Verdict) -> Plot:
    return probabilities_plot(corpus.themes, verdict.probabilities, SYSTEM_LABELS[system])


def _place_plot(corpus: Any, cell: Cell, verdict: Verdict) -> Plot:
    return efr_plot(corpus, cell.places, "test", verdict.places)


class TryingTab(ThemesTab):
    label = "Try a transcript"
    needs_labels = True
    cell = Result("The c-vectors at the sliders.")
    result = Result("The sidebar's system.")
    verdict = Result("What that system makes of the text.")

    def _text(self) -> tuple[str, str]:
        """The text to label, and whose it is."""
        text, corpus = self.page.transcript, self.page.transcripts.value
        if text.strip() or not corpus:
            return text, "Your text"
        row = corpus.rows("test")[0]
        whose = f"Test document {corpus.ids[row]}, about {corpus.themes[corpus.labels[row]]}"
        return corpus.texts[row], whose

    def request(self) -> None:
        page = self.page
        self.words, self.cell, self.result = page.ask_words(), page.ask_cell(), self.ask_system()
        job = page.study, page.system, self._text()[0]
        verdict = page.ask(("verdict", *job), partial(_judge, *job), after=self.cell)
        self.verdict = verdict.when(self.cell, page.transcripts)

    def cards(self) -> Iterator[Card]:
        page, corpus, (text, whose) = self.page, self.page.transcripts.value, self._text()
        shown = marked(text, self.words.value.discriminative if self.words.done else ())
        yield prose(
            "typed",
            tag("div", shown, class_="echo", tabindex=0),
            title="Your transcript",
            reading=f"{whose}, with the discriminative words marked.",
            kind="figure",
            span=HALF,
            controls=["transcript"],
        )
        themes = partial(_probabilities_plot, corpus, page.system)
        source = self.source(self.result)
        yield card("probabilities", "Likeliest themes", self.verdict, themes, source=source)
        place, source = partial(_place_plot, corpus, self.cell.value), self.source(page.cvector)
        yield card("place", "EFR, stage by stage", self.verdict, place, source=source, span=FULL)
