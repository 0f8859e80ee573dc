"""Every form of transcripts, opened as one table: a DataFrame, a file, a folder or a zip."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from factorscope.corpora.files.bundles import bundle_files, is_bundle, opened_bundle
from factorscope.corpora.files.names import listed, name_key
from factorscope.corpora.files.table_formats import Row
from factorscope.corpora.files.tables import (
    MAX_FILE_BYTES,
    TABLE_SUFFIXES,
    Table,
    read_table,
    require_size,
    stack_tables,
)
from factorscope.corpora.files.text_files import encoding_of, encodings_of, kaldi_rows, text_lines
from factorscope.corpora.speech.audio import AUDIO_SUFFIXES
from factorscope.corpora.text import call_files
from factorscope.corpora.text.call_folders import calls_table
from factorscope.corpora.text.label_files import label_file_in, labels_any, with_labels
from factorscope.corpora.text.reading import SPLIT_SPELLINGS, USUAL_NAMES, Reading
from factorscope.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)")
_ABOUT = re.compile(
    r"read[_ -]?me(\W.*|_.*)?|licen[cs]e|copying|changelog|lisez-?moi", re.IGNORECASE
)
_TRANSCRIBE = "transcribe the audio first, with Whisper or another recogniser, and open its output"


@dataclass
class Opener:
    """Opens one source. Rows that a table skips come with no cells, to be counted."""

    reading: Reading
    learning: bool  # if not, labels are not needed, and as no rows are kept there is no limit
    notes: list[str] = field(default_factory=list)  # the import report; it grows as rows are read
    layout: str = "table"  # once opened: one of LAYOUTS, or "calls" for a file per call

    @contextmanager
    def open(self, source: "Path | DataFrame") -> Iterator[Table]:
        if not isinstance(source, Path):
            yield self._with_added_labels(self._table(source))
        elif not source.exists():
            raise InputError(f"There is no file or folder {str(source)!r}.")
        elif is_bundle(source):
            with opened_bundle(source, MAX_FILE_BYTES) as folder:
                yield self._with_added_labels(self._folder(source.name, folder))
        else:
            yield self._with_added_labels(self._file(source))

    def _table(self, source: "Path | DataFrame") -> Table:
        reading = self.reading
        return read_table(
            source,
            reading.expected,
            limited=self.learning,
            encoding=reading.encoding,
            notes=self.notes,
            header=reading.header,
            sheet=reading.sheet,
            gaps=True,
        )

    def _labelled(self, table: Table, beside: Path | None, role: str = "label") -> Table:
        """With the source's own label file, which takes the place of its folders' names."""
        if beside and self.learning and not _is_among(beside, self.reading.label_files):
            return with_labels(table, beside, self.reading, self.notes, role)
        return table

    def _with_added_labels(self, table: Table) -> Table:
        for path in self.reading.label_files if self.learning else ():
            adding = self.reading.label != ""
            if not adding:  # the source's own labels are unwanted, but not these
                self.reading = replace(self.reading, label=None)
            table = with_labels(table, path, self.reading, self.notes, adding=adding)
        return table

    def _file(self, path: Path) -> Table:
        if path.suffix.lower() in AUDIO_SUFFIXES:
            raise InputError(f"{path.name} is a recording: {_TRANSCRIBE}.")
        if self.learning:
            require_size(path.name, path.stat().st_size)
        self.layout = self.reading.layout or _layout(path, self.reading)
        encoding = self.reading.encoding
        if self.layout == "kaldi":
            return self._kaldi(path)
        if self.layout == "table":
            table = self._table(path)
        elif self.layout == "call":
            text = call_files.call_text(path, encoding_of(path, encoding, self.notes))
            table = Table(path.name, ["id", "text"], iter([(1, [path.name, text])]))
            self.notes.append(
                f"Took {path.name} as one call, without times or speaker tags: --layout lines "
                "or --layout table makes each line a transcript."
            )
        else:
            lines = enumerate(map(str.strip, text_lines(path, encoding, self.notes)), 1)
            if self.layout == "lines":
                table = Table(path.name, ["text"], ((n, [t] if t else []) for n, t in lines))
            else:
                table = Table(path.name, ["label", "text"], _fasttext_rows(path.name, lines))
        return table

    def _kaldi(self, path: Path) -> Table:
        rows = kaldi_rows(path, self.reading.encoding, self.notes)
        table = Table(path.name, ["id", "text"], rows)
        table = self._labelled(table, label_file_in(path.parent))
        speakers = path.with_name("utt2spk")
        return self._labelled(table, speakers if speakers.is_file() else None, "group")

    def _folder(self, name: str, folder: Path) -> Table:
        files = bundle_files(folder)
        added = self.reading.label_files
        own_labels = label_file_in(folder)
        label_files = [*added, own_labels] if own_labels else added
        calls, tables = _candidates(files, label_files, self.reading)
        used = _transcript_files(folder, files, calls, tables, self.reading)
        if not used and any(file.suffix.lower() in AUDIO_SUFFIXES for file in files):
            raise InputError(f"{name} holds recordings and no transcripts: {_TRANSCRIBE}.")
        if not used and own_labels and not _is_among(own_labels, added):
            used = [own_labels]  # labels.csv holds the texts too
        if not used:
            raise InputError(f"{name} holds no transcripts: no table, and no file of a call.")
        if self.learning:
            require_size(name, sum(file.stat().st_size for file in used))
        labels = None
        if used == calls:
            beside = [own_labels] if own_labels else [f for f in tables if f.parent == folder]
            if own_labels and len({file.parent for file in calls}) == 1:
                labels = own_labels  # nothing else could give the themes
            else:
                labels = next((f for f in beside if labels_any(f, calls, self.reading)), None)
        kaldi = [file for file in used if _is_kaldi(file, self.reading)]
        read = {*used, labels, *(label_file_in(file.parent) for file in kaldi)}
        read |= {file.with_name("utt2spk") for file in kaldi}
        unread = (file for file in files if file not in read and not _is_among(file, added))
        if others := [file.relative_to(folder).as_posix() for file in unread]:
            self.notes.append(f"Left out files that are not transcripts: {listed(others, 5)}.")

        if len(used) == 1:
            return self._file(used[0])
        parts = {file.parent.name if file in kaldi else file.stem: file for file in used}
        if len(parts) == len(used) and all(map(_is_split, parts)):
            opened = {part: self._file(file) for part, file in parts.items()}
            return stack_tables(name, opened, "part", self.notes)
        if used != calls or self.reading.layout not in (None, "call"):
            raise InputError(
                f"{name} holds several tables ({listed([f.name for f in used], 5)}): open one, or "
                "name them train, dev and test."
            )
        self.layout = "calls"
        table = calls_table(name, folder, calls, self.reading.encoding, self.notes)
        return self._labelled(table, labels)


def _is_among(file: Path, others: list[Path]) -> bool:
    return any(file.name == other.name and file.resolve() == other.resolve() for other in others)


def _candidates(
    files: list[Path], labels: list[Path], reading: Reading
) -> tuple[list[Path], list[Path]]:
    """The files that hold a call, and the tables. A README or a label file is neither."""
    files = [f for f in files if not _ABOUT.fullmatch(f.stem) and not _is_among(f, labels)]
    shared = [file for file in files if file.suffix.lower() in call_files.SHARED_SUFFIXES]
    encodings = encodings_of(shared, reading.encoding)
    others = {file for file in shared if not call_files.is_call(file, encodings[file])}
    calls = [f for f in files if f.suffix.lower() in call_files.CALL_SUFFIXES and f not in others]
    return calls, sorted({f for f in files if f.suffix.lower() in TABLE_SUFFIXES} - {*calls})


def _transcript_files(
    folder: Path, files: list[Path], calls: list[Path], tables: list[Path], reading: Reading
) -> list[Path]:
    """Kaldi's text; else calls in several subfolders; else a table of texts; else the calls."""
    kaldi = [file for file in calls if _is_kaldi(file, reading)]
    if whole := [file for file in kaldi if file.parent == folder]:
        return whole[:1]
    if parts := [file for file in kaldi if _is_split(file.parent.name)]:
        return parts
    if len({file.parent for file in calls} - {folder}) > 1:
        return calls
    # Beside calls or recordings, a table with no text only describes them.
    described = len(calls) > 1 or any(file.suffix.lower() in AUDIO_SUFFIXES for file in files)
    if described and not any(_has_text(file, reading) for file in tables):
        return calls
    return [file for file in tables if _is_split(file.stem)] or tables or calls


