"""Our HTML as words, for LaTeX and for images."""

from collections.abc import Sequence
from html.parser import HTMLParser
from itertools import groupby

from markupsafe import escape_silent

from factorscope_dashboard.plots.notes import Cells

Runs = list[tuple[str, bool]]  # pieces of text, and whether each is bold

_BLOCKS = {"p", "div", "li", "tr", "td", "th", "br"}
_SCREEN_ONLY = {"about", "presets", "turns", "takes"}  # classes


def _gap(tag: str) -> str:
    return " " if tag in _BLOCKS else ""


class _Words(HTMLParser):
    def __init__(self, html: object) -> None:
        super().__init__()
        self.letters: list[tuple[str, bool]] = []
        self._open: list[str] = []
        self.feed(str(escape_silent(html)))
        self.close()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        hidden = _SCREEN_ONLY.intersection((dict(attrs).get("class") or "").split())
        self._open.append("hidden" if hidden else tag)
        self.handle_data(" (" if tag == "small" else _gap(tag))

    def handle_endtag(self, tag: str) -> None:
        self.handle_data(")" if tag == "small" else _gap(tag))
        self._open.pop()

    def handle_data(self, data: str) -> None:
        if "hidden" not in self._open:
            for letter in data:
                if letter.isprintable() and letter != " ":
                    self.letters.append((letter, "b" in self._open))
                elif self.letters and self.letters[-1][0] != " ":
                    self.letters.append((" ", "b" in self._open))


def runs_of(html: object) -> Runs:
    """`<small>` goes in parentheses, and descriptions are left out."""
    letters = _Words(html).letters
    if letters and letters[-1][0] == " ":
        letters.pop()
    pieces = groupby(letters, key=lambda letter: letter[1])
    return [("".join(letter for letter, _ in piece), bold) for bold, piece in pieces]


def plain(html: object) -> str:
    return "".join(text for text, _ in runs_of(html))


def printed_cells(cells: Cells) -> tuple[list[list[Runs]], str]:
    """The header and rows without any column of bars, and each column's alignment, l or r."""
    words, width = "words" in cells.kind.split(), len(cells.header)
    rows = ([*row, *[""] * width][:width] for row in cells.rows)
    columns = [
        [[(plain(heading), False)], *_column(column, words)]
        for heading, *column in zip(cells.header, *rows, strict=True)
        if not any('class="track"' in str(escape_silent(cell)) for cell in column)
    ]
    alignment = "l" + ("l" if words else "r") * (len(columns) - 1)
    return [list(row) for row in zip(*columns, strict=True)], alignment


def _column(cells: Sequence[object], words: bool) -> list[Runs]:
    """Drops the bold if every cell starts with it, unless the table is one of `words`."""
    column = [runs_of(cell) for cell in cells]
    if words or not all(runs[0][1] for runs in column if runs):
        return column
    return [[("".join(text for text, _ in runs), False)] for runs in column]
