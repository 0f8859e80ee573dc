"""Themes that a second file gives by id."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from factorscope.corpora.files.names import listed, name_key, spelling_key
from factorscope.corpora.files.table_formats import Row
from factorscope.corpora.files.tables import (
    TABLE_SUFFIXES,
    Table,
    read_table,
    require_size,
    spreadsheet_cell,
)
from factorscope.corpora.files.text_files import kaldi_rows
from factorscope.corpora.text import turns
from factorscope.corpora.text.call_files import call_name
from factorscope.corpora.text.reading import CONVERSATION_NAMES, USUAL_NAMES, Reading
from factorscope.errors import InputError

MOST_CHANGES = 50  # that the import report names

_LABEL_NAMES = ("utt2label", "utt2theme", "utt2intent", "utt2class", "labels", "label", "themes")
_ID_NAMES = ("id", *USUAL_NAMES["id"], "file", "file_name", "path", "audio", "name", "call")
_CONVERSATION_KEYS = {*map(name_key, CONVERSATION_NAMES)}


@dataclass
class _Entries:
    """What a label file holds."""

    names: dict[str, str]  # by role, the name that its column is to have
    id_name: str = ""  # of its column of ids, as a `name_key`
    values: dict[str, list[str]] = field(default_factory=dict)  # by id, a cell per role
    texts: dict[str, str] = field(default_factory=dict)  # by id, in a sheet that `suggest` wrote


def label_file_in(folder: Path) -> Path | None:
    """The file with a usual name, such as utt2label or labels.csv."""
    files = {file.name.lower(): file for file in folder.iterdir() if file.is_file()}
    names = (name + suffix for name in _LABEL_NAMES for suffix in ("", ".txt", *TABLE_SUFFIXES))
    return next((files[name] for name in names if name in files), None)


def labels_any(path: Path, calls: Iterable[Path], reading: Reading) -> bool:
    """Whether a file gives the theme of any of these calls."""
    with suppress(InputError):
        values = _entries(path, reading, [], "label").values
        return not {*map(_stem, values)}.isdisjoint(_stem(call.name) for call in calls)
    return False


def with_labels(
    table: Table,
    path: Path,
    reading: Reading,
    notes: list[str],
    role: str = "label",
    *,
    adding: bool = False,
) -> Table:
    """The table with the columns of another file, looked up by id. A lone column takes `role`.

    They replace the table's own or, when `adding`, only the cells for which they have a value.
    """
    head, table = turns.peek(table)
    found = _own_columns(table, head, reading)
    entries = _entries(
        path, reading, notes, role, table.header[found["id"]] if "id" in found else ""
    )
    if not entries.texts:
        table = _find_ids(table, found, reading, entries, path.name)
    own = {role: found[role] for role in entries.names if adding and role in found}
    added = [name for role, name in entries.names.items() if role not in own]
    at = turns.data_width(table)  # the column that names a stacked table's parts stays last
    matcher = _Matcher(path.name, entries)

    def rows() -> Iterator[Row]:
        changed = {}
        for line, cells, key, name in turns.named_rows(table, found):
            if not cells:
                yield line, cells
                continue
            text = cells[found["text"]] if "text" in found else ""
            values = dict(zip(entries.names, matcher.values(name, key, text), strict=True))
            cells = list(cells)
            for role, column in own.items():
                old, new = cells[column], values.pop(role)
                if old and new and spelling_key(old) != spelling_key(new):
                    changed[f"{listed([name])} from {listed([old])} to {listed([new])}"] = role
                cells[column] = new or old
            yield line, [*cells[:at], *values.values(), *cells[at:]]
        notes.extend(matcher.finish(table.name))
        for role in dict.fromkeys(changed.values()):
            some = [change for change, what in changed.items() if what == role]
            more = f" and {len(some) - MOST_CHANGES:,} more" if len(some) > MOST_CHANGES else ""
            notes.append(
                f"{path.name} changes the {role} of {', '.join(some[:MOST_CHANGES])}{more}."
            )

    taken = set(map(name_key, added))
    header = [f"{name} (own)" if name_key(name) in taken else name for name in table.header]
    return replace(table, header=[*header[:at], *added, *header[at:]], rows=rows())


def _own_columns(table: Table, head: list[list[str]], reading: Reading) -> dict[str, int]:
    """The table's column of each role."""
    chosen = reading.chosen
    for role in ("label", "group", "split"):
        try:
            table.column([], chosen.get(role))
        except InputError:  # a label file may have it
            del chosen[role]
    return turns.find_columns(table, head, chosen, USUAL_NAMES)


