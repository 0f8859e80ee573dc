"""The array type of all annotations. Shapes and dtypes are given in comments beside them."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


def spans(total: int, step: int) -> list[slice]:
    """Consecutive slices of at most `step` that cover range(total)."""
    return [slice(start, min(start + step, total)) for start in range(0, total, step)]
