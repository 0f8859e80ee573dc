"""The columns of a score or trial file, parsed and checked."""

import io
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscope.arrays import Array
from factorscope.corpora.files.names import listed
from factorscope.corpora.scores.score_layouts import LABELS, USUAL_COLUMNS, ScoreFile
from factorscope.errors import InputError
from factorscope.runtime.progress import checkpoint, report
from factorscope.runtime.workers import thread_map

MAX_TRIALS = 50_000_000

_BLOCK_BYTES, _BLOCK_ROWS = 2**22, 2**16

Cells = dict[str, pa.Array]  # by role


@dataclass(frozen=True)
class Columns:
    """By role: ids as dictionary arrays, scores as float64, labels as bool."""

    name: str
    lines: Array  # each row's line number
    values: dict[str, pa.ChunkedArray]
    are_distances: bool  # as the scores' column is named


def read_columns(
    file: ScoreFile, roles: Sequence[str], notes: list[str], option: str = "--columns"
) -> Columns:
    """The "score" or "label" column, or both, and the model and test ids where there are any."""
    name, fields = file.path.name, file.layout(roles, option).fields
    places = {role: at for at, role in enumerate(fields) if role in USUAL_COLUMNS}
    if are_distances := "distance" in places:
        places["score"] = places.pop("distance")
    places = {r: at for r, at in places.items() if r in roles or r not in ("score", "label")}
    if file.header:
        others = [at for at, role in enumerate(fields) if not role and file.header[at]]
        if len(roles) == 1 and len(others) == 2 and not {"model", "test"} & {*places}:
            places["model"], places["test"] = others  # the other file's ids must bear this out
        elif others:
            unused = listed([file.header[at] for at in others])
            notes.append(f"Columns of {name} that were not used: {unused}.")
    blocks = []
    rows = 0
    parsed = _tabular(file, places, notes) if file.is_table else _plain(file, places, len(fields))
    for lines, block in parsed:
        blocks.append((lines, block))
        rows += len(lines)
        if rows > MAX_TRIALS:
            raise InputError(f"{name} has more than the limit of {MAX_TRIALS:,} trials.")
    if not rows:
        raise InputError(f"{name} holds no trials.")
    values = {role: pa.chunked_array([block[role] for _, block in blocks]) for role in blocks[0][1]}
    return Columns(name, np.concatenate([lines for lines, _ in blocks]), values, are_distances)


def _plain(file: ScoreFile, places: dict[str, int], width: int) -> Iterator[tuple[Array, Cells]]:
    """Blocks of unquoted text, as line numbers and cells.

    Arrow's string functions split them, as its CSV reader handles neither runs of spaces nor line
    numbers.
    """
    separator, first = file.separator, file.sample[0][0]
    least = max(places.values()) + 1 if separator else width  # empty last cells are trimmed

    def parse(block: tuple[int, str]) -> tuple[Array, Cells]:
        start, text = block
        lines = pc.split_pattern(pa.array([text.replace("\ufeff", "")]), "\n").values
        if separator:
            lines = pc.ascii_rtrim(lines, f" \t{separator}")
            words = pc.split_pattern(lines, separator)
        else:
            lines = pc.ascii_trim_whitespace(lines)
            words = pc.ascii_split_whitespace(lines)
        numbers = np.arange(start, start + len(lines), dtype=np.int32)
        skipped = pc.or_(pc.equal(lines, ""), pc.starts_with(lines, "#"))
        if file.header:  # which recurs where files were joined
            skipped = pc.or_(skipped, pc.equal(lines, (separator or " ").join(file.header)))
        kept = np.flatnonzero(~np.asarray(skipped) & (numbers >= first))
        offsets = np.asarray(words.offsets)
        counts = np.diff(offsets)[kept]
        if (wrong := kept[(counts < least) | (counts > width)]).size:
            fault = f"does not have {width} fields"
            if separator and len(words[wrong[0]]) < least:
                fault = f"has no {max(places, key=places.__getitem__)}"
            raise InputError(
                f"Line {numbers[wrong[0]]:,} of {file.path.name} {fault}: "
                f"it is {lines[wrong[0]].as_py()[:100]!r}."
            )
        cells = {role: words.values.take(offsets[kept] + at) for role, at in places.items()}
        if separator or '"' in text:
            cells = {role: pc.utf8_trim(texts, '" \t\xa0') for role, texts in cells.items()}
        return numbers[kept], _typed(file, numbers[kept], cells)

    blocks = _text_blocks(file)
    while batch := list(islice(blocks, 16)):
        yield from thread_map(parse, batch)


