"""A labelled, split corpus of transcripts: what every text source gives the experiment."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from factorscope.arrays import Array
from factorscope.runtime.archive import storable

SPLITS = ("train", "dev", "test")


@storable("transcripts")
@dataclass(frozen=True)
class Transcripts:
    name: str  # shown on every figure, such as "transit (synthetic), simulated WER 50%"
    ids: list[str]
    texts: list[str]  # as the recogniser gave them
    themes: list[str]  # the distinct theme names, sorted
    labels: Array  # (documents,) indices into `themes`
    split: Array  # (documents,) indices into SPLITS
    language: str  # ISO 639-1 code of the stop list, or "none"
    synthetic: bool = False
    clean_texts: list[str] | None = None  # what was really said, where `texts` has errors
    wer: float | None = None  # measured against `clean_texts`
    credit: str = ""
    notes: list[str] = field(default_factory=list)  # the import report, a sentence each

    def rows(self, split: str) -> Array:
        """Indices of the documents in "train", "dev" or "test"."""
        rows: Array = (self.split == SPLITS.index(split)).nonzero()[0]
        return rows


def number_themes(names: Sequence[str]) -> tuple[list[str], Array]:
    """The distinct names, sorted, and each document's index into them."""
    themes = sorted(set(names))
    index = {theme: number for number, theme in enumerate(themes)}
    return themes, np.array([index[name] for name in names], dtype=np.int64)
