"""A user's vectors, and how their ids are matched to those of a corpus."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.files.names import listed
from factorscope.display import Displayed, frame
from factorscope.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_SIZE = 4096  # numbers in one vector
MAX_NUMBERS = 2**28  # in all of them
MAX_MAGNITUDE = 1e30  # so that sums of squares stay finite

# What an array or a column of ids may be called, the likeliest first.
ID_NAMES = (
    *("id", "ids", "uttid", "uttids", "utt", "utts", "utteranceid", "key", "keys"),
    *("path", "paths", "file", "files", "filename", "filenames"),
)

Entry = tuple[str, Any]  # an id, and what should be its vector

_SUFFIX = re.compile(r"\.(wav|flac|mp3|ogg|opus|m4a|webm|sph|txt|json|srt|vtt|tsv)$", re.I)


@dataclass(frozen=True, repr=False)
class Vectors(Displayed):
    """What `load_vectors` gives."""

    name: str
    ids: list[str]
    values: Array  # (ids, size)
    notes: list[str] = field(default_factory=list)  # the import report, a sentence each

    def __len__(self) -> int:
        return len(self.ids)

    def of(self, ids: Iterable[str], kind: str = "ids") -> Array:
        """The vectors of some ids, in their order. Any other vectors are passed over.

        An id also matches with a file's suffix, or with more or fewer leading folders, if only one
        vector fits it.

        Parameters
        ----------
        ids : iterable of str
        kind : str
            What a message calls them, such as "takes" or "documents".

        Returns
        -------
        ndarray of shape (ids, size), float64

        Raises
        ------
        InputError
            Names the ids that have no vector, or no vector of their own.
        """
        wanted = list(map(str, ids))
        found = _matches(self.ids, wanted)
        if missing := [name for name, rows in found.items() if not rows]:
            raise InputError(
                f"There is no vector in {self.name} for {len(missing):,} of the {len(found):,} "
                f"{kind}: {listed(missing, 5)}. Its own ids look like {listed(self.ids[:2])}."
            )
        uses = Counter(row for rows in found.values() for row in rows)
        if unclear := [name for name, rows in found.items() if len(rows) > 1 or uses[rows[0]] > 1]:
            raise InputError(
                f"The ids of {self.name}, such as {self.ids[found[unclear[0]][0]]!r}, do not tell "
                f"which vector is for the {kind} {listed(unclear, 5)}: use those ids in full."
            )
        return self.values[[found[name][0] for name in wanted]].astype(np.float64, copy=False)

    def to_frame(self) -> "DataFrame":
        """A row for each vector: `id`, then `v1`, `v2` and so on."""
        return frame({"id": self.ids} | {f"v{n}": row for n, row in enumerate(self.values.T, 1)})

    def _headline(self) -> str:
        return f"{self.name}; {len(self):,} vectors of {self.values.shape[1]:,} numbers"


def _matches(own: Sequence[str], wanted: Sequence[str]) -> dict[str, list[int]]:
    """For each wanted id, the rows of the ids that equal it or, failing that, most nearly do."""
    exact = {name: row for row, name in enumerate(own)}
    found = {name: [exact[name]] if name in exact else [] for name in wanted}
    if all(found.values()):
        return found
    by_path: dict[str, list[int]] = defaultdict(list)
    by_ending: dict[str, list[int]] = defaultdict(list)  # without one leading folder or more
    taken = {rows[0] for rows in found.values() if rows}
    for row, name in enumerate(own):
        if row not in taken:
            path, *endings = _endings(name)
            by_path[path].append(row)
            for ending in endings:
                by_ending[ending].append(row)
    for name in [name for name, rows in found.items() if not rows]:
        path, *endings = _endings(name)
        nearest = by_path[path], by_ending[path], *(by_path[ending] for ending in endings)
        found[name] = next(filter(None, nearest), [])
    return found


def _endings(name: str) -> list[str]:
    """The id without what files and spreadsheets add to it, then without each leading folder."""
    plain = unicodedata.normalize("NFC", unquote(name)).replace("\\", "/").removeprefix("'")
    parts = _SUFFIX.sub("", "_".join(plain.split())).split("/")[-32:]
    return ["/".join(parts[start:]) for start in range(len(parts))]


def gathered(name: str, entries: Iterable[Entry], notes: list[str]) -> Vectors:
    """Entries of any source, once each is known to be a finite vector of the one size."""
    vectors: dict[str, Array] = {}
    numbers = 0
    for key, value in entries:
        vector = _vector(name, key, value)
        first = vectors.setdefault(key, vector)
        if first is not vector and not np.array_equal(first, vector, equal_nan=True):
            raise InputError(f"In {name}, {listed([key])} has two different vectors: keep one.")
        numbers += len(vector)
        if numbers > MAX_NUMBERS:
            raise InputError(f"The vectors of {name} pass the limit of {MAX_NUMBERS:,} numbers.")
    if not vectors:
        raise InputError(f"There are no vectors in {name}.")
    ((size, _),) = Counter(map(len, vectors.values())).most_common(1)
    if odd := [key for key, vector in vectors.items() if len(vector) != size]:
        raise InputError(
            f"Most vectors of {name} have {size:,} numbers, but not {listed(odd, 5)}: the first "
            f"of those has {len(vectors[odd[0]]):,}."
        )
    ids, values = list(vectors), np.array(list(vectors.values()))
    values = values.astype(np.result_type(values, np.float32), copy=False)
    in_range = (np.abs(values) < MAX_MAGNITUDE).all(axis=1)
    if not in_range.all():
        odd = [ids[row] for row in np.flatnonzero(~in_range)]
        raise InputError(
            f"In {name}, there is NaN, infinity or a huge number for {listed(odd, 5)}."
        )
    return Vectors(name, ids, values, notes)


def _vector(name: str, key: str, value: Any) -> Array:
    try:
        vector = np.asarray(value)
    except ValueError:  # ragged
        vector = np.array(None)
    if vector.dtype.kind not in "fiub":
        raise InputError(f"In {name}, {listed([key])} is not a vector of numbers.")
    if not 2 <= vector.size <= MAX_SIZE or vector.size not in vector.shape:
        raise InputError(
            f"In {name}, {listed([key])} has the shape {vector.shape}: each id needs one vector, "
            f"of 2 to {MAX_SIZE:,} numbers."
        )
    return vector.ravel()
