"""What this is, and where to go."""

from collections.abc import Iterable

from markupsafe import Markup

from factorscope_dashboard.page import Page
from factorscope_dashboard.pages import PAGES
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.ui.cards import Card, prose


class StartPage(Page):
    def cards(self) -> Iterable[Card]:
        lessons = [name for name, entry in PAGES.items() if entry.is_lesson]
        yield prose(
            "start",
            tag(
                "div",
                tag("h1", "See what factor analysis does to speech"),
                tag(
                    "p",
                    "factorscope runs two published methods, one that finds the theme of a call and"
                    " one that verifies a speaker, on built-in, public or your own data. Open an"
                    " experiment to move its sliders, or take the five short lessons in order.",
                ),
                tag("h2", "Experiments"),
                tag("div", _door("themes"), _door("speakers"), class_="doors"),
                tag("h2", "Lessons"),
                tag(
                    "div",
                    *(_door(name, f"{n}. ") for n, name in enumerate(lessons, 1)),
                    class_="doors",
                ),
                class_="start",
            ),
        )


def _door(name: str, number: str = "") -> Markup:
    entry = PAGES[name]
    return tag("a", tag("b", number, entry.label), entry.summary, href=f"?page={name}")
