"""Tables as LaTeX, for the packages booktabs and graphicx."""

import re
import textwrap

from factorscope_dashboard.plots.notes import Cells
from factorscope_dashboard.plots.plain_text import Runs, printed_cells

_HEADING, _LONG, _WIDE = 9, 40, 80  # characters: a heading's line, a cell that wraps, a wide table
_MATHS = {"α": r"\alpha", "λ": r"\lambda", "★": r"\star", "−": "-", "≤": r"\leq", "≥": r"\geq"}
_MATHS |= {"≈": r"\approx", "∞": r"\infty", "₁": "{}_1", "₂": "{}_2", "ỹ": r"\tilde{y}"}
_MATHS |= {"✓": r"\surd", "β": r"\beta"}
_ESCAPES = {
    **{symbol: f"${command}$" for symbol, command in _MATHS.items()},
    **{special: f"\\{special}" for special in "#$%&_{}"},
    **{opener: f"{{{opener}}}" for opener in "[*`"},  # after \\ or ! they would be commands
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "–": "--",
    "-": "-{}",
}
# A letter within a word is no symbol, and a lone hyphen makes no dash.
_SPECIAL = re.compile(r"(?<![^\W\d_])[αβλỹ](?![^\W\d_₁₂])|-(?=[-–])|[^-αβλỹ]")
_TABLE = r"""\begin{%(float)s}
\centering\small
\caption{%(caption)s}
\smallskip
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
\begin{tabular}{@{}%(columns)s@{}}
\toprule
%(header)s
\midrule
%(body)s
\bottomrule
\end{tabular}}
\end{%(float)s}
"""


def escaped(text: str) -> str:
    return _SPECIAL.sub(lambda found: _ESCAPES.get(found[0], found[0]), re.sub(r"\s+", " ", text))


def _cell(runs: Runs) -> str:
    return "".join(f"\\textbf{{{escaped(text)}}}" if bold else escaped(text) for text, bold in runs)


def _length(runs: Runs) -> int:
    return sum(len(text) for text, _ in runs)


def _heading(runs: Runs, room: int, side: str) -> str:
    lines = textwrap.wrap("".join(text for text, _ in runs), room, break_long_words=False)
    stacked = r"\\".join(map(escaped, lines))
    return f"\\shortstack[{side}]{{{stacked}}}" if len(lines) > 1 else stacked


def latex_table(cells: Cells, caption: str) -> str:
    """A float that shrinks, if it must, to its column; or to the page, if it is very wide."""
    (header, *rows), alignment = printed_cells(cells)
    widths = [
        max([min(_length(heading), _HEADING), *map(_length, column)])
        for heading, *column in zip(header, *rows, strict=True)
    ]
    headings = (
        _heading(runs, width or 1, side)
        for runs, width, side in zip(header, widths, alignment, strict=True)
    )
    columns = list(alignment)
    if widths[-1] > _LONG:
        columns[-1], widths[-1] = r"p{0.6\linewidth}", _LONG
    return _TABLE % {
        "float": "table*" if sum(widths) + 2 * len(widths) > _WIDE else "table",
        "caption": escaped(caption),
        "columns": "".join(columns),
        "header": " & ".join(headings) + r" \\",
        "body": "\n".join(" & ".join(map(_cell, row)) + r" \\" for row in rows),
    }
