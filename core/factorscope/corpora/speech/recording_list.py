"""What each form of a user's recordings is read into, and the roles that its labels give."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from factorscope.corpora.files.bundles import path_inside
from factorscope.corpora.files.names import listed, name_key
from factorscope.errors import InputError

MAX_RECORDINGS = 200_000
MAX_TIME = 1_000_000_000  # seconds into a file

ANY_PHRASE = "any"
NO_PHRASES = "No phrases are given, so all takes count as one phrase."

GENDERS = {
    **dict.fromkeys(["m", "male", "man", "men", "h", "homme", "masculin"], "male"),
    **dict.fromkeys(["f", "female", "woman", "women", "w", "femme", "feminin"], "female"),
    **{"malemasculine": "male", "femalefeminine": "female"},  # Common Voice
}
ENROLMENT = ("enrol", "enroll", "enrolment", "enrollment")
SPLITS = {
    **dict.fromkeys(["background", "bkg", "bg", "ubm", "train", "training"], "background"),
    **dict.fromkeys(["dev", "development", "val", "valid", "validation"], "background"),
    **dict.fromkeys(["evaluation", "eval", "test", "testing", *ENROLMENT], "evaluation"),
}


class Recording(NamedTuple):
    name: str  # as the user knows it
    path: Path
    speaker: str
    phrase: str
    gender: str = ""  # gender and split are as the user wrote them
    split: str = ""
    start: float = 0.0  # seconds
    end: float | None = None


@dataclass
class RecordingList:
    """Recordings in take order, and those that were left out."""

    form: str  # "manifest", "folders" or "Kaldi data directory"
    recordings: dict[str, Recording] = field(default_factory=dict)  # by utterance id
    left_out: list[str] = field(default_factory=list)  # such as "a.wav is silent"
    notes: list[str] = field(default_factory=list)

    def add(self, name: str, recording: Recording) -> None:
        """Add a recording under an id like `name`, but unique and free of white space."""
        if len(self.recordings) >= MAX_RECORDINGS:
            raise InputError(f"There are more than the limit of {MAX_RECORDINGS:,} recordings.")
        utterance = "_".join(name.split())
        while utterance in self.recordings:
            utterance += f"~{len(self.recordings)}"
        self.recordings[utterance] = recording


def less_suffix(name: str) -> str:
    return re.sub(r"(?<=.)\.\w+$", "", name)


def locate(name: str, folders: Sequence[Path], fence: Path | None) -> Path:
    """The file called `name` in the first folder that has it. It may not lie outside a `fence`."""
    name = name.replace("\\", "/")
    # macOS and zip tools store accents decomposed, and editors composed.
    spellings = dict.fromkeys([name, *(unicodedata.normalize(f, name) for f in ("NFC", "NFD"))])
    if fence is None:
        paths = (folder / spelling for folder in folders for spelling in spellings)
    else:
        within = [folder.relative_to(fence) for folder in folders if folder.is_relative_to(fence)]
        paths = (path_inside(fence, str(f / spelling)) for f in within for spelling in spellings)
    return next(filter(os.path.isfile, paths), folders[0] / name)


def speaker_values(
    speakers: Sequence[str], written: Iterable[str], meanings: Mapping[str, str], kind: str
) -> dict[str, str]:
    """Each speaker's one gender or split, from any of their rows. Empty if nobody has one."""
    allowed = " or ".join(dict.fromkeys(meanings.values()))
    otherwise = f'give nobody one (--{kind} "" ignores a manifest\'s column)'
    values: dict[str, str] = {}
    for speaker, word in dict.fromkeys(zip(speakers, written, strict=True)):
        if not word:
            continue
        if (value := meanings.get(name_key(word))) is None:
            raise InputError(
                f"Speaker {speaker!r} has the {kind} {word!r}: use {allowed}, or {otherwise}."
            )
        if values.setdefault(speaker, value) != value:
            raise InputError(
                f"Speaker {speaker!r} is both {values[speaker]} and {value}: give each speaker "
                f"one {kind}."
            )
    if values and (lacking := sorted({*speakers} - {*values})):
        raise InputError(
            f"No {kind} is given for {listed(lacking)}: give every speaker one ({allowed}), or "
            f"{otherwise}."
        )
    return values


def first_halves(groups: Mapping[str, str]) -> set[str]:
    """The first half of each group's speakers, sorted."""
    members = defaultdict(list)
    for speaker in sorted(groups):
        members[groups[speaker]].append(speaker)
    return {speaker for group in members.values() for speaker in group[: len(group) // 2]}
