"""The named speech corpora and the options for one's own. Light enough for menus and --help."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

MAX_CHANNEL = 2.0
COLUMN_ROLES = ("path", "speaker", "phrase", "gender", "split")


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


def speech_corpus_name(source: str | Path) -> str | None:
    """The corpus that a source names, or None for a path. A `Path` is always a path."""
    return source if isinstance(source, str) and source in SPEECH_CORPORA else None


@dataclass(frozen=True)
class RecordingOptions:
    """How to read a user's recordings."""

    # A manifest's header for any of COLUMN_ROLES. Others are guessed; "" means no such column.
    columns: Mapping[str, str] = field(default_factory=dict)
    audio_channel: int | None = None  # counted from 1; None takes each file's loudest
    confine: bool = False  # for uploads: refuse any path or link that leaves the source's folder
