"""Users' text files, in whichever encoding they were saved.

`encoding` is the user's word for files that are not UTF-8; without it, chardet guesses. `notes` is
the import report, which gains a sentence for any encoding but UTF-8.
"""

import codecs
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import islice
from pathlib import Path

import chardet

from factorscope.errors import InputError

_SAMPLE_LINES = 300
# chardet's confidence after a few sentences. Below it, a guess other than the commonest code page
# is too often wrong.
_LEAST_CONFIDENCE = 0.2


def encoding_of(path: Path, encoding: str | None = None, notes: list[str] | None = None) -> str:
    return encodings_of([path], encoding, notes)[path]


def encodings_of(
    paths: Sequence[Path], encoding: str | None = None, notes: list[str] | None = None
) -> dict[Path, str]:
    """Each file's encoding. Those in a code page share one guess, as a short file says little."""
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, ValueError):
        raise InputError(f"No encoding is named {encoding!r}: try cp1252 or big5.") from None
    found: dict[Path, str] = {}
    unknown: list[Path] = []
    lines: list[bytes] = []  # a sample of the unknown files
    for path in paths:
        sample = _non_ascii_lines(path)
        if unicode := _unicode_encoding(b"".join(sample), exact=bool(encoding)):
            found[path] = unicode
        else:
            unknown.append(path)
            lines += sample[: _SAMPLE_LINES - len(lines)]
    if unknown:
        found |= dict.fromkeys(unknown, encoding or _guess(unknown[0].name, b"".join(lines)))
    for used in sorted(set(found.values()) - {"utf-8-sig"}):
        first, *others = (path.name for path in paths if found[path] == used)
        files = f"{first} and {len(others):,} more" if others else first
        doubt = "" if encoding or used.startswith("UTF") else ", a guess that --encoding overrides"
        if notes is not None:
            notes.append(f"Read {files} as {used}{doubt}.")
    return found


def _non_ascii_lines(path: Path) -> list[bytes]:
    """The first lines that are not ASCII text. The first accent may come late."""

    def is_non_ascii(data: bytes) -> bool:
        return not data.isascii() or b"\0" in data

    with path.open("rb") as file:
        blocks = iter(lambda: file.read(2**16) + file.readline(2**16), b"")
        lines = (line for block in blocks if is_non_ascii(block) for line in BytesIO(block))
        return list(islice(filter(is_non_ascii, lines), _SAMPLE_LINES))


def _unicode_encoding(sample: bytes, exact: bool) -> str | None:
    if sample.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        return "UTF-32" if b"\0\0" in sample[:4] else "UTF-16"
    # A few foreign bytes make damaged UTF-8, which reading reports, and not another encoding.
    text = sample.decode(errors="replace")
    allowed = 0 if exact else (len(text) - len(text.encode("ascii", "ignore"))) // 3
    damaged = text.count("\ufffd") - sample.count("\ufffd".encode())
    return "utf-8-sig" if b"\0" not in sample and damaged <= allowed else None


def _guess(name: str, sample: bytes) -> str:
    # chardet takes English with Windows' curly quotation marks for Mac Latin 2.
    guess = chardet.detect(sample, prefer_superset=True, exclude_encodings=["mac_latin2"])
    if guess["encoding"] is None:
        raise InputError(f"{name} is not a text file: save it as UTF-8 text or CSV.")
    if guess["confidence"] < _LEAST_CONFIDENCE and guess["encoding"] != "Windows-1252":
        raise InputError(
            f"{name} is not UTF-8, and its encoding cannot be told: save it as UTF-8, or give the "
            "encoding, such as --encoding cp1252 for Western European Windows."
        )
    return guess["encoding"]


def decoded_lines(path: Path, encoding: str) -> Iterator[str]:
    """A file's lines in a known encoding, each ending in "\\n" whatever the file has."""
    try:
        with path.open(encoding=encoding) as file:
            yield from file
    except UnicodeError:
        raise InputError(
            f"{path.name} is not all {encoding.removesuffix('-sig')}: it has another encoding, or "
            "mixes two. Save it again as UTF-8."
        ) from None


def text_lines(
    path: Path, encoding: str | None = None, notes: list[str] | None = None
) -> Iterator[str]:
    return decoded_lines(path, encoding_of(path, encoding, notes))


def kaldi_rows(
    path: Path, encoding: str | None = None, notes: list[str] | None = None
) -> Iterator[tuple[int, list[str]]]:
    """Each line's number, with its id and the rest of it."""
    for line, text in enumerate(text_lines(path, encoding, notes), 1):
        if cells := text.strip().split(maxsplit=1):
            yield line, [*cells, ""][:2]


def kaldi_entries(
    path: Path, encoding: str | None = None, notes: list[str] | None = None
) -> dict[str, str]:
    """The rest of each line, by its id."""
    entries: dict[str, str] = {}
    for line, (key, value) in kaldi_rows(path, encoding, notes):
        if entries.setdefault(key, value) != value:
            raise InputError(f"Line {line} of {path.name} gives {key!r} a second value.")
    return entries
