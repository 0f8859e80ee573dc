"""What this is, and where to go."""

from collections.abc import Iterable

from markupsafe import Markup

from factorscope_dashboard.page import Page
from factorscope_dashboard.pages import PAGES
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.ui.cards import Card, prose

LESSONS = [name for name, entry in PAGES.items() if entry.is_lesson]


class StartPage(Page):
    def cards(self) -> Iterable[Card]:
        about = (
            "factorscope runs two published methods, one that finds the theme of a call and one"
            " that verifies a speaker, on built-in, public or your own data. Open an experiment to"
            " move its sliders, or take the six short lessons in order."
        )
        experiments = (_link(name, "?page={}") for name in ("themes", "speakers"))
        parts = [tag("h2", "Experiments"), tag("div", *experiments, class_="links")]
        yield prose("start", contents(about, "?page={}", *parts))


def contents(about: str, address: str, *more: Markup) -> Markup:
    """A heading, then `more`, then the lessons. `address` has a place for a page's name."""
    lessons = (_link(name, address, f"{n}. ") for n, name in enumerate(LESSONS, 1))
    return tag(
        "div",
        tag("h1", "See what factor analysis does to speech"),
        tag("p", about),
        *more,
        tag("h2", "Lessons"),
        tag("div", *lessons, class_="links"),
        class_="start",
    )


def _link(name: str, address: str, number: str = "") -> Markup:
    entry = PAGES[name]
    return tag("a", tag("b", number, entry.label), entry.summary, href=address.format(name))
