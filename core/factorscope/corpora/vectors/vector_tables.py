"""Vectors in a table: a column of ids, and a column for each dimension or one of whole lists."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.files.names import listed, name_key
from factorscope.corpora.files.tables import Table, read_table
from factorscope.corpora.vectors.vectors import ID_NAMES, Entry
from factorscope.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

# Labels may be numbers too, and as dimensions they would give the answers away.
_LABELS = {*ID_NAMES, "speaker", "speakerid", "spk", "phrase", "gender", "group", "split", "corpus"}
_LABELS |= {"theme", "label", "class", "target", "intent", "text", "index", "unnamed0", ""}
_NUMBERED = re.compile(r"(.*?)\d+\W?")
_FRACTION = re.compile(r"-?\d*[.,]\d+(e[-+]?\d+)?")
_LIST = re.compile(r"\[[-+\d\s.,eE]+\]|[-+\d.eE]+(\s+[-+\d.eE]+)+")


def table_entries(path: Path, encoding: str | None, notes: list[str]) -> Iterator[Entry]:
    table_notes: list[str] = []
    table = read_table(path, ID_NAMES, encoding=encoding, notes=table_notes)
    if table.column(ID_NAMES) is None and _is_data(table.header[1:]):
        table_notes = []
        table = read_table(path, encoding=encoding, notes=table_notes, header=False)
    notes += table_notes
    if not (first := next(table.rows, None)):
        return
    ids = table.column(ID_NAMES) or 0
    if table.column(ID_NAMES) is None and _FRACTION.fullmatch(first[1][0]):
        raise InputError(f"{table.name} has no column of ids: add one named 'id'.")
    columns = _dimensions(table, ids, first[1], notes)
    pick = itemgetter(*columns)
    for line, cells in chain([first], table.rows):
        if not cells[ids]:
            raise InputError(f"Line {line} of {table.name} has no id.")
        numbers = pick(cells) if len(columns) > 1 else _items(cells[columns[0]])
        yield cells[ids], parsed_numbers(numbers, f"Line {line} of {table.name}")


def frame_entries(frame: "DataFrame", notes: list[str]) -> Iterator[Entry]:
    """The ids are a column with a usual name, else a first column of text, else the index."""
    if frame.empty:
        return
    table = Table("the DataFrame", list(map(str, frame.columns)), iter(()))
    first = frame.iloc[0].tolist()
    ids = table.column(ID_NAMES)
    if ids is None and isinstance(first[0], str) and type(frame.index).__name__ == "RangeIndex":
        ids = 0
    columns = _dimensions(table, ids, first, notes)
    values = frame.iloc[:, columns].to_numpy()
    if len(columns) == 1:
        vectors = [_cell_vector(cell) for cell in values[:, 0]]
    else:
        vectors = list(values) if values.dtype != object else values.tolist()
    keys = frame.index if ids is None else frame.iloc[:, ids]
    yield from zip(map(str, keys), vectors, strict=True)


def parsed_numbers(cells: Sequence[str], place: str) -> Array:
    try:
        return np.array(cells, float)
    except ValueError:
        mark = "." if any("." in cell for cell in cells) else ","  # a row has one decimal mark
        plain = [cell.replace(mark, ".").replace("−", "-") for cell in cells]
        if bad := [cell for cell, text in zip(cells, plain, strict=True) if not _is_float(text)]:
            what = listed(bad[:1]) if bad[0] else "an empty cell"
            raise InputError(f"{place} has {what} where a number should be.") from None
        return np.array(plain, float)


def _dimensions(table: Table, ids: int | None, first: Sequence[Any], notes: list[str]) -> list[int]:
    """A column of lists; else those numbered in series, as v1, v2; else those of numbers."""
    header = table.header
    free = [at for at, name in enumerate(header) if at != ids and name_key(name) not in _LABELS]
    series = defaultdict(list)
    for at in free:
        if numbered := _NUMBERED.fullmatch(header[at]):
            series[numbered[1]].append(at)
    columns = [at for at in free if _is_list(first[at])]
    if len(columns) > 1:
        names = listed([header[at] for at in columns])
        raise InputError(f"There are vectors in the columns {names} of {table.name}: keep one.")
    if not columns:
        columns = [at for members in series.values() if len(members) > 1 for at in members]
        columns = columns or [at for at in free if first[at] == "" or _is_number(str(first[at]))]
    if not columns:
        raise InputError(
            f"Vectors need a column 'id' and then columns of numbers, and {table.name} has "
            f"{listed(header, 6)}."
        )
    used = {ids, *columns}
    if unused := [name for at, name in enumerate(header) if name and at not in used]:
        notes.append(f"Columns of {table.name} that are no part of the vectors: {listed(unused)}.")
    return columns


def _is_data(cells: list[str]) -> bool:
    """Whether a first row holds a vector, and not the names 0, 1, 2 or 1, 2, 3."""
    cells = list(filter(None, cells))
    counting = [str(number) for number in range(len(cells) + 1)]
    numbers = all(_is_number(cell) or _is_list(cell) for cell in cells)
    return numbers and cells not in (counting[:-1], counting[1:])


def _is_list(cell: Any) -> bool:
    return bool(_LIST.fullmatch(cell)) if isinstance(cell, str) else np.ndim(cell) > 0


def _items(cell: str) -> list[str]:
    return cell.strip("[]").replace(",", " ").split()


def _cell_vector(cell: Any) -> Any:
    """pandas reads a list from CSV as text."""
    return parsed_numbers(_items(cell), "The DataFrame") if isinstance(cell, str) else cell


def _is_number(cell: str) -> bool:
    return _is_float(cell.replace(",", ".").replace("−", "-"))


def _is_float(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
