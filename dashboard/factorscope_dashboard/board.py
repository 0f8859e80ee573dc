"""The one Panel component behind every page. It sends the browser only what has changed.

A component per control and card would each lay out the whole page on any change. Here the controls
and cards are plain elements (look/*.js), and each Bokeh figure lays out alone.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import param
from bokeh.models import ColumnDataSource
from markupsafe import escape
from panel.custom import JSComponent
from panel.io import push_notebook, state

from factorscope_dashboard.cards import Card
from factorscope_dashboard.plots.plot import Columns, Plot

LOOK = Path(__file__).with_name("look")


def look(*names: str) -> str:
    return "\n".join((LOOK / name).read_text(encoding="utf-8") for name in names)


@dataclass
class _Drawing:
    plot: Plot
    source: str
    figures: list[Any] = field(default_factory=list)
    sources: dict[str, ColumnDataSource] = field(default_factory=dict)


class Board(JSComponent):
    # Three JSON texts, by how often they change.
    frame = param.String("{}", doc="The title, tabs and controls.")
    view = param.String("{}", doc="The settings and cards.")
    status = param.String("{}", doc="Progress.")

    _esm = look("dom.js", "controls.js", "dropper.js", "figures.js", "cards.js", "board.js")
    _stylesheets: ClassVar = [look(*sorted({f.name for f in LOOK.glob("*.css")} - {"shell.css"}))]

    def __init__(self, receive: Callable[["Board", dict[str, Any]], None]) -> None:
        super().__init__(sizing_mode="stretch_width", margin=0)  # type: ignore[no-untyped-call]
        self._receive = receive
        self._drawings: dict[str, _Drawing] = {}
        self.heard = 0  # the number of the browser's last message

    def present(self, frame: dict[str, Any], view: dict[str, Any], cards: Sequence[Card]) -> None:
        if self._unseen:
            return
        described = [self._describe(card) for card in cards]
        models = [m for d in self._drawings.values() for m in (*d.figures, *d.sources.values())]
        if models != self.tags:
            with param.discard_events(self):
                self.tags = models  # which puts them in the document, outside Panel's layout
            for model, _ in self._models.values():
                model.tags = models
        view = {**view, "cards": described, "heard": self.heard}
        self.write(frame=frame, view=view)

    def write(self, **parts: dict[str, Any]) -> None:
        """Straight to Bokeh's model: Panel drops the changes made while a browser is loading."""
        if self._unseen:
            return
        texts = {name: json.dumps(part) for name, part in parts.items()}
        with param.discard_events(self):
            self.param.update(texts)
        for model, _ in self._models.values():
            model.data.update(**texts)
        push_notebook(self)

    @property
    def _unseen(self) -> bool:
        """A notebook loses what is sent before its output is drawn, so changes wait for a hello."""
        views = (state._views.get(ref) for ref in self._models)
        return not self.heard and any(view and view[3] for view in views)  # view[3]: its comm

    @property
    def _linked_properties(self) -> tuple[str, ...]:
        return ()  # the browser answers by messages alone

    def plot_of(self, name: str) -> Plot:
        return self._drawings[name].plot

    def file_stem(self, name: str) -> str:
        """A CSV has no caption, so its name says if the data is synthetic."""
        return name + "-synthetic" * ("synthetic" in self._drawings[name].source)

    def send(self, **message: Any) -> None:
        self._send_msg(message)

    def _handle_msg(self, data: dict[str, Any]) -> None:
        self._receive(self, data)

    def _describe(self, card: Card) -> dict[str, Any]:
        if card.error:
            self._drawings.pop(card.name, None)
        elif card.plot:
            self._draw(card.name, card.plot, card.source)
        described = {
            **{
                key: getattr(card, key)
                for key in ("name", "title", "span", "kind", "error", "coming")
            },
            "state": card.state,
            "taps": bool(card.on_tap),
            "selects": bool(card.on_select),
        }
        if drawing := self._drawings.get(card.name):
            plot = drawing.plot
            described |= {
                "drawn": True,
                "outdated": card.plot is None,
                "title": plot.title,
                "reading": f"{plot.reading} {plot.hint}".strip(),
                "source": drawing.source,
                "legend": plot.legend_html(),
                "html": escape(plot.html),
                "follow": plot.follow,
                "downloads": bool(plot.sheet or plot.data),
                "figures": [figure.id for figure in drawing.figures],
                "sources": {name: source.id for name, source in drawing.sources.items()},
            }
        return described

    def _draw(self, name: str, plot: Plot, source: str) -> None:
        old = self._drawings.get(name)
        if not old or _outline(old.plot) != _outline(plot):
            self._drawings[name] = _Drawing(plot, source, *plot.figures())
            return
        for key, columns in plot.data.items():
            _update(old.sources[key], old.plot.data[key], columns)
        old.plot, old.source = plot, source


def _outline(plot: Plot) -> object:
    return plot.draw, plot.shape, {name: list(columns) for name, columns in plot.data.items()}


def _update(source: ColumnDataSource, old: Columns, new: Columns) -> None:
    changed = {name: column for name, column in new.items() if not _same(old[name], column)}
    if any(len(old[name]) != len(column) for name, column in changed.items()):
        source.data = dict(new)
    elif changed:
        source.data.update(changed)


def _same(old: Any, new: Any) -> bool:
    if old is new:
        return True
    if isinstance(old, np.ndarray):
        return np.array_equal(old, new, equal_nan=old.dtype.kind == "f")
    if isinstance(old, list | tuple) and isinstance(new, list | tuple):
        return len(old) == len(new) and all(map(_same, old, new))
    return not isinstance(new, np.ndarray) and bool(old == new)
