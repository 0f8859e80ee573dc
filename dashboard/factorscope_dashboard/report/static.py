"""Cards as one HTML file that needs no server and makes no request."""

import base64
import json
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

from bokeh.embed import components
from bokeh.resources import Resources
from markupsafe import Markup, escape

from factorscope_dashboard.look import look
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.notes import Notes, Plot, notes_of
from factorscope_dashboard.plots.saving import as_file, file_stem, formats_of
from factorscope_dashboard.ui import card_html
from factorscope_dashboard.ui.cards import Card
from factorscope_dashboard.ui.compare import same
from factorscope_dashboard.ui.drawing import Drawing
from factorscope_dashboard.ui.following import Follower
from factorscope_dashboard.ui.settings import Scale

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
<noscript><style>.figures, .legend, .slider, .tries {{display: none !important}}</style></noscript>
<script>
if (matchMedia("screen and (prefers-color-scheme: dark)").matches) {{
  document.documentElement.dataset.theme = "dark"
}}
</script>
</head>
<body>
{header}
<noscript><p class="error">Figures need JavaScript.</p></noscript>
<main>{main}</main>
<footer>Made by factorscope {version}.</footer>
{scripts}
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
    scale: Scale = Scale()
    help: str | None = None


class Section(NamedTuple):
    title: str
    cards: Sequence[Card]


class _Version(NamedTuple):
    card: Card
    plot: Plot
    drawing: Drawing
    data: dict[Any, dict[str, Any]]  # what each of the drawing's sources holds
    follower: Follower  # of its own frames


class StaticCard:
    """A card in each state of its page: a report has one, a lesson one for each mix of settings.

    The card's distinct versions are frames too, which take the place of a server's redrawing.
    """

    def __init__(self, cards: Sequence[Card], first: int = 0) -> None:
        self.name = cards[first].name
        self._drawings: list[Drawing] = []
        self._versions = [self._draw(cards[first])]
        self.versions = [self._number(card) for card in cards]
        self.plot = self._versions[0].plot
        self.followed = [frames.setting for frames in notes_of(self.plot).frames]
        self.figures = [figure for drawing in self._drawings for figure in drawing.figures]
        self._texts = [_texts(version) for version in self._versions]
        self._chooser = Follower()
        if len(self._versions) > 1:
            self._chooser.load_versions([version.data for version in self._versions], self._texts)
        self.scripts = [self._chooser.script, *(one.follower.script for one in self._versions)]

    def _number(self, card: Card) -> int:
        for number, (known, *_) in enumerate(self._versions):
            if card.kind == "prose" or same((card.plot, card.source), (known.plot, known.source)):
                return number
        self._versions.append(self._draw(card))
        return len(self._versions) - 1

    def _draw(self, card: Card) -> _Version:
        plot = card.plot() if card.plot else Notes(card.title)
        notes, follower = notes_of(plot), Follower()
        drawing = next((drawing for drawing in self._drawings if drawing.update(plot)), None)
        if drawing is None:
            drawing = Drawing(plot, bare=notes.legend is not None)
            self._drawings.append(drawing)
        follower.load(notes.frames, drawing.sources)
        sources = (part.data_source for figure in drawing.figures for part in figure.renderers)
        return _Version(card, plot, drawing, {one: dict(one.data) for one in sources}, follower)

    def html(
        self,
        links: Iterable[Markup],
        controls: Iterable[Markup],
        *,
        inert: bool = False,
        **more: str,
    ) -> Markup:
        """With `inert`, its buttons are mere cells."""
        card, notes = self._versions[0].card, notes_of(self.plot)

        def text(element: str, name: str, **attributes: object) -> Markup:
            html = self._texts[0][name]
            if inert and name == "card-body":
                html = card_html.without_buttons(html)
            return tag(element, html, data_live=name, **attributes)

        figures = (
            tag(
                "div",
                *(tag("div", id=figure.id) for figure in drawing.figures),
                class_="figures",
                hidden="" if number else None,
            )
            for number, drawing in enumerate(self._drawings)
        )
        versions = [
            [version.follower.script.id, self._drawings.index(version.drawing)]
            for version in self._versions
        ]
        return tag(
            "section",
            tag("header", text("h3", "card-title") if notes.title else None, *links),
            card_html.error_html(card.error) if card.error else None,
            *controls,
            text("div", "card-legend"),
            *figures,
            text("div", "card-body", class_="content", tabindex=0 if notes.cells else None),
            text("div", "card-caption"),
            class_=" ".join(card_html.card_classes(card)),
            data_card=card.name,
            data_frames=json.dumps([self._chooser.script.id, self.versions, versions]),
            **more,
        )


