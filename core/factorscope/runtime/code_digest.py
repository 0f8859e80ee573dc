"""A digest of the code that a module runs: its own, and that of every module of ours it imports.

Functions and constants are read from memory. So a constant that a notebook sets counts, and a
process that still runs old code never passes for one that runs the edited file.
"""

import hashlib
import inspect
import pkgutil
import re
import secrets
import sys
from contextlib import suppress
from functools import cache, cached_property, partial
from importlib import import_module, metadata
from importlib.util import find_spec
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# Those whose version can change a result.
LIBRARIES = (
    *("numpy", "scipy", "numba", "llvmlite", "gensim"),
    *("regex", "rapidfuzz", "pyarrow"),
    *("av", "soundfile", "soxr", "kaldi-native-fbank"),
)
GENSIM_ENGINE = "factorscope.topics.variational"  # slow to import, so its users name it themselves

_NOT_COMPUTING = {"factorscope.runtime.cache", "factorscope.runtime.progress"}

_compiled: set[tuple[str, str]] = set()  # a module with a kernel, and its digest at compilation


def code_digest(module: str) -> str:
    """Equal digests mean equal code, constants and libraries."""
    describe = _Describer()
    digest, reached = describe.with_imports(module)
    # A compiled kernel keeps the constants that it was compiled with.
    outdated = [
        then
        for name, then in sorted(_compiled.copy())
        if name in reached and then != describe.with_imports(name)[0]
    ]
    return _hash(digest, outdated)


def note_compilation(module: str) -> None:
    _compiled.add((module, _Describer().with_imports(module)[0]))


def _hash(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


@cache
def _library_versions() -> dict[str, str]:
    versions = {"python": sys.version}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _is_ours(module: str) -> bool:
    return module.partition(".")[0] in ("factorscope", "factorscope_data")


@cache
def _is_library(module: str) -> bool:
    installed = "-packages" in (getattr(sys.modules.get(module), "__file__", None) or "")
    standard = module.partition(".")[0] in sys.stdlib_module_names
    return standard or (installed and not _is_ours(module))


@cache
def _read_code(code: CodeType) -> tuple[str, frozenset[str]]:
    """A digest without file names or line numbers, and the names that the code mentions."""
    names, constants = set(code.co_names), []
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            digest, inner = _read_code(constant)
            names |= inner
            constants.append(digest)
        else:
            constants.append(_Describer()(constant))
    parts = code.co_code, code.co_exceptiontable, code.co_names, code.co_varnames, constants
    return _hash(parts), frozenset(names)


@cache
def _read_file(name: str, load: int) -> tuple[str, list[str]]:
    """A digest of a module's file as it was first seen after a `load`, and our modules in it.

    Memory shows neither the statements that ran on import nor the imports inside functions.
    """
    module = sys.modules[name]
    try:
        digest, names = _read_code(module.__loader__.get_code(name))  # type: ignore[union-attr]
    except (OSError, SyntaxError):  # moved or half edited since it was imported
        return secrets.token_hex(), []
    imported = set(filter(_is_ours, names))
    for package in list(imported):  # `from package import module`
        folders = getattr(find_spec(package), "submodule_search_locations", None)
        members = pkgutil.iter_modules(folders or [])
        imported |= {f"{package}.{member.name}" for member in members if member.name in names}
    return digest, sorted(imported - _NOT_COMPUTING - {GENSIM_ENGINE})


class _Describer:
    """Turns modules and their values into text that is the same in every process."""

    def __init__(self) -> None:
        self._modules: dict[str, tuple[str, list[str]]] = {}
        self._definitions: dict[Any, str] = {}

    def with_imports(self, root: str) -> tuple[str, set[str]]:
        """The digest of a module with all that it imports, and their names."""
        digests, waiting = {}, [root]
        while waiting:
            if (name := waiting.pop()) not in digests:
                if name not in self._modules:
                    self._modules[name] = self._module(name)
                digests[name], imported = self._modules[name]
                waiting += imported
        return _hash(_library_versions(), sorted(digests.items())), set(digests)

    def _module(self, name: str) -> tuple[str, list[str]]:
        try:
            module = import_module(name)  # now, so that no later edit can slip in
        except ImportError:  # it needs a library that is optional
            return "", []
        if hasattr(module, "__path__"):  # a package's names depend on what has been imported
            return "", []
        digest, imported = _read_file(name, id(module.__spec__))
        # Data in lower case is working state, such as a registry.
        values = {
            key: self(value)
            for key, value in sorted(vars(module).copy().items())
            if key.isupper() or callable(value) or isinstance(value, ModuleType)
        }
        return _hash(digest, values), imported

    def __call__(self, value: Any) -> str:
        match value:
            case None | str() | bytes() | int() | float():
                return repr(value)
            case ModuleType():
                return f"{value.__name__} {vars(value).get('__version__')}"
            case type() | FunctionType():
                if value not in self._definitions:
                    self._definitions[value] = value.__name__  # for those that mention themselves
                    self._definitions[value] = self._definition(value)
                return self._definitions[value]
            case list() | tuple():
                return f"[{','.join(map(self, value))}]"
            case set() | frozenset():
                return self(sorted(map(self, value)))
            case dict():
                return self(list(value.items()))
            case np.ndarray():
                return _hash(value.dtype, value.tolist())
            case re.Pattern():
                return self((value.pattern, value.flags))
            case partial():
                return self((value.func, value.args, value.keywords))
            case property():
                return self(value.fget)
            case cached_property():
                return self(value.func)
        if hasattr(value, "__wrapped__"):
            return self(value.__wrapped__)
        return re.sub(r" at 0x\w+", "", repr(value))

    def _definition(self, value: Any) -> str:
        if value.__module__ in _NOT_COMPUTING or _is_library(str(value.__module__)):
            return f"{value.__module__}.{value.__name__}"
        if isinstance(value, type):
            members = vars(value).copy().items()
            own = {k: v for k, v in members if not k.startswith("_") or inspect.isroutine(v)}
            return _hash(self(own))
        if hasattr(value, "__wrapped__"):
            return self(value.__wrapped__)
        digest, names = _read_code(value.__code__)
        used = [value.__defaults__, value.__kwdefaults__]
        used += [cell.cell_contents for cell in value.__closure__ or ()]
        if not _is_ours(str(value.__module__)):  # a user's stand-in for one of ours
            used += [value.__globals__.get(name) for name in sorted(names)]
        return _hash(digest, self(used))
