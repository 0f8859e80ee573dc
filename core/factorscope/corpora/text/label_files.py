"""Themes that a second file gives by id."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from factorscope.corpora.files.names import listed, name_key
from factorscope.corpora.files.table_formats import Row
from factorscope.corpora.files.tables import TABLE_SUFFIXES, Table, read_table, require_size
from factorscope.corpora.files.text_files import kaldi_rows
from factorscope.corpora.text.call_files import call_name
from factorscope.corpora.text.reading import USUAL_NAMES, Reading
from factorscope.errors import InputError

_LABEL_NAMES = ("utt2label", "utt2theme", "utt2intent", "utt2class", "labels", "label", "themes")
_ID_NAMES = ("id", *USUAL_NAMES["id"], "file", "file_name", "path", "audio", "name", "call")


def label_file_in(folder: Path) -> Path | None:
    """The file with a usual name, such as utt2label or labels.csv."""
    files = {file.name.lower(): file for file in folder.iterdir() if file.is_file()}
    names = (name + suffix for name in _LABEL_NAMES for suffix in ("", ".txt", *TABLE_SUFFIXES))
    return next((files[name] for name in names if name in files), None)


def labels_any(path: Path, calls: Iterable[Path], reading: Reading) -> bool:
    """Whether a file gives the theme of any of these calls."""
    with suppress(InputError):
        _, values = _entries(path, reading, [], "label")
        return not {*map(_stem, values)}.isdisjoint(_stem(call.name) for call in calls)
    return False


def with_labels(
    table: Table, path: Path, reading: Reading, notes: list[str], role: str = "label"
) -> Table:
    """The table with the columns of another file, looked up by id. A lone column takes `role`."""
    names, values = _entries(path, reading, notes, role)
    column = table.require(_ID_NAMES, reading.chosen.get("id") or None)
    by_stem = defaultdict(list)
    for name in values:
        by_stem[_stem(name)].append(name)
    matched: dict[str, str] = {}  # the transcript's id, by the file's

    def values_of(name: str) -> list[str]:
        similar = [name] if name in values else by_stem.get(_stem(name), [])
        found = [key for key in similar if key == name or _fits(key, name)]
        for key in found:
            if matched.setdefault(key, name) != name or values[key] != values[found[0]]:
                raise InputError(
                    f"{path.name} does not tell {listed(sorted({*found, name, matched[key]}))} "
                    "apart: give each id in full, with its folder."
                )
        return values[found[0]] if found else [""] * len(names)

    at = len(table.header) - bool(table.parts)  # a stack's own column stays last

    def rows() -> Iterator[Row]:
        for line, cells in table.rows:
            yield line, cells and [*cells[:at], *values_of(cells[column]), *cells[at:]]
        if not matched:
            raise InputError(f"{path.name} has none of the ids of {table.name}.")
        if unused := [name for name in values if name not in matched]:
            notes.append(f"These ids of {path.name} have no transcript: {listed(unused, 5)}.")

    taken = set(map(name_key, names))
    own = [f"{name} (own)" if name_key(name) in taken else name for name in table.header]
    return replace(table, header=[*own[:at], *names, *own[at:]], rows=rows())


def _stem(name: str) -> str:
    return call_name(name).rpartition("/")[2]


def _fits(key: str, name: str) -> bool:
    """Whether one path ends with the other, suffixes aside."""
    ours, theirs = f"/{call_name(name)}", f"/{call_name(key)}"
    return ours.endswith(theirs) or theirs.endswith(ours)


def _entries(
    path: Path, reading: Reading, notes: list[str], role: str
) -> tuple[list[str], dict[str, list[str]]]:
    """The names of the columns that it adds, and their values by id."""
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    require_size(path.name, path.stat().st_size)
    if path.suffix.lower() in TABLE_SUFFIXES:
        names, rows = _table_entries(path, reading, notes)
    else:
        names, rows = [role], kaldi_rows(path, reading.encoding, notes)
    values: dict[str, list[str]] = {}
    for line, (name, *cells) in rows:
        if name and values.setdefault(name, cells) != cells:
            raise InputError(f"Line {line} of {path.name} gives {name!r} a second {role}.")
    return names, values


def _table_entries(
    path: Path, reading: Reading, notes: list[str]
) -> tuple[list[str], Iterator[Row]]:
    """A table with a header, or two columns without one. Each row has its id first."""
    chosen = reading.chosen
    table = read_table(
        path, [*reading.expected, *_ID_NAMES], encoding=reading.encoding, notes=notes
    )
    ids = table.column([*filter(None, [chosen.get("id")]), *_ID_NAMES])
    found = {}
    for role in ("label", "group", "split"):
        column = table.column([chosen[role]] if chosen.get(role) else USUAL_NAMES[role])
        if column is not None:
            found[chosen.get(role) or role] = column
    named = [column for column, name in enumerate(table.header) if name]
    rows = table.rows
    if len(named) == 2 and ids is None:
        if found.get(chosen.get("label") or "label") != named[1]:
            found = {"label": named[1]}
        # Its first row may be data; as a header, it matches no transcript.
        ids, rows = named[0], chain([(1, table.header)], rows)
    elif len(named) == 2 and not found:
        found = {"label": next(column for column in named if column != ids)}
    if ids is None or not found.keys() & {"label", chosen.get("label")}:
        raise InputError(
            f"{path.name} needs a column named id and one named label: it has "
            f"{listed(table.header)}."
        )
    columns = [ids, *found.values()]
    if others := [table.header[column] for column in named if column not in columns]:
        notes.append(f"Left out these columns of {path.name}: {listed(others)}.")
    return [*found], ((line, [cells[column] for column in columns]) for line, cells in rows)
