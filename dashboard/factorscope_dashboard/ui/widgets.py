"""Panel's widgets for settings and actions, each beside its help."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import panel as pn
import param
from bokeh.models import CustomJSTickFormatter

from factorscope_dashboard.look import look
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.ui.following import ON_MOVE
from factorscope_dashboard.ui.settings import Slider, Text

_SHOW_STOP = """
const value = stops[Math.round(tick)]
if (percent) return `${+(100 * value).toFixed(1)}%`
return `${Number.isInteger(value) ? value : +value.toPrecision(digits)}`
"""


@dataclass(frozen=True)
class Heading:
    label: str


@dataclass(frozen=True)
class Button:
    name: str
    label: str
    help: str
    action: Callable[[], object]
    disabled: bool = False


@dataclass(frozen=True)
class Download:
    name: str
    label: str
    help: str
    filename: str
    content: Callable[[], Awaitable[bytes]]
    disabled: bool = False


def widget_style(name: str) -> dict[str, Any]:
    return {"margin": 0, "stylesheets": [look("widgets.css")], "css_classes": [f"control-{name}"]}


def html_pane(html: str, *styles: str, **options: Any) -> Any:
    """Only for our own `Markup`: the pane passes tags through."""
    sheets = [look("text.css", *styles)]
    return pn.pane.HTML(str(html), margin=0, stylesheets=sheets, disable_math=True, **options)


def download_button(label: str, name: str, content: Callable[[], Awaitable[bytes]]) -> Any:
    async def file() -> BytesIO:
        return BytesIO(await content())

    return pn.widgets.FileDownload(callback=file, filename=name, label=label, **widget_style(name))


def slider_widget(name: str, setting: Slider) -> Any:
    """It moves over the numbers of the stops, and shows the stop itself."""
    widget = pn.widgets.IntSlider(label=setting.label, tooltips=False, **widget_style(name))
    widget.format = CustomJSTickFormatter(code=_SHOW_STOP)
    widget.tags = [name]
    if setting.scale.scrub:
        widget.jscallback(value=ON_MOVE)
    return widget


def show_stops(widget: Any, setting: Slider, value: float) -> None:
    """A value between two stops becomes a stop itself, so that the slider shows it exactly."""
    stops = [float(stop) for stop in setting.stops]
    shown = widget.format.args.get("stops", [])
    up_to_date = set(stops) <= set(shown) and len(shown) <= len(stops) + 1
    if value not in shown or not up_to_date:
        shown = sorted({*stops, float(value)})
        digits = next(n for n in range(3, 18) if len({f"{s:.{n}g}" for s in stops}) == len(stops))
        widget.format.args = {"stops": shown, "percent": setting.scale.percent, "digits": digits}
    widget.param.update(end=max(len(shown) - 1, 1), value=shown.index(value))


class Controls:
    """The widgets of one view of a page. `move(name, value)` hears of the user's changes."""

    def __init__(self, page: Any, move: Callable[[str, Any], None]) -> None:
        self._page, self._move = page, move
        self._rows: dict[Any, Any] = {}
        self._widgets: dict[str, Any] = {}
        self._actions: dict[str, Any] = {}
        self._syncing = False

    def rows(self, items: Sequence[Any]) -> list[Any]:
        """Up-to-date rows for settings' names, `Heading`s, `Button`s, `Download`s and panels."""
        self._syncing = True
        try:
            return [self._row(item) for item in items]
        finally:
            self._syncing = False

    def _row(self, item: Any) -> Any:
        if isinstance(item, Heading):
            if item not in self._rows:
                self._rows[item] = html_pane(tag("h2", item.label, class_="group"))
            return self._rows[item]
        if not isinstance(item, str | Button | Download):
            return item
        name = item if isinstance(item, str) else item.name
        if name not in self._rows:
            self._add(name, item)
        widget = self._widgets[name]
        widget.disabled = name in self._page.disabled() or getattr(item, "disabled", False)
        if isinstance(item, str):
            self._show(widget, self._page.param[name], getattr(self._page, name))
        else:
            self._actions[name], widget.label = item, item.label
            if isinstance(item, Download):
                widget.filename = item.filename
        return self._rows[name]

    def _add(self, name: str, item: Any) -> None:
        if isinstance(item, Button):
            widget = pn.widgets.Button(label=item.label, **widget_style(name))
            widget.on_click(lambda _: self._page.act(self._actions[name].action))
        elif isinstance(item, Download):
            widget = download_button(item.label, name, lambda: self._actions[name].content())
        else:
            item = self._page.param[name]
            widget = self._setting_widget(name, item)
        parts = [widget]
        if isinstance(item, Slider) and item.scale.play:
            pace = {"data_seconds": item.scale.play, "data_dwell": item.scale.dwell}
            play = tag("button", "Play", data_play=name, **pace)
            parts.append(html_pane(play, css_classes=["play"]))
        help_text = item.doc if isinstance(item, param.Parameter) else item.help
        if help_text:
            ask = tag("button", "?", aria_label="Help", aria_describedby="help", class_="ask")
            tip = tag("div", help_text, id="help", role="tooltip")
            parts.append(html_pane(ask + tip, css_classes=["help"]))
        kind = type(widget).__name__
        style = {"margin": 0, "stylesheets": [look("control.css")]}
        self._widgets[name], self._rows[name] = widget, pn.Row(*parts, css_classes=[kind], **style)

    def _setting_widget(self, name: str, setting: Any) -> Any:
        style, watched = {"label": setting.label, **widget_style(name)}, "value"
        if isinstance(setting, Slider):
            widget = slider_widget(name, setting)
        elif isinstance(setting, param.Boolean):
            widget = pn.widgets.Checkbox(**style)
        elif isinstance(setting, param.Integer):
            widget = pn.widgets.IntInput(**style)
        elif isinstance(setting, param.ListSelector):
            widget = pn.widgets.CheckBoxGroup(inline=True, **style)
        elif isinstance(setting, param.Selector):
            widget = pn.widgets.Select(**style)
        else:
            assert isinstance(setting, Text)
            # One character past the limit gets the page's message, and keeps the message small.
            limit = setting.max_length + 1
            widget = pn.widgets.TextAreaInput(
                placeholder=setting.placeholder, max_length=limit, rows=3, **style
            )
            widget.tags, watched = [name], "value_input"

        def changed(event: Any) -> None:
            if not self._syncing:
                stops = widget.format.args["stops"] if isinstance(setting, Slider) else None
                self._move(name, stops[min(event.new, len(stops) - 1)] if stops else event.new)

        widget.param.watch(changed, watched)
        return widget

    def _show(self, widget: Any, setting: Any, value: Any) -> None:
        if isinstance(setting, Slider):
            show_stops(widget, setting, value)
        elif isinstance(setting, param.Selector):
            widget.param.update(options=setting.get_range(), value=value)
        elif isinstance(setting, Text):
            if widget.value_input[: setting.max_length] != value:  # never over what is being typed
                widget.param.update(value=value, value_input=value)
        else:
            widget.value = value