def _layout(path: Path, reading: Reading) -> str:
    """One of LAYOUTS, by the rules of docs/transcripts.md."""
    suffix = path.suffix.lower()
    if suffix in call_files.SHARED_SUFFIXES:
        is_call = call_files.is_call(path, encoding_of(path, reading.encoding))
        return "call" if is_call and not (reading.id or reading.label) else "table"
    if suffix in TABLE_SUFFIXES:
        return "table"
    if suffix in call_files.SUBTITLE_SUFFIXES:
        return "call"
    if _is_kaldi(path, reading):
        return "kaldi"
    lines = list(islice(filter(str.strip, text_lines(path, reading.encoding)), 12))
    if not lines:
        raise InputError(f"{path.name} is empty.")
    if _FASTTEXT_LABEL.match(lines[0].lstrip()):
        return "fasttext"
    texts = {*USUAL_NAMES["text"], name_key(reading.chosen.get("text") or "text")}
    for cells in (re.split(r"[\t|,;]", line) for line in lines):
        if texts & {*map(name_key, cells)} and all(len(cell.split()) <= 3 for cell in cells):
            return "table"
    if reading.labels_file:
        return "kaldi"
    # A tab after a time or a "Speaker:" is a call's.
    tabbed = all(re.match(r"[^\t:]*\t|[^\t]{20,}\t", line) for line in lines)
    if (
        tabbed
        or reading.text
        or reading.header is not None
        or suffix not in call_files.PLAIN_SUFFIXES
    ):
        return "table"
    if path.name.lower() == "text.txt":
        raise InputError(
            f"Nothing says whether the lines of {path.name} start with ids, as Kaldi's do: choose "
            "--layout kaldi, --layout lines for a transcript per line, or --layout call."
        )
    return "call"


def _is_kaldi(path: Path, reading: Reading) -> bool:
    if path.name.lower() != "text.txt":
        return path.name.lower() == "text"
    signs = (path.with_name(name).exists() for name in ("utt2spk", "wav.scp", "segments"))
    return bool(any(signs) or reading.labels_file or label_file_in(path.parent))


def _is_split(name: str) -> bool:
    return name_key(name) in SPLIT_SPELLINGS


def _has_text(path: Path, reading: Reading) -> bool:
    with suppress(InputError):
        table = read_table(path, reading.expected, limited=False, encoding=reading.encoding)
        return table.column(USUAL_NAMES["text"], reading.chosen.get("text")) is not None
    return False


def _fasttext_rows(name: str, lines: Iterator[tuple[int, str]]) -> Iterator[Row]:
    for line, text in lines:
        labels = _FASTTEXT_LABEL.findall(text)
        if len(labels) > 1:
            raise InputError(f"Line {line} of {name} has several labels: keep one theme.")
        yield line, ["".join(labels), _FASTTEXT_LABEL.sub("", text).strip()] if text else []
