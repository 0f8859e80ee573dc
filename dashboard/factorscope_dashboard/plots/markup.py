"""HTML in which users' text stays text: whatever is not `Markup` is escaped."""

import json
from collections.abc import Iterable, Sequence
from functools import cache

from markupsafe import Markup, escape, escape_silent


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """An element. `class_="a", data_pick=1` give `class="a" data-pick="1"`; None is left out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    inner = "".join(map(escape_silent, children))
    return Markup(f"<{name}{written}>{inner}</{name}>")


def html_table(
    header: Sequence[object], rows: Iterable[Sequence[object]], kind: str = ""
) -> Markup:
    """Cells align right unless `kind` is "words". Frames may replace the body, as "rows"."""
    head = tag("tr", *(tag("th" if cell else "td", cell) for cell in header))
    body = tag("tbody", html_rows(rows), data_live="rows")
    return tag("table", tag("thead", head), body, class_=kind or None)


def html_rows(rows: Iterable[Sequence[object]]) -> Markup:
    """Each row starts with its heading."""
    lines = (
        f'<tr><th scope="row">{escape_silent(heading)}</th>'
        + "".join(f"<td>{escape_silent(cell)}</td>" for cell in cells)
        + "</tr>"
        for heading, *cells in rows
    )
    return Markup("".join(lines))


def setter(label: object, settings: dict[str, object], **attributes: object) -> Markup:
    """A button that moves the page's controls."""
    return tag("button", label, data_set=json.dumps(settings), **attributes)


def picker(label: object, value: object, **attributes: object) -> Markup:
    """A button that gives `value`, as text, to its card's `on_pick`."""
    return tag("button", label, data_pick=value, **attributes)


@cache
def equation(latex: str, *, inline: bool = False) -> Markup:
    """MathML, which browsers set without scripts or fonts from elsewhere. Not for users' text."""
    from latex2mathml.converter import convert

    return Markup(convert(latex, display="inline" if inline else "block"))


def percent(rate: float) -> str:
    return f"{100 * rate:.1f}"


def readout(*parts: object) -> Markup:
    """A centred line of live numbers under a figure."""
    return tag("p", *parts, class_="readout")


def bar(start: float, end: float, colour: str, dot: float | None = None) -> Markup:
    """A bar across a table's cell, between two shares of its width."""
    parts = [tag("i", style=f"left:{start:.1%};width:{end - start:.1%}")]
    if dot is not None:
        parts.append(tag("i", class_="dot", style=f"left:{dot:.1%}"))
    return tag("div", *parts, class_="track", style=f"color:{colour}")
