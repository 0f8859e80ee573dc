"""Cards as one HTML file that needs no server and makes no request."""

import base64
import json
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

from bokeh.embed import components
from bokeh.resources import Resources
from markupsafe import Markup

from factorscope_dashboard.look import look
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.notes import Notes, Plot, notes_of
from factorscope_dashboard.plots.saving import as_file, file_stem, formats_of
from factorscope_dashboard.ui import card_html
from factorscope_dashboard.ui.cards import Card
from factorscope_dashboard.ui.drawing import Drawing
from factorscope_dashboard.ui.following import Follower

_STYLES = ("tokens.css", "text.css", "layout.css", "legend.css", *card_html.CONTENT_STYLES)
_DOWNLOADS = {"tex": "text/x-tex", "csv": "text/csv"}
_POLICY = "default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'"
_PAGE = Markup("""\
<!DOCTYPE html>
<html lang="en" data-theme="light">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}; img-src data:">
<title>{title}</title>
<link rel="icon" href="data:,">
<style>{style}</style>
<noscript><style>.figures, .legend, .slider {{ display: none !important }}</style></noscript>
</head>
<body>
{header}
<noscript><p class="error">Figures need JavaScript. Their numbers are in the CSVs.</p></noscript>
<main>{sections}</main>
<footer>Made by factorscope {version}.</footer>
<script>{bokeh}</script>
{figures}
<script>{script}</script>
</body>
</html>
""")


class StaticSlider(NamedTuple):
    """Among a card's `controls`. The plots of its section follow it, by their `Frames`."""

    name: str
    label: str
    stops: Sequence[float]
    value: float
    digits: int = 3


class Section(NamedTuple):
    title: str
    cards: Sequence[Card]


class _Drawn(NamedTuple):
    card: Card
    plot: Plot
    figures: list[Any]
    follower: Any


def static_page(title: str, header: Markup, sections: Sequence[Section]) -> str:
    drawn = [[_draw(card) for card in section.cards] for section in sections]
    figures = [figure for cards in drawn for one in cards for figure in one.figures]
    embedding, hosts = "", {}
    if figures:
        figures[0].tags = [one.follower for cards in drawn for one in cards]  # to be sent along
        embedding, divs = components(figures)
        hosts = dict(zip(figures, map(Markup, divs), strict=True))
    articles = (
        tag(
            "article",
            tag("h2", section.title),
            tag("div", *(_card(one, hosts) for one in cards), class_="grid"),
        )
        for section, cards in zip(sections, drawn, strict=True)
    )
    return _PAGE.format(
        policy=Markup(_POLICY),
        title=title,
        style=Markup(look(*_STYLES, "static.css")),
        header=tag("header", header),
        sections=Markup().join(articles),
        version=version("factorscope"),
        # Not `render_js`, which adds links to Panel's scripts once Panel is imported.
        bokeh=Markup("\n".join(Resources(mode="inline", components=["bokeh"]).js_raw)),
        figures=Markup(embedding),
        script=Markup(look("static.js")),
    )


def _draw(card: Card) -> _Drawn:
    plot = card.plot() if card.plot else Notes(card.title)
    notes, follower = notes_of(plot), Follower()
    drawing = Drawing(plot, bare=notes.legend is not None)
    follower.load(notes.frames, drawing.sources)
    return _Drawn(card, plot, drawing.figures, follower.script)


def _card(drawn: _Drawn, hosts: dict[Any, Markup]) -> Markup:
    card, notes = drawn.card, notes_of(drawn.plot)
    source = card.source or notes.source
    downloads = (
        _download(drawn.plot, label, suffix, card.name, source)
        for label, suffix in formats_of(drawn.plot).items()
        if suffix in _DOWNLOADS
    )
    content = card_html.without_buttons(notes.body())
    return tag(
        "section",
        tag("header", tag("h3", notes.title) if notes.title else None, *downloads),
        card_html.error_html(card.error) if card.error else None,
        *map(_slider, card.controls),
        card_html.legend_html(notes.legend or ()),
        tag("div", *(tag("div", hosts[figure]) for figure in drawn.figures), class_="figures"),
        tag("div", content, class_="content", tabindex=0 if notes.cells else None),  # it may scroll
        card_html.caption_html(notes.reading, source),
        class_=" ".join(card_html.card_classes(card)),
        data_card=card.name,
        data_follower=drawn.follower.id,
    )


def _download(plot: Plot, label: str, suffix: str, name: str, source: str) -> Markup:
    content = base64.b64encode(as_file(plot, suffix, source)).decode()
    address = f"data:{_DOWNLOADS[suffix]};base64,{content}"
    return tag("a", label, href=address, download=f"{file_stem(name, source)}.{suffix}")


def _slider(slider: StaticSlider) -> Markup:
    stops = sorted({*map(float, slider.stops), float(slider.value)})
    texts = [f"{stop:.{slider.digits}g}".replace("-", "−") for stop in stops]
    at = stops.index(slider.value)
    thumb = Markup(
        '<input type="range" autocomplete="off" name="{}" max="{}" value="{}" aria-valuetext="{}" '
        'data-stops="{}" data-texts="{}">'
    ).format(slider.name, len(stops) - 1, at, texts[at], json.dumps(stops), json.dumps(texts))
    shown = tag("output", texts[at], aria_hidden="true")
    return tag("label", slider.label, thumb, shown, class_="slider")
