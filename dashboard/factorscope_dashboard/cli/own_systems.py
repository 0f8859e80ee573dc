"""The options that add a user's own systems to the theme experiment."""

import runpy
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from factorscope.errors import InputError
from factorscope.experiments.themes.settings import VECTORS

Classifiers = Annotated[
    list[str] | None,
    typer.Option(
        metavar="FILE.py:NAME",
        help="Run your Python file, and add its scikit-learn text classifier NAME. Repeatable.",
    ),
]


class OwnSystems(NamedTuple):
    vectors: Path | None
    classifiers: dict[str, Path]  # the file that defines each

    @staticmethod
    def of(vectors: Path | None, classifiers: Sequence[str] | None) -> "OwnSystems":
        files: dict[str, Path] = {}
        for given in classifiers or []:
            file, _, name = given.rpartition(":")
            if not (file.endswith(".py") and name.isidentifier()):
                raise InputError(f"--classifier takes FILE.py:NAME, not {given!r}.")
            if not Path(file).is_file():
                raise InputError(f"There is no file {file!r}.")
            if files.setdefault(name, Path(file)) != Path(file):
                raise InputError(f"Two classifiers are named {name!r}: rename one.")
        return OwnSystems(vectors, files)

    @property
    def names(self) -> list[str]:
        return [VECTORS, *self.classifiers] if self.vectors else [*self.classifiers]

    @property
    def files(self) -> list[Path | None]:
        return [self.vectors, *self.classifiers.values()]

    def load(self, encoding: str | None) -> dict[str, Any]:
        """As arguments of `ThemeExperiment`."""
        from factorscope.corpora.vector_sources import load_vectors

        with redirect_stdout(sys.stderr):  # what a file prints must not spoil --json
            defined = {file: runpy.run_path(str(file)) for file in {*self.classifiers.values()}}
        for name, file in self.classifiers.items():
            if name not in defined[file]:
                raise InputError(f"{file} defines no {name!r}.")
        vectors = load_vectors(self.vectors, encoding=encoding) if self.vectors else None
        for note in vectors.notes if vectors else []:
            print(note, file=sys.stderr)
        classifiers = {name: defined[file][name] for name, file in self.classifiers.items()}
        return {"vectors": vectors, "classifiers": classifiers}
