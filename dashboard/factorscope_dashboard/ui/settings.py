"""A page's settings are Parameters. Their widgets, their place in a link and their checks follow.

Any `param.Integer`, `Boolean`, `String`, `Selector` or `ListSelector` with a `label` is a setting;
its `doc` is its help. A `Selector`'s objects map labels to values, which are text.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import param

from factorscope.errors import InputError, require_range
from factorscope_dashboard.serving.requests import Answer


@dataclass(frozen=True)
class Scale:
    """How a slider moves and reads."""

    percent: bool = False
    scrub: bool = False  # the plots follow it in the browser, by their `Frames`
    play: float = 0  # seconds that a Play button takes to cross it; 0 has none
    dwell: float = 0  # the least seconds that it spends at each stop


class Slider(param.Number):  # type: ignore[type-arg]
    """The thumb rests on `stops`, but a link or a program may give any number within `bounds`.

    It takes whole numbers only if its default is an int.
    """

    __slots__ = ["scale", "stops"]

    def __init__(
        self, default: float, *, stops: Sequence[float], scale: Scale | None = None, **more: Any
    ) -> None:
        super().__init__(default, **{"bounds": (stops[0], stops[-1]), **more})
        self.stops, self.scale = stops, scale or Scale()


class Text(param.String):  # type: ignore[type-arg]
    """Typed text. It may be `private`, and is then never put in the page's address."""

    __slots__ = ["max_length", "placeholder", "private"]

    def __init__(
        self, *, max_length: int = 4000, placeholder: str = "", private: bool = False, **more: Any
    ) -> None:
        super().__init__(**more)
        self.max_length, self.placeholder, self.private = max_length, placeholder, private


class Result(param.Parameter):  # type: ignore[type-arg]
    """Not a setting: the `Answer` of a job, which a page sets as the job goes on."""

    def __init__(self, doc: str = "") -> None:
        super().__init__(Answer(), doc=doc)


def menu(options: Mapping[str, str], label: str, doc: str = "", **more: Any) -> Any:
    """A `Selector` of values with their labels. The first is the default, unless one is given."""
    return param.Selector(objects=by_label(options), label=label, doc=doc, **more)


def by_label(options: Mapping[str, str]) -> dict[str, str]:
    """A menu's values by their labels. A user's name that is already a label is put in quotes."""
    values: dict[str, str] = {}
    for value, label in options.items():
        while label in values:
            label = f"“{label}”"
        values[label] = value
    return values


def parse(setting: Any, value: Any) -> Any:
    """The value for a setting, from a link's text or a program's argument."""

    def refusal(wanted: str) -> InputError:
        return InputError(f"{setting.label} must be {wanted}, not {str(value)[:40]!r}.")

    if isinstance(setting, param.Boolean):
        if str(value).lower() not in ("true", "false", "1", "0"):
            raise refusal("true or false")
        return str(value).lower() in ("true", "1")
    if isinstance(setting, param.Number):
        whole = isinstance(setting.default, int)
        try:
            number = float(str(value))
        except ValueError:
            raise refusal("a number") from None
        if whole and not number.is_integer():
            raise refusal("a whole number")
        number = int(number) if whole else number
        bounds: Any = setting.bounds
        require_range(str(setting.label), number, *bounds)
        return number
    if isinstance(setting, param.ListSelector):
        ticked = set(filter(None, value.split(",") if isinstance(value, str) else value))
        if not ticked <= set(setting.objects):
            raise refusal("among its boxes")
        return [option for option in setting.objects if option in ticked]
    if isinstance(setting, param.Selector):
        # Without `check_on_set` its options are still being read, and any short value passes.
        if str(value) not in setting.objects and (setting.check_on_set or len(str(value)) > 500):
            raise refusal("one of those in its menu")
        return str(value)
    if isinstance(setting, Text) and len(str(value)) > setting.max_length:
        raise InputError(f"{setting.label} can hold {setting.max_length:,} characters at most.")
    return str(value)


def as_text(value: Any) -> str:
    """A value as a link carries it."""
    return ",".join(value) if isinstance(value, list) else str(value)
