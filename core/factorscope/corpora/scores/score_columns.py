"""The columns of a score or trial file: Kaldi's space-separated lines, or a table with a header."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from factorscope.arrays import Array
from factorscope.corpora.files.tables import TABLE_SUFFIXES, listed, name_key, read_table
from factorscope.corpora.files.text_files import encoding_of, text_lines
from factorscope.errors import InputError
from factorscope.runtime.progress import checkpoint, report
from factorscope.runtime.workers import thread_map

MAX_TRIALS = 50_000_000
MAX_FILE_BYTES = 4 * 2**30

USUAL_COLUMNS = {
    "model": (
        "model",
        "modelid",
        "enrol",
        "enroll",
        "enrolid",
        "enrollid",
        "enrolment",
        "enrollment",
        "speaker",
    ),
    "test": ("test", "testid", "segment", "segmentid", "utterance", "utt", "probe"),
    "score": ("score", "scores", "llr", "similarity"),
    "label": ("label", "target", "istarget", "targettype", "key", "truth", "type", "class"),
}
LABELS = {
    **dict.fromkeys(["target", "tgt", "tar", "genuine", "same", "true", "yes", "1", "1.0"], True),
    **dict.fromkeys(["nontarget", "non-target", "non_target", "non target", "non", "imp"], False),
    **dict.fromkeys(["impostor", "imposter", "different", "false", "no", "0", "0.0", "-1"], False),
}

_KNOWN = [name for names in USUAL_COLUMNS.values() for name in names]
_BLOCK_BYTES, _BLOCK_ROWS = 2**22, 2**16
_HEAD_LINES = 60  # searched for a header

Cells = dict[str, pa.Array]  # text, by role


@dataclass(frozen=True)
class Columns:
    """By role: ids as dictionary arrays, scores as float64, labels as bool."""

    name: str
    lines: Array  # each row's line number
    values: dict[str, pa.ChunkedArray]


@dataclass(frozen=True)
class ScoreFile:
    path: Path
    # The first trial's line number and fields, and the encoding. None for a table.
    first: tuple[int, list[str], str] | None

    @property
    def has_labels(self) -> bool | None:
        """Whether the first trial has a label. None for a table."""
        if self.first is None:
            return None
        return any(self.first[1][end].lower() in LABELS for end in (0, -1))


def open_scores(path: Path) -> ScoreFile:
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path.name} is larger than the limit of {MAX_FILE_BYTES >> 30} GB.")
    return ScoreFile(path, _first_spaced_line(path))


def read_columns(file: ScoreFile, roles: Sequence[str]) -> Columns:
    """The "score" or "label" column, or both, and the model and test ids where there are any."""
    path, first = file.path, file.first
    blocks = []
    rows = 0
    for lines, block in _spaced(path, roles, *first) if first else _tabular(path, roles):
        blocks.append((lines, block))
        if (rows := rows + len(lines)) > MAX_TRIALS:
            raise InputError(f"{path.name} has more than the limit of {MAX_TRIALS:,} trials.")
    if not rows:
        raise InputError(f"{path.name} holds no trials.")
    values = {role: pa.chunked_array([block[role] for _, block in blocks]) for role in blocks[0][1]}
    return Columns(path.name, np.concatenate([lines for lines, _ in blocks]), values)


def _first_spaced_line(path: Path) -> tuple[int, list[str], str] | None:
    if path.suffix.lower() in {*TABLE_SUFFIXES} - {".tsv", ".csv"}:
        return None
    encoding = encoding_of(path)
    lines = enumerate(islice(text_lines(path, encoding), _HEAD_LINES), 1)
    head = [(n, line) for n, line in lines if line.strip() and not line.lstrip().startswith("#")]
    if any(_is_header(re.split(r"[,;|\t]", line)) for _, line in head):
        return None
    rows = [(n, line.split()) for n, line in head if not _is_header(line.split())]
    for _, fields in rows:
        if 2 <= len(fields) <= 4 and any(_is_number(f) or f.lower() in LABELS for f in fields):
            # Lines above the first sound one are parsed too, so that their fault is reported.
            return rows[0][0], fields, encoding
    return None


def _is_header(cells: list[str]) -> bool:
    """Several names of columns, or one of a score or label ("target" alone may be a value)."""
    names = [name_key(cell) for cell in cells]
    if len(cells) < 2 or any(map(_is_number, cells)):
        return False
    return sum(name in _KNOWN for name in names) > 1 or bool({"score", "label"} & {*names})


def _is_number(text: str) -> bool:
    try:
        float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return False
    return True


def _layout(name: str, number: int, fields: list[str], roles: Sequence[str]) -> dict[str, int]:
    """Each role's position. Kaldi puts the score or label last, and VoxCeleb puts it first."""
    free = list(range(len(fields)))
    layout = {}
    for role in sorted(roles):  # the label first, since it may be a number too
        if role == "label":
            fits = [at for at in free if fields[at].lower() in LABELS]
            fits = [at for at in fits if not _is_number(fields[at])] or fits
        else:
            fits = [at for at in (free[0], free[-1]) if _is_number(fields[at])]
        layout[role] = max(fits, default=free[-1])
        free.remove(layout[role])
    if len(free) == 1 and len(roles) == 2:
        raise InputError(
            f"{name} does not have both a score and a label on line {number}: give the scores "
            "file and the trials file, or lines such as 'a b 1.5 target'."
        )
    if len(free) == 3 and len(roles) == 1:  # it also has what the other file is there to give
        both = _layout(name, number, fields, ("label", "score"))
        return {role: both[role] for role in (*roles, "model", "test")}
    return layout | (dict(zip(("model", "test"), free, strict=True)) if len(free) == 2 else {})


