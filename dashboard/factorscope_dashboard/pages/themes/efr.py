"""Fig. 2, and the transcripts of the points selected in it."""

from collections.abc import Iterator

from factorscope.corpora.transcripts import SPLITS
from factorscope_dashboard.cards import FULL, Card, prose
from factorscope_dashboard.controls import Choice, Control
from factorscope_dashboard.pages.themes.tab import Tab
from factorscope_dashboard.plots.efr_stages import efr_plot
from factorscope_dashboard.plots.markup import tag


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

    def cards(self) -> Iterator[Card]:
        page, split = self.page, self.page["points"]
        corpus, cell = page.ask_corpus().value, page.ask_cell()
        source, among = self.source(self.ask_cvector()), (corpus and corpus.name, split)
        yield cell.card(
            "efr",
            "EFR, stage by stage",
            lambda cell: efr_plot(corpus, cell.places, split),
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
