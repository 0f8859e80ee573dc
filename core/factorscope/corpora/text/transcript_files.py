"""Users' transcripts, row by row: a preview, a stream to label, or documents to learn from."""

import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from factorscope.corpora.files.tables import Table, name_key
from factorscope.corpora.text.transcript_forms import (
    CONVERSATION_NAMES,
    ROW_ID_NAMES,
    USUAL_NAMES,
    opened_transcripts,
)
from factorscope.errors import InputError
from factorscope.runtime.progress import checkpoint

MAX_DOCUMENTS = 200_000

Columns = Mapping[str, str | None]  # by role: a name, None for the usual names, "" for no column

_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u00ad"))


@dataclass(frozen=True)
class Preview:
    columns: list[str]
    rows: list[list[str]]
    roles: dict[str, str | None]  # the column taken for text, label, group, id and split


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
        with suppress(ValueError):  # without numbers, the file's order stands
            turns = sorted(turns, key=lambda turn: float(turn[0].replace(",", ".")))
        return _composed("\n".join(text for _, text in turns if text))


def preview(path: str | Path, rows: int = 8) -> Preview:
    """The columns and first rows of any form; a folder's columns are id, text and label."""
    with opened_transcripts(Path(path)) as (table, _):
        roles: dict[str, str | None] = dict.fromkeys(["text", "label", "group", "id", "split"])
        for role in roles:
            with suppress(InputError):  # the user will choose
                roles[role] = table.header[table.require(USUAL_NAMES[role])]
        return Preview(table.header, [cells for _, cells in islice(table.rows, rows)], roles)


def stream_transcripts(
    path: str | Path, *, text: str | None = None, id: str | None = None
) -> Iterator[tuple[str, str]]:
    """The id and text of every row, in order. A table without ids has its rows numbered from 1."""
    with opened_transcripts(Path(path), [text, id], limited=False) as (table, _):
        texts = table.require(USUAL_NAMES["text"], text)
        ids = table.column(ROW_ID_NAMES + CONVERSATION_NAMES, id)
        for number, (_, cells) in enumerate(table.rows, 1):
            yield str(number) if ids is None else cells[ids], _composed(cells[texts])


def read_documents(
    path: Path, columns: Columns, labels_file: Path | None
) -> tuple[list[Document], list[str]]:
    """The documents, with rows that share an id joined as turns, and notes for the report."""
    with opened_transcripts(path, columns.values(), labels_file) as (table, left_out):
        found = _find_columns(table, columns)
        documents = _gather(table, found)
    rows = sum(len(document.turns) for document in documents)
    used = ", ".join(f"{role} from {table.header[column]!r}" for role, column in found.items())
    notes = [f"Read {rows:,} rows of {table.name}, taking {used}.", *left_out]
    if rows > len(documents):
        notes.append(f"Joined the rows that share an id, as turns, into {len(documents):,} calls.")
    return documents, notes


def tidy_name(name: str) -> str:
    """A theme's or group's name without stray spaces and invisible characters."""
    return " ".join(_composed(name).translate(_INVISIBLE).split())


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _find_columns(table: Table, chosen: Columns) -> dict[str, int]:
    """Each role's column. A column that the user gave one role is not guessed for another."""
    taken = {name_key(name) for name in chosen.values() if name}
    found = {}
    for role, usual in USUAL_NAMES.items():
        free = [name for name in usual if name_key(name) not in taken]
        if role in ("text", "label"):
            found[role] = table.require(free or [role], chosen.get(role))
        elif (column := table.column(free, chosen.get(role))) is not None:
            found[role] = column
    if found["text"] == found["label"]:
        raise InputError(f"{table.header[found['text']]!r} cannot be both the text and the label.")
    if "id" in found and found["id"] == found.get("group"):
        del found["id"]  # a group's rows are documents, not turns
    return found


def _gather(table: Table, found: dict[str, int]) -> list[Document]:
    conversations = {name_key(name) for name in CONVERSATION_NAMES}
    is_turns = "id" in found and name_key(table.header[found["id"]]) in conversations
    documents: dict[tuple[str, str] | int, Document] = {}
    document = None
    for number, (line, cells) in enumerate(table.rows, 1):
        if number % 4096 == 0:
            checkpoint()
        row = {role: cells[column] for role, column in found.items()}
        name = row.get("id", "")
        # Spreadsheets often give a conversation's id on its first turn only.
        if name or document is None or not is_turns:
            # Plain ids may start again in each split.
            side = "" if is_turns else name_key(row.get("split", ""))
            key = (name, side) if name else number
            document = documents.get(key) or Document(name or str(number), line)
            documents[key] = document
        for role in ("label", "group", "split"):
            _agree(document, role, row.get(role, ""), line, table)
        document.turns.append((row.get("turn", ""), row["text"]))
        if len(documents) > MAX_DOCUMENTS:
            raise InputError(f"{table.name} has more than the limit of {MAX_DOCUMENTS:,} calls.")
    return list(documents.values())


def _agree(document: Document, role: str, value: str, line: int, table: Table) -> None:
    """Any one turn may give the conversation's label, group or split, but no two may differ."""
    held = getattr(document, role)
    if not value or value == held:
        return
    if not held:
        setattr(document, role, tidy_name(value))
    elif held.casefold() != tidy_name(value).casefold():
        raise InputError(
            f"Lines {document.line} and {line} of {table.name} share the id {document.id!r} but "
            f"differ in {role} ({held!r}, {value!r}): make them agree or, if each row is a "
            "document of its own, choose the id column as the group."
        )
