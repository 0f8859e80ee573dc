"""What a page shows, as plain values: cards, and the answers of the jobs behind them."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Literal

from markupsafe import Markup

from factorscope_dashboard.plots.markup import setter, tag
from factorscope_dashboard.plots.notes import Notes, Plot
from factorscope_dashboard.serving.requests import Answer, State

THIRD, HALF, TWO_THIRDS, FULL = 2, 3, 4, 6  # sixths of the page's width


@dataclass(frozen=True)
class Card:
    name: str  # unique on its page; also names its downloads
    # Gives a HoloViews plot, or `Notes` alone for text. A `partial` is called again only when its
    # arguments change. With None, the card keeps its last plot and is marked outdated.
    plot: Callable[[], Plot] | None
    _: KW_ONLY
    source: str = ""  # the corpus and settings
    span: int = HALF
    kind: Literal["figure", "prose", "drawer"] = "figure"
    title: str = ""  # until there is a plot
    coming: str = "Computing…"  # likewise
    state: State = "done"
    error: str = ""
    explains: str = ""  # a job's error that its text gives, so the page need not
    controls: Sequence[Any] = ()  # as in `Page.sidebar`
    on_pick: Callable[[str], object] | None = None  # a `markup.picker` was pressed
    on_tap: Callable[[float, float], object] | None = None  # x and y in the first figure
    on_select: Callable[[list[int]], object] | None = None  # rows of the first named group
    on_close: Callable[[], object] | None = None  # of a drawer


def card(name: str, title: str, answer: Answer, plot: Callable[[Any], Plot], **more: Any) -> Card:
    """A card of `plot(answer.value)`, in the state of the answer's job."""
    drawn = None if answer.value is None else partial(plot, answer.value)
    return Card(name, drawn, title=title, state=answer.state, error=answer.error, **more)


def prose(name: str, *parts: str, title: str = "", reading: str = "", **more: Any) -> Card:
    """Paragraphs, with any `Markup` (an equation, presets) set between them as it is."""
    html = Markup().join(part if isinstance(part, Markup) else tag("p", part) for part in parts)
    notes = partial(Notes, title, reading, html=html)
    return Card(name, notes, **{"kind": "prose", "span": FULL, **more})


def presets(tries: Sequence[tuple[str, dict[str, object]]], heading: str = "Try this") -> Markup:
    """One-click settings, each under its label."""
    buttons = (setter(label, settings, class_="chip") for label, settings in tries)
    return tag("div", tag("b", heading), *buttons, class_="presets")
