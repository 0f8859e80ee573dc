"""What each column of a score or trial file holds: by the user's word, its header or its layout."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from statistics import mode

from factorscope.corpora.files.names import listed, name_key
from factorscope.corpora.files.table_formats import Row
from factorscope.corpora.files.tables import TABLE_SUFFIXES, Table, read_table
from factorscope.corpora.files.text_files import decoded_lines, encoding_of
from factorscope.errors import InputError

MAX_FILE_BYTES = 4 * 2**30

# "claimed" and "real" are identities: the trial is a target if they are the same.
USUAL_COLUMNS = {
    "model": (
        *("model", "modelid", "enrol", "enroll", "enrolid", "enrollid", "enrolment", "enrollment"),
        "speaker",
    ),
    "test": (
        *("test", "testid", "segment", "segmentid", "utterance", "utt", "uttid", "probe"),
        "filename",
    ),
    "score": ("score", "scores", "llr", "similarity"),
    "distance": ("distance", "dist", "dissimilarity"),
    "label": ("label", "target", "istarget", "targettype", "key", "truth", "type", "class"),
    "claimed": ("claimed", "claimedid", "biorefsubjectid"),
    "real": ("real", "realid", "probesubjectid"),
}
LABELS = {
    **dict.fromkeys(["target", "tgt", "tar", "genuine", "same", "true", "yes", "1", "1.0"], True),
    **dict.fromkeys(["nontarget", "non-target", "non_target", "non target", "non", "imp"], False),
    **dict.fromkeys(["impostor", "imposter", "different", "false", "no", "0", "0.0", "-1"], False),
    **{"bonafide": True, "bona-fide": True, "spoof": False},
}
# Of files with no header.
LAYOUTS = [
    layout.split()
    for layout in (
        *("model test score", "model test label", "score model test", "label model test"),
        *("model test score label", "model test label score"),
        *("score model test label", "label model test score"),
        *("claimed real test score", "claimed model real test score"),
        *("test label score", "test score label", "test score", "test label"),
        *("score label", "label score", "score"),
    )
]

_KNOWN = {name for names in USUAL_COLUMNS.values() for name in names}
_SEPARATORS = (None, "\t", ";", "|", ",")  # None is any white space
_HEAD_LINES = 60  # searched for a header
_SAMPLE_LINES = 500  # matched against the layouts


@dataclass(frozen=True)
class Layout:
    fields: list[str]  # each column's role; any other word skips the column
    misfit: float = 0  # cells per row of the sample that do not look their role

    def gives(self, role: str) -> bool:
        roles = {*self.fields}
        if role == "label":
            return "label" in roles or {"claimed", "real"} <= roles
        return bool({"score", "distance"} & roles)


@dataclass(frozen=True)
class ScoreFile:
    path: Path
    encoding: str | None
    sample: list[Row]  # the first trials
    header: list[str] | None = None
    separator: str | None = None
    is_table: bool = False  # a workbook, JSON, Parquet or quoted text, which `read_table` reads
    layouts: Sequence[Layout] = ()  # that it may have, best first

    def table(self, notes: list[str]) -> Table:
        header = self.header is not None
        return read_table(
            self.path, _KNOWN, limited=False, encoding=self.encoding, notes=notes, header=header
        )

    def misfit(self, role: str) -> float:
        return min((each.misfit for each in self.layouts if each.gives(role)), default=math.inf)

    def layout(self, roles: Sequence[str], option: str = "--columns") -> Layout:
        """The layout that gives the "score" or the "label", or both."""
        name = self.path.name
        fitting = [layout for layout in self.layouts if all(map(layout.gives, roles))]
        example = f"{option} model,test,{','.join(roles)}"
        advice = f"say what each column holds, as in {example} (- skips one)"
        if not fitting:
            if len(roles) == 2 and self.layouts:
                advice = f"give the scores file and the trials file, or {advice}"
            line, cells = self.sample[0]
            where = "among its columns" if self.header else f"on lines like line {line:,},"
            lacking = " with a ".join(roles)
            raise InputError(
                f"{name} has no {lacking} {where} {listed(self.header or cells)}: {advice}."
            )
        best, *others = fitting
        # A pair of files needs no such care, as their ids must match.
        if len(roles) == 2 and others and others[0].misfit == best.misfit:
            either = " or ".join(",".join(each.fields) for each in (best, others[0]))
            raise InputError(f"The columns of {name} could be {either}: say which with {option}.")
        return best


def open_scores(
    path: Path, columns: Sequence[str] | None, encoding: str | None, notes: list[str]
) -> ScoreFile:
    if not path.is_file():
        raise InputError(f"{path} is not a file.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path.name} is larger than the limit of {MAX_FILE_BYTES >> 30} GB.")
    if path.suffix.lower() in {*TABLE_SUFFIXES} - {".tsv", ".csv"}:
        file = _as_table(path, encoding)
    else:
        file = _as_text(path, columns, encoding, notes)
    if not file.sample:
        raise InputError(f"{path.name} {'holds no trials' if file.header else 'is empty'}.")
    if columns:
        return _as_told(file, [name_key(role.strip()) for role in columns], notes)
    if not file.header:
        return replace(file, layouts=_fitting(file.sample))
    fields = [""] * len(file.header)
    names = Table(path.name, file.header, iter(()))
    for role, usual in USUAL_COLUMNS.items():
        if role == "distance" and "score" in fields:
            continue
        if (at := names.column(usual)) is not None:
            fields[at] = role
    return replace(file, layouts=[Layout(fields)])


def _as_told(file: ScoreFile, fields: list[str], notes: list[str]) -> ScoreFile:
    roles = [role for role in fields if role not in ("-", "")]
    if {*roles} - {*USUAL_COLUMNS} or len({*roles}) < len(roles):
        raise InputError(
            f"Columns are some of {', '.join(USUAL_COLUMNS)}, each once, or - for one to skip; "
            f"not {listed(fields)}."
        )
    width = len(file.header) if file.header else _width(file.sample)
    if width != len(fields):
        raise InputError(f"{file.path.name} has {width} columns, and {len(fields)} are named.")
    line, first = file.sample[0]
    values = (_is_number(cell) or cell.lower() in LABELS for cell in first)
    if not file.header and not any(values) and file.sample[1:]:
        notes.append(f"Line {line} of {file.path.name} was taken for a header.")
        file = replace(file, header=first, sample=file.sample[1:])
    return replace(file, layouts=[Layout(fields)])


def _as_table(path: Path, encoding: str | None) -> ScoreFile:
    file = ScoreFile(path, encoding, [], header=[], is_table=True)
    table = file.table([])
    header = table.header
    if table.parts:
        raise InputError(
            f"{path.name} has several tables, which may be of different systems "
            f"({listed(table.parts)}): keep one, or join them."
        )
    if not _known_names(header):
        file = replace(file, header=None)
        table = file.table([])
    named = header if table.header == header else None  # JSON and Parquet always have names
    return replace(file, header=named, sample=list(islice(table.rows, _SAMPLE_LINES)))


def _as_text(
    path: Path, columns: Sequence[str] | None, chosen: str | None, notes: list[str]
) -> ScoreFile:
    encoding = encoding_of(path, chosen, notes)
    numbered = enumerate(decoded_lines(path, encoding), 1)
    lines = list(islice(((n, line) for n, line in numbered if line.strip()), _SAMPLE_LINES))
    readings = [_split(ScoreFile(path, encoding, [], separator=s), lines) for s in _SEPARATORS]
    if headed := [file for file in readings if file.header]:
        # White space comes last, since cells between tabs may hold spaces.
        file = max(reversed(headed), key=lambda file: _known_names(file.header or []))
    elif columns:
        file = min(readings, key=lambda file: _width(file.sample) != len(columns))
    else:
        file = min(readings, key=lambda f: min((x.misfit for x in _fitting(f.sample)), default=9))
    if file.separator and _has_quotes(path):
        return _as_table(path, chosen)
    if file.header and file.sample:
        above = [text.strip() for n, text in lines if n < file.sample[0][0]]
        if titles := [text for text in above if any(map(str.isalnum, text))][:-1]:
            notes.append(f"Skipped the title of {path.name}: {listed(titles, 3)}.")
    return file


def _has_quotes(path: Path) -> bool:
    with path.open("rb") as file:
        return any(b'"' in block for block in iter(lambda: file.read(2**20), b""))


def _split(file: ScoreFile, lines: list[tuple[int, str]]) -> ScoreFile:
    """The file's header, if it has one, and the rows below. A header may be a comment."""

    def cells(text: str) -> list[str]:
        text = text.lstrip("#").rstrip(f"\n \t{file.separator or ''}")
        return [cell.strip().strip('"') for cell in text.split(file.separator)] if text else []

    comments = {n for n, text in lines if text.lstrip().startswith("#")}
    split = [(n, row) for n, text in lines if (row := cells(text))]
    rows = [(n, row) for n, row in split if n not in comments]
    width = _width(rows)
    headers = [
        (n, row)
        for n, row in split[:_HEAD_LINES]
        if _known_names(row) >= (len(row) if n in comments else 1)
        and (len(row) > 1 or not file.separator)
        and (len(row) == width or (file.separator and _known_names(row) > 1))
    ]
    if not headers:
        return replace(file, sample=rows)
    line, header = max(headers, key=lambda row: _known_names(row[1]))
    return replace(file, header=header, sample=[row for row in rows if row[0] > line])


