"""Vectors in Kaldi's archives, binary or text, and the scp files that point into them.

An entry is an id, a space, and either `[ 0.1 0.2 ]` or a binary mark, a type such as `FV`, each
size as the byte 4 and an int32, and the numbers. Nothing else is read, and no command is run.
"""

import os
import re
from collections.abc import Iterator
from math import prod
from pathlib import Path

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.files.names import listed
from factorscope.corpora.files.tables import require_size
from factorscope.corpora.files.text_files import kaldi_rows
from factorscope.corpora.vectors.vector_tables import parsed_numbers
from factorscope.corpora.vectors.vectors import Entry
from factorscope.errors import InputError

_ID = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\S+)[ \t]?")
_BINARY = re.compile(rb"\0B([FD])(?:V \x04(.{4})|M \x04(.{4})\x04(.{4}))", re.DOTALL)
_TEXT = re.compile(rb"\s*\[([^\[\]\0]*)\]|([-+.\d \teE]+)(?=[\r\n]|\Z)")  # or a line of numbers


def ark_entries(path: Path) -> Iterator[Entry]:
    data, at = _content(path), 0
    while found := _ID.match(data, at):
        key = found[1].decode(errors="replace")
        vector, at = _value(data, found.end(), f"{listed([key])} in {path.name}")
        yield key, vector


def scp_entries(path: Path, encoding: str | None, fence: Path | None) -> Iterator[Entry]:
    """Lines such as `id exp/xvector.ark:12`. With a `fence`, archives must lie in that folder."""
    in_archives: dict[str, list[tuple[str, int]]] = {}
    for number, (key, target) in kaldi_rows(path, encoding):
        if not target or "|" in (target[0], target[-1]):
            fault = "is a command, and commands are never run" if target else "names no archive"
            raise InputError(
                f"Line {number} of {path.name} {fault}: write the vectors to an ark file, as "
                "copy-vector does."
            )
        place = re.fullmatch(r"(.+):(\d{1,18})", target)
        name, offset = (place[1], int(place[2])) if place else (target, 0)
        in_archives.setdefault(name, []).append((key, offset))
    for name, entries in in_archives.items():
        archive = _located(name, path, fence)
        data = _content(archive)
        for key, offset in entries:
            yield key, _value(data, offset, f"{listed([key])} in {archive.name}")[0]


def _located(name: str, scp: Path, fence: Path | None) -> Path:
    """As Kaldi would find it or, since folders get moved, by the end of its path beside the scp."""
    parts = name.replace("\\", "/").split("/")[-32:]
    places = [Path(name), *(scp.parent.joinpath(*parts[start:]) for start in range(len(parts)))]
    for place in filter(os.path.isfile, places):
        if not fence or place.resolve().is_relative_to(fence.resolve()):
            return place
    raise InputError(
        f"{scp.name} points into {listed([name])}, which is missing: put that file beside it, or "
        "give the ark file itself."
    )


def _content(path: Path) -> bytes:
    require_size(path.name, path.stat().st_size)
    return path.read_bytes()


def _value(data: bytes, at: int, name: str) -> tuple[Array, int]:
    """The array that starts at a byte, and where it ends."""
    if head := _BINARY.match(data, at):
        kind, *sizes = filter(None, head.groups())
        dtype = np.dtype("<f4" if kind == b"F" else "<f8")
        shape = [int.from_bytes(size, "little") for size in sizes]
        if (end := head.end() + prod(shape) * dtype.itemsize) > len(data):
            raise InputError(f"The vector of {name} is cut short: copy the file again.")
        return np.frombuffer(data[head.end() : end], dtype).reshape(shape), end
    if not (text := _TEXT.match(data, at)):
        raise InputError(
            f"The entry {name} is not a vector in Kaldi's binary or text form. Vectors can also "
            "be a table or an npz file."
        )
    body = (text[1] or text[2] or b"").decode(errors="replace")
    numbers = parsed_numbers(body.split(), f"The entry {name}")
    rows = len(body.strip().splitlines())
    is_matrix = body.lstrip(" \r").startswith("\n") and rows and not len(numbers) % rows
    return numbers.reshape(rows, -1) if is_matrix else numbers, text.end()
