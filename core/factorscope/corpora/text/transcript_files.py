"""Users' transcripts: a preview, a stream to label, or documents to learn from.

`options` are the fields of `Reading`.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from factorscope.corpora.files.names import spelling_key
from factorscope.corpora.files.tables import Table
from factorscope.corpora.text import turns
from factorscope.corpora.text.chosen_turns import speaker_column, with_chosen_turns
from factorscope.corpora.text.reading import ROLES, USUAL_NAMES, Reading
from factorscope.corpora.text.transcript_forms import Opener
from factorscope.corpora.text.turns import Document, Turn
from factorscope.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_DOCUMENTS = 200_000


@dataclass(frozen=True)
class Preview:
    columns: list[str]  # each as an option takes it: a number stands for a blank or repeated name
    rows: list[list[str]]
    roles: dict[str, str | None]  # the column taken for text, label, group, id and split
    layout: str = "table"  # one of LAYOUTS, or "calls" for a file per call
    has_header: bool = True
    notes: list[str] = field(default_factory=list)  # the import report, as far as it is known
    speakers: list[str] = field(default_factory=list)  # of the first turns, if a column has them


def preview(path: str | Path, rows: int = 8, **options: Any) -> Preview:
    """The columns and first rows of any form; a folder's columns are id, text and label."""
    opener = Opener(Reading(**options), learning=True)
    with opener.open(Path(path)) as table:
        head, _ = turns.peek(table, max(60, 2 * rows))
    columns = [
        name if name and table.header.count(name) == 1 else str(number)
        for number, name in enumerate(table.header, 1)
    ]
    roles: dict[str, str | None] = dict.fromkeys(ROLES)
    for role in ROLES:
        with suppress(InputError, KeyError):  # the user will choose
            chosen = opener.reading.chosen
            roles[role] = columns[turns.find_columns(table, head, chosen, {role, *chosen})[role]]
    has_header = not turns.has_numbered_columns(table)
    speakers: list[str] = []
    with suppress(InputError):
        if roles["id"] and (column := speaker_column(table, opener.reading)) is not None:
            spellings = {spelling_key(row[column]): row[column] for row in head}
            speakers = [name for name in spellings.values() if name]
    return Preview(columns, head[:rows], roles, opener.layout, has_header, opener.notes, speakers)


def names_speakers(path: str | Path, **options: Any) -> bool:
    """Whether transcripts to label have a column of speakers."""
    opener = Opener(Reading(**options), learning=False)
    with opener.open(Path(path)) as table:
        return speaker_column(table, opener.reading) is not None


def stream_transcripts(
    path: str | Path, *, notes: list[str] | None = None, **options: Any
) -> Iterator[tuple[str, str]]:
    """Each document's id and text, joined as for learning. `notes` is filled at the end.

    A first pass finds the calls whose turns lie apart: only those, and the calls that start
    between their turns, are ever held.
    """
    reading, roles = Reading(**options), ("text", "id", "group", "split", "turn")
    runs: Counter[int] = Counter()
    opener = Opener(reading, learning=False)
    count = rows = 0
    splits: dict[int, set[str]] = {}

    def another_pass() -> Iterator[Turn]:
        with _opened_turns(Opener(reading, learning=False), Path(path), roles) as (_, _, again):
            yield from again

    with _opened_turns(opener, Path(path), roles) as (_, found, every_turn):
        if "id" in found and opener.layout not in ("call", "calls"):
            if "split" in found:
                splits = turns.splits_of_ids(another_pass())
            runs = turns.scattered(turns.placed(another_pass(), splits))
        for document in turns.stream_documents(turns.placed(every_turn, splits), runs):
            count, rows = count + 1, rows + len(document.turns)
            yield document.id, document.text()
    if notes is not None:
        notes += _report(opener.notes, rows, count)


def read_documents(
    source: "Path | DataFrame", reading: Reading
) -> tuple[list[Document], list[str]]:
    """The documents, with rows that share an id joined as turns, and notes for the report."""
    opener = Opener(reading, learning=True)
    with _opened_turns(opener, source, [*USUAL_NAMES]) as (table, found, every_turn):
        if "id" in found and "split" in found:
            held = list(every_turn)
            every_turn = turns.placed(held, turns.splits_of_ids(held))
        documents = turns.gather_documents(table.name, every_turn, MAX_DOCUMENTS)
    if reading.header is None and reading.label and turns.has_numbered_columns(table):
        labels = [spelling_key(document.label) for document in documents]
        if labels and labels[0] and labels.count(labels[0]) == 1:  # likelier a name than a theme
            return read_documents(source, replace(reading, header=True))
    rows = sum(len(document.turns) for document in documents)
    return documents, _report(opener.notes, rows, len(documents))


@contextmanager
def _opened_turns(
    opener: Opener, source: "Path | DataFrame", roles: Sequence[str]
) -> Iterator[tuple[Table, dict[str, int], Iterator[Turn]]]:
    with opener.open(source) as whole:
        head, table = turns.peek(whole)
        found = turns.find_columns(table, head, opener.reading.chosen, roles)
        if opener.learning and opener.layout == "call":
            raise InputError(
                f"{table.name} is one call, and learning needs many: open a folder of calls "
                "or, if this is a table, choose its columns."
            )
        if "text" not in found:
            table.require(["text"], "")  # always raises, with the message for a missing column
        if found["text"] == found.get("label"):
            name = table.header[found["text"]]
            raise InputError(f"{name!r} cannot be both the text and the label.")
        if opener.learning and "label" not in found and opener.reading.label is None:
            opener.notes.append(f"{table.name} has no column of themes: --label can name one.")
        if opener.reading.speakers:
            table = with_chosen_turns(table, found, opener.reading, opener.notes)
        yield table, found, turns.read_turns(table, head, found, opener.notes)


def _report(notes: list[str], rows: int, documents: int) -> list[str]:
    report = list(dict.fromkeys(notes))
    if rows > documents:
        report.append(f"Joined the rows that share an id, as turns, into {documents:,} calls.")
    return report
