"""From a table's rows to documents: each role's column, and turns joined by their id."""

import re
import unicodedata
from array import array
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, compress, groupby, islice
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np

from factorscope.corpora.files.names import listed, name_key, spelling_key
from factorscope.corpora.files.table_formats import Row
from factorscope.corpora.files.tables import Table
from factorscope.corpora.text.reading import CONVERSATION_NAMES, SPLIT_SPELLINGS, USUAL_NAMES
from factorscope.errors import InputError
from factorscope.runtime.progress import checkpoint

_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200e\u200f\u00ad"))
_TOTAL = re.compile(
    r"(grand |sub)?(total[es]?|totaux|totaal|sum|summe|somme|gesamt|ergebnis|итого|合计|合計)"
    r"( général| general)?[\s:\d.,]*",
    re.IGNORECASE,
)
_FIGURE = re.compile(r"[-+\d\s.,:'%$€£]+|=.*")

# An id and the sheet or split within which it is unique, or the number of a row that has no id.
Key = tuple[str, str] | int


class Turn(NamedTuple):
    key: Key
    id: str
    line: int
    text: str
    number: str
    label: str
    group: str
    split: str


@dataclass
class Document:
    id: str
    line: int  # of its first row
    label: str = ""
    group: str = ""
    split: str = ""
    turns: list[tuple[str, str]] = field(default_factory=list)  # each turn's number and text

    def text(self) -> str:
        turns = self.turns
        if len(turns) > 1:
            with suppress(ValueError):  # without numbers, the file's order stands
                turns = sorted(turns, key=lambda turn: float(turn[0].replace(",", ".")))
        return unicodedata.normalize("NFC", "\n".join(text for _, text in turns if text))


def peek(table: Table, count: int = 60) -> tuple[list[list[str]], Table]:
    """The first rows, and the table with them put back."""
    head = list(islice(table.rows, count))
    return [cells for _, cells in head if cells], replace(table, rows=chain(head, table.rows))


def data_width(table: Table) -> int:
    """The number of columns, without the last one of a stacked table, which names its parts."""
    return len(table.header) - 1 if table.parts else len(table.header)


def has_numbered_columns(table: Table) -> bool:
    names = table.header[: data_width(table)]
    return names == [str(column + 1) for column in range(len(names))]


def find_columns(
    table: Table, head: list[list[str]], chosen: Mapping[str, str], roles: Iterable[str]
) -> dict[str, int]:
    """The column of each role that has one. One that the user gave a role is taken for no other."""
    taken = {name_key(name) for name in chosen.values() if name}
    found = {}
    for role in roles:
        free = [name for name in USUAL_NAMES[role] if name_key(name) not in taken]
        if (column := table.column(free, chosen.get(role))) is not None:
            found[role] = column
    picked = {found[role] for role in found if role in chosen}
    found = {role: at for role, at in found.items() if role in chosen or at not in picked}
    width = data_width(table)
    lengths = {at: n for at in range(width) if (n := sum(len(row[at]) for row in head))}
    if has_numbered_columns(table) and len(lengths) <= 2:  # the text is the longer column
        spare = sorted(lengths.keys() - picked, key=lengths.__getitem__)
        unchosen = [role for role in ("text", "label") if role not in chosen]
        found.update(zip(unchosen, reversed(spare), strict=False))
    sides = [name_key(part) in SPLIT_SPELLINGS for part in table.parts]
    if sides and all(sides) and "split" not in chosen:
        found["split"] = width
    if "id" in found and found["id"] == found.get("group"):
        del found["id"]  # a group's rows are documents, not turns
    return found


