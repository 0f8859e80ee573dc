"""c-vectors for other programs."""

from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.tables import write_csv
from factorscope.corpora.transcripts import SPLITS, Transcripts
from factorscope.runtime.archive import replacing, replacing_text


def _columns(corpus: Transcripts) -> dict[str, Array]:
    return {
        "id": np.array(corpus.ids),
        "split": np.array(SPLITS)[corpus.split],
        "theme": np.array(corpus.themes)[corpus.labels],
        "corpus": np.full(len(corpus.ids), corpus.name),  # so that synthetic data stays marked
    }


def write_cvectors_csv(file: TextIO, corpus: Transcripts, vectors: Array) -> None:
    columns = _columns(corpus)
    header = [*columns, *(f"c{number}" for number in range(1, vectors.shape[1] + 1))]
    rows = zip(*(column.tolist() for column in columns.values()), *vectors.T.tolist(), strict=True)
    write_csv(file, header, rows)


def write_cvectors_npz(file: BinaryIO, corpus: Transcripts, vectors: Array) -> None:
    np.savez(file, allow_pickle=False, vectors=vectors, **_columns(corpus))


def export_cvectors(path: Path, corpus: Transcripts, vectors: Array) -> None:
    """As npz if the path ends so, else as CSV."""
    if path.suffix.lower() == ".npz":
        with replacing(path) as file:
            write_cvectors_npz(file, corpus, vectors)
    else:
        with replacing_text(path) as text:
            write_cvectors_csv(text, corpus, vectors)
