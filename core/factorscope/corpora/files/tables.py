"""The one reader of users' tables, and the one writer of ours. Every cell stays text."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TextIO

from factorscope.corpora.files import table_formats as formats
from factorscope.corpora.files.headers import cut_test, find_header, first_rows, split_header
from factorscope.corpora.files.names import listed, name_key
from factorscope.corpora.files.table_formats import Row
from factorscope.corpora.files.text_files import decoded_lines, encoding_of
from factorscope.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_FILE_BYTES = 2**30
MAX_ROWS = 2_000_000
MAX_COLUMNS = 2_000

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_JSON = (".jsonl", ".ndjson", ".json")
_PARQUET = (".parquet", ".pq")
TABLE_SUFFIXES = (".csv", ".tsv", *WORKBOOK_SUFFIXES, *_JSON, *_PARQUET)

_MOST_UNNAMED = 50  # columns kept after the last name; a spreadsheet may write thousands
_NUMBER = re.compile(r"[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?%?|inf)", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    name: str  # the file's
    header: list[str]
    rows: Iterator[Row]  # (line number, a stripped cell per column); read once, as it is needed
    parts: Sequence[str] = ()  # stacked sheets, lists or files; the last column has each row's

    def column(self, usual: Sequence[str], chosen: str | None = None) -> int | None:
        """The column chosen by name or number, else that of the first usual name. "" is none."""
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
            if chosen.isdecimal() and 1 <= int(chosen) <= len(self.header):
                return int(chosen) - 1
            raise InputError(f"{self.name} has no column {chosen!r}: it has {listed(self.header)}.")
        return None

    def require(self, usual: Sequence[str], chosen: str | None = None) -> int:
        column = self.column(usual, chosen)
        if column is None:
            raise InputError(
                f"{self.name} has no {usual[0]} column among {listed(self.header)}: name one "
                f"{usual[0]!r} in the header row, or choose it by name or number."
            )
        return column


def require_size(name: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_FILE_BYTES >> 20:,} MB.")


def read_table(
    source: "Path | DataFrame",
    expected: Iterable[str] = (),
    *,
    limited: bool = True,
    encoding: str | None = None,
    notes: list[str] | None = None,
    header: bool | None = True,
    sheet: str | None = None,
    gaps: bool = False,
) -> Table:
    """Open a table. Title rows, empty rows and repeats of the header are skipped.

    `expected` holds the column names that may occur. They tell the header from a title, and the
    right separator or sheets from the others. Callers that keep no rows need not be `limited`.
    `notes` gains a sentence on the encoding and on whatever is left out. Without a `header`,
    columns are named 1, 2…; None lets the first rows decide. With `gaps`, a row that is skipped
    below the header comes with no cells, so that rows can be counted.
    """
    known = {name_key(name) for name in expected if name}
    notes = [] if notes is None else notes
    name = source.name if isinstance(source, Path) else "the DataFrame"
    if limited and isinstance(source, Path):
        require_size(name, source.stat().st_size)
    suffix = source.suffix.lower() if isinstance(source, Path) else ""
    if sheet and suffix not in WORKBOOK_SUFFIXES:
        raise InputError(f"A sheet is chosen only in a workbook, and {name} is not one.")

    def keyed(rows: Iterator[Row]) -> Table:
        return _table(name, next(rows)[1], rows, gaps)

    if not isinstance(source, Path):
        table = keyed(formats.frame_rows(source))
    elif suffix in _PARQUET:
        table = keyed(formats.parquet_rows(source))
    elif suffix in _JSON:
        lists = _json_lists(source, encoding_of(source, encoding, notes), known)
        tables = {key: keyed(formats.json_rows(name, records)) for key, records in lists.items()}
        table = stack_tables(name, tables, "list", notes)
    elif suffix in WORKBOOK_SUFFIXES:
        tables = {}
        for title, (head, rows) in _sheets(source, sheet, known, notes).items():
            names, body = split_header(f"the sheet {title!r}", head, known, header, notes)
            tables[title] = _table(name, names, chain(body, rows), gaps)
        table = stack_tables(name, tables, "sheet", notes)
    else:
        head, rows = first_rows(_delimited(source, encoding_of(source, encoding, notes), known))
        names, body = split_header(name, head, known, header, notes)
        table = _table(name, names, chain(body, rows), gaps, [(0, names), *body])
    return replace(table, rows=_within_limit(table)) if limited else table


def stack_tables(name: str, tables: dict[str, Table], kind: str, notes: list[str]) -> Table:
    """Tables as one, with the columns that all have and a last one, `kind`, for their names."""
    first, *others = tables.values()
    if not others:
        return first
    keys = {part: _column_keys(table.header) for part, table in tables.items()}
    names = {key: t.header[at] for part, t in tables.items() for at, key in enumerate(keys[part])}
    shared = [key for key in names if all(key in own for own in keys.values())]
    notes.append(f"Read the {kind}s {listed([*tables])} as one table.")
    if partly := [column for key, column in names.items() if key not in shared and column]:
        notes.append(f"Left out columns that not every {kind} has: {listed(partly)}.")

    def rows() -> Iterator[Row]:
        for part, table in tables.items():
            columns = list(map(keys[part].index, shared))
            for line, cells in table.rows:
                yield line, cells and [*(cells[column] for column in columns), part]

    return Table(name, [*(names[key] for key in shared), kind], rows(), [*tables])


def _column_keys(header: list[str]) -> list[tuple[str, int]]:
    """Each column's name, and how many before it have the same."""
    keys = list(map(name_key, header))
    return [(key, keys[:column].count(key)) for column, key in enumerate(keys)]


