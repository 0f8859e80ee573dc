"""A corpus of spoken takes as feature frames: what every speech source gives the experiment."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.speech.audio import Sound
from factorscope.corpora.speech.front_end import FrontEnd
from factorscope.display import Displayed, frame
from factorscope.runtime.archive import storable
from factorscope.runtime.cache import content_key

if TYPE_CHECKING:
    from pandas import DataFrame


@storable("utterances")
@dataclass(frozen=True, repr=False)
class Utterances(Displayed):
    """Rows run in take order within each speaker and phrase."""

    name: str  # shown on every figure, such as "voices (synthetic)"
    frames: Array  # (all frames, features) float32, utterance after utterance
    offsets: Array  # (utterances + 1,) int64: utterance u is frames[offsets[u]:offsets[u + 1]]
    ids: Array  # (utterances,) str, unique and free of white space, as Kaldi needs
    speakers: Array  # (utterances,) str
    phrases: Array  # (utterances,) str
    groups: Array  # (utterances,) "male" or "female"; "all" where gender is not given
    background: Array  # (utterances,) bool: trains the background models, else is evaluated
    synthetic: bool = False
    credit: str = ""
    notes: list[str] = field(default_factory=list)  # the import report, a sentence each
    front_end: FrontEnd | None = None  # None where the corpus comes as features, with no audio
    # Reads the takes with some ids again, in any order. `load_utterances` sets it.
    sounds: Callable[[Sequence[str]], Iterator[tuple[str, Sound]]] | None = None

    @property
    def key(self) -> str:
        """Names the content in cache keys. It is worked out each time, as arrays can be edited."""
        return content_key("utterances", replace(self, sounds=None))

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, row: int) -> Array:
        """One utterance's (frames, features)."""
        return self.frames[self.offsets[row] : self.offsets[row + 1]]

    def select(self, rows: Array) -> "Utterances":
        """The utterances at some indices, or under a mask."""
        rows = np.arange(len(self))[rows]
        frames, offsets = stack_takes([self.take(row) for row in rows], self.frames.shape[1])
        return replace(
            self,
            frames=frames,
            offsets=offsets,
            ids=self.ids[rows],
            speakers=self.speakers[rows],
            phrases=self.phrases[rows],
            groups=self.groups[rows],
            background=self.background[rows],
        )

    def to_frame(self) -> "DataFrame":
        """A row for each utterance, with the number of its frames."""
        labels = {"id": self.ids, "speaker": self.speakers, "phrase": self.phrases}
        more = {"group": self.groups, "background": self.background}
        return frame(labels | more | {"frames": np.diff(self.offsets)})

    def _headline(self) -> str:
        return (
            f"{self.name}; {len(self):,} takes of {len(set(self.phrases)):,} phrases by "
            f"{len(set(self.speakers)):,} speakers, {self.frames.shape[1]} features a frame"
        )

    def _overview(self) -> "DataFrame":
        return self.to_frame()


def stack_takes(takes: Sequence[Array], features: int | None = None) -> tuple[Array, Array]:
    """The `frames` and `offsets` of some takes. `features` is needed if there may be none."""
    frames = np.concatenate(takes) if takes else np.empty((0, features or 0), np.float32)
    return frames, np.cumsum([0, *map(len, takes)], dtype=np.int64)


def joined(parts: Sequence[Utterances]) -> Utterances:
    """Parts of one corpus, one after another. The first gives the name and the notes."""
    frames, offsets = stack_takes([part.take(row) for part in parts for row in range(len(part))])
    labels: dict[str, Any] = {
        name: np.concatenate([getattr(part, name) for part in parts])
        for name in ("ids", "speakers", "phrases", "groups", "background")
    }
    return replace(parts[0], frames=frames, offsets=offsets, **labels)