def _find_ids(
    table: Table, found: dict[str, int], reading: Reading, entries: _Entries, file: str
) -> Table:
    """Sets the id in `found` to the column by which the label file names calls."""
    chosen, name = reading.chosen.get("id") or None, entries.id_name
    alike = [name, *CONVERSATION_NAMES] if name in _CONVERSATION_KEYS and not chosen else [name]
    named = table.column(alike) if name and not (chosen and name == "id") else None
    ids = table.column(_ID_NAMES, chosen) if named is None else named
    if ids is None:
        return table
    calls = found.get("id", ids)
    if named is None and calls != ids:  # turns have ids too, so only the values can tell
        rows, table = turns.peek(table, sys.maxsize)
        stems = {*map(_stem, entries.values)}
        if any(_stem(row[calls]) in stems and row[calls] != row[ids] for row in rows):
            if any(_stem(row[ids]) in stems for row in rows):
                raise InputError(
                    f"The ids of {file} could be those of {table.header[ids]!r} or of "
                    f"{table.header[calls]!r}: make it a table with that name over its ids."
                )
            ids = calls
    found["id"] = ids
    return table


class _Matcher:
    """Finds each call in a label file, and refuses one that leaves a doubt about which is meant."""

    def __init__(self, file: str, entries: _Entries) -> None:
        self.file, self.entries = file, entries
        self.by_path: dict[str, list[str]] = defaultdict(list)
        self.by_ending: dict[str, list[str]] = defaultdict(list)
        for name in entries.values:
            path, *endings = _endings(name)
            self.by_path[path].append(name)
            for ending in endings:
                self.by_ending[ending].append(name)
        self.matched: dict[str, str] = {}  # the call's id, by the file's
        self.keys: dict[str, turns.Key] = {}  # and the call's key
        self.sheet_texts = set(entries.texts.values())
        self.expected: set[str] = set()  # the sheet's texts that are not at their row numbers
        self.elsewhere: set[str] = set()  # those that are at others

    def values(self, name: str, key: turns.Key, text: str) -> list[str]:
        values, texts = self.entries.values, self.entries.texts
        found = [name]
        if name not in values:  # then one path may end with the other, suffixes aside
            endings = _endings(name)
            found = [one for ending in endings for one in self.by_path.get(ending, [])]
            found += self.by_ending.get(endings[0], [])
        # A plain label file labels every row with that id, and a turn with no split joins its call.
        is_one_call = bool(texts) and key != (name, "")
        for one in found:
            is_taken = self.matched.setdefault(one, name) != name
            is_taken |= is_one_call and self.keys.setdefault(one, key) != key
            if is_taken or values[one] != values[found[0]]:
                names = listed(sorted({*found, name, self.matched[one]}))
                raise InputError(
                    f"{self.file} does not tell {names} apart: give each id in full, with its "
                    'folder. If ids start again in each sheet or split, give --id "" throughout.'
                )
        if isinstance(key, int) and texts.get(name) != text:
            self.expected.add(texts.get(name, ""))
            self.elsewhere |= {text} & self.sheet_texts
        return values[found[0]] if found else [""] * len(self.entries.names)

    def finish(self, table: str) -> list[str]:
        """Notes for the report."""
        moved = (self.expected & self.elsewhere) - {""}
        if moved:
            raise InputError(
                f"The ids of {self.file} are row numbers, and the rows of {table} have moved: "
                "put them back in their order, with new rows at the end."
            )
        if not self.matched:
            raise InputError(f"{self.file} has none of the ids of {table}.")
        if unused := [name for name in self.entries.values if name not in self.matched]:
            return [f"These ids of {self.file} have no transcript: {listed(unused, 5)}."]
        return []


