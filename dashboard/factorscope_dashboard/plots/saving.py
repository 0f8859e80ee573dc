"""A plot as a file."""

import io

import holoviews as hv

from factorscope.corpora.files.tables import write_csv
from factorscope_dashboard.plots.notes import Plot, to_frame
from factorscope_dashboard.plots.style import panels


def formats_of(plot: Plot) -> dict[str, str]:
    """The formats that a plot can be saved in, with their suffixes. Mere text has none."""
    return {"CSV": "csv"} if isinstance(plot, hv.Table) or panels(plot) else {}


def file_stem(name: str, source: str) -> str:
    """A CSV has no caption, so a file's name says if its data is synthetic."""
    return f"{name}-synthetic" if "(synthetic)" in source else name


def as_file(plot: Plot, suffix: str, source: str = "") -> bytes:
    frame = to_frame(plot).astype(object)
    rows = frame.where(frame.notna(), "").itertuples(index=False)
    write_csv(text := io.StringIO(newline=""), list(frame), rows)
    return text.getvalue().encode("utf-8-sig")
