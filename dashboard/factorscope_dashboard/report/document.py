"""Cards as one HTML file that needs no server and makes no request."""

import base64
import io
import json
from collections.abc import Sequence
from importlib.metadata import version
from importlib.resources import files
from typing import Any, NamedTuple

from bokeh.embed import components
from bokeh.resources import Resources
from markupsafe import Markup

from factorscope.corpora.files.tables import write_csv
from factorscope_dashboard.cards import Card
from factorscope_dashboard.controls import Slider
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.plot import Plot

_STYLES = ("tokens", "board", "controls", "content", "themes", "speakers")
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
</head>
<body class="page">
{body}
<script>{bokeh}</script>
{figures}
<script>{script}</script>
</body>
</html>
""")


class Section(NamedTuple):
    title: str
    cards: Sequence[Card]
    slider: Slider | None = None  # its cards' plots follow it; `place` names the card that holds it


class Report(NamedTuple):
    title: str
    corpus: str
    summary: str
    sections: Sequence[Section]

    def html(self) -> str:
        drawn = {
            id(card): card.plot.figures()
            for section in self.sections
            for card in section.cards
            if card.plot
        }
        every = [figure for figures, _ in drawn.values() for figure in figures]
        # This brings along the sources that only `follow` scripts read.
        every[0].tags = [source for _, sources in drawn.values() for source in sources.values()]
        embedding, divs = components(every)
        hosts = dict(zip(every, map(Markup, divs), strict=True))

        def written(card: Card, slider: Slider | None) -> Markup:
            if not card.plot:
                return _card(card, tag("h2", card.title), tag("p", card.error, class_="error"))
            figures, sources = drawn[id(card)]
            own = _slider(slider) if slider and slider.place == card.name else None
            ids = {name: str(source.id) for name, source in sources.items()}
            return _plot_card(card, card.plot, [hosts[figure] for figure in figures], own, ids)

        body = tag("header", tag("h1", self.title), tag("h2", self.corpus), tag("p", self.summary))
        for title, cards, slider in self.sections:
            grid = tag("div", *(written(card, slider) for card in cards), class_="cards")
            body += tag("article", tag("h2", title), grid)
        body += tag("footer", f"Made by factorscope {version('factorscope')}.")
        styles = [*(f"look/{name}.css" for name in _STYLES), "report/report.css"]
        return _PAGE.format(
            policy=Markup(_POLICY),
            title=f"{self.corpus} · {self.title}",
            style=_own_files(styles),
            body=body,
            # Not `render_js`, which adds links to Panel's scripts once Panel is imported.
            bokeh=Markup("\n".join(Resources(mode="inline", components=["bokeh"]).js_raw)),
            figures=Markup(embedding),
            script=_own_files(["report/report.js"]),
        )


def _own_files(names: Sequence[str]) -> Markup:
    package = files("factorscope_dashboard")
    return Markup("\n".join(package.joinpath(name).read_text(encoding="utf-8") for name in names))


def _card(card: Card, *parts: object, **attributes: Any) -> Markup:
    where = {"class_": "card figure", "style": f"--span:{card.span}", "data_card": card.name}
    return tag("section", *parts, **where, **attributes)


def _plot_card(
    card: Card, plot: Plot, hosts: list[Markup], own: Markup | None, sources: dict[str, str]
) -> Markup:
    # With no server behind them, a page's buttons are mere cells.
    content = Markup(str(plot.html).replace("<button", "<button disabled"))
    return _card(
        card,
        tag("header", tag("h2", plot.title), _csv_link(card, plot)),
        own,
        tag("div", plot.legend_html(), class_="legend"),
        tag("div", *(tag("div", host) for host in hosts), class_="figures"),
        tag("div", content, class_="content"),
        tag("p", plot.reading, class_="reading"),
        tag("p", card.source, class_="source"),
        data_follow=plot.follow or None,
        data_sources=json.dumps(sources),
    )


def _csv_link(card: Card, plot: Plot) -> Markup | None:
    if not (plot.sheet or plot.data):
        return None
    write_csv(text := io.StringIO(newline=""), *plot.rows())
    content = base64.b64encode(text.getvalue().encode("utf-8-sig")).decode()
    name = card.name + "-synthetic" * ("(synthetic)" in card.source)
    return tag("a", "CSV", href=f"data:text/csv;base64,{content}", download=f"{name}.csv")


def _slider(slider: Slider) -> Markup:
    stops = [float(stop) for stop in slider.stops]
    thumb = Markup('<input type="range" name="{}" max="{}" value="{}" data-stops="{}">').format(
        slider.name, len(stops) - 1, stops.index(slider.default), json.dumps(stops)
    )
    shown = tag("output", f"{slider.default:.3g}", aria_hidden="true")
    return tag("label", slider.label, thumb, shown, class_="slider")
