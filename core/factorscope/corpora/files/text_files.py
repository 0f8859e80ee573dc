"""Users' text files, in whichever encoding they were saved."""

from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path

import chardet

from factorscope.errors import InputError

# What spreadsheets and editors write. Rarer code pages would only be mistaken for these.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "mac_roman"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp932", "cp949", "gb18030"),
)


def encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        # ASCII lines read the same in all of them, and the first accent may come late.
        blocks = iter(lambda: file.read(2**16) + file.readline(2**16), b"")
        lines = (line for block in blocks if _is_telling(block) for line in BytesIO(block))
        sample = b"".join(islice((line for line in lines if _is_telling(line)), 300))
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"{path.name} is not a text file: save it as UTF-8 text or CSV.")
    return encoding


def _is_telling(data: bytes) -> bool:
    return not data.isascii() or b"\0" in data


def text_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """A file's lines, each ending in "\\n" whatever the file has."""
    try:
        with path.open(encoding=encoding or encoding_of(path)) as file:
            yield from file
    except UnicodeError:
        raise InputError(f"{path.name} mixes text encodings: save it again as UTF-8.") from None


def kaldi_rows(path: Path) -> Iterator[tuple[int, list[str]]]:
    """Each line's number, with its id and the rest of it."""
    for line, text in enumerate(text_lines(path), 1):
        if cells := text.strip().split(maxsplit=1):
            yield line, [*cells, ""][:2]


def kaldi_entries(path: Path) -> dict[str, str]:
    """The rest of each line, by its id."""
    entries: dict[str, str] = {}
    for line, (key, value) in kaldi_rows(path):
        if entries.setdefault(key, value) != value:
            raise InputError(f"Line {line} of {path.name} gives {key!r} a second value.")
    return entries
