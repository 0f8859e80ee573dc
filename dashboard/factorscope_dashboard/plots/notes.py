"""What goes with a HoloViews plot besides its data: a caption, a CSV, and frames for a slider."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any, NamedTuple

import holoviews as hv
import pandas as pd
from markupsafe import Markup

from factorscope_dashboard.plots.frames import Frames
from factorscope_dashboard.plots.markup import html_table
from factorscope_dashboard.plots.notebook import load_in_notebook
from factorscope_dashboard.plots.style import EXTENT, GUIDE, Key, axis_options, legend_of, panels

Plot = Any  # an hv.Element, Overlay or Layout; HoloViews has no annotations
_STYLE_COLUMNS = ["colour", "marker"]


class Cells(NamedTuple):
    """A table as it is read, on a page and in LaTeX. A cell is text, or our own `Markup`."""

    header: Sequence[object]
    rows: Sequence[Sequence[object]]
    kind: str = ""  # its CSS classes


@dataclass(frozen=True)
class Notes:
    title: str = ""
    reading: str = ""  # a sentence or two on how to read it
    hint: str = ""  # what can be clicked; only a live page shows it
    source: str = ""  # the corpus's name, where the plot knows it
    cells: Cells | None = None  # a table, under any figure
    html: Markup = field(default_factory=Markup)  # under those
    legend: Sequence[Key] | None = None  # where the elements' labels do not give it
    csv: Callable[[], pd.DataFrame] | None = None  # where the elements' data does not give it
    frames: Sequence[Frames] = ()

    def heading(self) -> str:
        """HoloViews formats a title, so a brace in a file's name must be doubled."""
        words = " · ".join(filter(None, [self.title, self.source]))
        return words.replace("{", "{{").replace("}", "}}")

    def body(self) -> Markup:
        return (html_table(*self.cells) if self.cells else Markup()) + self.html


def _load_printing() -> None:
    """So that `hv.save` and `hv.render` draw our plots well with matplotlib."""
    import_module("factorscope_dashboard.plots.printing.sheets")


hv.extension.register_backend_callback("matplotlib", _load_printing)


def annotated(plot: Plot, title: str, reading: str = "", **notes: Any) -> Plot:
    """Give `plot` its `Notes`. Shown alone, it is headed by its title and source."""
    load_in_notebook()
    if "matplotlib" in hv.Store.renderers:  # it was loaded before this module
        _load_printing()
    plot.notes = Notes(title, reading, **notes)
    for panel in panels(plot)[:1]:  # `plot * other` and `plot + other` keep only the elements
        panel.traverse(specs=[hv.Element])[0].part_of = plot.notes
    return plot.opts(title=plot.notes.heading(), backend="bokeh")


def table(
    data: Mapping[str, Iterable[Any]] | pd.DataFrame, title: str, reading: str = "", **notes: Any
) -> Plot:
    """An `hv.Table` of the plain values. Its `cells` are those values as a reader sees them."""
    return annotated(hv.Table(pd.DataFrame(data)), title, reading, **notes)


def source_of(results: Iterable[object]) -> str:
    """The corpora of those among `results` that know theirs."""
    return "; ".join(filter(None, dict.fromkeys(getattr(one, "corpus", "") for one in results)))


def notes_of(plot: Plot) -> Notes:
    """Its own, or plain ones for a plot that was composed or made elsewhere."""
    if isinstance(plot, Notes):
        return plot
    notes: Notes | None = vars(plot).get("notes")
    if notes is None:
        title = "" if isinstance(plot, hv.Layout) else axis_options(plot).get("title", "")
        notes = Notes(title.replace("{{", "{").replace("}}", "}"))
    elif notes.legend is None:
        notes = replace(notes, legend=legend_of(plot))
    if isinstance(plot, hv.Table) and not notes.cells and not notes.html:
        frame = plot.dframe()
        notes = replace(notes, cells=Cells(list(frame), frame.to_numpy(object).tolist()))
    return notes


def notes_within(plot: Plot) -> list[Notes]:
    """Those of each of our plots from which this one was composed."""
    parts = (vars(part) for part in plot.traverse(specs=[hv.Element]))
    return [notes for part in parts if (notes := part.get("part_of") or part.get("notes"))]


def to_frame(plot: Plot) -> pd.DataFrame:
    """All the data that a plot shows. The column `series` tells a figure's elements apart."""
    if csv := notes_of(plot).csv:
        return csv()
    if isinstance(plot, hv.Table):
        return plot.dframe()
    parts = [
        element.dframe()
        .drop(columns=_STYLE_COLUMNS, errors="ignore")
        .assign(series=element.label or element.group.lower())
        for panel in panels(plot)
        for element in panel.traverse(specs=[hv.Element])
        if not element.group.startswith((GUIDE, EXTENT))
    ]
    frame = pd.concat(parts, ignore_index=True)
    return frame[["series", *frame.columns.drop("series")]]