def named_rows(table: Table, found: dict[str, int]) -> Iterator[tuple[int, list[str], Key, str]]:
    """Each row's line and cells, and its document's key and id. A row with no cells has none.

    A row without an id is named by its place below the header, as in 7 or March:7.
    """
    conversations = set(map(name_key, CONVERSATION_NAMES))
    is_conversation = "id" in found and name_key(table.header[found["id"]]) in conversations
    part, number, count, name = "", 0, 0, ""
    key: Key | None = None
    for line, cells in table.rows:
        if cells and table.parts and cells[-1] != part:
            part, number, key = cells[-1], 0, None
        number += 1
        if not cells:
            yield line, cells, 0, ""
            continue
        count += 1
        if "id" in found and cells[found["id"]]:  # plain ids may start again in each split or sheet
            name = cells[found["id"]]
            split = cells[found["split"]] if "split" in found else ""
            if split or not isinstance(key, tuple) or key[0] != name:  # else the call goes on
                key = (name, "" if is_conversation else part or split.casefold())
        elif key is None or not is_conversation:  # which may have its id on its first turn only
            key = count
            name = f"{part}:{number}" if part else str(number)
        yield line, cells, key, name


def _is_total(cells: list[str], text: int, numbered: list[int]) -> bool:
    """Whether a row holds only a word such as Total, and then figures."""
    word, *figures = [cell for cell in cells if cell] or [""]
    if not _TOTAL.fullmatch(word) or not all(map(_FIGURE.fullmatch, figures)):
        return False
    if cells[text] != word:
        return True
    # Somebody may have said "total", and have a number for a theme or a turn.
    return bool(figures) and not any(cells[column] for column in numbered)


def _without_totals(table: Table, found: dict[str, int], notes: list[str]) -> Iterator[Row]:
    """The rows, less a spreadsheet's total at the end of each sheet."""
    width, text = data_width(table), found["text"]
    names = set(map(name_key, (*USUAL_NAMES["label"], *USUAL_NAMES["turn"])))
    numbered = [at for at in range(width) if name_key(table.header[at]) in names]
    numbered += [found[role] for role in ("label", "turn") if role in found]
    held: list[Row] = []  # a total and the empty rows after it, until the next row tells

    def left_out() -> str:
        return f"Left out line {held[0][0]} of {table.name}, which is a total."

    for line, cells in table.rows:
        if held and cells:
            if cells[width:] == held[0][1][width:]:
                yield from held
            else:
                notes.append(left_out())
            held.clear()
        if held or (cells and len(cells[text]) < 24 and _is_total(cells[:width], text, numbered)):
            held.append((line, cells))
        else:
            yield line, cells
    if held:
        notes.append(left_out())


def read_turns(
    table: Table, head: list[list[str]], found: dict[str, int], notes: list[str]
) -> Iterator[Turn]:
    header, text = table.header, found["text"]
    width = data_width(table)
    unused = [column for column in range(width) if column not in found.values()]
    numbered = has_numbered_columns(table)
    unnamed = [column for column in unused if numbered or not header[column]]
    # A spreadsheet that split a text at its commas left the rest in the columns that follow.
    spill = list(range(text + 1, width))
    is_rare = 2 * sum(any(row[text + 1 : width]) for row in head) <= len(head)
    if numbered or not is_rare or not {*spill} <= {*unnamed}:
        spill = []
    # A role without a column reads the empty cell that is added to each row.
    pick = itemgetter(*(found.get(r, -1) for r in ("turn", "label", "group", "split")))
    filled: set[int] = set()
    count = spilt = 0
    calls = replace(table, rows=_without_totals(table, found, notes))
    for line, cells, key, name in named_rows(calls, found):
        if not cells:
            continue
        count += 1
        if count % 4096 == 0:
            checkpoint()
        said = cells[text]
        if unnamed:
            filled.update(column for column in unnamed if cells[column])
            if rest := [cells[column] for column in spill if cells[column]]:
                said, spilt = ", ".join([said, *rest]), spilt + 1
        yield Turn(key, name, line, said, *pick([*cells, ""]))

    names = [repr(name) if name else f"column {at}" for at, name in enumerate(header, 1)]
    used = ", ".join(f"{role} from {names[column]}" for role, column in found.items())
    counted = "1 row" if count == 1 else f"{count:,} rows"
    notes.insert(0, f"Read {counted} of {table.name}, taking {used}.")
    if spilt:
        notes.append(f"In {spilt:,} of them, joined the unnamed cells after the text to it.")
    filled -= {*spill}
    if others := [header[at] or str(at + 1) for at in unused if at in filled or at not in unnamed]:
        notes.append(f"Did not use the columns {listed(others)}.")


