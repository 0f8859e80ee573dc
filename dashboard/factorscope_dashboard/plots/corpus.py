"""A file's first rows, and what was made of it."""

from typing import TYPE_CHECKING

import pandas as pd

from factorscope.corpora.text.transcripts import Transcripts
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.notes import Cells, Notes, Plot, table

if TYPE_CHECKING:
    from factorscope.corpora.text.transcript_files import Preview

_COLUMNS, _CHARACTERS = 12, 200  # of a preview


def first_rows(preview: "Preview") -> pd.DataFrame:
    rows = ([cell[:_CHARACTERS] for cell in row[:_COLUMNS]] for row in preview.rows)
    columns = [name[:_CHARACTERS] for name in preview.columns[:_COLUMNS]]
    return pd.DataFrame(rows, columns=columns).fillna("")


def preview_notes(preview: "Preview", question: str = "") -> Notes:
    reading = "Columns with the usual names are found by themselves. Choose the others above."
    if len(preview.columns) > _COLUMNS:
        reading += f" The table shows {_COLUMNS} of {len(preview.columns):,}; the menus hold all."
    return Notes(question or "The first rows", reading)


def corpus_plot(corpus: Transcripts) -> Plot:
    """The import report, beside each theme's documents on each side."""
    counts = corpus.counts()
    themes = f" on {len(corpus.themes)} themes" if corpus.themes else ""
    sizes = {name: sum(column) for name, column in counts.items()}
    sizes["on rare themes"] = sum(map(len, corpus.rare.values()))
    sizes["unlabelled"] = len(corpus.rows("unlabelled"))
    parts = ", ".join(f"{size:,} {name}" for name, size in sizes.items() if size)
    facts = [f"{len(corpus.texts):,} documents{themes}: {parts}."]
    facts += [f"Stop words: {corpus.language}.", *corpus.notes, corpus.credit]
    rows = list(zip(corpus.themes, *counts.values(), strict=True))
    return table(
        pd.DataFrame(rows, columns=["theme", *counts]),
        "What was read",
        corpus.protocol.sentence,
        source=corpus.name,
        cells=Cells(["Theme", *counts], rows, "beside") if rows else None,
        html=tag("ul", *(tag("li", fact) for fact in facts if fact)),
    )
