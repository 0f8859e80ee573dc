"""Saved models of either kind, in one versioned format (see docs/models.md)."""

import zipfile
from pathlib import Path
from typing import Any, TypeVar

from factorscope.errors import InputError
from factorscope.runtime import archive

Model = TypeVar("Model")

FORMAT = 1


def save_model(path: Path | str, kind: str, model: Any) -> None:
    """Write a storable `model` of a `kind` ("theme", "speaker"). A failure keeps the old file."""
    try:
        with archive.replacing(Path(path)) as file:
            archive.write(file, model, compress=True)
            # The version sits in the zip's comment, to be checked before anything is decoded.
            with zipfile.ZipFile(file, "a") as zipped:
                zipped.comment = f"factorscope {FORMAT} {kind}".encode()
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def load_model(path: Path | str, kind: str, expected: type[Model]) -> Model:
    damaged = InputError(f"{path} is not a factorscope model, or is damaged.")
    try:
        with zipfile.ZipFile(path) as zipped:
            product, version, found = zipped.comment.decode().split()
        newer = int(version) > FORMAT
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (zipfile.BadZipFile, ValueError) as error:
        raise damaged from error
    if product != "factorscope":
        raise damaged
    if newer:
        raise InputError(f"{path} has model format {version}: upgrade factorscope to open it.")
    if found != kind:
        raise InputError(f"{path} is a {found} model, and a {kind} model is needed here.")
    try:
        model = archive.read(Path(path))
    except archive.DamagedArchive as error:
        raise damaged from error
    if not isinstance(model, expected):
        raise damaged
    return model
