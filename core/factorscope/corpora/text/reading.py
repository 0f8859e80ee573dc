"""How a user's transcripts are to be read: the options, and the names that need none."""

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from factorscope.errors import InputError

CONVERSATION_NAMES = (
    *("conversation_id", "conv_id", "call_id", "dialogue_id", "dialog_id", "chat_id"),
    "conversation",
)
_ROW_ID_NAMES = ("id", "utterance_id", "utt_id", "document_id", "doc_id", "identifiant")
# The usual names of each role's column, the likeliest first.
USUAL_NAMES = {
    "text": ("text", "transcript", "transcription", "texte", "utterance", "sentence", "message"),
    "label": ("label", "theme", "intent", "category", "catégorie", "topic", "class", "étiquette"),
    "group": ("group", "group_id", "groupe"),
    "id": (*CONVERSATION_NAMES, *_ROW_ID_NAMES),
    "split": ("split", "partition"),
    "turn": ("turn", "turn_number", "turn_index", "turn_id", "tour"),
}
# Of the column that says whose turn a row is. These count only when turns are chosen by it.
SPEAKER_NAMES = (
    *("speaker", "role", "speaker_role", "author_role", "author", "sender", "party"),
    *("participant", "locuteur", "speaker_id", "speaker_label", "channel"),
)
UNLABELLED_NAMES = ("unlabelled", "unlabeled")  # of a folder, or in the place of a split
# Indices into SPLITS.
SPLIT_SPELLINGS = {
    **dict.fromkeys(UNLABELLED_NAMES, 0),
    **dict.fromkeys(["train", "training", "trn", "apprentissage", "entrainement"], 0),
    **dict.fromkeys(["dev", "devel", "development", "developpement"], 1),
    **dict.fromkeys(["val", "valid", "validate", "validation"], 1),
    **dict.fromkeys(["test", "testing", "tst", "eval", "evaluation"], 2),
}
ROLES = ("text", "label", "group", "id", "split")  # those that an option chooses
LAYOUTS = ("table", "call", "lines", "kaldi", "fasttext")  # of one file


@dataclass(frozen=True)
class Reading:
    """The reading options of `load_transcripts`. None leaves the choice to the file."""

    text: str | int | None = None
    label: str | int | None = None
    group: str | int | None = None
    id: str | int | None = None
    split: str | int | None = None
    labels_file: str | Path | Sequence[str | Path] | None = None
    encoding: str | None = None
    header: bool | None = None
    sheet: str | None = None
    layout: str | None = None
    turns_of: str | Sequence[str] | None = None
    turn_speaker: str | int | None = None

    def __post_init__(self) -> None:
        if self.layout and self.layout not in LAYOUTS:
            raise InputError(f"No layout is named {self.layout!r}: use {', '.join(LAYOUTS)}.")
        if self.turn_speaker is not None and not self.speakers:
            raise InputError("A column of speakers is chosen, but not whose turns: add --turns-of.")

    @property
    def speakers(self) -> list[str]:
        """Those whose turns count. With none, all turns do."""
        given = self.turns_of if self.turns_of is not None else []
        return [str(given)] if isinstance(given, str | int) else [*map(str, given)]

    @property
    def label_files(self) -> list[Path]:
        given = self.labels_file or []
        return [Path(given)] if isinstance(given, str | PathLike) else [*map(Path, given)]

    @property
    def chosen(self) -> dict[str, str]:
        """Each chosen column's name or number, by role; "" stands for no column."""
        return {role: str(name) for role in ROLES if (name := getattr(self, role)) is not None}

    @property
    def expected(self) -> list[str]:
        """The column names that may occur."""
        return [*(name for names in USUAL_NAMES.values() for name in names), *self.chosen.values()]
