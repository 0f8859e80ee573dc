"""How corpora, results and models show themselves at a prompt and in a notebook."""

from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame

SHOWN_ROWS = 12


def frame(columns: Any) -> "DataFrame":
    """pandas is slow to import, and few runs need it."""
    from pandas import DataFrame

    return DataFrame(columns)


def shortened(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


class Displayed:
    """A subclass gives a headline, and perhaps a small table. A dataclass needs `repr=False`."""

    def _headline(self) -> str:
        raise NotImplementedError

    def _overview(self) -> "DataFrame | None":
        return None

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._headline()}>"

    def _repr_html_(self) -> str:
        html = f"<p><b>{type(self).__name__}</b>: {escape(self._headline())}</p>"
        if (table := self._overview()) is not None:
            shown = table.head(SHOWN_ROWS).map(lambda v: shortened(v) if isinstance(v, str) else v)
            html += shown.to_html(index=False, border=0, float_format="{:.4g}".format, na_rep="")
            if len(table) > SHOWN_ROWS:
                html += f"<p>The first {SHOWN_ROWS} of {len(table):,} rows.</p>"
        # Jupyter would set a user's "$5 or $6" as maths.
        return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'
