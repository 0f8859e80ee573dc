"""The one error that users are meant to read."""


class InputError(ValueError):
    """Bad data or a bad setting. The message is a sentence that names the cause and the remedy."""


def require_range(name: str, value: float, low: float, high: float) -> None:
    """Refuse a setting outside [low, high]; NaN is outside."""
    if not low <= value <= high:
        raise InputError(f"{name} must be between {low:,} and {high:,}, not {value}.")
