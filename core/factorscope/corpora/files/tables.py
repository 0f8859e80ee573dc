"""The one reader of users' tables, and the one writer of ours. Every cell stays text."""

import csv
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from statistics import mode
from typing import TextIO

from factorscope.corpora.files import table_formats as formats
from factorscope.corpora.files.table_formats import Row
from factorscope.corpora.files.text_files import encoding_of, text_lines
from factorscope.errors import InputError

MAX_FILE_BYTES = 2**30
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON = (".jsonl", ".ndjson", ".json")
_PARQUET = (".parquet", ".pq")
TABLE_SUFFIXES = (".csv", ".tsv", *_WORKBOOKS, *_JSON, *_PARQUET)

_HEAD_ROWS = 60  # searched for the header
_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?%?|inf)", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    name: str  # the file's
    header: list[str]
    rows: Iterator[Row]  # (line number, a stripped cell per column); read once, as it is needed

    def column(self, usual: Sequence[str], chosen: str | None = None) -> int | None:
        """The column that the user chose, else that of the first usual name. "" chooses none."""
        if chosen == "":
            return None
        if chosen is not None and self.header.count(chosen) == 1:
            return self.header.index(chosen)
        keys = list(map(name_key, self.header))
        for name in usual if chosen is None else [chosen]:
            if keys.count(name_key(name)) > 1:
                raise InputError(f"{self.name} has several columns named {name!r}: rename one.")
            if name_key(name) in keys:
                return keys.index(name_key(name))
        if chosen is not None:
            raise InputError(f"{self.name} has no column {chosen!r}: it has {listed(self.header)}.")
        return None

    def require(self, usual: Sequence[str], chosen: str | None = None) -> int:
        column = self.column(usual, chosen)
        if column is None:
            raise InputError(
                f"{self.name} has no {usual[0]} column among {listed(self.header)}: name one "
                f"{usual[0]!r} in the header row, or choose it."
            )
        return column


def name_key(name: str) -> str:
    """What is left of a column's name without case, accents, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold()))) or name


def listed(names: Sequence[str], most: int = 12) -> str:
    """Users' names for a message, quoted and kept short."""
    shown = ", ".join(repr(name if len(name) <= 60 else name[:59] + "…") for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")


def merge_spellings(names: Sequence[str], kind: str, notes: list[str]) -> list[str]:
    """Names that differ only in case, spacing or unseen marks take their commonest spelling."""
    counts = Counter(names)
    spellings = defaultdict(list)
    for name in sorted(counts, key=lambda name: (-counts[name], name)):
        visible = "".join(filter(str.isprintable, " ".join(name.casefold().split())))
        spellings[unicodedata.normalize("NFC", visible)].append(name)
    for kept, *others in spellings.values():
        if others:
            notes.append(f"Merged {listed(others)} into the {kind} {kept!r}.")
    chosen = {name: same[0] for same in spellings.values() for name in same}
    return [chosen[name] for name in names]


def require_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_FILE_BYTES >> 20:,} MB.")


def read_table(path: Path, expected: Iterable[str] = (), *, limited: bool = True) -> Table:
    """Open a table. Title rows, empty rows and repeats of the header are skipped.

    `expected` holds the column names that may occur. They tell the header from a title, and the
    right separator or sheet from the others. Callers that keep no rows need not be `limited`.
    """
    if limited:
        require_size(path.name, path.stat().st_size)
    known = {name_key(name) for name in expected if name}
    suffix = path.suffix.lower()
    if suffix in _JSON or suffix in _PARQUET:
        rows = formats.json_rows(path) if suffix in _JSON else formats.parquet_rows(path)
        head = list(islice(rows, 1))
    else:
        rows = _best_sheet(path, known) if suffix in _WORKBOOKS else _delimited(path, known)
        head, rows = _head(rows)
        head = head[_find_header(head, known)[0] :]
    if not head or not _filled(head[0][1]):
        raise InputError(f"{path.name} is empty.")
    header = [cell.strip() for cell in head[0][1]]
    while not header[-1]:
        header.pop()
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{path.name} has more than the limit of {MAX_COLUMNS:,} columns.")
    return Table(path.name, header, _body(path, header, chain(head[1:], rows), limited))


