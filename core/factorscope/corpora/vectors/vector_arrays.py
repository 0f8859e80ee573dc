"""Vectors in NumPy's files. An array of objects is a pickle, so it is refused."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.files.bundles import checked_zip
from factorscope.corpora.files.names import listed, name_key
from factorscope.corpora.vectors.vectors import ID_NAMES, MAX_NUMBERS, Entry
from factorscope.errors import InputError


def npz_entries(path: Path, notes: list[str]) -> Iterator[Entry]:
    arrays = {}
    with checked_zip(path, 8 * MAX_NUMBERS) as archive:
        for member in archive.namelist():
            key = member.removesuffix(".npy")
            with archive.open(member) as file:
                arrays[key] = read_array(file, f"{listed([key])} in {path.name}")
    return mapping_entries(path.name, arrays, notes)


def read_array(file: IO[bytes], name: str) -> Array:
    try:
        return np.asarray(np.lib.format.read_array(file, allow_pickle=False))
    except (ValueError, MemoryError) as error:
        if "allow_pickle" not in str(error):
            raise InputError(f"The array {name} is damaged: save it again.") from None
        raise InputError(
            f"The array {name} holds Python objects, and loading those could run code: save ids "
            "as np.array(ids, dtype=str), and vectors as one array of numbers."
        ) from None


def mapping_entries(name: str, arrays: Mapping[Any, Any], notes: list[str]) -> Iterator[Entry]:
    """Either the ids and one matrix with a row for each, or a vector under each id."""
    keys = {name_key(str(key)): key for key in arrays}
    usual = [keys[word] for word in ID_NAMES if word in keys]
    texts = [key for key, value in arrays.items() if _is_text(value)]
    matrices = [key for key, value in arrays.items() if _is_matrix(value)]
    if not (usual and matrices) and not texts:
        return ((str(key), value) for key, value in arrays.items())
    if len(usual[:1] or texts) != 1 or len(matrices) != 1:
        raise InputError(
            f"There are the arrays {listed(list(map(str, arrays)))} in {name}: it needs one named "
            "'id', and one matrix with a row for each id."
        )
    key, matrix = (usual or texts)[0], arrays[matrices[0]]
    ids = np.ravel(arrays[key]).tolist()
    if len(ids) != len(matrix):
        raise InputError(
            f"There are {len(ids):,} ids in {name}, but {matrices[0]!r} has {len(matrix):,} rows: "
            "it needs one for each id."
        )
    if unused := [str(other) for other in arrays if other not in (key, *matrices)]:
        notes.append(f"Arrays of {name} that are no part of the vectors: {listed(unused)}.")
    names = (one.decode(errors="replace") if isinstance(one, bytes) else str(one) for one in ids)
    return zip(names, matrix, strict=True)


def _first(value: Any) -> Any:
    return next(iter(value), None) if np.iterable(value) and not isinstance(value, str) else None


def _is_text(value: Any) -> bool:
    return isinstance(_first(value), str | bytes)


def _is_matrix(value: Any) -> bool:
    return not _is_text(value) and np.iterable(_first(value))
