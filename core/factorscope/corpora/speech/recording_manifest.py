"""A table with a row per take: its file, speaker and phrase, and perhaps its times in that file."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from factorscope.corpora.files.names import listed
from factorscope.corpora.files.tables import Table, read_table
from factorscope.corpora.speech.audio import UnusableRecording
from factorscope.corpora.speech.recording_list import (
    ANY_PHRASE,
    NO_PHRASES,
    Recording,
    RecordingList,
    less_suffix,
    locate,
)
from factorscope.corpora.speech.recording_times import TakeTimes, time_names
from factorscope.corpora.speech_corpora import COLUMN_ROLES, TIME_ROLES, RecordingOptions
from factorscope.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

USUAL_COLUMNS = {
    "path": (
        *("path", "file", "filename", "filepath", "wav", "wavpath", "audio", "audiopath"),
        "audiofilepath",
    ),
    "speaker": ("speaker", "speakerid", "spk", "spkid", "clientid", "locuteur"),
    "phrase": (
        *("phrase", "phraseid", "text", "sentence", "transcript", "prompt", "word", "digit"),
        *("words", "wrd"),
    ),
    "gender": ("gender", "sex", "sexe"),
    "split": ("split", "set", "subset", "partition"),
    "start": time_names("start", "begin", "onset", "offset"),
    "end": time_names("end", "stop"),
    # These two matter only beside a start or an end.
    "duration": time_names("duration"),
    "id": ("id", "uttid", "utteranceid", "segmentid"),
}


def open_manifest(source: "Path | DataFrame", options: RecordingOptions, notes: list[str]) -> Table:
    roles = COLUMN_ROLES + TIME_ROLES
    if unknown := {*options.columns} - {*roles}:
        raise InputError(f"A manifest has no {min(unknown)!r}: use {', '.join(roles)}.")
    expected = [name for names in USUAL_COLUMNS.values() for name in names]
    expected += options.columns.values()
    return read_table(
        source, expected, encoding=options.encoding, notes=notes, header=options.header
    )


def manifest_columns(table: Table, chosen: Mapping[str, str]) -> dict[str, int]:
    """The position of each role that has a column."""
    usual = dict(USUAL_COLUMNS)
    if table.column(time_names("onset")) is not None:  # then an offset is where the take ends
        usual["end"] += time_names("offset")
    places = {role: table.column(names, chosen.get(role)) for role, names in usual.items()}
    return {role: at for role, at in places.items() if at is not None}


def read_manifest(
    source: "Path | DataFrame", options: RecordingOptions, fence: Path | None
) -> RecordingList:
    """Paths start from the manifest's folder or, as in Common Voice, from `clips` in it."""
    found = RecordingList("manifest")
    table = open_manifest(source, options, found.notes)
    places = manifest_columns(table, options.columns)
    required = _required_roles(table, places, options.columns, found.notes)
    times = TakeTimes(table, places, options.time_unit, found.notes)
    folder = source.parent if isinstance(source, Path) else Path.cwd()
    for line, cells in table.rows:
        row = dict.fromkeys(USUAL_COLUMNS, "") | {role: cells[at] for role, at in places.items()}
        if lacking := [role for role in required if not row[role]]:
            found.left_out.append(f"line {line} of {table.name} has no {lacking[0]}")
            continue
        name = row["path"].replace("\\", "/")
        path, utterance = locate(name, [folder, folder / "clips"], fence), less_suffix(name)
        try:
            start, end = times.of(line, row, path)
        except UnusableRecording as reason:
            found.left_out.append(f"{name} {reason}")
            continue
        if start or end is not None:
            name = f"{name} (line {line})"
            utterance = row["id"] or f"{utterance}@{start:.3f}"
        labels = row["speaker"], row["phrase"] or ANY_PHRASE, row["gender"], row["split"]
        found.add(utterance, Recording(name, path, *labels, start, end))
    times.require_within_files()
    return found


def _required_roles(
    table: Table, places: dict[str, int], chosen: Mapping[str, str], notes: list[str]
) -> list[str]:
    """Phrases may be lacking only if the user says so, or if no column is left to hold them."""
    own = table.header[:-1] if table.parts else table.header
    unused = [name for at, name in enumerate(own) if name and at not in places.values()]
    required = ["path", "speaker"]
    for role in required:
        table.require(USUAL_COLUMNS[role], chosen.get(role))
    if "phrase" in places:
        required.append("phrase")
    elif unused and chosen.get("phrase") != "":
        raise InputError(
            f"{table.name} has no phrase column among {listed(table.header)}: name one 'phrase' in "
            'the header row, or choose it with --phrase, where "" says that there is none.'
        )
    else:
        notes.append(NO_PHRASES)
    if unused:
        notes.append(f"Columns that were not used: {listed(unused)}.")
    return required
