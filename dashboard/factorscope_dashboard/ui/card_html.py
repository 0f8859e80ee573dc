"""The words around a card's figures, the same on a page and in a static file."""

from collections.abc import Sequence

from markupsafe import Markup

from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.style import Key
from factorscope_dashboard.ui.cards import Card

CONTENT_STYLES = ("content.css", "themes.css", "speakers.css", "lessons.css")


def card_classes(card: Card) -> list[str]:
    return ["card", f"card-{card.name}", card.kind, f"span-{card.span}"]


def legend_html(keys: Sequence[Key]) -> Markup:
    entries = (
        tag("span", tag("i", class_=mark, style=f"color:{colour}"), label)
        for label, colour, mark in keys
    )
    return tag("div", *entries, class_="legend")


def error_html(message: str) -> Markup:
    return tag("p", message, class_="error", role="alert")


def caption_html(reading: str, source: str) -> Markup:
    return tag("p", reading.strip(), class_="reading") + tag("p", source, class_="source")


def without_buttons(html: Markup) -> Markup:
    """Where nothing answers them, a page's buttons are mere cells."""
    return tag("fieldset", html, disabled="", role="none")
