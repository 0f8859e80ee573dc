"""The three forms in which users list recordings: a manifest, folders and a Kaldi directory."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from statistics import mode

from factorscope.corpora.files.tables import Table, listed, name_key, read_table
from factorscope.corpora.files.text_files import kaldi_entries
from factorscope.corpora.speech.audio import AUDIO_SUFFIXES
from factorscope.corpora.speech.recording_list import (
    GENDERS,
    SPLITS,
    Recording,
    RecordingList,
    locate,
)
from factorscope.errors import InputError

USUAL_COLUMNS = {
    "path": ("path", "file", "filename", "filepath", "wav", "wavpath", "audio", "audiopath"),
    "speaker": ("speaker", "speakerid", "spk", "spkid", "clientid", "locuteur"),
    "phrase": ("phrase", "phraseid", "text", "sentence", "transcript", "prompt", "word", "digit"),
    "gender": ("gender", "sex", "sexe"),
    "split": ("split", "set", "subset", "partition"),
}
ANY_PHRASE = "any"
_NO_PHRASES = "No phrases are given, so all takes count as one phrase."


def open_manifest(path: Path, columns: Mapping[str, str]) -> Table:
    if unknown := {*columns} - {*USUAL_COLUMNS}:
        raise InputError(f"A manifest has no {min(unknown)!r}: use {', '.join(USUAL_COLUMNS)}.")
    usual = [name for names in USUAL_COLUMNS.values() for name in names]
    return read_table(path, [*usual, *columns.values()])


def read_manifest(path: Path, columns: Mapping[str, str], fence: Path | None) -> RecordingList:
    """A row per take. Paths are relative to the manifest."""
    table = open_manifest(path, columns)
    required = ["path", "speaker"] + ([] if columns.get("phrase") == "" else ["phrase"])
    positions = [
        (table.require if role in required else table.column)(usual, columns.get(role))
        for role, usual in USUAL_COLUMNS.items()
    ]
    found = RecordingList("manifest", notes=[] if "phrase" in required else [_NO_PHRASES])
    for line, cells in table.rows:
        row = {
            r: "" if at is None else cells[at]
            for r, at in zip(USUAL_COLUMNS, positions, strict=True)
        }
        if lacking := [role for role in required if not row[role]]:
            found.left_out.append(f"line {line} of {path.name} has no {lacking[0]}")
            continue
        name = row["path"].replace("\\", "/")
        labels = row["speaker"], row["phrase"] or ANY_PHRASE, row["gender"], row["split"]
        found.add(_less_suffix(name), Recording(name, locate(name, [path.parent], fence), *labels))
    return found


def read_folders(root: Path, files: Sequence[Path]) -> RecordingList:
    """speaker/phrase/take, under any folders named for a gender or a split."""
    audio = {f.relative_to(root).as_posix(): f for f in files if f.suffix.lower() in AUDIO_SUFFIXES}
    if not audio:
        raise InputError(
            "No recordings were found: give a manifest, a Kaldi data directory, or folders of "
            "WAV, FLAC, Ogg, MP3, M4A, WebM or SPHERE files."
        )
    depth = mode(name.count("/") for name in audio)
    places = {
        name: name.split("/") for name in _in_natural_order(audio) if name.count("/") == depth
    }
    # Two levels could be speaker/take or phrase/take, and a fourth could hide the speaker.
    outer = [{name_key(parts[level]) for parts in places.values()} for level in range(depth - 2)]
    if depth < 2 or any(len(names) > 1 and names - {*GENDERS, *SPLITS} for names in outer):
        raise InputError(
            f"Recordings such as {next(iter(places))!r} are not filed as speaker/phrase/take, with "
            "several speakers: file them so, or list them in a manifest of path, speaker, phrase."
        )
    found = RecordingList("folders")
    for name, parts in places.items():
        telling = [part for part, names in zip(parts, outer, strict=False) if len(names) > 1]
        gender, split = (
            next((part for part in telling if name_key(part) in words), "")
            for words in (GENDERS, SPLITS)
        )
        recording = Recording(name, audio[name], parts[-3], parts[-2], gender, split)
        found.add(_less_suffix(name), recording)
    found.left_out += [f"{n} is not filed as speaker/phrase/take" for n in audio if n not in places]
    names = (file.relative_to(root).as_posix() for file in files)
    if others := [name for name in names if name not in audio]:
        found.notes.append(f"Files with no suffix of audio were not read: {listed(others)}.")
    return found


def read_kaldi(folder: Path, fence: Path | None) -> RecordingList:
    """wav.scp and utt2spk, with text, spk2gender and segments where they exist."""
    if not (folder / "utt2spk").is_file():
        raise InputError("The Kaldi data directory has no utt2spk, which names the speakers.")
    audio, speakers, phrases, genders, segments = (
        kaldi_entries(folder / name) if (folder / name).is_file() else {}
        for name in ("wav.scp", "utt2spk", "text", "spk2gender", "segments")
    )
    # Kaldi's paths start from the recipe's folder, which is usually two levels up.
    bases = [folder, *folder.parents[:3], Path.cwd()]
    found = RecordingList("Kaldi data directory", notes=[] if phrases else [_NO_PHRASES])
    for utterance in _in_natural_order({*(segments or audio), *speakers}):
        source, start, end = utterance, 0.0, None
        if utterance in segments:
            source, start, end = _segment(utterance, segments[utterance])
        entry, speaker = audio.get(source), speakers.get(utterance)
        phrase = phrases.get(utterance) if phrases else ANY_PHRASE
        if not entry:
            found.left_out.append(f"{utterance} has no audio in wav.scp or segments")
        elif entry.endswith("|"):
            found.left_out.append(
                f"{utterance} is a command in wav.scp, and commands are never run: give its file"
            )
        elif not speaker or not phrase:
            found.left_out.append(f"{utterance} is not in {'text' if speaker else 'utt2spk'}")
        else:
            path, gender = locate(entry, bases, fence), genders.get(speaker, "")
            name = f"{utterance} ({entry})"
            found.add(utterance, Recording(name, path, speaker, phrase, gender, "", start, end))
    return found


def _segment(utterance: str, entry: str) -> tuple[str, float, float | None]:
    """The recording, start and end. Kaldi writes -1 for the end of the file."""
    try:
        source, first, last = entry.split()
        start, end = float(first), float(last)
    except ValueError:
        start = end = float("nan")
    if not (0 <= start < 1e9 and (start <= end < 1e9 or end == -1)):
        raise InputError(
            f"In segments, {utterance!r} needs a recording, a start and a later end, not {entry!r}."
        )
    return source, start, None if end == -1 else end


def _less_suffix(name: str) -> str:
    return re.sub(r"(?<=.)\.\w+$", "", name)


def _in_natural_order(names: Iterable[str]) -> list[str]:
    """Take 2 comes before take 10."""
    return sorted(names, key=lambda name: (re.sub(r"\d+", lambda n: n[0].zfill(20), name), name))
