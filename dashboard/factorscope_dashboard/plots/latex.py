"""Tables as LaTeX, for the packages booktabs and graphicx."""

import re

from factorscope_dashboard.plots.notes import Cells
from factorscope_dashboard.plots.plain_text import Runs, printed_cells

_MATHS = {"α": r"\alpha", "λ": r"\lambda", "★": r"\star", "−": "-", "≤": r"\leq", "≥": r"\geq"}
_MATHS |= {"≈": r"\approx", "∞": r"\infty", "₁": "{}_1", "₂": "{}_2", "ỹ": r"\tilde{y}"}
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
_SPECIAL = re.compile(r"(?<![^\W\d_])[αλỹ](?![^\W\d_₁₂])|-(?=[-–])|[^-αλỹ]")
_TABLE = r"""\begin{table}
\centering\small
\caption{%s}
\smallskip
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
\begin{tabular}{@{}%s@{}}
\toprule
%s
\midrule
%s
\bottomrule
\end{tabular}}
\end{table}
"""


def escaped(text: str) -> str:
    return _SPECIAL.sub(lambda found: _ESCAPES.get(found[0], found[0]), re.sub(r"\s+", " ", text))


def _cell(runs: Runs) -> str:
    return "".join(f"\\textbf{{{escaped(text)}}}" if bold else escaped(text) for text, bold in runs)


def latex_table(cells: Cells, caption: str) -> str:
    """A float that shrinks, if it must, to the width of its column."""
    rows, alignment = printed_cells(cells)
    columns = list(alignment)
    if any(sum(len(text) for text, _ in row[-1]) > 40 for row in rows):
        columns[-1] = r"p{0.6\linewidth}"
    header, *body = (" & ".join(map(_cell, row)) + r" \\" for row in rows)
    return _TABLE % (escaped(caption), "".join(columns), header, "\n".join(body))
