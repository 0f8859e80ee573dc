"""The stage cache that the dashboard, notebooks and command line share."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import platformdirs
from filelock import FileLock, Timeout

from factorscope.arrays import Array
from factorscope.runtime import archive
from factorscope.runtime.code_digest import code_digest
from factorscope.runtime.progress import checkpoint

Item = TypeVar("Item")
Value = TypeVar("Value")

MAX_CACHE_BYTES = 8 * 2**30


def cache_folder() -> Path:
    """`FACTORSCOPE_CACHE`, or the user's usual cache folder."""
    return Path(os.environ.get("FACTORSCOPE_CACHE") or platformdirs.user_cache_dir("factorscope"))


def stage_key(stage: str, module: str, *inputs: Any) -> str:
    """Name a result by its stage, the `module` that computes it, and its settings and inputs.

    An input that is itself a stage's result can be given by its key.
    """
    return content_key(stage, code_digest(module), *inputs)


def content_key(name: str, *inputs: Any) -> str:
    """Name some storable trees, which are hashed whole."""
    arrays: list[Array] = []
    digest = hashlib.sha256(json.dumps(archive.flatten(inputs, arrays)).encode())
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return f"{name}-{digest.hexdigest()[:32]}"


class StageCache:
    """A file per result, readable by its owner alone. The least recently used go first."""

    def __init__(self, folder: Path | None = None, max_bytes: int = MAX_CACHE_BYTES) -> None:
        self.folder = self._root = (folder or cache_folder()) / "stages"
        self.max_bytes = max_bytes

    def compartment(self, name: str) -> "StageCache":
        """A part that can be cleared alone, such as one upload's. It shares the size bound."""
        part = StageCache(self._root.parent, self.max_bytes)
        part.folder = self.folder / content_key("part", name)
        return part

    def __contains__(self, key: str) -> bool:
        return self._path(key).exists()

    def get(self, key: str) -> Any:
        """The stored result, or None if it is absent or damaged."""
        try:
            value = archive.read(self._path(key))
            os.utime(self._path(key))
        except (OSError, archive.DamagedArchive):
            return None
        return value

    def put(self, key: str, value: Any) -> None:
        # A full or read-only disk costs a recomputation later, never this result.
        with suppress(OSError):
            self._make_folder()
            with archive.replacing(self._path(key), durable=False) as file:
                archive.write(file, value)
            self._evict()

    def remember(self, key: str, compute: Callable[[], Value]) -> Value:
        """Recall a result, or compute it. Of all threads and processes that ask, one computes."""
        value: Value | None = self.get(key)
        if value is None:
            with self.lock(key):
                value = self.get(key)
                if value is None:
                    value = compute()
                    self.put(key, value)
        return value

    def remember_each(
        self, items: dict[str, Item], compute: Callable[[list[Item]], Iterator[Value]]
    ) -> Generator[Value, None, None]:
        """`remember` for items by key, in order. `compute` maps the missing ones, all together."""
        with ExitStack() as held:
            if any(key not in self for key in items):
                held.enter_context(self.lock(content_key("group", list(items))))
            missing = {key: item for key, item in items.items() if key not in self}
            fresh = compute(list(missing.values()))
            for key, item in items.items():
                value: Value | None = None if key in missing else self.get(key)
                if value is None:
                    value = next(fresh if key in missing else compute([item]))
                    self.put(key, value)
                yield value

    @contextmanager
    def lock(self, key: str) -> Iterator[None]:
        """Hold a key. The system releases the lock of a process that is killed."""
        lock = FileLock(self.folder / f"{key}.lock", thread_local=False)
        with suppress(OSError):
            self._make_folder()
            while not lock.is_locked:
                checkpoint()
                with suppress(Timeout):
                    lock.acquire(timeout=0.2, poll_interval=0.02)
        try:
            yield
        finally:
            lock.release()

    def size(self) -> int:
        return sum(status.st_size for status, _ in _files(self.folder))

    def clear(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.folder)

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.npz"

    def _make_folder(self) -> None:
        self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)

    def _evict(self) -> None:
        files = sorted(_files(self._root), key=lambda file: file[0].st_mtime_ns)
        excess = sum(status.st_size for status, _ in files) - self.max_bytes
        for status, path in files:
            if excess <= 0:
                break
            Path(path).unlink(missing_ok=True)
            excess -= status.st_size


def _files(folder: Path | str) -> Iterator[tuple[os.stat_result, str]]:
    """Entries, and the partial files of killed writers. Other processes delete as we walk."""
    with suppress(FileNotFoundError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_dir():
                yield from _files(entry.path)
            elif not entry.name.endswith(".lock"):
                with suppress(FileNotFoundError):
                    yield entry.stat(), entry.path


class NoCache(StageCache):
    """Computes every time and writes nothing."""

    def compartment(self, name: str) -> StageCache:
        return self

    def __contains__(self, key: str) -> bool:
        return False

    def get(self, key: str) -> Any:
        return None

    def put(self, key: str, value: Any) -> None:
        pass

    @contextmanager
    def lock(self, key: str) -> Iterator[None]:
        yield
