"""Choosing whose turns count, in a table with a row for each turn."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from factorscope.corpora.files.names import listed, spelling_key
from factorscope.corpora.files.table_formats import Row
from factorscope.corpora.files.tables import Table
from factorscope.corpora.text.reading import SPEAKER_NAMES, Reading
from factorscope.errors import InputError


def _key(speaker: str) -> str:
    return spelling_key(speaker).rstrip(" .:")


def speaker_column(table: Table, reading: Reading) -> int | None:
    chosen = reading.turn_speaker
    return table.column(SPEAKER_NAMES, None if chosen is None else str(chosen))


def with_chosen_turns(
    table: Table, found: dict[str, int], reading: Reading, notes: list[str]
) -> Table:
    """The others' rows lose their text, but stay, since any turn may give its call's theme.

    The column of speakers is added to `found`.
    """
    if (column := speaker_column(table, reading)) is None:
        raise InputError(
            f"{table.name} has no column of speakers among {listed(table.header)}, so turns cannot "
            "be chosen: name one 'speaker', or choose it with --turn-speaker."
        )
    if "id" not in found:
        raise InputError(
            f"To choose turns, {table.name} needs a column of ids that joins them into calls: "
            "choose it with --id."
        )
    found["speaker"] = column
    return replace(table, rows=_chosen_rows(table, column, found["text"], reading.speakers, notes))


def _chosen_rows(
    table: Table, column: int, text: int, speakers: list[str], notes: list[str]
) -> Iterator[Row]:
    wanted = {_key(name): name for name in speakers}
    turns: Counter[str] = Counter()  # with words, by speaker as written
    is_wanted: dict[str, bool] = {}
    for line, cells in table.rows:
        if cells and cells[text]:
            speaker = cells[column]
            turns[speaker] += 1
            if speaker not in is_wanted:
                is_wanted[speaker] = _key(speaker) in wanted
            if not is_wanted[speaker]:
                cells = [*cells[:text], "", *cells[text + 1 :]]
        yield line, cells

    kept = [name for name in turns if is_wanted[name]]
    others = [name for name, _ in turns.most_common() if name and not is_wanted[name]]
    if not kept:
        raise InputError(
            f"No turn of {table.name} is by {listed(speakers)}: its column "
            f"{table.header[column]!r} has {listed(others, 8) or 'no names'}. Give one of those "
            "to --turns-of."
        )
    left = f", and not those of {listed(others, 5)}" if others else ""
    notes.append(f"Took the {sum(turns[name] for name in kept):,} turns of {listed(kept)}{left}.")
    if turns[""]:
        notes.append(f"Left out the turns that name no speaker: {turns['']:,}.")
    if absent := [wanted[key] for key in sorted(wanted.keys() - map(_key, kept))]:
        notes.append(f"No turn is by {listed(absent)}.")
