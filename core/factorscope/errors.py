"""The one error that users are meant to read."""

from numbers import Real
from reprlib import repr as shortened
from typing import Any


class InputError(ValueError):
    """Bad data or a bad setting. The message is a sentence that names the cause and the remedy."""


def require_range(name: str, value: Any, low: float, high: float) -> None:
    """Refuse a setting that is not one number in [low, high]; NaN is outside."""
    if not isinstance(value, Real):
        raise InputError(f"{name} must be one number, not {shortened(value)}.")
    if not low <= float(value) <= high:
        raise InputError(f"{name} must be between {low:,} and {high:,}, not {value}.")


def require_count(name: str, value: Any, low: int, high: int) -> int:
    """`value` as an int, if it is one whole number in [low, high]."""
    require_range(name, value, low, high)
    if value != int(value):
        raise InputError(f"{name} must be a whole number, not {value}.")
    return int(value)
