"""What a model from a file must satisfy before it runs. Each check raises ValueError.

Kernels check no index, and numpy would broadcast many a wrong shape into a wrong answer.
"""

from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache
from types import UnionType
from typing import Any, Protocol, Union, get_args, get_origin, get_type_hints

import numpy as np

from factorscope.arrays import Array

_LARGEST = float(np.finfo(np.float32).max)


def require(*conditions: Any) -> None:
    if not all(map(np.all, conditions)):
        raise ValueError("its parts do not agree")


def shaped(array: Any, *lengths: int | None, kinds: str = "f") -> tuple[int, ...]:
    """The shape of an array, which has these `lengths` (None for any) and a dtype of `kinds`."""
    require(isinstance(array, np.ndarray))
    require(array.dtype.kind in kinds, array.ndim == len(lengths))
    require([wanted in (None, found) for wanted, found in zip(lengths, array.shape, strict=True)])
    shape: tuple[int, ...] = array.shape
    return shape


def check_types(value: Any, hint: Any = Any) -> None:
    """A tree is as its dataclasses' annotations say, and its numbers are finite."""
    if not _is_a(value, hint):
        raise ValueError(f"a {type(value).__name__} stands for {hint}")
    if get_origin(hint) in (Union, UnionType):
        hint = next(option for option in get_args(hint) if _is_a(value, option))
    inner = get_args(hint) or (Any, Any)
    match value:
        case int() | float():
            require(abs(value) <= _LARGEST)
        case np.ndarray():
            require(value.dtype.kind in "biu" or value.dtype.char in "fd", value.dtype.isnative)
            require(value.min(initial=0) >= -_LARGEST, value.max(initial=0) <= _LARGEST)
        case list() if inner[0] is str:  # vocabularies are long
            require({*map(type, value)} <= {str})
        case tuple() if get_args(hint) and inner[-1] is not ...:
            for item, its_hint in zip(value, inner, strict=True):
                check_types(item, its_hint)
        case list() | tuple():
            for item in value:
                check_types(item, inner[0])
        case dict():
            for pair in value.items():
                check_types(pair, tuple[inner])  # type: ignore[valid-type]
        case _ if is_dataclass(value):
            for field in fields(value):
                check_types(getattr(value, field.name), _hints(type(value))[field.name])


_hints: Callable[[Any], dict[str, Any]] = cache(get_type_hints)


def _is_a(value: Any, hint: Any) -> bool:
    if hint is Any:
        return True
    if hint == Array:
        return isinstance(value, np.ndarray)
    if get_origin(hint) in (Union, UnionType):
        return any(_is_a(value, option) for option in get_args(hint))
    if hint is int:
        return type(value) is int
    if hint in (float, bool):  # users write 1 for either
        return isinstance(value, hint | int)
    if Protocol in getattr(hint, "__bases__", ()):
        return {name for name in vars(hint) if not name.startswith("_")} <= {*dir(value)}
    return isinstance(value, get_origin(hint) or hint)
