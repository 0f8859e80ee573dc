"""The array type of all annotations. Shapes and dtypes are given in comments beside them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def spans(total: int, step: int) -> list[slice]:
    """Consecutive slices of at most `step` that cover range(total)."""
    return [slice(start, min(start + step, total)) for start in range(0, total, step)]


def padded(array: Array, length: int, axis: int, value: int = 0) -> Array:
    """With `value` added at the end of an axis, up to `length`."""
    if array.shape[axis] == length:
        return array
    widths = [(0, length - size if at == axis else 0) for at, size in enumerate(array.shape)]
    return np.pad(array, widths, constant_values=value)
