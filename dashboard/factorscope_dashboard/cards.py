"""What a page shows: cards, each with a plot and the state of the work behind it."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from markupsafe import Markup

from factorscope_dashboard.plots.markup import setter, tag
from factorscope_dashboard.plots.plot import Plot

State = Literal["done", "computing", "stopped", "failed"]

THIRD, HALF, TWO_THIRDS, FULL = 2, 3, 4, 6  # sixths of the page's width


@dataclass(frozen=True)
class Answer:
    """A job as it stands. Until it is done, `value` is a partial result or None."""

    value: Any = None
    state: State = "computing"
    error: str = ""

    @property
    def done(self) -> bool:
        return self.state == "done"

    def card(self, name: str, title: str, plot: Callable[[Any], Plot], **options: Any) -> "Card":
        """A card of `plot(value)`. With no value yet, it keeps its last plot, marked outdated."""
        drawn = None if self.value is None else plot(self.value)
        return Card(name, drawn, title=title, state=self.state, error=self.error, **options)

    def pending(self) -> "Answer":
        """The answer of work that cannot begin until this is done."""
        return Answer(None, self.state, self.error)


@dataclass(frozen=True)
class Card:
    name: str  # unique on its page; also names its downloads
    plot: Plot | None
    _: KW_ONLY
    source: str = ""  # the corpus and settings
    span: int = HALF
    kind: Literal["figure", "prose", "drawer"] = "figure"
    title: str = ""  # until there is a plot
    coming: str = "Computing…"  # likewise
    state: State = "done"
    error: str = ""
    on_pick: Callable[[str], object] | None = None  # a `markup.picker` was pressed
    on_tap: Callable[[float, float], object] | None = None  # x and y in the first figure
    on_select: Callable[[list[int]], object] | None = None  # rows of the plot's first source
    on_close: Callable[[], object] | None = None  # of a drawer


def prose(name: str, *parts: str, title: str = "", span: int = FULL, **options: Any) -> Card:
    """Paragraphs, with any `Markup` (an equation, presets) set between them as it is."""
    html = Markup().join(part if isinstance(part, Markup) else tag("p", part) for part in parts)
    return Card(name, Plot(title, "", html=html), span=span, **{"kind": "prose", **options})


def presets(tries: Sequence[tuple[str, dict[str, object]]]) -> Markup:
    """One-click settings, each under its label."""
    buttons = (setter(label, settings, class_="chip") for label, settings in tries)
    return tag("div", tag("b", "Try this"), *buttons, class_="presets")