def _known_names(cells: list[str]) -> int:
    """How many columns a row names. One name counts only if it could not be an id or a label."""
    names = [name for name in map(name_key, cells) if name in _KNOWN]
    unambiguous = {*USUAL_COLUMNS["score"], *USUAL_COLUMNS["distance"], "label"}
    if any(map(_is_number, cells)) or (len(names) == 1 and names[0] not in unambiguous):
        return 0
    return len(names)


def _width(rows: list[Row]) -> int:
    """The usual number of cells. Titles come first, so later rows settle a tie."""
    return mode(len(cells) for _, cells in reversed(rows)) if rows else 0


def _fitting(rows: list[Row]) -> list[Layout]:
    """The layouts whose scores are mostly numbers and whose labels mostly known, best first."""
    width = _width(rows)
    columns = list(zip(*(cells for _, cells in rows if len(cells) == width), strict=True))
    fitting = []
    for fields in (fields for fields in LAYOUTS if len(fields) == width):
        cells = dict(zip(fields, columns, strict=True))
        odd = {
            role: sum(not _suits(role, c) for c in each) / len(each) for role, each in cells.items()
        }
        if max(odd.get("score", 0), odd.get("label", 0)) > 0.5:
            continue
        misfit = sum(odd.values())
        if "real" in cells and not any(map(str.__eq__, cells["claimed"], cells["real"])):
            misfit += 0.5
        if len({*cells.get("label", ())}) == 1:
            misfit += 0.001  # of two columns of 0 and 1, that which varies is the label
        fitting.append(Layout(fields, misfit))
    return sorted(fitting, key=lambda layout: layout.misfit)


def _suits(role: str, cell: str) -> bool:
    if role == "score":
        return _is_number(cell)
    if role == "label":
        return cell.lower() in LABELS
    return bool(re.fullmatch(r"\d+", cell)) or not (_is_number(cell) or cell.lower() in LABELS)


def _is_number(text: str) -> bool:
    try:
        float(text.replace(",", ".").replace("−", "-").replace("_", " "))
    except ValueError:
        return False
    return True
