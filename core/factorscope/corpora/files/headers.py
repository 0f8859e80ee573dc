"""What the first rows of a sheet or of delimited text say: where its header is, if it has one."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import dropwhile, islice
from statistics import mode

from factorscope.corpora.files.names import listed, name_key
from factorscope.corpora.files.table_formats import Row

_HEAD_ROWS = 60
_MOST_TITLE_ROWS = 12
_LEAST_PROSE_WORDS = 4  # in a column of prose, a longer cell is no surprise


def first_rows(rows: Iterator[Row]) -> tuple[list[Row], Iterator[Row]]:
    """The first rows from the first that is not empty, and the rest."""
    return list(islice(dropwhile(lambda row: not _filled(row[1]), rows), _HEAD_ROWS)), rows


def find_header(head: list[Row], known: set[str]) -> int:
    """The header's position: the first row as wide as the table, unless known names say otherwise.

    Below a row that holds a known name, no row is the header, whatever words its cells hold.
    """
    filled = [_filled(cells) for _, cells in head]
    if not any(filled):
        return 0
    names = [_names(cells, known) for _, cells in head]
    last_column = mode(columns[-1] for columns in filled if columns)
    min_cells = min(2, mode(len(columns) for columns in filled if columns))
    is_wide = [len(columns) >= min_cells and columns[-1] >= last_column for columns in filled]
    first_wide = is_wide.index(True) if any(is_wide) else 0
    if any(names[: first_wide + 1]):
        return max(range(first_wide + 1), key=lambda at: (names[at], len(filled[at]) > 1))
    # A title may reach across the table, as in "Exported, 2024". One name further down may be a
    # mere value, so it counts only after an empty row.
    for at in range(first_wide + 1, min(len(head), first_wide + _MOST_TITLE_ROWS)):
        if len(filled[at - 1]) > 2:
            break
        if names[at] >= (min_cells if filled[at - 1] else 1):
            return at
    return first_wide


def split_header(
    name: str, head: list[Row], known: set[str], header: bool | None, notes: list[str]
) -> tuple[list[str], list[Row]]:
    """The column names, and the rows below them."""
    if not head:
        return [], []
    at = find_header(head, set() if header is False else known)
    if titles := [" ".join(cells).strip() for _, cells in head[:at] if _filled(cells)]:
        notes.append(f"Skipped the title of {name}: {listed(titles, 3)}.")
    line, first = head[at]
    below = head[at + 1 :]
    if header or (header is None and not _is_data(first, below, known)):
        return first, below
    if header is None:
        notes.append(f"Line {line} of {name} is read as data: if it is a header, say --header.")
    return [str(column + 1) for column in range(len(first))], head[at:]


def _is_data(first: list[str], below: list[Row], known: set[str]) -> bool:
    """A row with no known name is data if columns go by number, or its values recur below."""
    counting = [str(column) for column in range(len(first))]  # as pandas names columns
    if _names(first, known) or first in (counting, ["", *counting[:-1]]):
        return False
    top = [cell.strip().casefold() for cell in first]
    rows = [[cell.strip().casefold() for cell in cells] for _, cells in below]
    recurs = any(a and a == b for row in rows if row != top for a, b in zip(top, row, strict=False))
    return recurs or any(name.isdecimal() for name in known)


def cut_test(head: Sequence[Row]) -> Callable[[list[str]], bool]:
    """A test for rows such as `hello, I lost my card`, where a comma seems to start a cell.

    Such a cell begins with a space, as those of its column do not, and has more words than any.
    """
    most_words = defaultdict[int, int](int)
    unspaced = defaultdict[int, int](int)  # cells with no leading space, minus those with one
    for _, cells in head:
        for column in _filled(cells):
            spaced = cells[column].startswith(" ")
            unspaced[column] += -1 if spaced else 1
            words = 1 if spaced else len(cells[column].split())
            most_words[column] = max(most_words[column], words)
    columns = [column for column, count in unspaced.items() if column and count >= 0]

    def is_cut(cells: list[str]) -> bool:
        spaced = (c for c in columns if c < len(cells) and cells[c].startswith(" "))
        return any(len(cells[c].split()) > most_words[c] < _LEAST_PROSE_WORDS for c in spaced)

    return is_cut


def _filled(cells: list[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if cell.strip()]


def _names(cells: list[str], known: set[str]) -> int:
    """How many known column names a row holds. Numbers, which choose by position, do not count."""
    keys = {name_key(cell) for cell in cells if len(cell) < 80}
    return sum(not key.isdecimal() for key in keys & known)