def _plain(name: str) -> str:
    """Without a suffix, or the leading zeros that a spreadsheet drops from a number."""
    return re.sub(r"(^|/)0+(?=\d+$)", r"\1", call_name(name))


def _stem(name: str) -> str:
    return _plain(name).rpartition("/")[2]


def _endings(name: str) -> list[str]:
    """a/b/c, b/c and c, for a/b/c.txt. No real path has more folders than are split here."""
    parts = _plain(name).rsplit("/", 64)
    return ["/".join(parts[at:]) for at in range(len(parts))]


def _entries(
    path: Path, reading: Reading, notes: list[str], role: str, call_id: str = ""
) -> _Entries:
    """`call_id` is the name of the transcripts' column of ids, which the file may have too."""
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    require_size(path.name, path.stat().st_size)
    if path.suffix.lower() in TABLE_SUFFIXES:
        entries, rows = _table_entries(path, reading, notes, call_id)
    else:
        entries, rows = _Entries({role: role}), kaldi_rows(path, reading.encoding, notes)
    name = ""
    for line, row in rows:
        given, *cells = map(_as_typed, row)
        if given or entries.id_name not in _CONVERSATION_KEYS:  # may be on its first turn only
            name = given
        if len(cells) > len(entries.names):
            entries.texts[name] = cells.pop()
        if name and not any(entries.values.get(name, ())):
            entries.values[name] = cells
        elif name and any(cells) and entries.values[name] != cells:
            raise InputError(f"Line {line} of {path.name} gives {name!r} a second {role}.")
    return entries


def _as_typed(cell: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it."""
    return cell[1:] if spreadsheet_cell(cell[1:]) == cell else cell


def _table_entries(
    path: Path, reading: Reading, notes: list[str], call_id: str
) -> tuple[_Entries, Iterator[Row]]:
    """A table with a header, or two columns without. A row is an id, its values and any text."""
    chosen = reading.chosen
    table = read_table(
        path, [*reading.expected, *_ID_NAMES], encoding=reading.encoding, notes=notes
    )
    call_id = "" if call_id.isdecimal() else call_id
    alike = CONVERSATION_NAMES if name_key(call_id) in _CONVERSATION_KEYS else ()
    ids = table.column([*filter(None, [chosen.get("id"), call_id]), *alike, *_ID_NAMES])
    found, names = {}, {}
    for role in ("label", "group", "split"):
        column = table.column([chosen[role]] if chosen.get(role) else USUAL_NAMES[role])
        if column is not None:
            found[role], names[role] = column, chosen.get(role) or role
    if "label" not in found and (column := table.column(USUAL_NAMES["label"])) is not None:
        found["label"] = column
    named = [column for column, name in enumerate(table.header) if name]
    rows = table.rows
    if len(named) == 2 and ids is None:
        if found.get("label") != named[1]:
            found = {"label": named[1]}
        # Its first row may be data; as a header, it matches no transcript.
        ids, rows = named[0], chain([(1, table.header)], rows)
    elif len(named) == 2 and not found:
        found = {"label": next(column for column in named if column != ids)}
    if ids is None or "label" not in found:
        raise InputError(
            f"{path.name} needs a column named id and one named label: it has "
            f"{listed(table.header)}."
        )
    columns, text = [ids, *found.values()], table.column(["text"])
    if text is not None and text not in columns and name_key(table.header[ids]) == "id":
        columns.append(text)
    if others := [table.header[column] for column in named if column not in columns]:
        notes.append(f"Left out these columns of {path.name}: {listed(others)}.")
    picked = ((line, [cells[column] for column in columns]) for line, cells in rows)
    id_name = "" if table.header[ids].isdecimal() else name_key(table.header[ids])
    return _Entries({role: names.get(role, role) for role in found}, id_name), picked
