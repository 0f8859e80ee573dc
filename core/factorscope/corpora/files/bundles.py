"""Folders and zips of users' files. No name inside one may lead out of it."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePosixPath, PureWindowsPath

from factorscope.errors import InputError
from factorscope.runtime.progress import report

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_FILES = 200_000

_LITTER = {"__macosx", "thumbs.db", "desktop.ini"}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # flag bits of a zip entry


def is_bundle(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


@contextmanager
def opened_bundle(path: Path, max_bytes: int = MAX_UNPACKED_BYTES) -> Iterator[Path]:
    """The folder that holds the content, below any that only wrap it.

    A zip is unpacked into a private folder that lasts as long as the block.
    """
    if path.is_dir():
        yield _unwrapped(path)
        return
    with tempfile.TemporaryDirectory(prefix="factorscope-") as scratch:
        folder = Path(scratch) / (path.stem.strip(".") or "zip")
        folder.mkdir()
        _unpack(path, folder, max_bytes)
        yield _unwrapped(folder)


def bundle_files(folder: Path) -> list[Path]:
    """All files below a folder, sorted, less hidden ones and the litter of operating systems."""
    found: list[Path] = []
    pending, seen = [folder], set()
    while pending:
        current = pending.pop()
        if (real := current.resolve()) not in seen:  # links may form a loop
            seen.add(real)
            for entry in _entries(current):
                if entry.is_dir():
                    pending.append(entry)
                else:
                    found.append(entry)
        if len(found) > MAX_FILES:
            raise InputError(f"{folder.name} holds more than the limit of {MAX_FILES:,} files.")
    return sorted(found)


def path_inside(folder: Path, name: str) -> Path:
    """The file that a manifest calls `name`, with either kind of slash, if it is in `folder`."""
    path = folder / name.replace("\\", "/")
    if "\0" in name or not path.resolve().is_relative_to(folder.resolve()):
        raise InputError(f"{name!r} points outside its folder: use paths relative to the folder.")
    return path


@contextmanager
def checked_zip(path: Path, max_bytes: int = MAX_UNPACKED_BYTES) -> Iterator[zipfile.ZipFile]:
    """A zip within the limits. zipfile never gives more of an entry than its declared size."""
    try:
        with zipfile.ZipFile(path) as archive:
            entries = archive.infolist()
            if len(entries) > MAX_FILES:
                raise InputError(f"{path.name} holds more than the limit of {MAX_FILES:,} files.")
            if sum(entry.file_size for entry in entries) > max_bytes:
                raise InputError(f"{path.name} unpacks past the limit of {max_bytes >> 20:,} MB.")
            if any(entry.flag_bits & _ENCRYPTED for entry in entries):
                raise InputError(f"{path.name} has a password: save it without one.")
            # zipfile puts no bound on the memory that other methods take.
            if {e.compress_type for e in entries} - {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}:
                raise InputError(f"{path.name} is compressed in a rare way: zip it with Deflate.")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, UnicodeDecodeError):
        raise InputError(f"{path.name} is damaged or of another format: save it again.") from None


def _unpack(path: Path, folder: Path, max_bytes: int) -> None:
    with checked_zip(path, max_bytes) as archive:
        names = {entry: _entry_name(entry) for entry in archive.infolist()}
        for name in names.values():
            if PureWindowsPath(name).anchor or ".." in PurePosixPath(name).parts:
                raise InputError(f"{path.name} holds {name!r}, which points outside its folder.")
        for done, (entry, name) in enumerate(names.items()):
            report("Unpacking", done, len(names))
            if name.endswith("/") or any(map(_is_litter, PurePosixPath(name).parts)):
                continue
            try:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(entry) as packed, (folder / name).open("xb") as file:
                    shutil.copyfileobj(packed, file)
            except (FileExistsError, NotADirectoryError):
                raise InputError(f"{path.name} holds {name!r} twice: zip it again.") from None


def _entry_name(entry: zipfile.ZipInfo) -> str:
    name = entry.filename
    if not entry.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 names without saying so
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")


def _is_litter(name: str) -> bool:
    return name.startswith((".", "~$")) or name.lower() in _LITTER


def _entries(folder: Path) -> list[Path]:
    return sorted(entry for entry in folder.iterdir() if not _is_litter(entry.name))


def _unwrapped(folder: Path) -> Path:
    while len(entries := _entries(folder)) == 1 and entries[0].is_dir():
        if entries[0].is_symlink():
            break
        folder = entries[0]
    return folder