def _filled(cells: list[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _head(rows: Iterator[Row]) -> tuple[list[Row], Iterator[Row]]:
    """The first rows from the first that is not empty, and the rest."""
    first = list(islice((row for row in rows if _filled(row[1])), 1))
    return first + list(islice(rows, _HEAD_ROWS)), rows


def _find_header(head: list[Row], known: Collection[str]) -> tuple[int, int]:
    """The header's position, and how many known names it has."""
    if not head:
        return 0, 0
    names = [len({name_key(c) for c in cells if len(c) < 80} & {*known}) for _, cells in head]
    widths = [_filled(cells) for _, cells in head]
    usual = mode(filter(None, widths))
    # A title is narrower than the table; so is a header where pandas left its index unnamed.
    unnamed = [w > 1 and not cells[0].strip() for w, (_, cells) in zip(widths, head, strict=True)]
    at = next(row for row, width in enumerate(widths) if width + unnamed[row] >= usual)
    if max(names) > 1:
        at = names.index(max(names))
    elif not names[at] and 1 in names[: at + 4]:  # one name further down may be a mere value
        named = names.index(1)
        at = named if named < at or usual == 1 else at
    return at, names[at]


def _best_sheet(path: Path, known: Collection[str]) -> Iterator[Row]:
    sheets = map(_head, formats.workbook_sheets(path))
    head, rest = max(
        sheets, key=lambda s: (_find_header(s[0], known)[1], bool(s[0])), default=([], iter(()))
    )
    return chain(head, rest)


def _delimited(path: Path, known: Collection[str]) -> Iterator[Row]:
    encoding = encoding_of(path)

    def rows(separator: str, *, quoted: bool = True, strict: bool = True) -> Iterator[Row]:
        lines = text_lines(path, encoding)
        return formats.delimited_rows(path.name, lines, separator, quoted=quoted, strict=strict)

    def fit(separator: str) -> tuple[int, float, int]:
        head, _ = _head(rows(separator, strict=False))
        at, names = _find_header(head, known)
        widths = [len(cells) for _, cells in head[at:] if cells] or [1]
        even = widths.count(widths[0]) / len(widths)
        return names, even if widths[0] > 1 else even / 2, widths[0]

    separator = max(",;\t|", key=fit)
    if separator == "\t":
        try:
            for _ in rows(separator):
                pass
        except InputError:  # many programs write tab-separated text with no quoting at all
            return rows(separator, quoted=False)
    return rows(separator)


def _body(path: Path, header: list[str], rows: Iterator[Row], limited: bool) -> Iterator[Row]:
    width = len(header)
    delimited = path.suffix.lower() not in _WORKBOOKS
    count = 0
    for line, raw in rows:
        cells = [cell.strip() for cell in raw]
        # In a table of one column, an empty cell is a value. A blank line has no cells.
        if not any(cells) and not (width == 1 and raw == [""]):
            continue
        if len(cells) != width:
            if delimited and any(cells[width:]):
                raise InputError(
                    f"Line {line} of {path.name} has more cells than the header's {width}: name "
                    "every column, and put quotation marks around text that holds the separator."
                )
            cells = cells[:width] + [""] * (width - len(cells))
        if width > 1 and cells[1:] == header[1:] and cells[0].lstrip("\ufeff") == header[0]:
            continue
        count += 1
        if limited and count > MAX_ROWS:
            raise InputError(f"{path.name} has more than the limit of {MAX_ROWS:,} rows.")
        yield line, cells


def spreadsheet_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers do not."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky and not _NUMBER.fullmatch(str(value)) else value


def write_csv(file: TextIO, header: Sequence[object], rows: Iterable[Iterable[object]]) -> None:
    """Write rows as they come, to a file opened with newline=""."""
    csv.writer(file).writerows(map(spreadsheet_cell, row) for row in chain([header], rows))
