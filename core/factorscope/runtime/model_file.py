"""Saved models of either kind, in one versioned format (see docs/models.md)."""

import os
import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from filelock import FileLock

from factorscope.arrays import Array
from factorscope.errors import InputError
from factorscope.runtime import archive
from factorscope.runtime.model_checks import check_types
from factorscope.runtime.outputs import Output

Model = TypeVar("Model")

FORMAT = 2
KINDS = ("theme", "speaker")


def model_output(path: Path | str, kind: str, speakers: Collection[str] = ()) -> Output:
    """A model may replace one of its kind, unless that has enrolled others than `speakers`."""

    def objection(path: Path) -> str:
        try:
            _require_kind(path, kind)
            with archive.opened(path) as (tree, _):
                enrolled = dict(tree["fields"]["speakers"]["dict"]) if kind == "speaker" else {}
        except (InputError, archive.DamagedArchive):
            return f"is not a {kind} model that this release can read"
        if lost := [name for name in enrolled if name not in speakers]:
            return (
                f"holds enrolled speakers that would be lost ({len(lost):,}, such as {lost[0]!r})"
            )
        return ""

    return Output(Path(path), objection)


@contextmanager
def model_lock(path: Path | str) -> Iterator[None]:
    """Keep others from saving over a model. The lock lies beside it, where all users look."""
    real = Path(os.path.realpath(path))
    if not real.is_file():
        yield
        return
    Output(real, lambda _: "").check()
    # Whoever may change the model may take its lock, and a thread may take it twice.
    mode = real.stat().st_mode & 0o666 | 0o600
    with FileLock(real.with_name(f".{real.name}.lock"), mode=mode, is_singleton=True):
        yield


def save_model(path: Path | str, kind: str, model: Any, *, force: bool = False) -> None:
    """Write a storable `model` of one of `KINDS`. A failure keeps the old file."""
    with model_lock(path) if kind == "speaker" else nullcontext():
        model_output(path, kind, getattr(model, "speakers", ())).check(force)
        _write(path, kind, model)


def _write(path: Path | str, kind: str, model: Any) -> None:
    try:
        with archive.replacing(Path(path)) as file:
            archive.write(file, model, compress=True)
            # The version sits in the zip's comment, to be checked before anything is decoded.
            with zipfile.ZipFile(file, "a") as zipped:
                zipped.comment = f"factorscope {FORMAT} {kind}".encode()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _damaged(path: Path | str) -> InputError:
    return InputError(f"{path} is not a factorscope model, or is damaged.")


def _require_kind(path: Path | str, kind: str) -> None:
    with Path(path).open("rb") as file:
        try:
            comment = zipfile.ZipFile(file).comment.decode()
        except (zipfile.BadZipFile, NotImplementedError, OSError, ValueError) as error:
            raise _damaged(path) from error
    if not (label := re.fullmatch(r"factorscope ([1-9][0-9]{0,3}) ([a-z]+)", comment)):
        raise _damaged(path)
    version, found = label.groups()
    if int(version) > FORMAT:
        raise InputError(f"{path} has model format {version}: upgrade factorscope to open it.")
    if found not in KINDS:
        raise _damaged(path)
    if found != kind:
        raise InputError(f"{path} is a {found} model, and a {kind} model is needed here.")


def load_model(
    path: Path | str, kind: str, expected: type[Model], check: Callable[[Model], None]
) -> Model:
    """`check` raises ValueError for a model whose parts do not agree."""
    try:
        _require_kind(path, kind)
        model: Model = archive.read(Path(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except MemoryError:
        raise InputError(f"There is not enough memory to open {path}.") from None
    except archive.OversizedArchive as size:
        raise InputError(f"{path} unpacks to {size}, which is more than a model may.") from None
    except archive.DamagedArchive as error:
        raise _damaged(path) from error
    try:
        check_types(model, expected)
        check(model)
    except (TypeError, ValueError, RecursionError) as error:
        raise _damaged(path) from error
    return model


def require_finite(scores: Array) -> Array:
    """Parts that agree may still hold numbers so wild that the scores overflow."""
    if not np.isfinite(scores).all():
        raise InputError("The model gives scores that are not numbers: its file may be damaged.")
    return scores
