"""Utterances of different lengths, packed end to end so that one product covers many."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from factorscope.arrays import Array


@dataclass(frozen=True)
class Sequences:
    frames: Array  # (all frames, D)
    offsets: Array  # (U + 1,) from 0; no sequence is empty

    @staticmethod
    def of(arrays: Sequence[Array] | Array) -> "Sequences":
        return Sequences(np.concatenate(arrays), np.cumsum([0, *map(len, arrays)]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[Array]:
        return (self.frames[start:stop] for start, stop in pairwise(self.offsets))

    def __getitem__(self, rows: slice | Array) -> "Sequences":
        """A view for a slice; a copy for an array of row numbers."""
        if isinstance(rows, slice):
            offsets = self.offsets[rows.start : rows.stop + 1]
            return Sequences(self.frames[offsets[0] : offsets[-1]], offsets - offsets[0])
        return Sequences.of([self.frames[self.offsets[u] : self.offsets[u + 1]] for u in rows])

    @property
    def lengths(self) -> Array:
        return np.diff(self.offsets)

    def blocks(self, frames: int) -> list[slice]:
        """Runs of whole sequences, each of about this many frames."""
        return runs(self.offsets, frames)

    def sums(self, values: Array) -> Array:
        """(..., U): each sequence's sum of (..., all frames) values."""
        sums: Array = np.add.reduceat(values, self.offsets[:-1], axis=-1, dtype=float)
        return sums


def runs(offsets: Array, size: int) -> list[slice]:
    """Slices of consecutive items, whose starts are `offsets[:-1]`, that each span about `size`."""
    firsts = np.flatnonzero(np.diff(offsets[:-1] // size, prepend=-1))
    return [slice(*ends) for ends in pairwise([*firsts.tolist(), len(offsets) - 1])]
