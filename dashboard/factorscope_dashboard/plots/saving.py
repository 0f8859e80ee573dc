"""A plot as a file."""

import io
import os
from pathlib import Path

import holoviews as hv
import pandas as pd

from factorscope.corpora.files.tables import write_csv
from factorscope.errors import InputError
from factorscope.runtime.archive import replacing
from factorscope.runtime.outputs import Output
from factorscope_dashboard.plots.captions import COLUMN, MAKER, caption_of, is_synthetic
from factorscope_dashboard.plots.latex import latex_table
from factorscope_dashboard.plots.notes import Plot, notes_of, to_frame
from factorscope_dashboard.plots.style import panels

WIDTHS = (40, 400)  # mm
TEX_HEADER = f"% {MAKER}. Needs booktabs and graphicx; non-Latin text needs XeLaTeX or LuaLaTeX.\n"


def formats_of(plot: Plot) -> dict[str, str]:
    """The formats that a plot can be saved in, with their suffixes. Mere text has none."""
    if not (isinstance(plot, hv.Table) or panels(plot)):
        return {}
    formats = {"PDF": "pdf", "SVG": "svg", "PNG": "png"} if panels(plot) else {}
    if notes_of(plot).cells:
        formats |= {"LaTeX": "tex", "PNG": "png"}
    return formats | {"CSV": "csv"}


def file_stem(name: str, source: str) -> str:
    return f"{name}-synthetic" if is_synthetic(source) else name


def as_file(
    plot: Plot, suffix: str, source: str = "", *, width: float = COLUMN, titled: bool = True
) -> bytes:
    """Safe to call from any thread. `suffix` is one of `formats_of(plot)`."""
    caption = caption_of(plot, source)
    if suffix == "csv":
        return _csv(to_frame(plot).astype(object), caption.source)
    if suffix == "tex" and (cells := notes_of(plot).cells):
        return (TEX_HEADER + latex_table(cells, caption.paragraph())).encode(errors="replace")

    from factorscope_dashboard.plots.printing.sheets import image_file

    return image_file(plot, suffix, caption, width, titled)


def _csv(frame: pd.DataFrame, source: str) -> bytes:
    corpora = frame.loc[:, frame.columns == "corpus"].to_numpy().ravel()
    if is_synthetic(source) and not any(is_synthetic(str(name)) for name in corpora):
        frame.insert(frame.shape[1], "source", source, allow_duplicates=True)
    rows = frame.where(frame.notna(), "").itertuples(index=False)
    text = io.StringIO(newline="")
    write_csv(text, list(frame), rows)
    return text.getvalue().encode("utf-8-sig", errors="replace")


def check_width(width: float) -> None:
    if not WIDTHS[0] <= width <= WIDTHS[1]:
        raise InputError(
            "The width is in millimetres, from {} to {}, not {:g}.".format(*WIDTHS, width)
        )


def plot_output(path: Path, mark: bytes = MAKER.encode(), *, makes_folder: bool = False) -> Output:
    """It may replace a file that has our `mark`."""

    def objection(path: Path) -> str:
        with path.open("rb") as file:
            start = file.read(4096)
            file.seek(max(0, path.stat().st_size - 2**18))  # a PDF names its maker last
            return "" if mark in start + file.read() else "was not made by factorscope"

    return Output(path, objection, makes_folder)


def save_plot(
    plot: Plot,
    path: str | os.PathLike[str],
    *,
    source: str = "",
    width: float = COLUMN,
    titled: bool = True,
    force: bool = False,
) -> None:
    """Write a figure as .pdf, .svg, .png or .csv, or a table as .tex, .png or .csv.

    source  the corpus and settings, written under it; some plots know their corpus already
    width   in millimetres
    titled  False leaves the title and the source to a paper's caption
    force   replace a file that factorscope did not make
    """
    path, suffixes = Path(path), formats_of(plot).values()
    if not suffixes:
        raise InputError(f"save_plot takes a HoloViews figure or table, not {type(plot).__name__}.")
    if (suffix := path.suffix.lower()[1:]) not in suffixes:
        raise InputError(f"This plot can be saved as .{', .'.join(suffixes)}; not as {path.name}.")
    check_width(width)
    content = as_file(plot, suffix, source, width=width, titled=titled)
    # A CSV has no place for MAKER, so an earlier one of ours is recognised by its header.
    mark = content.splitlines()[0] if suffix == "csv" else MAKER.encode()
    plot_output(path, mark).check(force)
    with replacing(path) as file:
        file.write(content)
