"""A card on the screen: its heading and downloads, controls, figures, table and caption."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar
from weakref import WeakSet

import panel as pn
from bokeh.events import Tap
from markupsafe import Markup

from factorscope_dashboard.look import look
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.notes import Notes, Plot, notes_of
from factorscope_dashboard.plots.saving import as_file, file_stem, formats_of
from factorscope_dashboard.ui.card_html import (
    CONTENT_STYLES,
    caption_html,
    card_classes,
    error_html,
    legend_html,
    without_buttons,
)
from factorscope_dashboard.ui.cards import Card
from factorscope_dashboard.ui.compare import same
from factorscope_dashboard.ui.drawing import Drawing
from factorscope_dashboard.ui.following import Follower
from factorscope_dashboard.ui.widgets import download_button, html_pane

Act = Callable[[Callable[[], object]], None]  # runs a handler, then refreshes the page


def arrange(layout: Any, parts: Sequence[Any]) -> None:
    """Panel lays the whole page out again whenever a layout's objects are set."""
    if not same(layout.objects, list(parts)):
        layout.objects = list(parts)


class CardView(pn.viewable.Viewer):
    """Without `act` nothing in it can be pressed, so hints are left out."""

    _living: ClassVar["WeakSet[CardView]"] = WeakSet()

    def __init__(self, card: Card, act: Act | None = None) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.card, self._act = card, act
        self.made_by: Callable[[], Plot] | None = None
        self.plot: Plot = None
        self._notes, self._source = Notes(), ""
        self._drawing: Drawing | None = None
        self._follower = Follower()
        self._downloads: dict[str, Any] = {}
        layout = {"margin": 0, "stylesheets": [look("card.css")]}
        self._title = html_pane("", css_classes=["title"])
        self._header = pn.Row(self._title, css_classes=["header"], **layout)
        self._controls = pn.Column(css_classes=["own"], **layout)
        self._above = html_pane("", "legend.css", css_classes=["above"])
        self._figures = pn.Column(css_classes=["figures"], **layout)
        self._body = html_pane("", *CONTENT_STYLES, css_classes=["content"])
        self._body.tags = [self._follower.script]
        self._caption = html_pane("", css_classes=["caption"])
        self.layout = pn.Column(**layout)

    def __panel__(self) -> Any:
        return self.layout

    def update(self, card: Card, controls: Sequence[Any] = ()) -> None:
        self.card = card
        if card.error:
            self.made_by = self.plot = self._drawing = None
            self._notes, self._source = Notes(), ""
        elif card.plot:
            if not same(card.plot, self.made_by):
                self.made_by = None  # in case the drawing fails halfway
                self._draw(self._plot_of(card.plot))
                self.made_by = card.plot
            self._source = card.source or self._notes.source
        notes, drawn = self._notes, self.plot is not None
        outdated = drawn and card.plot is None
        hint = notes.hint if self._act else ""
        self._title.object = str(self._heading(drawn, outdated))
        self._above.object = str(self._status(drawn) + legend_html(notes.legend or ()))
        self._caption.object = str(caption_html(f"{notes.reading} {hint}", self._source))
        arrange(self._header, [self._title, *self._download_buttons()])
        arrange(self._controls, controls)
        parts = [self._header, self._controls, self._above, self._figures, self._body]
        if not controls:
            parts.remove(self._controls)
        if not (self._drawing and self._drawing.figures):
            parts.remove(self._figures)
        if card.error:
            parts.remove(self._body)
        arrange(self.layout, [*parts, self._caption])
        classes = card_classes(card)
        self.layout.css_classes = [*classes, "outdated"] if outdated else classes

    def _plot_of(self, make: Callable[[], Plot]) -> Plot:
        """Students open the same few plots, so reuse an equal one from another visitor's card."""
        if not (pn.state.curdoc and pn.state.curdoc.session_context):
            return make()  # only a server keeps all its views on one thread
        self._living.add(self)
        for other in self._living:
            if other.card.name == self.card.name and same(other.made_by, make):
                return other.plot
        return make()

    def _heading(self, drawn: bool, outdated: bool) -> Markup:
        card, html = self.card, Markup()
        if title := self._notes.title or card.title:
            html += tag("h2", title)
        if outdated or (drawn and card.state in ("computing", "stopped")):
            html += tag("span", "outdated" if outdated else "partial", class_="badge")
        if card.kind == "drawer":
            html += tag("button", "✕ Close", data_close="")
        return html

    def _status(self, drawn: bool) -> Markup:
        if self.card.error:
            return error_html(self.card.error)
        if drawn or self.card.state == "done":
            return Markup()
        stopped = self.card.state == "stopped"
        words = "Cancelled. Resume to compute this." if stopped else self.card.coming
        return tag("p", words, class_="waiting")

    def _draw(self, plot: Plot) -> None:
        notes = notes_of(plot)
        if not (self._drawing and self._drawing.update(plot)):
            self._drawing = drawing = Drawing(plot, bare=notes.legend is not None)
            self._listen(drawing)
            self._figures.objects = [pn.pane.Bokeh(figure) for figure in drawing.figures]
        self.plot, self._notes = plot, notes
        self._body.object = str(notes.body() if self._act else without_buttons(notes.body()))
        self._follower.load(notes.frames, self._drawing.sources)

    def _listen(self, drawing: Drawing) -> None:
        if not self._act:
            return
        act = self._act

        def tapped(event: Any) -> None:
            if self.card.on_tap and event.x is not None:
                act(partial(self.card.on_tap, event.x, event.y))

        def selected(attr: str, old: Any, new: Any) -> None:
            if self.card.on_select:
                act(partial(self.card.on_select, [int(row) for row in new]))

        if self.card.on_tap and drawing.figures:
            drawing.figures[0].on_event(Tap, tapped)
        if self.card.on_select and drawing.sources:
            next(iter(drawing.sources.values())).selected.on_change("indices", selected)

    def _download_buttons(self) -> list[Any]:
        buttons = []
        for label, suffix in formats_of(self.plot).items():
            if suffix not in self._downloads:
                self._downloads[suffix] = download_button(
                    label, suffix, partial(self._file, suffix)
                )
            buttons.append(self._downloads[suffix])
            buttons[-1].filename = f"{file_stem(self.card.name, self._source)}.{suffix}"
        return buttons

    async def _file(self, suffix: str) -> bytes:
        return await asyncio.to_thread(as_file, self.plot, suffix, self._source)
