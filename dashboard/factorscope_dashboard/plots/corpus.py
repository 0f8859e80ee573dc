"""A file's first rows, and what was made of it."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from factorscope.corpora.text.transcripts import SPLITS, Transcripts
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
    counts = np.zeros((len(corpus.themes), len(SPLITS)), int)
    np.add.at(counts, (corpus.labels, corpus.split), 1)
    rows = [[theme, *row] for theme, row in zip(corpus.themes, counts.tolist(), strict=True)]
    sizes = ", ".join(f"{n:,} {split}" for split, n in zip(SPLITS, counts.sum(axis=0), strict=True))
    facts = [f"{len(corpus.texts):,} documents on {len(rows)} themes: {sizes}."]
    facts += [f"Stop words: {corpus.language}.", *corpus.notes, corpus.credit]
    report = tag("ul", *(tag("li", fact) for fact in facts if fact))
    return table(
        pd.DataFrame(rows, columns=["theme", *SPLITS]),
        "What was read",
        "Everything is fitted on train, chosen on dev and reported on test.",
        source=corpus.name,
        cells=Cells(["Theme", *SPLITS], rows, "beside"),
        html=report,
    )
