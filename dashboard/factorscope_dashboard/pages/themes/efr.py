"""Fig. 2, and the transcripts of the points selected in it."""

from collections.abc import Iterator

from factorscope.corpora.text.transcripts import SPLITS
from factorscope_dashboard.cards import FULL, Card, prose
from factorscope_dashboard.controls import Choice, Control
from factorscope_dashboard.pages.themes.study import Cell
from factorscope_dashboard.pages.themes.tab import Tab
from factorscope_dashboard.plots.efr_stages import efr_plot, first_two
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.plot import Plot


class EfrTab(Tab):
    label = "EFR"

    def controls(self) -> Iterator[Control]:
        yield Choice(
            "points",
            "Documents",
            "Whose c-vectors to plot. EFR itself is always fitted on train.",
            default="test",
            options={split: split for split in SPLITS},
            place="efr",
        )
        yield Choice(
            "axes",
            "Directions",
            "The widest two show the themes best. The narrowest shows what scaling does.",
            default="widest",
            options={"widest": "the two widest", "narrowest": "the widest and the narrowest"},
            place="efr",
        )

    def cards(self) -> Iterator[Card]:
        page, split = self.page, self.page["points"]
        corpus, cell = page.ask_corpus().value, page.ask_cell()
        narrowest = page["axes"] == "narrowest"
        source, among = self.source(self.ask_cvector()), (corpus and corpus.name, split, narrowest)

        def plot(cell: Cell) -> Plot:
            places = first_two(cell.efr, cell.vectors, narrowest=True) if narrowest else cell.places
            return efr_plot(corpus, places, split, narrowest=narrowest)

        yield cell.card(
            "efr",
            "EFR, stage by stage",
            plot,
            source=source,
            span=FULL,
            on_select=lambda points: self.pick(among, sorted(points)),
        )
        if corpus and (points := self.picked(among)):
            rows = corpus.rows(split).take(points, mode="clip").tolist()
            yield self.transcripts(
                f"Selected transcripts: {len(rows):,}",
                cell,
                lambda cell: (rows, self.verdicts(cell.result, rows)),
                source=source,
                kind="figure",
                span=FULL,
            )
        elif cell.done:
            hint = "Click a point, or drag a box, to follow it through all four and read its text."
            yield prose("hint", tag("p", hint, class_="soft"))
