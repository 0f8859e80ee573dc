"""Files that hold one call, as recognisers write them: the words, without times or speaker tags."""

import html
import re
from contextlib import suppress
from itertools import groupby, islice
from pathlib import Path
from typing import Any

from factorscope.corpora.files.names import name_key
from factorscope.corpora.files.table_formats import json_records
from factorscope.corpora.files.tables import read_table
from factorscope.corpora.files.text_files import decoded_lines
from factorscope.corpora.speech.audio import AUDIO_SUFFIXES
from factorscope.corpora.text.reading import USUAL_NAMES
from factorscope.errors import InputError

PLAIN_SUFFIXES = (".txt", ".text", ".md", ".lab", "")
SUBTITLE_SUFFIXES = (".vtt", ".srt")
SHARED_SUFFIXES = (".json", ".tsv", ".csv")  # a call's, or a table's
# Of several formats of one call, the first here is read.
CALL_SUFFIXES = (*PLAIN_SUFFIXES, *SHARED_SUFFIXES, *SUBTITLE_SUFFIXES)

_TIME = r"\d+:\d\d(?::\d\d)?(?:[.,:]\d+)?"
_CUE = re.compile(rf"{_TIME}\s*-->\s*{_TIME}")
_LEADING_TIMES = re.compile(rf"^\[{_TIME} *--> *{_TIME}\] *", re.MULTILINE)  # Whisper's console
_COMMENT = re.compile(r"(WEBVTT|NOTE|STYLE|REGION)(\s|$)")
# Subtitles' own tags only: a recogniser's <unk> stays.
_MARKUP = re.compile(
    rf"</?(?:[bciuv]|font|lang|ruby|rt)(?:[.\s][^<>]*)?>|<{_TIME}>|\{{\\[^{{}}]*\}}", re.IGNORECASE
)
_SEGMENT_COLUMNS = {"start", "end", "text"}


def call_name(name: str) -> str:
    """A path without the suffixes of transcripts and audio: calls/7 for calls/7.wav.txt."""
    name = name.replace("\\", "/").removeprefix("./")
    for suffixes in (CALL_SUFFIXES, AUDIO_SUFFIXES):
        stem, _, suffix = name.rpartition(".")
        if stem and f".{suffix.lower()}" in suffixes:
            name = stem
    return name


def is_call(path: Path, encoding: str) -> bool:
    """Whether a file with one of SHARED_SUFFIXES is a recogniser's output, and not a table."""
    with suppress(InputError):  # the reader of tables will name the fault
        if path.suffix.lower() != ".json":
            header = read_table(path, _SEGMENT_COLUMNS, limited=False, encoding=encoding).header
            return set(map(name_key, header)) - {"speaker", "confidence", ""} == _SEGMENT_COLUMNS
        first = next(filter(str.strip, decoded_lines(path, encoding)), "")
        return first.lstrip().startswith("{") and _json_text(path, encoding) is not None
    return False


def call_text(path: Path, encoding: str) -> str:
    suffix = path.suffix.lower()
    if suffix == ".json":
        if (said := _json_text(path, encoding)) is None:
            raise InputError(f"{path.name} is neither Whisper's nor Amazon Transcribe's JSON.")
        return said
    if suffix in SHARED_SUFFIXES:
        table = read_table(path, [*_SEGMENT_COLUMNS, *USUAL_NAMES["text"]], encoding=encoding)
        column = table.require(USUAL_NAMES["text"])
        return "\n".join(cells[column] for _, cells in table.rows)
    text = "".join(decoded_lines(path, encoding)).strip()
    lines = [line.strip() for line in text.split("\n")]
    if text.startswith("WEBVTT") or any(map(_CUE.match, lines)):
        return _subtitle_text(lines)
    if text and suffix in SUBTITLE_SUFFIXES:
        raise InputError(f"{path.name} has no line of times, so it is not SRT or WebVTT.")
    return _LEADING_TIMES.sub("", text)


def _subtitle_text(lines: list[str]) -> str:
    """The cues of SRT or WebVTT, less their numbers or names, times, comments and markup."""
    is_vtt = lines[0].startswith("WEBVTT")
    said: list[str] = []
    block: list[str] = []  # the lines since the last empty one, or the last times
    started = in_cue = False
    for line in [*lines, ""]:
        if _CUE.match(line):
            if in_cue:  # no empty line came first
                said += block[:-1] if block and block[-1].isdecimal() else block
            elif not block and not is_vtt and said and said[-1].isdecimal():
                said.pop()  # the cue's number, double-spaced
            block, started, in_cue = [], True, True
        elif line:
            block.append(line)
        else:
            if in_cue or (started and block and not (is_vtt and _COMMENT.match(block[0]))):
                said += block
            block, in_cue = [], False
    words = [html.unescape(_MARKUP.sub("", line)).strip() for line in said]
    words = [line for line in words if line]
    if any(re.search(f"<{_TIME}>", line) for line in said):  # rolling captions repeat each line
        words = [line for line, _ in groupby(words)]
    return "\n".join(words)


def _json_text(path: Path, encoding: str) -> str | None:
    values = (value for _, value in json_records(path, encoding) if value is not None)
    segments: list[Any]
    match list(islice(values, 2)):
        case [{"results": {"transcripts": list(transcripts)}}]:  # Amazon Transcribe
            segments = transcripts
        case [{"text": str(text)} as call] if text.strip() or not call.get("segments"):  # Whisper
            segments = [call]
        case [{"segments": list(listed)} | {"transcription": list(listed)}]:  # its ports
            segments = listed
        case _:
            return None
    texts = [s.get("text", s.get("transcript")) if isinstance(s, dict) else None for s in segments]
    if not all(isinstance(text, str) for text in texts):
        return None
    return "\n".join(str(text).strip() for text in texts).encode(errors="replace").decode()
