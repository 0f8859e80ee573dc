"""Every form of transcripts, opened as one table: files, Kaldi text, folders and zips."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from factorscope.corpora.files.bundles import bundle_files, is_bundle, opened_bundle
from factorscope.corpora.files.table_formats import Row
from factorscope.corpora.files.tables import (
    MAX_FILE_BYTES,
    TABLE_SUFFIXES,
    Table,
    listed,
    name_key,
    read_table,
    require_size,
)
from factorscope.corpora.files.text_files import kaldi_rows, text_lines
from factorscope.errors import InputError

CONVERSATION_NAMES = (
    *("conversation_id", "conv_id", "call_id", "dialogue_id", "dialog_id", "chat_id"),
    "conversation",
)
ROW_ID_NAMES = ("id", "utterance_id", "utt_id", "document_id", "doc_id", "identifiant")
# The usual names of each role's column, the likeliest first.
USUAL_NAMES = {
    "text": ("text", "transcript", "transcription", "texte", "utterance", "sentence", "message"),
    "label": ("label", "theme", "intent", "category", "catégorie", "topic", "class", "étiquette"),
    "group": ("group", "group_id", "groupe"),
    "id": (*CONVERSATION_NAMES, *ROW_ID_NAMES),
    "split": ("split", "partition"),
    "turn": ("turn", "turn_number", "turn_index", "turn_id", "tour"),
}
# Indices into SPLITS.
SPLIT_SPELLINGS = {
    **dict.fromkeys(["train", "training", "trn", "apprentissage", "entrainement"], 0),
    **dict.fromkeys(["dev", "devel", "development", "developpement"], 1),
    **dict.fromkeys(["val", "valid", "validate", "validation"], 1),
    **dict.fromkeys(["test", "testing", "tst", "eval", "evaluation"], 2),
}

_KALDI_TEXTS = ("text", "text.txt")
_KALDI_LABELS = ("utt2label", "utt2theme", "utt2intent", "utt2class", "labels", "label", "themes")
_DOCUMENT_SUFFIXES = (".txt", ".text", ".md", ".lab", "")


@contextmanager
def opened_transcripts(
    path: Path,
    chosen: Iterable[str | None] = (),
    labels_file: Path | None = None,
    *,
    limited: bool = True,
) -> Iterator[tuple[Table, list[str]]]:
    """The table, and notes on what it leaves out. `chosen` holds the user's column names."""
    expected = [name for names in USUAL_NAMES.values() for name in names]
    expected += filter(None, chosen)
    if not path.exists():
        raise InputError(f"There is no file or folder {str(path)!r}.")
    notes: list[str] = []
    if is_bundle(path):
        with opened_bundle(path, MAX_FILE_BYTES) as folder:
            files = bundle_files(folder)
            kaldi = [file for file in files if file.name.lower() in _KALDI_TEXTS]
            if whole := [file for file in kaldi if file.parent == folder]:
                table = _kaldi_table(whole[0], labels_file, limited, notes)
            elif parts := [file for file in kaldi if name_key(file.parent.name) in SPLIT_SPELLINGS]:
                tables = {
                    f.parent.name: _kaldi_table(f, labels_file, limited, notes) for f in parts
                }
                table = _stacked(path.name, tables)
            else:
                table = _bundle_table(path, folder, files, expected, limited, notes)
                table = _labelled(table, labels_file, notes)
            yield table, notes
    elif path.name.lower() in _KALDI_TEXTS or (
        labels_file and path.suffix.lower() not in TABLE_SUFFIXES
    ):
        yield _kaldi_table(path, labels_file, limited, notes), notes
    else:
        yield _labelled(read_table(path, expected, limited=limited), labels_file, notes), notes


def _kaldi_table(path: Path, labels_file: Path | None, limited: bool, notes: list[str]) -> Table:
    table = Table(path.name, ["id", "text"], kaldi_rows(path))
    if not limited:  # labels and speakers would have to be held in memory
        return table
    require_size(path.name, path.stat().st_size)
    beside = [
        path.with_name(name + suffix)
        for name in _KALDI_LABELS
        for suffix in ("", ".txt", *TABLE_SUFFIXES)
    ]
    labels_file = labels_file or next(filter(Path.is_file, beside), None)
    if labels_file is None:
        raise InputError(
            f"The Kaldi file {path.name} needs a label file with lines `id theme`: choose it, or "
            "name it utt2label and keep or zip the two together."
        )
    table = _labelled(table, labels_file, notes)
    if (speakers := path.with_name("utt2spk")).is_file():
        table = _joined(table, "group", speakers, notes)
    return table


def _labelled(table: Table, labels_file: Path | None, notes: list[str]) -> Table:
    return _joined(table, "label", labels_file, notes) if labels_file else table