def _spaced(
    path: Path, roles: Sequence[str], first: int, fields: list[str], encoding: str
) -> Iterator[tuple[Array, Cells]]:
    layout = _layout(path.name, first, fields, roles)

    def parse(block: tuple[int, str]) -> tuple[Array, Cells]:
        start, text = block
        lines = pc.ascii_trim_whitespace(pc.split_pattern(pa.array([text]), "\n").values)
        words = pc.ascii_split_whitespace(lines)
        numbers = np.arange(start, start + len(lines), dtype=np.int32)
        skipped = pc.or_(pc.equal(lines, ""), pc.starts_with(lines, "#"))
        kept = np.flatnonzero(~np.asarray(skipped) & (numbers >= first))
        offsets = np.asarray(words.offsets)
        if (wrong := kept[np.diff(offsets)[kept] != len(fields)]).size:
            raise InputError(
                f"Line {numbers[wrong[0]]:,} of {path.name} does not have {len(fields)} fields, as "
                f"the first trial does: it is {lines[wrong[0]].as_py()[:100]!r}."
            )
        cells = {role: words.values.take(offsets[kept] + at) for role, at in layout.items()}
        return numbers[kept], _typed(path.name, numbers[kept], cells)

    blocks = _text_blocks(path, encoding)
    while batch := list(islice(blocks, 16)):
        yield from thread_map(parse, batch)


def _text_blocks(path: Path, encoding: str) -> Iterator[tuple[int, str]]:
    """Whole lines, with the number of each block's first."""
    number = 1
    with path.open("rb") as raw, io.TextIOWrapper(raw, encoding) as file:
        try:
            while text := file.read(_BLOCK_BYTES) + file.readline():
                report(f"Reading {path.name}", raw.tell(), path.stat().st_size)
                yield number, text
                number += text.count("\n")
        except UnicodeError:
            raise InputError(f"{path.name} mixes text encodings: save it as UTF-8.") from None


def _tabular(path: Path, roles: Sequence[str]) -> Iterator[tuple[Array, Cells]]:
    table = read_table(path, _KNOWN, limited=False)
    layout = {}
    for role in (*roles, "model", "test"):
        if (at := table.column(USUAL_COLUMNS[role])) is not None:
            layout[role] = at
        elif role in roles:
            raise InputError(
                f"{path.name} has no {role} column among {listed(table.header)}: name one "
                f"{role!r} in a header row, or use lines such as 'a b 1.5' and 'a b target'."
            )
    while rows := list(islice(table.rows, _BLOCK_ROWS)):
        checkpoint()
        numbers = np.array([number for number, _ in rows], np.int32)
        cells = {role: pa.array([row[at] for _, row in rows]) for role, at in layout.items()}
        yield numbers, _typed(path.name, numbers, cells)


def _typed(name: str, lines: Array, cells: Cells) -> Cells:
    typed = {}
    for role, texts in cells.items():
        if role == "score":
            typed[role] = _scores(texts)
            valid, wanted = np.isfinite(typed[role]), "a finite number written like -1234.5"
        elif role == "label":
            coded = texts.dictionary_encode()
            meanings = [LABELS.get(word.lower()) for word in coded.dictionary.to_pylist()]
            typed[role] = pa.array(meanings, pa.bool_()).take(coded.indices)
            valid, wanted = np.asarray(typed[role].is_valid()), "target or nontarget"
        else:
            typed[role] = texts.dictionary_encode()
            valid, wanted = np.asarray(pc.not_equal(texts, "")), "an id"
        if not valid.all():
            row = int(valid.argmin())
            raise InputError(
                f"Line {lines[row]:,} of {name} has the {role} {texts[row].as_py()[:100]!r}, "
                f"which is not {wanted}."
            )
    return typed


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
