"""A typed transcript: its themes' probabilities, and its place among the corpus's c-vectors."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from factorscope.arrays import Array
from factorscope_dashboard.cards import FULL, Card
from factorscope_dashboard.controls import Control, Text
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.pages.themes.tab import Tab
from factorscope_dashboard.plots.efr_stages import efr_plot, first_two
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.plot import Plot
from factorscope_dashboard.plots.theme_tables import SYSTEM_LABELS
from factorscope_dashboard.plots.transcripts import marked, probabilities_plot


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


class TryingTab(Tab):
    label = "Try a transcript"

    def controls(self) -> Iterator[Control]:
        yield Text(
            "transcript",
            "Transcript",
            "It is labelled as you type, and is neither saved nor put in the page's address.",
            placeholder="Type or paste a call here. Until you do, one from the test set stands in.",
            place="typed",
            in_url=False,
        )

    def cards(self) -> Iterator[Card]:
        page, study, system = self.page, self.page.study, self.page["system"]
        corpus, words, cell = page.ask_corpus().value, page.ask_words(), page.ask_cell()
        text, whose = page["transcript"], "Your text"
        if corpus and not text.strip():
            row = corpus.rows("test")[0]
            text = corpus.texts[row]
            whose = f"Test document {corpus.ids[row]}, about {corpus.themes[corpus.labels[row]]}"
        shown = marked(text, words.value.discriminative if words.done else ())
        reading = f"{whose}, with the discriminative words marked."
        yield Card("typed", Plot("Your transcript", reading, html=tag("div", shown, class_="echo")))
        work = partial(_judge, study, system, text)
        verdict = page.ask(("verdict", study, system, text), work, after=cell)
        yield verdict.card(
            "probabilities",
            "Likeliest themes",
            lambda v: probabilities_plot(corpus.themes, v.probabilities, SYSTEM_LABELS[system]),
            source=self.source(self.ask_system()),
        )
        yield (verdict if cell.done else cell).card(
            "place",
            "EFR, stage by stage",
            lambda verdict: efr_plot(corpus, cell.value.places, "test", verdict.places),
            source=self.source(self.ask_cvector()),
            span=FULL,
        )