def _text_blocks(file: ScoreFile) -> Iterator[tuple[int, str]]:
    """Whole lines, with the number of each block's first."""
    path, number = file.path, 1
    with path.open("rb") as raw, io.TextIOWrapper(raw, file.encoding) as decoded:
        try:
            while text := decoded.read(_BLOCK_BYTES) + decoded.readline():
                report(f"Reading {path.name}", raw.tell(), path.stat().st_size)
                yield number, text
                number += text.count("\n")
        except UnicodeError:
            raise InputError(f"{path.name} mixes text encodings: save it as UTF-8.") from None


def _tabular(
    file: ScoreFile, places: dict[str, int], notes: list[str]
) -> Iterator[tuple[Array, Cells]]:
    table = file.table(notes)
    while rows := list(islice(table.rows, _BLOCK_ROWS)):
        checkpoint()
        numbers = np.array([number for number, _ in rows], np.int32)
        cells = {role: pa.array([row[at] for _, row in rows]) for role, at in places.items()}
        yield numbers, _typed(file, numbers, cells)


def _typed(file: ScoreFile, lines: Array, cells: Cells) -> Cells:
    typed = {}
    for role, texts in cells.items():
        if role == "score":
            typed[role] = _scores(texts)
            valid, wanted = np.isfinite(typed[role]), "a finite number written like -1234.5"
        elif role == "label":
            typed[role] = _labels(file.path.name, texts)
            valid, wanted = np.asarray(typed[role].is_valid()), "target or nontarget"
        else:
            typed[role] = texts.dictionary_encode()
            valid, wanted = np.asarray(pc.not_equal(texts, "")), "an id"
        if not valid.all():
            row = int(valid.argmin())
            hint = ""
            if not file.header and lines[row] == file.sample[0][0]:
                hint = " If it is a header, say what each column holds with --columns."
            raise InputError(
                f"Line {lines[row]:,} of {file.path.name} has the {role} "
                f"{texts[row].as_py()[:100]!r}, which is not {wanted}.{hint}"
            )
    if "claimed" in cells and "real" in cells:
        typed.setdefault("label", pc.equal(cells["claimed"], cells["real"]))
        typed.setdefault("model", typed["claimed"])
    return typed


def _labels(name: str, texts: pa.Array) -> pa.Array:
    """Whether each is a target, with null for any other text."""
    coded = texts.dictionary_encode()
    words = [word.lower() for word in coded.dictionary.to_pylist()]
    if "spoof" in words and any(LABELS.get(word) is False for word in {*words} - {"spoof"}):
        raise InputError(
            f"{name} has both spoofed and non-target trials, which have error rates of their own: "
            "keep one kind."
        )
    return pa.array([LABELS.get(word) for word in words], pa.bool_()).take(coded.indices)


def _scores(texts: pa.Array) -> pa.Array:
    """Numbers, with NaN for any other text."""
    try:
        return texts.cast(pa.float64())
    except pa.ArrowInvalid:
        texts = pc.replace_substring(texts, "−", "-")
    # Beside decimal points, or as in "950" and "1,200", a comma might mark thousands.
    grouped = np.asarray(pc.match_substring_regex(texts, r"^[+-]?[1-9]\d{0,2},\d{3}$"))
    commas = np.asarray(pc.match_substring(texts, ","))
    unclear = (grouped == commas).all() and not commas.all()
    if not unclear and not pc.any(pc.match_substring(texts, ".")).as_py():
        texts = pc.replace_substring(texts, ",", ".")
    numeric = pc.match_substring_regex(texts, r"^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$")
    return pc.if_else(numeric, texts, "nan").cast(pa.float64())
