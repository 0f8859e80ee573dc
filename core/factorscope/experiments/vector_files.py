"""c-vectors and i-vectors for other programs: labelled rows, as CSV or npz."""

import zipfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.files.tables import write_csv
from factorscope.runtime.archive import replacing, replacing_text
from factorscope.runtime.outputs import Output, text_output


class LabelledVectors(NamedTuple):
    labels: dict[str, Array]  # a column of text for each name
    vectors: Array  # (rows, size)
    letter: str  # the CSV calls the dimensions i1, i2, ... or c1, c2, ...

    def write_csv(self, file: TextIO) -> None:
        dimensions = (f"{self.letter}{n}" for n in range(1, self.vectors.shape[1] + 1))
        columns = [*(column.tolist() for column in self.labels.values()), *self.vectors.T.tolist()]
        write_csv(file, [*self.labels, *dimensions], zip(*columns, strict=True))

    def write_npz(self, file: BinaryIO) -> None:
        labels = {name: column.astype(str) for name, column in self.labels.items()}
        np.savez(file, allow_pickle=False, vectors=self.vectors, **labels)

    def save(self, path: Path, *, force: bool = False) -> None:
        """As npz if the path ends so, else as CSV."""
        vectors_output(path).check(force)
        if path.suffix.lower() == ".npz":
            with replacing(path) as file:
                self.write_npz(file)
        else:
            with replacing_text(path) as text:
                self.write_csv(text)


def vectors_output(path: Path) -> Output:
    what = "a file of vectors that factorscope wrote"

    def objection(path: Path) -> str:
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as zipped:
            if {"vectors.npy", "id.npy", "corpus.npy"} <= {*zipped.namelist()}:
                return ""
        return f"is not {what}"

    if path.suffix.lower() == ".npz":
        return Output(path, objection)
    return text_output(path, what, r"id,.*,corpus,[ci]1\b")
