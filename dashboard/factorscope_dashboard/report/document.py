"""An experiment's cards, in order: what `factorscope report` and `factorscope figures` write."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from factorscope_dashboard.plots.captions import MAKER, caption_of
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.saving import as_file, file_stem, formats_of
from factorscope_dashboard.report.static import Section, static_page


class Report(NamedTuple):
    title: str
    corpus: str
    summary: str
    sections: Sequence[Section]

    def html(self) -> str:
        header = tag("h1", self.title) + tag("p", self.corpus, class_="corpus")
        header += tag("p", self.summary)
        return static_page(f"{self.corpus} · {self.title}", header, self.sections)

    def files(self, image: str, width: float) -> Iterator[tuple[str, bytes]]:
        """Names and contents: each figure as an `image`, each table as LaTeX, then the captions."""
        captions = [f"{MAKER}. {self.title}: {self.corpus}.", self.summary]
        for card in (card for section in self.sections for card in section.cards):
            plot = card.plot() if card.plot else None
            formats = formats_of(plot).values()
            suffixes = [image] if "pdf" in formats else []  # only figures offer PDF
            if "tex" in formats:
                suffixes.append("tex")
            for suffix in suffixes:
                caption = caption_of(plot, card.source)
                name = f"{file_stem(card.name, caption.source)}.{suffix}"
                captions.append(f"{name}\n{caption.paragraph()}")
                yield name, as_file(plot, suffix, card.source, width=width, titled=False)
        yield "captions.txt", ("\n\n".join(captions) + "\n").encode(errors="replace")