def _texts(version: _Version) -> dict[str, Markup]:
    notes = notes_of(version.plot)
    return {
        "card-title": escape(notes.title),
        "card-legend": card_html.legend_html(notes.legend or ()),
        "card-body": notes.body(),
        "card-caption": card_html.caption_html(notes.reading, version.card.source or notes.source),
    }


def static_page(title: str, header: Markup, sections: Sequence[Section]) -> str:
    """A report: each card has its downloads, and no button."""
    drawn, articles = [], []
    for section in sections:
        cards = []
        for card in section.cards:
            static = StaticCard([card])
            drawn.append(static)
            sliders = map(slider_html, card.controls)
            cards.append(static.html(_downloads(card, static.plot), sliders, inert=True))
        articles.append(tag("article", tag("h2", section.title), tag("div", *cards, class_="grid")))
    return html_file(title, header, Markup().join(articles), drawn)


def html_file(title: str, header: Markup, main: Markup, cards: Sequence[StaticCard]) -> str:
    scripts = Markup()
    if figures := [figure for card in cards for figure in card.figures]:
        # Bokeh embeds only the models that a figure refers to.
        figures[0].tags = [script for card in cards for script in card.scripts]
        embedding, places = components(figures)
        for figure, place in zip(figures, places, strict=True):
            main = main.replace(tag("div", id=figure.id), tag("div", Markup(place)))
        # Not `render_js`, which adds links to Panel's scripts once Panel is imported.
        bokeh = "\n".join(Resources(mode="inline", components=["bokeh"]).js_raw)
        ours = look("keyboard.js", "buttons.js", "static.js")
        scripts = tag("script", Markup(bokeh)) + Markup(embedding) + tag("script", Markup(ours))
    return _PAGE.format(
        policy=Markup(_POLICY),
        title=title,
        style=Markup(look(*_STYLES, "static.css")),
        header=tag("header", header) if header else "",
        main=main,
        version=version("factorscope"),
        scripts=scripts,
    )


def _downloads(card: Card, plot: Plot) -> Iterable[Markup]:
    source = card.source or notes_of(plot).source
    for label, suffix in formats_of(plot).items():
        if suffix in _DOWNLOADS:
            content = base64.b64encode(as_file(plot, suffix, source)).decode()
            address = f"data:{_DOWNLOADS[suffix]};base64,{content}"
            yield tag("a", label, href=address, download=f"{file_stem(card.name, source)}.{suffix}")


def slider_html(slider: StaticSlider) -> Markup:
    stops, scale = sorted({*map(float, slider.stops), float(slider.value)}), slider.scale
    factor, unit = (100, "%") if scale.percent else (1, "")
    texts = [f"{factor * stop:.{slider.digits}g}{unit}".replace("-", "−") for stop in stops]
    at = stops.index(slider.value)
    thumb = Markup(
        '<input type="range" autocomplete="off" name="{}" max="{}" value="{}" aria-valuetext="{}" '
        'data-stops="{}" data-texts="{}">'
    ).format(slider.name, len(stops) - 1, at, texts[at], json.dumps(stops), json.dumps(texts))
    shown = tag("output", texts[at], aria_hidden="true")
    parts = [tag("label", tag("span", slider.label), thumb, shown, title=slider.help)]
    if scale.play:
        pace = {"data_seconds": scale.play, "data_dwell": scale.dwell}
        parts.append(tag("button", "Step", data_step=slider.name))
        parts.append(tag("button", "Play", data_play=slider.name, **pace))
    return tag("div", *parts, class_="slider")
