"""A user's recordings by path: which form they are in, and a look at them before they are read."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from factorscope.corpora.files.bundles import bundle_files, is_bundle, opened_bundle, path_inside
from factorscope.corpora.files.names import listed
from factorscope.corpora.files.tables import TABLE_SUFFIXES
from factorscope.corpora.speech import recording_forms as forms
from factorscope.corpora.speech.audio import AUDIO_SUFFIXES, UnusableRecording, sound_info
from factorscope.corpora.speech.recording_list import RecordingList
from factorscope.corpora.speech.recording_manifest import (
    manifest_columns,
    open_manifest,
    read_manifest,
)
from factorscope.corpora.speech_corpora import RecordingOptions
from factorscope.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

_PREVIEW_ROWS = 8
_PREVIEW_FILES = 200  # opened to count their channels


@dataclass(frozen=True)
class RecordingsPreview:
    form: str  # "manifest", "folders" or "Kaldi data directory"
    header: list[str]
    rows: list[list[str]]  # the first few
    columns: dict[str, str]  # a manifest's header for each role that was found; else empty
    audio_channels: int  # the most that the sampled files have


@contextmanager
def listed_recordings(
    source: "str | Path | DataFrame", options: RecordingOptions
) -> Iterator[RecordingList]:
    """The recordings of a manifest, folder, zip or Kaldi directory. Paths last for the block."""
    if not isinstance(source, str | PathLike):
        yield read_manifest(source, options, Path.cwd() if options.confine else None)
        return
    with _opened(Path(source), options) as (index, fence):
        yield _read_index(index, fence, options)


def preview(source: Path, options: RecordingOptions | None = None) -> RecordingsPreview:
    """The first rows. A manifest is shown even while its columns are still to be chosen."""
    options = options or RecordingOptions()
    with _opened(source, options) as (index, fence):
        if index.is_dir() or index.name == "wav.scp":
            found = _read_index(index, fence, options)
            first = islice(found.recordings.values(), _PREVIEW_ROWS)
            rows = [[take.name, take.speaker, take.phrase, take.gender] for take in first]
            header = ["recording", "speaker", "phrase", "gender"]
            return RecordingsPreview(found.form, header, rows, {}, _channels(found))
        table = open_manifest(index, options, [])
        rows = [cells for _, cells in islice(table.rows, _PREVIEW_ROWS)]
        places = manifest_columns(table, options.columns)
        columns = {role: table.header[at] for role, at in places.items()}
        channels = 1
        if {"path", "speaker"} <= {*columns}:
            files_only = {**options.columns, "phrase": "", "start": "", "end": ""}
            channels = _channels(read_manifest(index, replace(options, columns=files_only), fence))
        return RecordingsPreview("manifest", table.header, rows, columns, channels)


@contextmanager
def _opened(source: Path, options: RecordingOptions) -> Iterator[tuple[Path, Path | None]]:
    """The manifest, wav.scp or folder that lists the takes, and the folder they must stay in."""
    source = source.absolute()
    if not source.exists():
        raise InputError(f"{source.name} does not exist.")
    if source.suffix.lower() in AUDIO_SUFFIXES and source.is_file():
        raise InputError(f"{source.name} is one recording: give a manifest, folder or zip of many.")
    if options.confine and (source.is_dir() or source.name == "wav.scp"):
        _refuse_outward_links(source if source.is_dir() else source.parent)
    if not is_bundle(source):
        yield source, source.parent if options.confine else None
        return
    with opened_bundle(source) as folder:
        # Zips come from other people, so even a local one is confined.
        fence = folder if options.confine or source.is_file() else None
        yield _find_index(folder, options.encoding), fence


def _refuse_outward_links(folder: Path) -> None:
    for path in folder.rglob("*"):  # rglob does not follow links
        if path.is_symlink():
            path_inside(folder, str(path.relative_to(folder)))


def _find_index(folder: Path, encoding: str | None) -> Path:
    """The topmost wav.scp or manifest, else the folder itself."""
    files = bundle_files(folder)
    indexes = [f for f in files if f.name == "wav.scp"] or [
        f for f in files if len(f.relative_to(folder).parts) <= 2 and _is_manifest(f, encoding)
    ]
    top = min((len(path.parts) for path in indexes), default=0)
    indexes = [path for path in indexes if len(path.parts) == top]
    indexes = [path for path in indexes if path.stem.lower() == "manifest"] or indexes
    if len(indexes) > 1:
        names = listed([path.relative_to(folder).as_posix() for path in indexes])
        raise InputError(f"There are several lists of recordings ({names}): give or keep only one.")
    return indexes[0] if indexes else folder


def _is_manifest(path: Path, encoding: str | None) -> bool:
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return False
    if path.stem.lower() == "manifest":
        return True
    with suppress(InputError):  # a table about something else need not be readable
        rows = islice(
            open_manifest(path, RecordingOptions(encoding=encoding), []).rows, _PREVIEW_ROWS
        )
        return any(cell.lower().endswith((*AUDIO_SUFFIXES,)) for _, row in rows for cell in row)
    return False


def _read_index(index: Path, fence: Path | None, options: RecordingOptions) -> RecordingList:
    if index.is_dir():
        return forms.read_folders(index, bundle_files(index))
    if index.name == "wav.scp":
        return forms.read_kaldi(index.parent, fence, options.encoding)
    return read_manifest(index, options, fence)


def _channels(found: RecordingList) -> int:
    recordings = list(found.recordings.values())
    most = 1
    for recording in recordings[:: len(recordings) // _PREVIEW_FILES + 1]:
        with suppress(UnusableRecording):
            most = max(most, sound_info(recording.path).channels)
    return most
