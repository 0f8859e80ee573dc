"""Each visitor's own files. A browser names an upload by its id, never by a path."""

import hashlib
import json
import os
import re
import secrets
import shutil
import time
from collections import Counter, deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from factorscope.errors import InputError
from factorscope.runtime.cache import StageCache, cache_folder
from factorscope_dashboard.serving.jobs import JOBS, QueueingCache

MAX_UPLOAD_BYTES = 2**30
MAX_VISITOR_BYTES = 2 * 2**30
MAX_UPLOADS = 50  # per visitor and page
MAX_FILES = 5_000  # dropped at once; a zip may hold more
SPARE_DISK_BYTES = 2**29
STALLED_SECONDS = 600

GONE = "Private or deleted: an upload opens only in the browser that made it, until it is deleted."


@dataclass(frozen=True)
class Upload:
    folder: Path
    modified: int  # in nanoseconds; adding a file changes it, and so the keys of its jobs

    @classmethod
    def at(cls, folder: Path) -> "Upload":
        return cls(folder, folder.stat().st_mtime_ns)

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def files(self) -> list[Path]:
        if not self.folder.exists():
            raise InputError(GONE)
        return sorted(self.folder.iterdir())

    @property
    def path(self) -> Path:
        """The lone file, or the folder of several."""
        files = self.files
        return files[0] if len(files) == 1 else self.folder

    @property
    def label(self) -> str:
        return _label(self)

    def remembered(self) -> dict[str, str]:
        """The settings, such as its columns, with which the visitor last chose to read it."""
        try:
            return dict(json.loads(self._settings_file.read_bytes()))
        except (FileNotFoundError, ValueError):  # none yet, or cut short by a full disk
            return {}

    def remember(self, settings: Mapping[str, str]) -> None:
        self._settings_file.write_text(json.dumps(settings), encoding="ascii")

    @property
    def _settings_file(self) -> Path:
        return self.folder.with_name(f"settings-{self.id}.json")

    @property
    def cache(self) -> StageCache:
        """Where everything computed from it goes, to be deleted with it."""
        return _UploadCache(self).compartment(self.id)

    def delete(self) -> None:
        JOBS.forget(self.id)
        shutil.rmtree(self.folder, ignore_errors=True)
        self._settings_file.unlink(missing_ok=True)
        self.cache.clear()


@lru_cache(maxsize=4096)  # menus ask at every move, and an upload may hold thousands of files
def _label(upload: Upload) -> str:
    first, *others = upload.files
    return f"{first.name} and {len(others):,} more" if others else first.name


def distinct_labels(uploads: Mapping[str, Upload]) -> dict[str, str]:
    """By id. Uploads of one name are told apart by their order and their time."""
    counts, seen = Counter(upload.label for upload in uploads.values()), Counter[str]()
    labels = {}
    for name, upload in uploads.items():
        label = upload.label
        if counts[label] > 1:
            seen[label] += 1
            when = time.strftime("%d %b %H:%M", time.localtime(upload.modified / 1e9))
            label = f"{seen[label]}. {label} ({when})"  # a narrow menu shows only the start
        labels[name] = label
    return labels


class _UploadCache(QueueingCache):
    def __init__(self, upload: Upload) -> None:
        super().__init__()
        self._upload = upload

    def put(self, key: str, value: Any) -> None:
        super().put(key, value)
        if not self._upload.folder.exists():  # deleted while this was being computed
            self.clear()


