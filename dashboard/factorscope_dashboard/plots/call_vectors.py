"""EFR's stages on a corpus whose calls may lack labels, or a test set."""

from dataclasses import replace

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.text.transcripts import NO_LABEL, Transcripts
from factorscope_dashboard.plots.efr_stages import efr_plot
from factorscope_dashboard.plots.notes import Plot, annotated, notes_of

MOST_UNLABELLED = 2000


def plotted_rows(corpus: Transcripts, split: str) -> Array:
    """A side's labelled rows. "all" has unlabelled ones too: first, so that they lie beneath."""
    if split != "all":
        return corpus.rows(split)
    others = np.flatnonzero(corpus.labels == NO_LABEL)
    sample = others[:: len(others) // MOST_UNLABELLED + 1]
    return np.concatenate([sample, np.flatnonzero(corpus.labels != NO_LABEL)])


def call_vectors_plot(
    corpus: Transcripts,
    places: Array,
    split: str | None = None,
    yours: Array | None = None,
    *,
    narrowest: bool = False,
) -> Plot:
    """Of a side, or of "all". By default, of test if there is one."""
    split = split or ("test" if len(corpus.rows("test")) else "all")
    if split != "all":
        return efr_plot(corpus, places, split, yours, narrowest=narrowest)
    rows = plotted_rows(corpus, split)
    others = "unlabelled or rare" if corpus.rare else "unlabelled"
    themes = [*corpus.themes, others] if NO_LABEL in corpus.labels else corpus.themes
    ids, labels = [corpus.ids[row] for row in rows], corpus.labels[rows] % len(themes)
    shown = replace(corpus, ids=ids, themes=themes, labels=labels, split=np.zeros_like(rows))
    plot = efr_plot(shown, places[:, rows], "train", yours, narrowest=narrowest)
    some = f"{len(rows):,} of the" if len(rows) < len(corpus.texts) else "all"
    title = f"EFR, stage by stage, on {some} {len(corpus.texts):,} c-vectors"
    return annotated(plot, **{**vars(notes_of(plot)), "title": title})
