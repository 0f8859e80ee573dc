"""A split corpus of transcripts: what every text source gives the experiment."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from factorscope.arrays import Array
from factorscope.display import Displayed, frame
from factorscope.errors import InputError
from factorscope.runtime.archive import storable

if TYPE_CHECKING:
    from pandas import DataFrame

SPLITS = ("train", "dev", "test")
NO_LABEL = -1


class Protocol(NamedTuple):
    """How systems are judged, in the words that tables and captions use."""

    name: str
    dev: str  # what chooses
    test: str  # what is reported
    sentence: str

    @property
    def columns(self) -> dict[str, str]:
        """The name of each split whose figures are its own."""
        if self.dev != self.test:
            return {"dev": self.dev, "test": self.test}
        return {"test": self.test} if self.test else {}


HELD_OUT = Protocol(
    "held-out", "dev", "test", "Everything is fitted on train, chosen on dev and reported on test."
)
FOLDS_AND_TEST = Protocol(
    "cross-validation and test",
    "cross-validation",
    "test",
    "Labels are few, so cross-validation on train makes every choice; the file's own test is "
    "reported.",
)
FOLDS_ONLY = Protocol(
    "cross-validation",
    "cross-validation",
    "cross-validation",
    "Labels are few, so nested cross-validation chooses and reports. What judges a call has read "
    "its text, and never its label.",
)
UNJUDGED = Protocol(
    "none", "", "", "Accuracy needs labels: two calls or more of each of two themes or more."
)
PROTOCOLS = {one.name: one for one in (HELD_OUT, FOLDS_AND_TEST, FOLDS_ONLY, UNJUDGED)}


def judged_rows(labels: Array, split: Array, protocol: Protocol, side: str) -> Array:
    """A side's labelled rows: train's, where cross-validation stands in for it."""
    if side != "train" and getattr(protocol, side) == "cross-validation":
        side = "train"
    return np.flatnonzero((split == SPLITS.index(side)) & (labels != NO_LABEL))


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
    # Whose turns the texts are, if not everyone's.
    turns_of: list[str] = field(default_factory=list)

    def rows(self, split: str) -> Array:
        """The labelled documents of "train", "dev" or "test", or the "unlabelled" ones."""
        if split == "unlabelled":
            rare = [row for rows in self.rare.values() for row in rows]
            return np.setdiff1d(np.flatnonzero(self.labels == NO_LABEL), rare)
        return judged_rows(self.labels, self.split, HELD_OUT, split)

    @property
    def protocol(self) -> Protocol:
        if not self.themes:
            return UNJUDGED
        if self.folds is None:
            return HELD_OUT
        return FOLDS_AND_TEST if len(self.rows("test")) else FOLDS_ONLY

    def judged(self, split: str) -> Array:
        """The rows behind the figures for "dev" or "test", whatever the protocol."""
        return judged_rows(self.labels, self.split, self.protocol, split)

    def counts(self) -> dict[str, list[int]]:
        """Each theme's documents, by the sides that have any. A lone side is "labelled"."""
        counts = {
            side: np.bincount(self.labels[rows], minlength=len(self.themes)).tolist()
            for side in SPLITS
            if len(rows := self.rows(side))
        }
        return {"labelled": counts["train"]} if len(counts) == 1 else counts

    def sizes(self) -> str:
        """Such as "8 themes, 600 / 200 / 200 train / dev / test documents, 50 unlabelled"."""
        sides = self.counts()
        counts, names = " / ".join(str(sum(side)) for side in sides.values()), " / ".join(sides)
        parts = [f"{len(self.themes)} themes, {counts} {names} documents"] if sides else []
        if rare := sum(map(len, self.rare.values())):
            parts.append(f"{rare} on rare themes")
        if unlabelled := len(self.rows("unlabelled")):
            parts.append(f"{unlabelled} unlabelled")
        return ", ".join(parts)

    def require_labels(self) -> None:
        if not self.themes:
            raise InputError(f"{self.name} has too few labels for this. {UNJUDGED.sentence}")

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
        """A row for each document, with a theme or without. `load_transcripts` reads it back."""
        themes = [name or None for name in self.theme_names()]
        splits = [SPLITS[n] for n in self.split]
        return frame({"id": self.ids, "text": self.texts, "theme": themes, "split": splits})

    def _headline(self) -> str:
        return f"{self.name}; {self.sizes()}"

    def _overview(self) -> "DataFrame | None":
        return frame({"theme": self.themes, **self.counts()}) if self.themes else None


def number_themes(names: Sequence[str]) -> tuple[list[str], Array]:
    """The distinct names, sorted, and each document's index into them. "" is NO_LABEL."""
    themes = sorted(set(names) - {""})
    index = {"": NO_LABEL} | {theme: number for number, theme in enumerate(themes)}
    return themes, np.array([index[name] for name in names], dtype=np.int64)
