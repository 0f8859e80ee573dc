"""`load_vectors`: a user's own vectors by id, for either experiment."""

import re
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from factorscope.corpora.files.bundles import bundle_files, is_bundle, opened_bundle
from factorscope.corpora.files.names import listed
from factorscope.corpora.files.tables import TABLE_SUFFIXES
from factorscope.corpora.vectors.vector_archives import ark_entries, scp_entries
from factorscope.corpora.vectors.vector_arrays import mapping_entries, npz_entries, read_array
from factorscope.corpora.vectors.vector_tables import frame_entries, table_entries
from factorscope.corpora.vectors.vectors import Entry, Vectors, gathered
from factorscope.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame

VectorSource: TypeAlias = "str | PathLike[str] | Mapping[Any, Any] | DataFrame | Vectors"

# Of a folder's files, those of the first kind that it has are read.
_KINDS = ((".scp",), (".ark",), (".npz",), (".npy",), TABLE_SUFFIXES, (".txt",))
_OTHER_KALDI_FILES = re.compile(r"(wav|feats|vad|cmvn|num_utts|spk_\w+)\.(scp|ark)")


def load_vectors(
    source: VectorSource, *, encoding: str | None = None, confine: bool = False
) -> Vectors:
    """Read vectors by id, such as x-vectors or sentence embeddings.

    Parameters
    ----------
    source : path, dict or DataFrame
        A table with `id` and then numbers; an npz file with `id` and one matrix, or with an array
        for each id; a Kaldi ark or scp file; or a folder or zip of these, or of `ID.npy` files.
        A dict is read as an npz file is, and a DataFrame as a table, or by its index.
    encoding : str, optional
        Of a table or an scp file that is not UTF-8.
    confine : bool
        Read no archive outside the source's folder, as an upload requires.

    Returns
    -------
    Vectors
        With `ids`, `values` of shape (ids, size), `notes`, and `of(ids)` for some of the rows.

    Examples
    --------
    >>> load_vectors({"a": [1, 0], "b": [0, 2]}).of(["b"])
    array([[0., 2.]])
    """
    notes: list[str] = []
    if isinstance(source, Vectors):
        return source
    if isinstance(source, Mapping):
        return gathered("the dict", mapping_entries("the dict", source, notes), notes)
    if not isinstance(source, str | PathLike):
        if not hasattr(source, "iloc") or source.ndim != 2:
            raise InputError(
                f"Vectors need ids, which a {type(source).__name__} lacks: give a file, a "
                "DataFrame, or dict(zip(ids, vectors))."
            )
        return gathered("the DataFrame", frame_entries(source, notes), notes)
    if not (path := Path(source)).exists():
        raise InputError(f"The file of vectors {path} does not exist.")
    if not is_bundle(path):
        fence = path.parent if confine else None
        return gathered(path.name, _file_entries(path, encoding, fence, notes), notes)
    with opened_bundle(path) as folder:
        fence = folder if confine or not path.is_dir() else None
        return gathered(path.resolve().name, _folder_entries(folder, encoding, fence, notes), notes)


def _folder_entries(
    folder: Path, encoding: str | None, fence: Path | None, notes: list[str]
) -> Iterator[Entry]:
    files = [file for file in bundle_files(folder) if not _OTHER_KALDI_FILES.fullmatch(file.name)]
    kinds = ([file for file in files if file.suffix.lower() in kind] for kind in _KINDS)
    chosen = next(filter(None, kinds), [])
    if 0 < len(chosen) < len(files):
        notes.append(f"The vectors were read from {listed([file.name for file in chosen], 4)}.")
    for path in chosen:
        if path.suffix.lower() == ".npy":
            with path.open("rb") as file:
                key = path.relative_to(folder).with_suffix("").as_posix()
                yield key, read_array(file, path.name)
        else:
            yield from _file_entries(path, encoding, fence, notes)


def _file_entries(
    path: Path, encoding: str | None, fence: Path | None, notes: list[str]
) -> Iterator[Entry]:
    suffix = path.suffix.lower()
    if suffix in (".npy", ".pt", ".pth", ".pkl", ".pickle"):
        fault = "has no ids" if suffix == ".npy" else "is a pickle, and loading one could run code"
        raise InputError(
            f"{path.name} {fault}: save it as np.savez('vectors.npz', id=ids, vectors=matrix)."
        )
    if suffix == ".npz":
        return npz_entries(path, notes)
    if suffix == ".scp":
        return scp_entries(path, encoding, fence)
    if suffix in TABLE_SUFFIXES or (suffix != ".ark" and _has_separators(path)):
        return table_entries(path, encoding, notes)
    return ark_entries(path)


def _has_separators(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.readline(4096)
    return b"\0B" not in start and b" [" not in start and bool(re.search(b"[,;\t]", start))
