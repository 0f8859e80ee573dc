"""What may be written over: an earlier output of the same kind, and the rest only by force."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from factorscope.errors import InputError


class Output(NamedTuple):
    """A file that is to be written."""

    path: Path
    objection: Callable[[Path], str]  # to replacing a file, such as "is not a report"; or ""
    makes_folder: bool = False  # its folder need not exist yet

    def loss(self) -> str:
        """The objection to replacing the file that is there now, if any."""
        try:
            has_content = self.path.is_file() and self.path.stat().st_size > 0
            return self.objection(self.path) if has_content else ""
        except OSError:
            return "cannot be read"

    def check(self, force: bool = False) -> None:
        path, folder = self.path, Path(os.path.realpath(self.path)).parent
        while self.makes_folder and not folder.exists():
            folder = folder.parent
        special = path.exists() and not path.is_file()  # a folder, a device or a pipe
        if special or not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise InputError(f"Cannot write {path}: name a file in a folder that you can write to.")
        if not force and (loss := self.loss()):
            raise InputError(
                f"{path} already exists and {loss}: choose another name, or replace "
                "it with --force (force=True in Python)."
            )


def text_output(path: Path, what: str, start: str) -> Output:
    """It may replace a file whose `start` matches that pattern, and so is `what` it is itself."""

    def objection(path: Path) -> str:
        with path.open("rb") as file:
            found = re.match(start, file.read(4096).decode(errors="replace"))
        return "" if found else f"is not {what}"

    return Output(path, objection)
