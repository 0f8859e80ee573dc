"""Each visitor's own files. A browser names an upload by its id, never by a path."""

import hashlib
import re
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Upload:
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def files(self) -> list[Path]:
        return sorted(self.folder.iterdir())

    @property
    def path(self) -> Path:
        """The lone file, or the folder of several."""
        return files[0] if len(files := self.files) == 1 else self.folder

    @property
    def label(self) -> str:
        first, *others = self.files
        return f"{first.name} and {len(others)} more" if others else first.name

    @property
    def cache(self) -> StageCache:
        """Where everything computed from it goes, to be deleted with it."""
        return _UploadCache(self).compartment(self.id)

    def delete(self) -> None:
        JOBS.forget(self.id)
        shutil.rmtree(self.folder, ignore_errors=True)
        self.cache.clear()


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
        found = sorted((self.folder / subject).glob("upload-*"), key=lambda f: f.stat().st_mtime)
        return {folder.name: Upload(folder) for folder in found}

    def receive(self, subject: str, files: list[tuple[str, int]]) -> "Transfer":
        """Begin to take files of these names and sizes, or refuse them before a byte is sent."""
        total = sum(size for _, size in files)
        if not 1 <= len(files) <= MAX_FILES:
            raise InputError(f"Drop between 1 and {MAX_FILES:,} files, or one zip of them all.")
        if not total or min(size for _, size in files) < 0:
            raise InputError("That file is empty. To upload a folder, zip it first.")
        if total > MAX_UPLOAD_BYTES:
            raise InputError(f"An upload can be {MAX_UPLOAD_BYTES // 2**20:,} MB at most.")
        for partial in self.folder.glob("*/partial-*"):  # what a killed server left
            if time.time() - partial.stat().st_mtime > 24 * 3600:
                shutil.rmtree(partial, ignore_errors=True)
        kept = sum(file.stat().st_size for file in self.folder.glob("*/*/*"))
        if kept + total > MAX_VISITOR_BYTES or len(self.of(subject)) >= MAX_UPLOADS:
            raise InputError("Your uploads fill your share of this server: delete one first.")
        for folder in (self.folder.parent, self.folder, self.folder / subject):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if shutil.disk_usage(self.folder).free < total + SPARE_DISK_BYTES:
            raise InputError("The server's disk has no room for this upload.")
        return Transfer(self.folder / subject, files)


class Transfer:
    """Files on their way in, one after another. They are no upload until the last byte is there."""

    def __init__(self, parent: Path, files: list[tuple[str, int]]) -> None:
        self._missing = {_plain_name(name): size for name, size in files}
        if len({name.casefold() for name in self._missing}) < len(files):
            raise InputError("Two of these files have one name: upload a zip of their folder.")
        self._folder = parent / f"partial-{secrets.token_hex(8)}"
        self._folder.mkdir(mode=0o700)
        for name in self._missing:
            (self._folder / name).touch(mode=0o600)

    def write(self, chunk: bytes) -> Upload | None:
        """Add to the first unfinished file. Gives the upload once all are whole."""
        name = next(name for name, size in self._missing.items() if size)
        if len(chunk) > self._missing[name]:
            raise InputError(f"{name} changed while it was being uploaded: drop it again.")
        with (self._folder / name).open("ab") as file:
            file.write(chunk)
        self._missing[name] -= len(chunk)
        if any(self._missing.values()):
            return None
        whole = self._folder.with_name(self._folder.name.replace("partial", "upload"))
        return Upload(self._folder.rename(whole))

    def abandon(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _plain_name(name: str) -> str:
    """A name that stays in its folder on any system, and keeps its suffix."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name)[-60:].strip(". ") or "file"


@contextmanager
def paths_hidden() -> Iterator[None]:
    """Keep the place of uploads on the server out of the block's messages."""
    try:
        yield
    except InputError as error:
        folders = re.escape(str(cache_folder() / "uploads")) + r".+?upload-\w+[/\\]?"
        raise InputError(re.sub(folders, "", str(error))) from error
