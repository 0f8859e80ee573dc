"""Pickle-free storage of nested results: a zip of .npy arrays and one JSON tree.

A tree holds None, numbers, text, lists, tuples, dicts, arrays, CSR matrices and dataclasses marked
`@storable`. The cache and saved models both use it.
"""

import dataclasses
import io
import json
import math
import os
import secrets
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO, TextIO, TypeVar

import numpy as np
from scipy import sparse

from factorscope.arrays import Array

Class = TypeVar("Class", bound=type)

MAX_UNPACKED_BYTES = 16 * 2**30
MAX_TREE_BYTES = 2**28

_classes: dict[str, type] = {}
_names: dict[type, str] = {}


class DamagedArchive(Exception):
    """The file is cut short, altered, or not one of ours."""


class OversizedArchive(DamagedArchive):
    """It unpacks past a limit, which the message names."""


def storable(name: str) -> Callable[[Class], Class]:
    """Let a dataclass be stored. In a saved model, `name` and the fields are part of the format."""

    def register(cls: Class) -> Class:
        _classes[name], _names[cls] = cls, name
        return cls

    return register


def flatten(value: Any, arrays: list[Array]) -> Any:
    """The JSON form of a tree. Its numeric arrays are appended to `arrays`."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [flatten(item, arrays) for item in value]
    if isinstance(value, tuple):
        return {"tuple": flatten(list(value), arrays)}
    if isinstance(value, dict):
        return {"dict": flatten([list(pair) for pair in value.items()], arrays)}
    if isinstance(value, np.ndarray):
        if value.dtype == object:
            return {"objects": flatten(value.tolist(), arrays)}
        arrays.append(value)
        return {"array": len(arrays) - 1}
    if sparse.issparse(value):
        matrix = value.tocsr()
        return {"csr": flatten([matrix.data, matrix.indices, matrix.indptr, matrix.shape], arrays)}
    if type(value) not in _names:
        raise TypeError(f"{type(value).__name__} is not @storable")
    fields = {f.name: flatten(getattr(value, f.name), arrays) for f in dataclasses.fields(value)}
    return {"class": _names[type(value)], "fields": fields}


def _rebuild(node: Any, take_array: Callable[[str], Array]) -> Any:
    match node:
        case list():
            return [_rebuild(item, take_array) for item in node]
        case {"tuple": items}:
            return tuple(_rebuild(items, take_array))
        case {"dict": pairs}:
            return dict(_rebuild(pairs, take_array))
        case {"objects": items}:
            return np.array(_rebuild(items, take_array), dtype=object)
        case {"array": index}:
            return take_array(f"arr_{index}")
        case {"csr": parts}:
            data, indices, indptr, shape = _rebuild(parts, take_array)
            if not indices.dtype.kind == indptr.dtype.kind == "i":
                raise ValueError("indices must be whole numbers")
            matrix = sparse.csr_array((data, indices, indptr), shape=shape)
            matrix.check_format()  # compiled kernels trust these indices
            return matrix
        case {"class": name, "fields": fields}:
            return _classes[name](**{k: _rebuild(v, take_array) for k, v in fields.items()})
        case dict():
            raise ValueError("an unknown kind of node")
    return node


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """A new file that takes the place of `path`, or of its link's target, once it is whole."""
    path = Path(os.path.realpath(path))
    partial = path.with_name(f".{secrets.token_hex(8)}.partial")
    try:
        with partial.open("x+b") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def replacing_text(path: Path) -> Iterator[TextIO]:
    with replacing(path) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        yield text
        text.detach()


def write(file: BinaryIO, value: Any, *, compress: bool = False) -> None:
    arrays: list[Array] = []
    tree = np.frombuffer(json.dumps(flatten(value, arrays)).encode(), np.uint8)
    (np.savez_compressed if compress else np.savez)(file, *arrays, tree=tree)


def read(path: Path) -> Any:
    """The stored tree. The zip's checksums catch damage anywhere in it."""
    with opened(path) as (tree, take_array):
        return _rebuild(tree, take_array)


@contextmanager
def opened(path: Path) -> Iterator[tuple[Any, Callable[[str], Array]]]:
    """The JSON form of the stored tree, and a function that gives each array once, by name."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as zipped:
                members = {member.filename: member for member in zipped.infolist()}
                if members["tree.npy"].file_size > MAX_TREE_BYTES:
                    raise OversizedArchive(f"over {MAX_TREE_BYTES >> 20} MB of text")
                if sum(member.file_size for member in members.values()) > MAX_UNPACKED_BYTES:
                    raise OversizedArchive(f"over {MAX_UNPACKED_BYTES >> 30} GB")

                def take_array(name: str) -> Array:
                    return _read_array(zipped, members.pop(f"{name}.npy"))

                yield json.loads(take_array("tree").tobytes()), take_array
        except (MemoryError, OversizedArchive):
            raise
        except Exception as error:  # zipfile, numpy, json and scipy raise a dozen kinds
            raise DamagedArchive(str(error)) from error


def _read_array(zipped: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    # zipfile puts no bound on the memory that other methods take.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("unknown compression")
    with zipped.open(member) as file:
        # An array must fill its member: more is a false claim on memory, and with less the
        # checksum is never reached.
        np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if file.tell() + math.prod(shape) * max(dtype.itemsize, 1) != member.file_size:
            raise ValueError("an array is not of its declared size")
        file.seek(0)
        return np.lib.format.read_array(file, allow_pickle=False)
