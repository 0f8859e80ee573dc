"""One showing of a page, in a browser's tab or a notebook's cell: its sidebar and its cards."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import parse_qsl

import panel as pn
import param
from panel.custom import JSComponent
from panel.viewable import Child

from factorscope_dashboard.look import look
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.ui.card_view import CardView, arrange
from factorscope_dashboard.ui.cards import Card
from factorscope_dashboard.ui.widgets import Button, Controls, html_pane

if TYPE_CHECKING:
    from factorscope_dashboard.page import Page


class FrameState(JSComponent):
    """Apart from `Frame`, as Panel 1.9 walks all of a component's children at each change."""

    shown = param.Dict({}, doc="The open tab, the notices and the page's address.")
    status = param.Dict({}, doc="Progress.")
    answered = param.String(doc="The id of the last request that was carried out.")
    nudge = param.Integer(doc="Changed only so that a message is sent: see `Page._nudge`.")

    _esm = "export function render() {}"


class Frame(JSComponent):
    """What Panel has no component for: tabs that take arrow keys, buttons inside tables, focus
    that returns, the browser's history, and a way back after a lost connection.
    """

    state = Child()
    sidebar = Child()
    cards = Child()
    tabs = param.List(doc="Pairs of a value and its label.")
    request = param.Dict({}, doc="From the browser: an `id`, an action `do`, and its details.")

    _esm = look("keyboard.js", "buttons.js", "connection.js", "frame.js")
    _stylesheets: ClassVar = [look("tokens.css", "frame.css")]


class PageView(pn.viewable.Viewer):
    def __init__(self, page: "Page") -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._page, self._controls = page, Controls(page, page.move)
        self._cards: dict[str, CardView] = {}
        self._grids: dict[str, Any] = {}  # by tab; a closed tab keeps its figures, and their zoom
        self._more_open = False
        self.connected = False  # changes that are sent before the browser has drawn are lost
        self.cell_document: Any = None  # Bokeh's, once a notebook has drawn it
        self._layout = {"margin": 0, "stylesheets": [look("layout.css")]}
        self._heading = html_pane(tag("h1", page.title))
        self.state = FrameState()  # type: ignore[no-untyped-call]
        self.frame = Frame(  # type: ignore[no-untyped-call]
            state=self.state,
            sidebar=pn.Column(css_classes=["sidebar"], **self._layout),
            cards=pn.Column(css_classes=["grids"], **self._layout),
            tabs=[[name, tab.label] for name, tab in page.tabs.items()],
            sizing_mode="stretch_width",
            margin=0,
        )
        self.frame.param.watch(self._receive, "request")

    def __panel__(self) -> Any:
        return self.frame

    def update(self, cards: list[Card], status: dict[str, Any]) -> None:
        page = self._page
        items = list(page.sidebar())
        if more := list(page.more_settings()):
            label = "▾ More settings" if self._more_open else "▸ More settings"
            items += [Button("more", label, "", self._toggle_more)]
            items += more if self._more_open else []
        arrange(self.frame.sidebar, [self._heading, *self._controls.rows(items)] if items else [])
        if page.tab not in self._grids:
            self._grids[page.tab] = pn.Column(css_classes=["grid"], **self._layout)
        arrange(self._grids[page.tab], [self._show_card(card) for card in cards])
        for tab, grid in self._grids.items():
            grid.css_classes = ["grid"] if tab == page.tab else ["grid", "closed"]
        arrange(self.frame.cards, list(self._grids.values()))
        explained = any(status.get("error") in (card.error, card.explains) for card in cards)
        unexplained = [status["error"]] if status.get("error") and not explained else []
        self.state.shown = {
            "tab": page.tab,
            "notices": [*page.notices, *unexplained],
            "address": page.link(),
            "sidebar": bool(items),
            "cards": bool(cards),
            "figure_of": dict(page.figure_of),
        }
        self.state.status = status

    def _show_card(self, card: Card) -> Any:
        key = f"{self._page.tab} {card.name}"
        if key not in self._cards:
            self._cards[key] = CardView(card, self._page.act if self._page.takes_clicks else None)
        self._cards[key].update(card, self._controls.rows(card.controls))
        return self._cards[key].layout

    def _toggle_more(self) -> None:
        self._more_open = not self._more_open

    def _receive(self, event: Any) -> None:
        request = event.new
        if request.get("do") == "connect":
            if self.state.answered and not self._page.address:
                # A reloaded notebook shows the output as it was first saved, and cannot catch up.
                self._page.forget(self)
                self.state.answered = "stale"
                return
            self.connected = True
            document = pn.state.curdoc
            self.cell_document = None if document and document.session_context else document
            self._page.connect(request.get("settings", {}))
        elif action := self._action(request):
            self._page.act(action)
        self.state.answered = str(request.get("id"))

    def _action(self, request: dict[str, Any]) -> Callable[[], object] | None:
        page = self._page
        view = self._cards.get(f"{page.tab} {request.get('card')}")
        match request.get("do"):
            case "set":
                return partial(page.set, **request["settings"])
            case "link":
                query = dict(parse_qsl(request["query"], keep_blank_values=True))
                return partial(page.follow_link, query)
            case "cancel":
                return page.cancel
            case "resume":
                return page.resume
            case "pick" if view and view.card.on_pick:
                return partial(view.card.on_pick, str(request["value"]))
            case "close" if view:
                return view.card.on_close
        return None
