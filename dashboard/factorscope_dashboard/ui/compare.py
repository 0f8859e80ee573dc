"""Whether something has changed, and so must be drawn or sent again."""

from functools import partial
from typing import Any

import numpy as np

_PLAIN = (str, int, float, np.generic, frozenset)


def same(old: Any, new: Any) -> bool:
    """Containers and arrays go by their content, and results by their identity."""
    if old is new:
        return True
    if isinstance(old, _PLAIN) and isinstance(new, _PLAIN):
        return bool(old == new)
    if type(old) is not type(new):
        return False
    if isinstance(old, np.ndarray):
        return np.array_equal(old, new, equal_nan=old.dtype.kind == new.dtype.kind == "f")
    if isinstance(old, list | tuple):
        return len(old) == len(new) and all(map(same, old, new))
    if isinstance(old, dict):
        return same(list(old.items()), list(new.items()))
    if isinstance(old, partial):
        return old.func == new.func and same((old.args, old.keywords), (new.args, new.keywords))
    return False
