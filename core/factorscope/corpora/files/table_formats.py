"""The rows of each file format, as text cells with their line numbers."""

import csv
import json
import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from factorscope.corpora.files.bundles import checked_zip
from factorscope.corpora.files.text_files import decoded_lines
from factorscope.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

Row = tuple[int, list[str]]  # the line or row number that the user sees, and the cells
Cell = tuple[int, int]  # row, column

MAX_CELL_CHARACTERS = 10_000_000
MAX_WORKBOOK_BYTES = 2**30  # unpacked

_decode = json.JSONDecoder(parse_int=str).decode

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


class StrayQuote(InputError):
    def __init__(self, name: str, line: int) -> None:
        super().__init__(
            f"Line {line} of {name} has a stray quotation mark: quote the whole cell and double "
            "the marks inside it."
        )


def delimited_rows(
    name: str, lines: Iterable[str], separator: str, *, strict: bool = True, **dialect: Any
) -> Iterator[Row]:
    """`strict` refuses a stray quotation mark, which would swallow the rows after it."""
    reader = csv.reader(lines, delimiter=separator, strict=strict, **dialect)
    end = 0
    try:
        for cells in reader:
            line, end = end + 1, reader.line_num
            if end > line and strict and _are_whole_rows(cells, separator):
                raise StrayQuote(name, line)
            yield line, cells
    except csv.Error as error:
        if "limit" not in str(error):
            raise StrayQuote(name, end + 1) from None
        raise InputError(
            f"Line {end + 1} of {name} has a cell past the limit of {MAX_CELL_CHARACTERS:,} "
            "characters."
        ) from None


def _are_whole_rows(cells: list[str], separator: str) -> bool:
    """Whether each line of a record is a row of its own, which two stray marks have tied up."""
    record = separator.join(cells)
    if '"' in record or len(cells) == 1:  # a writer that doubles its marks leaves none astray
        return False
    # Prose holds all separators but the tab: before a space, or now and then, as in 2,50.
    in_prose = separator != "\t"
    lines = [*filter(None, record.split("\n"))]
    for line in lines:
        punctuation = line.count(f"{separator} ") if in_prose else 0
        if line.count(separator) - punctuation != len(cells) - 1:
            return False
    return len(lines) >= (3 if in_prose else 2)


def workbook_sheets(path: Path) -> dict[str, Iterator[Row] | None]:
    """The rows of each sheet by its name; None for a hidden one."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    if path.suffix.lower() != ".xls":
        with checked_zip(path, MAX_WORKBOOK_BYTES):
            pass
    has_merges = path.suffix.lower() != ".ods"  # as far as calamine can tell
    sheets: dict[str, Iterator[Row] | None] = {}
    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        for sheet in workbook.sheets_metadata:
            sheets[sheet.name] = None
            if sheet.visible == SheetVisibleEnum.Visible:
                cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=has_merges)
                rows = _values(cells, path)
                _fill_merged(rows, cells.merged_cell_ranges if has_merges else [])
                sheets[sheet.name] = _numbered(rows)
    except CalamineError as error:
        raise InputError(f"{path.name} does not open ({error}): save it again as xlsx.") from None
    return sheets


def _values(sheet: Any, path: Path) -> list[list[Any]]:
    try:
        rows: list[list[Any]] = sheet.to_python(skip_empty_area=False)
    except BaseException as error:
        # calamine panics on a huge negative time, and a panic has no class to import.
        if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"The sheet {sheet.name!r} of {path.name} has a number too large for its cell's date "
            "or time format, shown as ####: format that column as text or numbers."
        ) from None
    return rows


def _fill_merged(rows: list[list[Any]], ranges: list[tuple[Cell, Cell]]) -> None:
    """A cell merged downwards, such as a theme beside its calls, holds for each of its rows."""
    for (top, column), (bottom, _) in ranges:
        for row in rows[top + 1 : bottom + 1]:
            if column < len(row) and any(cell != "" for cell in row):
                row[column] = rows[top][column]


def parquet_rows(path: Path) -> Iterator[Row]:
    """The column names, then the rows."""
    import pyarrow
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(path, buffer_size=2**20, pre_buffer=False) as file:
            yield 0, file.schema_arrow.names
            batches = (batch.columns for batch in file.iter_batches(1024))
            rows = (row for b in batches for row in zip(*(c.to_pylist() for c in b), strict=True))
            yield from _numbered(rows)
    except OverflowError:
        raise InputError(f"{path.name} has a date or time out of range: save it as text.") from None
    except pyarrow.ArrowException:
        raise InputError(f"{path.name} is damaged or not Parquet: save it again.") from None


def frame_rows(frame: "DataFrame") -> Iterator[Row]:
    """The column names, then the rows. A named index is a column."""
    if named := [name for name in frame.index.names if name and name not in frame.columns]:
        frame = frame.reset_index(named)
    yield 0, list(map(str, frame.columns))
    yield from _numbered(frame.astype(object).where(frame.notna(), None).to_numpy().tolist())


def json_records(path: Path, encoding: str) -> Iterator[tuple[int, Any]]:
    """The value on each line of JSON Lines, None on a blank one; or a document's one value."""
    lines = decoded_lines(path, encoding)
    started = False
    for line, text in enumerate(lines, 1):
        text = text.strip().lstrip("\ufeff")
        try:
            value = _decode(text) if text else None
        except (ValueError, RecursionError):
            if started:
                raise InputError(f"Line {line} of {path.name} is not whole JSON.") from None
            value = _json_document("\n" * (line - 1) + text + "\n" + "".join(lines), path)
        if started := started or bool(text):
            yield line, value


def _json_document(text: str, path: Path) -> Any:
    try:
        return _decode(text)
    except (ValueError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise InputError(f"{path.name} is not valid JSON at line {line}.") from None


def json_rows(name: str, records: Callable[[], Iterable[tuple[int, Any]]]) -> Iterator[Row]:
    """The keys of all records, then their values. It takes two passes, as keys may come late.

    A record is an object, or a list, whose keys are its positions from 1.
    """

    def objects() -> Iterator[tuple[int, dict[str, Any]]]:
        for number, record in records():
            if isinstance(record, list):
                record = {str(position): cell for position, cell in enumerate(record, 1)}
            if not isinstance(record, dict | None):
                raise InputError(f"Record {number} of {name} is neither an object nor a list.")
            yield number, record or {}

    keys = list({key: None for _, record in objects() for key in record})
    yield 0, keys
    for number, record in objects():
        cells = (_as_text(record.get(key)) for key in keys if record)
        yield number, [cell.encode(errors="replace").decode() for cell in cells]  # lone surrogates


def _numbered(rows: Iterable[Iterable[Any]]) -> Iterator[Row]:
    return enumerate((list(map(_as_text, row)) for row in rows), 1)


def _as_text(value: Any) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer():
            return str(int(value))  # spreadsheets keep 7 as 7.0
        case bytes():
            return value.decode(errors="replace")
        case list() | tuple() | np.ndarray():
            return "\n".join(map(_as_text, value))
        case {"text": text} | {"content": text}:  # a turn
            return _as_text(text)
    return str(value)