class Uploads:
    """What one visitor, known by a secret, has uploaded."""

    def __init__(self, visitor: str) -> None:
        self.folder = cache_folder() / "uploads" / hashlib.sha256(visitor.encode()).hexdigest()[:32]

    def of(self, subject: str) -> dict[str, Upload]:
        """By id, oldest first."""
        found = map(Upload.at, (self.folder / subject).glob("upload-*"))
        return {upload.id: upload for upload in sorted(found, key=lambda upload: upload.modified)}

    def receive(
        self, subject: str, files: list[tuple[str, int]], joining: Upload | None = None
    ) -> "Transfer":
        """Begin to take files of these names and sizes, or refuse them before a byte is sent."""
        total = sum(size for _, size in files)
        if not 1 <= len(files) <= MAX_FILES:
            raise InputError(f"Drop between 1 and {MAX_FILES:,} files, or one zip of them all.")
        if not total or min(size for _, size in files) < 0:
            raise InputError("That file is empty. To upload a folder, zip it first.")
        if total > MAX_UPLOAD_BYTES:
            raise InputError(f"An upload can be {MAX_UPLOAD_BYTES // 2**20:,} MB at most.")
        for partial in self.folder.glob("*/partial-*"):  # what a killed server left
            if time.time() - partial.stat().st_mtime > STALLED_SECONDS:
                shutil.rmtree(partial, ignore_errors=True)
        kept = sum(file.stat().st_size for file in self.folder.glob("*/*/*"))
        count = len(list((self.folder / subject).glob("*/")))  # with those on their way
        if kept + total > MAX_VISITOR_BYTES or (count >= MAX_UPLOADS and not joining):
            raise InputError("Your uploads fill your share of this server: delete one first.")
        for folder in (self.folder.parent, self.folder, self.folder / subject):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        _require_room(self.folder, total)
        return Transfer(self.folder / subject, files, joining)


class Transfer:
    """Files that arrive as one stream of bytes. They become an upload at the last byte."""

    def __init__(self, parent: Path, files: list[tuple[str, int]], joining: Upload | None) -> None:
        sizes = {_plain_name(name): size for name, size in files}
        names = [*sizes, *(file.name for file in (joining.files if joining else []))]
        if len(sizes) < len(files) or len({name.casefold() for name in names}) < len(names):
            raise InputError("Two of these files have one name: upload a zip of their folder.")
        self._folder, self._joining = parent / f"partial-{secrets.token_hex(8)}", joining
        self._folder.mkdir(mode=0o700)
        for name, size in sizes.items():
            (self._folder / name).touch(mode=0o600)
            os.truncate(self._folder / name, size)  # so that the share counts it from the start
        self._missing = deque((name, size) for name, size in sizes.items() if size)

    def write(self, chunk: bytes) -> Upload | None:
        """Take the next bytes, which may span files. Gives the upload once all are whole."""
        _require_room(self._folder, len(chunk))
        os.utime(self._folder)  # it has not stalled
        rest = memoryview(chunk)
        while rest:
            if not self._missing:
                raise InputError("A file changed while it was being uploaded: drop it again.")
            name, missing = self._missing.popleft()
            with (self._folder / name).open("r+b") as file:
                file.seek(-missing, os.SEEK_END)
                written = file.write(rest[:missing])
            if written < missing:
                self._missing.appendleft((name, missing - written))
            rest = rest[written:]
        return None if self._missing else self._finish()

    def _finish(self) -> Upload:
        if not (self._joining and self._joining.folder.exists()):
            whole = self._folder.with_name(self._folder.name.replace("partial", "upload"))
            return Upload.at(self._folder.rename(whole))
        folder = self._joining.folder
        for file in list(self._folder.iterdir()):
            file.replace(folder / file.name)
        self._folder.rmdir()
        # A file system's clock may tick too slowly to show the change.
        modified = max(time.time_ns(), self._joining.modified + 2 * 10**9)
        os.utime(folder, ns=(modified, modified))
        return Upload.at(folder)

    def abandon(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _require_room(folder: Path, size: int) -> None:
    if shutil.disk_usage(folder).free < size + SPARE_DISK_BYTES:
        raise InputError("The server's disk has no room for this upload.")


def _plain_name(name: str) -> str:
    """A name that stays in its folder on any system, and keeps its suffix."""
    plain = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).encode(errors="replace")
    return plain[-200:].decode(errors="ignore").rstrip(". ") or "file"


@contextmanager
def paths_hidden() -> Iterator[None]:
    """Keep the place of uploads on the server out of the block's messages."""
    try:
        yield
    except InputError as error:
        folders = re.escape(str(cache_folder() / "uploads")) + r".+?upload-\w+[/\\]?"
        message = re.sub(r"upload-[0-9a-f]{16}", "This upload", re.sub(folders, "", str(error)))
        raise InputError(message) from error
