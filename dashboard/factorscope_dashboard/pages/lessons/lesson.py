"""How every lesson opens: the question, its equation, and things to try."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup

from factorscope_dashboard.page import Page
from factorscope_dashboard.plots.markup import equation, setter, tag
from factorscope_dashboard.ui.cards import FULL, Card, prose


class Try(NamedTuple):
    label: str
    look_for: str
    settings: dict[str, object]  # every one that `look_for` depends on


@dataclass(frozen=True)
class Opening:
    question: str
    answer: str  # in these texts, $...$ is LaTeX
    equations: Sequence[str]
    symbols: Sequence[tuple[str, str]]  # LaTeX, meaning
    tries: Sequence[Try]

    def card(self, page: Page) -> Card:
        symbols = (tag("span", equation(s, inline=True), " ", text) for s, text in self.symbols)
        equations = tag("div", *map(equation, self.equations), class_="equations")
        formula = tag("div", equations, tag("div", *symbols, class_="symbols"))
        story = tag("div", tag("h2", self.question), _paragraph(self.answer))
        buttons = []
        for label, look_for, settings in self.tries:
            chosen = all(getattr(page, name) == value for name, value in settings.items())
            text = tag("span", tag("b", f"Try: {label}."), " ", look_for)
            buttons.append(setter(text, settings, aria_pressed=str(chosen).lower()))
        opening = tag("div", story, formula, class_="opening")
        return prose("opening", opening, tag("div", *buttons, class_="tries"))


def aside(name: str, title: str, *paragraphs: str, span: int = FULL) -> Card:
    """More to read, below the figures."""
    return prose(
        name, tag("div", tag("h3", title), *map(_paragraph, paragraphs), class_="aside"), span=span
    )


def _paragraph(text: str) -> Markup:
    parts = text.split("$")
    return tag("p", *(equation(p, inline=True) if i % 2 else p for i, p in enumerate(parts)))


def stops(low: float, high: float, step: float) -> tuple[float, ...]:
    """A slider's stops, rounded to read well in a URL."""
    return tuple(round(low + n * step, 6) for n in range(round((high - low) / step) + 1))
