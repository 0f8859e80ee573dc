"""A corpus of spoken takes as feature frames: what every speech source gives the experiment."""

from dataclasses import dataclass, field

from factorscope.arrays import Array
from factorscope.runtime.archive import storable


@storable("utterances")
@dataclass(frozen=True)
class Utterances:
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
