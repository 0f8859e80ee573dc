"""Users' text files, in whichever encoding they were saved."""

from collections.abc import Iterator
from functools import partial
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
        lines = iter(partial(file.readline, 2**16), b"")
        sample = b"".join(islice((x for x in lines if not x.isascii() or b"\0" in x), 300))
    encoding = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError(f"{path.name} is not a text file: save it as UTF-8 text or CSV.")
    return encoding


def text_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """A file's lines, each ending in "\\n" whatever the file has."""
    try:
        with path.open(encoding=encoding or encoding_of(path)) as file:
            yield from file
    except UnicodeError:
        raise InputError(f"{path.name} mixes text encodings: save it again as UTF-8.") from None
