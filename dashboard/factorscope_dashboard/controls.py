"""A page's controls. Each checks its own values, whether from a browser, a link or Python."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from factorscope.errors import InputError, require_range

SIDE, MORE, HIDDEN = "side", "more", "hidden"


@dataclass(frozen=True)
class Control:
    name: str
    label: str
    help: str
    _: KW_ONLY
    default: Any = None
    place: str = SIDE  # or MORE (folded away), HIDDEN, or the name of the card that holds it
    group: str = ""  # a heading in the sidebar
    disabled: bool = False
    in_url: bool = True
    scope: str = ""  # the value returns to its default when this changes, as with the corpus

    def parse(self, value: object) -> Any:
        raise InputError(f"{self.label} takes no value.")

    def describe(self) -> dict[str, Any]:
        """What the browser needs to draw it."""
        plain = {key: value for key, value in vars(self).items() if not callable(value)}
        return {**plain, "kind": type(self).__name__}

    def _refuse(self, wanted: str, value: object) -> InputError:
        return InputError(f"{self.label} must be {wanted}, not {str(value)[:40]!r}.")


@dataclass(frozen=True, kw_only=True)
class Number(Control):
    """A box for a number. It takes only whole numbers if its default is an int."""

    limits: tuple[float, float]

    def parse(self, value: object) -> float:
        return _number(self, value, self.limits)


@dataclass(frozen=True, kw_only=True)
class Slider(Control):
    """The thumb rests on `stops`. A link may name any number within `limits`."""

    stops: Sequence[float]
    limits: tuple[float, float] | None = None  # the first and last stops, unless given
    log: bool = False  # space the stops by their logarithms, not evenly
    percent: bool = False
    caption: str = ""  # shown in place of the value
    scrub: bool = False  # while held, only the plots' `follow` scripts hear of it
    play: float = 0  # seconds that a play button takes to cross a `scrub` slider; 0 has none

    def parse(self, value: object) -> float:
        return _number(self, value, self.limits or (self.stops[0], self.stops[-1]))

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "stops": [float(stop) for stop in self.stops]}


def _number(control: Control, value: object, limits: tuple[float, float]) -> float:
    whole = isinstance(control.default, int)
    try:
        number = float(str(value))
    except ValueError:
        raise control._refuse("a number", value) from None
    if whole and not number.is_integer():
        raise control._refuse("a whole number", value)
    number = int(number) if whole else number
    require_range(control.label, number, *limits)
    return number


@dataclass(frozen=True, kw_only=True)
class Choice(Control):
    options: Mapping[str, str]  # value -> label
    complete: bool = True  # false while the options are still being read: any value then passes

    def parse(self, value: object) -> str:
        if str(value) not in self.options and (self.complete or len(str(value)) > 500):
            raise self._refuse("one of those in its menu", value)
        return str(value)

    def describe(self) -> dict[str, Any]:
        return {**super().describe(), "options": list(self.options.items())}


@dataclass(frozen=True, kw_only=True)
class Choices(Choice):
    """Tick boxes. The value is the ticked options joined by commas, in the options' order."""

    def parse(self, value: object) -> str:
        ticked = {Choice.parse(self, part) for part in str(value).split(",") if part}
        return ",".join(option for option in self.options if option in ticked)


@dataclass(frozen=True, kw_only=True)
class Toggle(Control):
    default: bool = False

    def parse(self, value: object) -> bool:
        if str(value).lower() not in ("true", "false", "1", "0"):
            raise self._refuse("true or false", value)
        return str(value).lower() in ("true", "1")


@dataclass(frozen=True, kw_only=True)
class Text(Control):
    default: str = ""
    max_length: int = 200_000
    placeholder: str = ""

    def parse(self, value: object) -> str:
        if len(text := str(value)) > self.max_length:
            raise InputError(f"{self.label} can hold {self.max_length:,} characters at most.")
        return text


@dataclass(frozen=True, kw_only=True)
class Button(Control):
    action: Callable[[], object]


@dataclass(frozen=True, kw_only=True)
class Dropper(Control):
    """Takes files into the visitor's uploads, then calls `action` with the new `Upload`."""

    action: Callable[[Any], object]
    subject: str  # which page's uploads they join, such as "themes"
