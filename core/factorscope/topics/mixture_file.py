"""A large corpus's topic mixtures, kept on disk: 100,000 documents have 10 GB of them.

D documents, S spaces, K topics. The file is read rather than mapped, since mapped pages count as
the process's memory, and since a full disk would then kill it without a message.
"""

import math
import tempfile
import weakref
from itertools import pairwise
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import numpy as np

from factorscope.arrays import Array
from factorscope.errors import InputError
from factorscope.runtime.cache import cache_folder

MAX_VALUES_IN_MEMORY = 2**28  # 1 GB


class _Block(NamedTuple):
    start: int  # in the file, where its (D, spaces, topics) values lie
    spaces: Array
    topics: int  # the rest of K are zero


class MixtureFile:
    """Stands in for a (D, S, K) float32 array that is filled a block of spaces at a time.

    It is indexed as that array would be, except that rows and spaces are chosen independently, and
    that what is assigned must cover all rows. The file has no name, and goes with this object.
    """

    def __init__(self, shape: tuple[int, int, int], folder: Path) -> None:
        self.shape, self._folder, self._lock = shape, folder, Lock()
        self._blocks: list[_Block] = []
        try:
            folder.mkdir(parents=True, exist_ok=True)
            self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        except OSError as error:
            raise self._no_room() from error
        weakref.finalize(self, self._file.close)

    def _no_room(self) -> InputError:
        return InputError(
            f"These documents' topic mixtures need {4e-9 * math.prod(self.shape):.1f} GB "
            f"in {self._folder}, which cannot be written: set FACTORSCOPE_CACHE to a folder with "
            "room, or use fewer spaces."
        )

    def __len__(self) -> int:
        return self.shape[0]

    def __setitem__(self, index: tuple[slice, Array, slice], block: Array) -> None:
        try:
            with self._lock:
                self._blocks.append(_Block(self._file.seek(0, 2), index[1], block.shape[2]))
                self._file.write(np.ascontiguousarray(block, np.float32).data)
                self._file.flush()
        except OSError as error:
            raise self._no_room() from error

    def __getitem__(self, index: Any) -> Array:
        parts = index if isinstance(index, tuple) else (index,)
        documents, spaces, topics = (*parts, slice(None), slice(None))[:3]
        rows, wanted = np.arange(len(self))[documents], np.arange(self.shape[1])[spaces]
        places = np.full(self.shape[1], -1)
        places[wanted] = np.arange(wanted.size).reshape(wanted.shape)
        found = np.zeros((rows.size, wanted.size, self.shape[2]), np.float32)
        for block in self._blocks:
            if (kept := places[block.spaces] >= 0).any():
                part = self._read(block, rows.ravel())
                found[:, places[block.spaces[kept]], : block.topics] = part[:, kept]
        return found.reshape(*rows.shape, *wanted.shape, self.shape[2])[..., topics]

    def _read(self, block: _Block, rows: Array) -> Array:
        """(rows, spaces, topics), with one read for each run of consecutive rows."""
        part = np.empty((len(rows), len(block.spaces), block.topics), np.float32)
        edges = [*np.flatnonzero(np.diff(rows, prepend=-2) != 1), len(rows)]
        with self._lock:
            for first, stop in pairwise(edges):
                self._file.seek(block.start + int(rows[first]) * part[0].nbytes)
                self._file.readinto(part[first:stop].data)
        return part


def empty_mixtures(shape: tuple[int, int, int]) -> Any:
    """(D, S, K) zeros: an array, or a file in the cache's folder if that would be large."""
    if math.prod(shape) <= MAX_VALUES_IN_MEMORY:
        return np.zeros(shape, np.float32)
    return MixtureFile(shape, cache_folder())
