"""The rows of each file format, as text cells with their line numbers."""

import csv
import json
import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from factorscope.corpora.files.bundles import checked_zip
from factorscope.corpora.files.text_files import encoding_of, text_lines
from factorscope.errors import InputError

Row = tuple[int, list[str]]  # the line or row number that the user sees, and the cells
Cell = tuple[int, int]  # row, column

MAX_CELL_CHARACTERS = 10_000_000
MAX_WORKBOOK_BYTES = 2**30  # unpacked

csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


def delimited_rows(
    name: str, lines: Iterable[str], separator: str, *, quoted: bool = True, strict: bool = True
) -> Iterator[Row]:
    """`strict` refuses a stray quotation mark, which would swallow the rows after it."""
    reader = csv.reader(
        lines,
        delimiter=separator,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        if "limit" in str(error):
            cause = f"a cell past the limit of {MAX_CELL_CHARACTERS:,} characters"
        else:
            cause = "a stray quotation mark: quote the whole cell and double the marks inside it"
        raise InputError(f"Line {line} of {name} has {cause}.") from None


def workbook_sheets(path: Path) -> Iterator[Iterator[Row]]:
    """The rows of each visible sheet."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    if path.suffix.lower() != ".xls":
        with checked_zip(path, MAX_WORKBOOK_BYTES):
            pass
    has_merges = path.suffix.lower() != ".ods"  # as far as calamine can tell
    try:
        with path.open("rb") as file:
            workbook = CalamineWorkbook.from_filelike(file)
        for sheet in workbook.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=has_merges)
                rows = cells.to_python(skip_empty_area=False)
                _fill_merged(rows, cells.merged_cell_ranges if has_merges else [])
                yield enumerate((list(map(_as_text, row)) for row in rows), 1)
    except CalamineError as error:
        raise InputError(f"{path.name} does not open ({error}): save it again as xlsx.") from None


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
            yield from enumerate((list(map(_as_text, row)) for row in rows), 1)
    except pyarrow.ArrowException:
        raise InputError(f"{path.name} is damaged or not Parquet: save it again.") from None


def json_rows(path: Path) -> Iterator[Row]:
    """The keys of all objects, then their values. It takes two passes, as keys may come late."""
    encoding = encoding_of(path)
    keys = list({key: None for _, record in _json_records(path, encoding) for key in record})
    yield 0, keys
    for line, record in _json_records(path, encoding):
        cells = (_as_text(record.get(key)) for key in keys)
        yield line, [cell.encode(errors="replace").decode() for cell in cells]  # lone surrogates


def _json_records(path: Path, encoding: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Objects from JSON Lines, or from a file that is one array."""
    lines = text_lines(path, encoding)
    for line, text in enumerate(lines, 1):
        if not (text := text.strip().lstrip("\ufeff")):
            continue
        is_array = text.startswith("[")
        try:
            value = json.loads(text + "\n" + "".join(lines) if is_array else text, parse_int=str)
        except (ValueError, RecursionError) as error:
            line += getattr(error, "lineno", 1) - 1
            raise InputError(f"Line {line} of {path.name} is not a whole JSON object.") from None
        for number, record in enumerate(value if is_array else [value], line):
            if not isinstance(record, dict):
                raise InputError(f"Record {number} of {path.name} is not a JSON object.")
            yield number, record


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
        case list():
            return "\n".join(map(_as_text, value))
    return str(value)
