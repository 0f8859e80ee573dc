"""The words that go into a plot's file, where no card surrounds it."""

from typing import NamedTuple

from factorscope_dashboard.plots.notes import Plot, notes_of, notes_within
from factorscope_dashboard.plots.plain_text import plain
from factorscope_dashboard.plots.style import Key, legend_of, options_of

COLUMN = 80.0  # mm: a column of a two-column paper
MAKER = "Made by factorscope"  # in a file, it shows that a later run may replace it


def is_synthetic(source: str) -> bool:
    return "synthetic" in source.lower()


class Caption(NamedTuple):
    title: str
    reading: str
    remarks: str  # the numbers or the verdict under it
    source: str
    keys: list[Key]

    def foot(self, titled: bool) -> str:
        """A paper gives the source in its own caption, but synthetic data is always marked."""
        mark = "Synthetic data" if is_synthetic(self.source) else ""
        source = self.source if titled else mark
        return "\n".join(filter(None, [self.remarks, source]))

    def paragraph(self) -> str:
        parts = (self.title, self.reading, self.remarks, self.source)
        return " ".join(f"{part.removesuffix('.')}." for part in parts if part)


def caption_of(plot: Plot, source: str = "") -> Caption:
    """A plot that was composed of ours keeps their sources and legends."""
    own, parts = notes_of(plot), notes_within(plot)
    sources = [part.source for part in parts]
    if is_synthetic(source):
        sources = [source]
    elif source:  # it replaces the parts' sources, but must not hide a synthetic one
        sources = [source, *filter(is_synthetic, sources)]
    keys = [key for part in parts for key in part.legend or ()]
    keys += legend_of(plot) if own.legend is None else own.legend
    title = own.title or (parts[0].title if len(parts) == 1 else "")
    if (given := options_of(plot).get("title")) not in (None, own.heading()):
        title = given  # by `.opts(title=...)`
    source = "; ".join(filter(None, dict.fromkeys(sources)))
    return Caption(title, own.reading, plain(own.html), source, list(dict.fromkeys(keys)))
