"""A sheet of a given width, with a title above what is drawn, and a legend and notes below."""

import io
import textwrap
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from factorscope_dashboard.plots.printing.options import MARKERS
from factorscope_dashboard.plots.style import Key

FONT = "DejaVu Sans"  # matplotlib ships it
GAP = 0.04  # inches
_SETTINGS: Any = {
    "font.size": 7,
    "axes.titlesize": 7,
    "axes.linewidth": 0.5,
    "axes.labelpad": 2,
    "axes.formatter.useoffset": False,
    "grid.linewidth": 0.3,
    "grid.color": "#dfe3e9",
    "figure.dpi": 300,
    "text.parse_math": False,  # a $ in a user's label is a $
    "pdf.fonttype": 42,  # TrueType: journals refuse Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "factorscope",
}
_MOST_PIXELS = 30e6
_one_at_a_time = threading.RLock()  # matplotlib's settings are global


@contextmanager
def print_settings(text: str) -> Iterator[None]:
    """With fonts for all of `text`, as far as this machine has them."""
    with _one_at_a_time, mpl.rc_context():
        mpl.rcdefaults()
        fonts = dict.fromkeys([FONT, *filter(None, map(_font_with, sorted(set(text))))])
        mpl.rcParams.update(_SETTINGS | {"font.family": list(fonts)})
        yield


@cache
def _installed_fonts() -> list[tuple[str, frozenset[int]]]:
    """Each regular font's path and code points. matplotlib's cached list misses newer fonts."""
    fonts = []
    for path in sorted(font_manager.findSystemFonts(), key=lambda path: ("Sans" not in path, path)):
        with suppress(OSError, RuntimeError, NotImplementedError):  # broken, or a bitmap
            if (font := FT2Font(path)).style_name in ("Regular", "Book", "Medium"):
                fonts.append((path, frozenset(font.get_charmap())))
    return fonts


@cache
def _font_with(letter: str) -> str | None:
    usual = font_manager.get_font(font_manager.findfont(FONT))
    if usual.get_char_index(ord(letter)) or not letter.isprintable():
        return None
    return next((_family(path) for path, has in _installed_fonts() if ord(letter) in has), None)


@cache
def _family(path: str) -> str | None:
    with suppress(NotImplementedError):  # a font of bitmaps, as for emoji
        font_manager.fontManager.addfont(path)
        return FT2Font(path).family_name
    return None


def new_sheet() -> Figure:
    sheet = Figure()
    FigureCanvasAgg(sheet)  # attaches itself, so that text can be measured
    return sheet


def inches(artist: Any) -> tuple[float, float]:
    width, height = artist.get_window_extent().size / artist.figure.dpi
    return width, height


def wrap(text: Text, width: float) -> Text:
    """Also within a word, as a file's name or Chinese needs."""
    whole = text.get_text()
    letters = len(whole)
    while (now := inches(text)[0]) > width and letters > 1:
        letters = max(1, min(letters - 1, int(letters * width / now)))
        text.set_text("\n".join(textwrap.fill(line, letters) for line in whole.splitlines()))
    return text


def finish(
    sheet: Figure, size: tuple[float, float], title: str, keys: Sequence[Key], foot: str
) -> tuple[float, float]:
    """Size the sheet around a drawing of `size` inches. Gives the drawing's bottom and height, as
    shares of the sheet's height."""
    width, height = size
    bottom = GAP

    def write(words: str, y: float, **style: Any) -> float:
        text = sheet.text(GAP, y, words, va="bottom", transform=sheet.dpi_scale_trans, **style)
        return inches(wrap(text, width - 3 * GAP))[1] + GAP if words else 0

    bottom += write(foot, bottom, size=5.5, color="#444444")
    if keys:
        bottom += _legend(sheet, keys, width, bottom) + GAP
    whole = bottom + height + GAP + write(title, bottom + height + GAP, weight="bold")
    sheet.set_size_inches(width, whole)
    return bottom / whole, height / whole


def _legend(sheet: Figure, keys: Sequence[Key], width: float, bottom: float) -> float:
    """In as many columns as fit. Gives its height."""
    style = {"size": 6 if len(keys) < 16 else 5}
    probes = [wrap(sheet.text(0, 0, key.label, fontdict=style), width - 0.4) for key in keys]
    widths = [inches(probe)[0] + 2.9 * style["size"] / 72 for probe in probes]
    for probe in probes:
        probe.remove()
    columns = max(1, int((width - GAP) / max(widths)))
    legend = sheet.legend(
        [_handle(key) for key in keys],
        [probe.get_text() for probe in probes],
        ncols=len(keys) if sum(widths) < width else columns,
        loc="lower center",
        bbox_to_anchor=(width / 2, bottom),
        bbox_transform=sheet.dpi_scale_trans,
        fontsize=style["size"],
        frameon=False,
        borderpad=0,
        borderaxespad=0,
        handlelength=1.5,
        handletextpad=0.4,
        columnspacing=1,
        labelspacing=0.3,
    )
    legend.set_in_layout(False)
    return inches(legend)[1]


def _handle(key: Key) -> Any:
    if key.mark == "band":
        return Patch(color=key.colour, alpha=0.3, linewidth=0)
    if key.mark in ("line", "dashed"):
        return Line2D([], [], color=key.colour, lw=1, ls="-" if key.mark == "line" else "--")
    fill = "none" if key.mark in ("ring", "star") else key.colour
    marker = MARKERS.get(key.mark, "o")
    return Line2D([], [], color=key.colour, ls="", marker=marker, ms=4, mfc=fill, mew=0.7)


def sheet_file(sheet: Figure, suffix: str, title: str, maker: str) -> bytes:
    """Without a date, so that the same plot gives the same bytes."""
    about = {"png": {"Software": maker}, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
    metadata = {"Title": title, "Creator": maker, **about[suffix]}  # type: ignore[dict-item]
    dpi = min(600, (_MOST_PIXELS / sheet.get_size_inches().prod()) ** 0.5)
    file = io.BytesIO()
    sheet.savefig(file, format=suffix, dpi=dpi, metadata=metadata)
    return file.getvalue()