def _joined(table: Table, role: str, path: Path, notes: list[str]) -> Table:
    """The table with a column looked up by id in another file."""
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    require_size(path.name, path.stat().st_size)
    values: dict[str, str] = {}
    for line, (name, value) in _pairs(path):
        if values.setdefault(name, value) != value:
            raise InputError(f"Line {line} of {path.name} gives {name!r} a second {role}.")
    column = table.require(("id", *USUAL_NAMES["id"]))

    def rows() -> Iterator[Row]:
        unused = dict(values)
        for line, cells in table.rows:
            unused.pop(cells[column], None)
            yield line, [*cells, values.get(cells[column], "")]
        if len(unused) == len(values):
            raise InputError(f"{path.name} has none of the ids of {table.name}.")
        if unused:
            notes.append(f"These ids of {path.name} have no transcript: {listed([*unused], 5)}.")

    header = [f"{name} (own)" if name_key(name) == role else name for name in table.header]
    return Table(table.name, [*header, role], rows())


def _pairs(path: Path) -> Iterator[Row]:
    """Ids and values, from a Kaldi-style file or from a table with or without a header."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        yield from kaldi_rows(path)
        return
    table = read_table(path, USUAL_NAMES["id"] + USUAL_NAMES["label"])
    if len(table.header) == 2 and table.column(USUAL_NAMES["id"]) is None:
        yield 1, table.header
        yield from table.rows
    else:
        columns = table.require(("id", *USUAL_NAMES["id"])), table.require(USUAL_NAMES["label"])
        yield from ((line, [cells[c] for c in columns]) for line, cells in table.rows)


def _bundle_table(
    path: Path,
    folder: Path,
    files: list[Path],
    expected: Sequence[str],
    limited: bool,
    notes: list[str],
) -> Table:
    tables = [f for f in files if f.suffix.lower() in TABLE_SUFFIXES]
    documents = [f for f in files if f.suffix.lower() in _DOCUMENT_SUFFIXES]
    by_split = [f for f in tables if name_key(f.stem) in SPLIT_SPELLINGS]
    subfolders = {f.parent for f in documents} - {folder}
    in_subfolders = len(subfolders) > (1 if tables else 0)  # not a table's own documentation
    used = documents if in_subfolders else by_split or tables or documents
    if not used:
        raise InputError(f"{path.name} holds no transcripts: no table, and no .txt files.")
    if limited:
        require_size(path.name, sum(file.stat().st_size for file in used))
    if others := sorted(set(files) - set(used)):
        names = [file.relative_to(folder).as_posix() for file in others]
        notes.append(f"Left out files that are not transcripts: {listed(names, 5)}.")
    if used is documents:
        # Without subfolders, the folder itself is the one theme.
        theme = "" if in_subfolders else folder.name
        return _documents_table(path.name, folder, documents, theme)
    if len(used) == 1:
        return read_table(used[0], expected, limited=limited)
    if used is by_split and len({f.stem for f in used}) == len(used):
        return _stacked(path.name, {f.stem: read_table(f, expected, limited=limited) for f in used})
    raise InputError(
        f"{path.name} holds several tables ({listed([f.name for f in used], 5)}): open one, or "
        "name them train, dev and test."
    )


def _documents_table(name: str, folder: Path, files: list[Path], theme: str) -> Table:
    """A document a file, as theme/file or split/theme/file."""
    places = [file.relative_to(folder).parts for file in files]
    nested = [parts for parts in places if len(parts) > 1]
    has_split = bool(nested) and all(
        len(parts) > 2 and name_key(parts[0]) in SPLIT_SPELLINGS for parts in nested
    )
    header = ["split", "label"] if has_split else ["label"]

    def rows() -> Iterator[Row]:
        for number, (file, parts) in enumerate(zip(files, places, strict=True), 1):
            folders = parts[: len(header)] if len(parts) > 1 else [theme] * len(header)
            yield number, ["/".join(parts), "".join(text_lines(file)).strip(), *folders]

    return Table(name, ["id", "text", *header], rows())


def _stacked(name: str, tables: dict[str, Table]) -> Table:
    """The tables of the splits, as one with the columns that they all have."""
    keys = [{name_key(column) for column in table.header} for table in tables.values()]
    shared = set.intersection(*keys) - {"split", ""}
    header = [column for column in next(iter(tables.values())).header if name_key(column) in shared]

    def rows() -> Iterator[Row]:
        for split, table in tables.items():
            columns = [table.require([column], column) for column in header]
            yield from ((line, [*(cells[c] for c in columns), split]) for line, cells in table.rows)

    return Table(name, [*header, "split"], rows())