def splits_of_ids(turns: Iterable[Turn]) -> dict[int, set[str]]:
    """For the hash of each id that has turns both with a split and without, the splits."""
    ids: defaultdict[str, array[int]] = defaultdict(lambda: array("q"))
    for key, _ in groupby(turns, attrgetter("key")):
        if isinstance(key, tuple):
            ids[key[1]].append(hash(key[0]))
    unplaced = np.unique(ids.pop("", array("q")))
    splits = defaultdict(set)
    for split, hashes in ids.items():
        shared = unplaced.searchsorted(hashes, "right") > unplaced.searchsorted(hashes, "left")
        for one in compress(hashes, shared):
            splits[one].add(split)
    return splits


def placed(turns: Iterable[Turn], splits: dict[int, set[str]]) -> Iterator[Turn]:
    """The turns, of which those without a split join the call that has their id."""
    for turn in turns:
        if turn.key != (turn.id, "") or hash(turn.id) not in splits:
            yield turn
            continue
        split, *others = sorted(splits[hash(turn.id)])
        if others:
            raise InputError(
                f"Line {turn.line} has no split, and its id {turn.id!r} is that of a call in each "
                f"of {listed([split, *others])}: give the row its split, or an id of its own."
            )
        yield turn._replace(key=(turn.id, split))


def scattered(turns: Iterable[Turn]) -> Counter[int]:
    """For the hash of each key whose turns are not all adjacent, its number of runs."""
    runs = array("q", (hash(key) for key, _ in groupby(turns, attrgetter("key"))))
    hashes, counts = np.unique(runs, return_counts=True)
    return Counter(dict(zip(hashes[counts > 1].tolist(), counts[counts > 1].tolist(), strict=True)))


def stream_documents(turns: Iterable[Turn], runs_left: Counter[int]) -> Iterator[Document]:
    """Documents in the order of their first turns, each once it and those before are whole."""
    waiting: OrderedDict[Key, Document] = OrderedDict()
    for key, run in groupby(turns, attrgetter("key")):
        for turn in run:
            _add(waiting, turn)
        if hash(key) in runs_left:
            runs_left[hash(key)] -= 1
        while waiting and runs_left[hash(next(iter(waiting)))] <= 0:
            yield waiting.popitem(last=False)[1]
    yield from waiting.values()


def gather_documents(name: str, turns: Iterable[Turn], most: int) -> list[Document]:
    """All documents, with their labels, groups and splits."""
    documents: dict[Key, Document] = {}
    for turn in turns:
        document = _add(documents, turn)
        for role, value in (("label", turn.label), ("group", turn.group), ("split", turn.split)):
            if value and value != getattr(document, role):
                _agree(document, role, _tidy(value), turn.line, name)
        if len(documents) > most:
            raise InputError(f"{name} has more than the limit of {most:,} calls.")
    return list(documents.values())


def _add(documents: dict[Key, Document], turn: Turn) -> Document:
    if turn.key not in documents:
        documents[turn.key] = Document(turn.id, turn.line)
    document = documents[turn.key]
    document.turns.append((turn.number, turn.text))
    return document


def _tidy(name: str) -> str:
    """A theme's or group's name without stray spaces and invisible characters."""
    return " ".join(unicodedata.normalize("NFC", name).translate(_INVISIBLE).split())


def _agree(document: Document, role: str, value: str, line: int, name: str) -> None:
    """Any one turn may give the conversation's label, group or split, but no two may differ."""
    held = getattr(document, role)
    if not held:
        setattr(document, role, value)
    elif spelling_key(held) != spelling_key(value):
        raise InputError(
            f"Lines {document.line} and {line} of {name} share the id {document.id!r} but "
            f"differ in {role} ({held!r}, {value!r}): make them agree or, if each row is a "
            "document of its own, choose the id column as the group."
        )
