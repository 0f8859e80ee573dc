"""The named speech corpora and the options for one's own. Light enough for menus and --help."""

from collections.abc import Mapping
from dataclasses import dataclass, field

MAX_CHANNEL = 2.0
COLUMN_ROLES = ("path", "speaker", "phrase", "gender", "split")
TIME_ROLES = ("start", "end")
TIME_UNITS = ("seconds", "milliseconds", "samples")


@dataclass(frozen=True)
class SpeechCorpus:
    description: str
    default_channel: float
    synthetic: bool
    has_audio: bool


SPEECH_CORPORA = {
    "voices": SpeechCorpus(
        "Synthetic: 48 voices say 4 pass-phrases 9 times each",
        default_channel=0.5,
        synthetic=True,
        has_audio=True,
    ),
    "spoken-arabic-digit": SpeechCorpus(
        "88 people say 10 Arabic digits 10 times each; cepstra only, no audio",
        default_channel=0.0,
        synthetic=False,
        has_audio=False,
    ),
}


def speech_corpus_name(source: object) -> str | None:
    """The corpus that a source names, or None for a path. A `Path` is always a path."""
    return source if isinstance(source, str) and source in SPEECH_CORPORA else None


@dataclass(frozen=True)
class RecordingOptions:
    """How to read a user's recordings."""

    # A manifest's header or number for any of the roles above; "" means no such column.
    columns: Mapping[str, str] = field(default_factory=dict)
    audio_channel: int | None = None  # counted from 1; None takes each file's loudest
    confine: bool = False  # for uploads: refuse any path or link that leaves the source's folder
    encoding: str | None = None  # of lists that are not UTF-8; None guesses, and reports the guess
    time_unit: str | None = None  # of a manifest's start and end; None goes by its header
    header: bool | None = None  # whether a manifest has one; None lets its first rows decide
