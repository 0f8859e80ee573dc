"""A split corpus of transcripts: what every text source gives the experiment."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from factorscope.arrays import Array
from factorscope.display import Displayed, frame
from factorscope.runtime.archive import storable

if TYPE_CHECKING:
    from pandas import DataFrame

SPLITS = ("train", "dev", "test")
NO_LABEL = -1


@storable("transcripts")
@dataclass(frozen=True, repr=False)
class Transcripts(Displayed):
    name: str  # shown on every figure, such as "transit (synthetic), simulated WER 50%"
    ids: list[str]
    texts: list[str]  # as the recogniser gave them
    themes: list[str]  # the names of the themes that can be evaluated, sorted
    labels: Array  # (documents,) indices into `themes`, or NO_LABEL
    split: Array  # (documents,) indices into SPLITS; unlabelled documents have a side too
    language: str  # ISO 639-1 code of the stop list, or "none"
    synthetic: bool = False
    clean_texts: list[str] | None = None  # what was really said, where `texts` has errors
    wer: float | None = None  # measured against `clean_texts`
    credit: str = ""
    notes: list[str] = field(default_factory=list)  # the import report, a sentence each
    # Themes too rare to evaluate, with their rows, which have NO_LABEL in `labels`.
    rare: dict[str, list[int]] = field(default_factory=dict)
    drawn: tuple[str, ...] = ()  # which of "dev" and "test" we drew; a saved model learns them too
    folds: Array | None = None  # (documents,) the train rows' folds, where labels are few

    def rows(self, split: str) -> Array:
        """The labelled documents of "train", "dev" or "test", or the "unlabelled" ones."""
        if split == "unlabelled":
            rare = [row for rows in self.rare.values() for row in rows]
            return np.setdiff1d(np.flatnonzero(self.labels == NO_LABEL), rare)
        return np.flatnonzero((self.split == SPLITS.index(split)) & (self.labels != NO_LABEL))

    @property
    def fitted(self) -> Array:
        """The rows whose texts may be learnt from: train's side, with a label or without."""
        return np.flatnonzero(self.split == 0)

    def theme_names(self) -> list[str]:
        """Each document's theme, rare ones included; "" where it has none."""
        names = ["" if label == NO_LABEL else self.themes[label] for label in self.labels.tolist()]
        for theme, rows in self.rare.items():
            for row in rows:
                names[row] = theme
        return names

    def for_model(self) -> "Transcripts":
        """What a saved model learns: rare themes too, and the sides that we drew as train."""
        split = np.where(np.isin(self.split, [SPLITS.index(s) for s in self.drawn]), 0, self.split)
        names = self.theme_names()
        known = {names[row] for row in np.flatnonzero(split == 0)}
        themes, labels = number_themes([name if name in known else "" for name in names])
        return replace(self, themes=themes, labels=labels, split=split, rare={}, drawn=())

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
    """The distinct names, sorted, and each document's index into them. "" is NO_LABEL."""
    themes = sorted(set(names) - {""})
    index = {"": NO_LABEL} | {theme: number for number, theme in enumerate(themes)}
    return themes, np.array([index[name] for name in names], dtype=np.int64)
