"""A labelled, split corpus of transcripts: what every text source gives the experiment."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from factorscope.arrays import Array
from factorscope.display import Displayed, frame
from factorscope.runtime.archive import storable

if TYPE_CHECKING:
    from pandas import DataFrame

SPLITS = ("train", "dev", "test")


@storable("transcripts")
@dataclass(frozen=True, repr=False)
class Transcripts(Displayed):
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

    def to_frame(self) -> "DataFrame":
        """A row for each document. `load_transcripts` reads it back."""
        themes, splits = [self.themes[n] for n in self.labels], [SPLITS[n] for n in self.split]
        return frame({"id": self.ids, "text": self.texts, "theme": themes, "split": splits})

    def _headline(self) -> str:
        sizes = ", ".join(f"{len(self.rows(split)):,} {split}" for split in SPLITS)
        return f"{self.name}; {len(self.ids):,} documents on {len(self.themes):,} themes ({sizes})"

    def _overview(self) -> "DataFrame":
        counts = {
            split: np.bincount(self.labels[self.rows(split)], minlength=len(self.themes))
            for split in SPLITS
        }
        return frame({"theme": self.themes, **counts})


def number_themes(names: Sequence[str]) -> tuple[list[str], Array]:
    """The distinct names, sorted, and each document's index into them."""
    themes = sorted(set(names))
    index = {theme: number for number, theme in enumerate(themes)}
    return themes, np.array([index[name] for name in names], dtype=np.int64)
