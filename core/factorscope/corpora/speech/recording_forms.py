"""Recordings that are filed in folders, or listed in a Kaldi data directory."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import mode

from factorscope.corpora.files.names import listed, name_key
from factorscope.corpora.files.text_files import encodings_of, kaldi_entries
from factorscope.corpora.speech.audio import AUDIO_SUFFIXES
from factorscope.corpora.speech.recording_list import (
    ANY_PHRASE,
    GENDERS,
    MAX_TIME,
    NO_PHRASES,
    SPLITS,
    Recording,
    RecordingList,
    less_suffix,
    locate,
)
from factorscope.errors import InputError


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
    _require_no_roles(list(places.values()))
    found = RecordingList("folders")
    for name, parts in places.items():
        varying = [part for part, names in zip(parts, outer, strict=False) if len(names) > 1]
        gender = next((part for part in varying if name_key(part) in GENDERS), "")
        split = next((part for part in varying if name_key(part) in SPLITS), "")
        recording = Recording(name, audio[name], parts[-3], parts[-2], gender, split)
        found.add(less_suffix(name), recording)
    found.left_out += [f"{n} is not filed as speaker/phrase/take" for n in audio if n not in places]
    names = (file.relative_to(root).as_posix() for file in files)
    if others := [name for name in names if name not in audio]:
        found.notes.append(f"Files with no suffix of audio were not read: {listed(others)}.")
    return found


def _require_no_roles(paths: list[list[str]]) -> None:
    """A level is missing from train/ann/1.wav. One speaker among others may be named Val."""
    words = {word + end for word in (*GENDERS, *SPLITS) for end in ("", "s", "set", "data")}
    for level, kind, least in ((-3, "speaker", 1), (-2, "phrase", 2)):
        names = {parts[level] for parts in paths}
        roles = sorted(name for name in names if name_key(name) in words)
        if len(roles) >= least and 2 * len(roles) > len(names):
            raise InputError(
                f"Folders named for a split or a gender ({listed(roles)}) stand in the {kind}'s "
                "place: file the recordings as speaker/phrase/take below such folders, or list "
                "them in a manifest of path, speaker, phrase."
            )


def read_kaldi(folder: Path, fence: Path | None, encoding: str | None) -> RecordingList:
    """wav.scp and utt2spk, with text, spk2gender and segments where they exist."""
    if not (folder / "utt2spk").is_file():
        raise InputError("The Kaldi data directory has no utt2spk, which names the speakers.")
    found = RecordingList("Kaldi data directory")
    files = [folder / name for name in ("wav.scp", "utt2spk", "text", "spk2gender", "segments")]
    encodings = encodings_of([file for file in files if file.is_file()], encoding, found.notes)
    audio, speakers, phrases, genders, segments = (
        kaldi_entries(file, encodings[file]) if file in encodings else {} for file in files
    )
    if not phrases:
        found.notes.append(NO_PHRASES)
    segmented = {entry.split()[0] for entry in segments.values() if entry}
    if segments and (unused := sorted({*audio} - segmented)):
        found.notes.append(f"Recordings with no segment were not read: {listed(unused)}.")
    # Kaldi's paths start from the recipe's folder, which is usually two levels up.
    bases = [folder, *folder.parents[:3], Path.cwd()]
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
    if not (0 <= start < MAX_TIME and (start <= end < MAX_TIME or end == -1)):
        raise InputError(
            f"In segments, {utterance!r} needs a recording, a start and a later end, in seconds "
            f"from 0 to {MAX_TIME:,}, not {entry[:100]!r}."
        )
    return source, start, None if end == -1 else end


def _in_natural_order(names: Iterable[str]) -> list[str]:
    """Take 2 comes before take 10."""
    return sorted(names, key=lambda name: (re.sub(r"\d+", lambda n: n[0].zfill(20), name), name))
