"""Fig. 2, and the transcripts of the points selected in it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from factorscope.experiments.themes.settings import VECTORS
from factorscope_dashboard.pages.themes.study import Cell
from factorscope_dashboard.pages.themes.tab import ThemesTab
from factorscope_dashboard.plots.efr_stages import efr_plot, first_two, plotted_rows
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.notes import Plot
from factorscope_dashboard.ui.cards import FULL, Card, card, prose
from factorscope_dashboard.ui.settings import Result


def _stages_plot(corpus: Any, split: str, narrowest: bool, own: bool, cell: Cell) -> Plot:
    places = first_two(cell.efr, cell.vectors, narrowest=True) if narrowest else cell.places
    kind = "vectors that you gave" if own else "c-vectors"
    return efr_plot(corpus, places, split, narrowest=narrowest, kind=kind)


class EfrTab(ThemesTab):
    label = "EFR"
    cell = Result("The c-vectors at the sliders, or the visitor's own if they are the system.")

    def request(self) -> None:
        page = self.page
        if page.system == VECTORS:
            study = page.study.of(VECTORS)
            self.cell = page.ask(("cell", study), study.vectors_cell, after=page.transcripts)
        else:
            self.cell = page.ask_cell().when(page.transcripts)
        self.words = self.page.ask_words()

    def cards(self) -> Iterator[Card]:
        page, cell, corpus = self.page, self.cell, self.page.transcripts.value
        source = page.source(cell.value.used if cell.done else "")
        among = corpus and corpus.name, page.points, page.axes, page.system == VECTORS
        yield card(
            "efr",
            "EFR, stage by stage",
            cell,
            partial(
                _stages_plot, corpus, page.points, page.axes == "narrowest", page.system == VECTORS
            ),
            source=source,
            span=FULL,
            controls=["points", "axes"],
            on_select=lambda points: self.pick(among, sorted(points)),
        )
        if corpus and (points := self.picked(among)):
            rows = plotted_rows(corpus, page.points).take(points, mode="clip").tolist()
            remarks = self.verdicts(cell.value.result, rows) if cell.done else []
            title = f"Selected transcripts: {len(rows):,}"
            yield self.transcripts_card(
                title, cell, rows, remarks, source=source, kind="figure", span=FULL
            )
        elif cell.done:
            hint = "Click a point, or drag a box, to follow it through all four and read its text."
            yield prose("hint", tag("p", hint, class_="soft"))