def _json_lists(
    path: Path, encoding: str, known: set[str]
) -> dict[str, Callable[[], Iterable[tuple[int, Any]]]]:
    """The records of JSON Lines, of an array, or of each array in an object of arrays."""
    records = partial(formats.json_records, path, encoding)
    values = list(islice((value for _, value in records() if value is not None), 2))
    if len(values) != 1:
        return {"": records}
    lists = values[0] if isinstance(values[0], dict) else {"": values[0]}
    if all(isinstance(rows, list) for rows in lists.values()) and any(lists.values()):
        if all(isinstance(row, dict | list) for rows in lists.values() for row in rows):
            return {key: partial(enumerate, rows, 1) for key, rows in lists.items() if rows}
    elif path.suffix.lower() != ".json" or any(
        name_key(key) in known and isinstance(value, str) for key, value in lists.items()
    ):
        return {"": records}
    raise InputError(
        f"{path.name} is JSON, but not a list of rows, nor an object that holds only such lists: "
        "save it as JSON Lines, with an object per row."
    )


def _sheets(
    path: Path, chosen: str | None, known: set[str], notes: list[str]
) -> dict[str, tuple[list[Row], Iterator[Row]]]:
    """The visible sheet with the most known column names, and all that have the same."""
    every = formats.workbook_sheets(path)
    opened = {title: first_rows(rows) for title, rows in every.items() if rows}
    filled = {title: (head, rows) for title, (head, rows) in opened.items() if head}
    if not filled:
        raise InputError(f"{path.name} is empty.")
    sheets = {t: s for t, s in filled.items() if not chosen or name_key(t) == name_key(chosen)}
    if not sheets:
        raise InputError(f"{path.name} has no sheet {chosen!r}: it has {listed([*filled])}.")
    headers = {t: {*map(name_key, h[find_header(h, known)][1])} for t, (h, _) in sheets.items()}
    best = max(headers.values(), key=lambda header: len(header & known))
    telling = known if best & known else set().union(*headers.values())
    used = {title: sheets[title] for title in sheets if headers[title] & telling == best & telling}
    if others := [t for t in every if t not in used and (t in filled or t not in opened)]:
        notes.append(f"Read {listed([*used])} of {path.name}, and not the sheets {listed(others)}.")
    return used


def _delimited(path: Path, encoding: str, known: set[str]) -> Iterator[Row]:
    start = list(islice(filter(str.strip, decoded_lines(path, encoding)), 500))

    def fit(separator: str) -> tuple[int, float, bool, int]:
        sample = formats.delimited_rows(
            path.name, start, separator, strict=False, skipinitialspace=True
        )
        head, _ = first_rows(sample)
        rows = [cells for _, cells in head[find_header(head, known) :]] or [[""]]
        width = len(rows[0])
        even = sum(len(cells) == width for cells in rows) / len(rows)
        names = len(known & {*map(name_key, rows[0])})
        tabbed = separator == "\t" and width > 1  # prose has commas, and seldom tabs
        return names, even if width > 1 else even / 2, tabbed, width

    separator = max(",;\t|", key=fit)

    def rows(**dialect: Any) -> Iterator[Row]:
        lines = decoded_lines(path, encoding)
        return formats.delimited_rows(path.name, lines, separator, **dialect)

    if separator == "\t":
        try:
            if any('"' in line for line in decoded_lines(path, encoding)):
                deque(rows(), maxlen=0)
        except formats.StrayQuote:  # many programs write tab-separated text with no quoting at all
            return rows(quoting=csv.QUOTE_NONE)
    # Spaces after the separator are kept, for `_table` to judge, unless they precede quoted cells.
    spaced = re.compile(f'(^|[{separator}]) +"[^"]')
    return rows(skipinitialspace=any(' "' in line and spaced.search(line) for line in start))


def _table(
    name: str, names: list[str], rows: Iterator[Row], gaps: bool, typed: Sequence[Row] = ()
) -> Table:
    """`typed` holds the first rows of delimited text, where a separator may be punctuation."""
    header = [cell.strip() for cell in names]
    if not any(header):
        raise InputError(f"{name} is empty.")
    del header[max(at for at, cell in enumerate(header, 1) if cell) + _MOST_UNNAMED :]
    width = len(header)
    if width > MAX_COLUMNS:
        raise InputError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns.")
    is_cut = cut_test(typed)

    def body() -> Iterator[Row]:
        strip, last = str.strip, header[-1]
        for line, raw in rows:
            cells = [*map(strip, raw)]
            if cells == raw and len(cells) == width and cells[0] and cells[-1] != last:
                yield line, cells  # nearly every row
                continue
            if any(cells[width:]) or is_cut(raw):
                raise InputError(
                    f"Line {line} of {name} has more cells than it should: name every column, "
                    "and put quotation marks around text that holds the separator."
                )
            cells = cells[:width] + [""] * (width - len(cells))
            repeat = width > 1 and [cells[0].lstrip("\ufeff"), *cells[1:]] == header
            # In a table of one column, an empty cell is a value. A blank line has no cells.
            if not repeat and (any(cells) or (width == 1 and raw == [""])):
                yield line, cells
            elif gaps:
                yield line, []

    return Table(name, header, body())


def _within_limit(table: Table) -> Iterator[Row]:
    def past() -> Iterator[Row]:
        if any(cells for _, cells in table.rows):
            raise InputError(f"{table.name} has more than the limit of {MAX_ROWS:,} rows.")
        yield from ()

    return chain(islice(table.rows, MAX_ROWS), past())


def spreadsheet_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers do not."""
    risky = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if risky and not _NUMBER.fullmatch(str(value)) else value


def write_csv(file: TextIO, header: Sequence[object], rows: Iterable[Iterable[object]]) -> None:
    """Write rows as they come, to a file opened with newline=""."""
    csv.writer(file).writerows(map(spreadsheet_cell, row) for row in chain([header], rows))
