"""A HoloViews plot as Bokeh figures: rendered once, then updated in place.

Rendering takes a tenth of a second, and loses the zoom and the selection. So it is done again only
when the plot's structure changes: its elements, their dimensions or their options.
"""

from typing import Any

import holoviews as hv
import numpy as np
from bokeh.events import DoubleTap
from bokeh.models import (
    BoxSelectTool,
    BoxZoomTool,
    ColumnDataSource,
    CustomJS,
    DataRange1d,
    FactorRange,
    HoverTool,
    ResetTool,
    TapTool,
)
from holoviews.core.util import dimension_sanitizer

from factorscope_dashboard.plots.notes import Plot
from factorscope_dashboard.plots.style import EXTENT, GUIDE, axis_options, options_of, panels
from factorscope_dashboard.ui.compare import same

FONT = '-apple-system, BlinkMacSystemFont, "Segoe UI", Roboto, Helvetica, Arial, sans-serif'
_DATA_DRIVEN_STYLES = ("color", "fill_color", "line_color", "marker", "size", "alpha", "line_width")
_TOOLBAR = ":host { background: none !important; pointer-events: none } * { pointer-events: auto }"
# Bokeh never clears its first column of pixels, where an earlier layout leaves specks.
_CANVAS = ".bk-Canvas { clip-path: inset(-100vh -100vw -100vh 1px) }"
_SIDES = ("left", "bottom", "right", "top")


class Drawing:
    """With `bare`, the card around it shows the title and the legend."""

    def __init__(self, plot: Plot, *, bare: bool = True) -> None:
        self.figures: list[Any] = []
        self.sources: dict[str, ColumnDataSource] = {}  # by the elements' group
        self._structure = _structure(plot)
        self._columns = [_columns(element) for element in _elements(plot)]
        self._drawn: list[ColumnDataSource | None] = []  # the source of each element
        for panel in panels(plot):
            self._render(panel, bare, titled=panel is not plot)
        if isinstance(plot, hv.Layout) and plot.shape[1] == 1:
            _stack(self.figures)

    def update(self, plot: Plot) -> bool:
        """Show `plot` in these figures, if only its data differs."""
        if _structure(plot) != self._structure:
            return False
        columns = [_columns(element) for element in _elements(plot)]
        changes: dict[ColumnDataSource, dict[str, Any]] = {}
        for source, old, new in zip(self._drawn, self._columns, columns, strict=True):
            changed = {name: column for name, column in new.items() if not same(old[name], column)}
            if not changed:
                continue
            # HoloViews derives some columns, and makes a scalar of a style that does not vary.
            if source is None or _derived_columns(source, columns, self._drawn):
                return False
            if any(name in _DATA_DRIVEN_STYLES and name not in source.data for name in changed):
                return False
            changes.setdefault(source, {}).update(changed)
        for source, changed in changes.items():
            changed = {name: column for name, column in changed.items() if name in source.data}
            if changed.keys() == source.data.keys():
                source.data = changed
            elif changed:
                source.data.update(changed)
        self._columns = columns
        return True

    def _render(self, panel: Plot, bare: bool, *, titled: bool) -> None:
        rendered = hv.renderer("bokeh").instance(webgl=False).get_plot(panel)
        figure, extents = rendered.state, []
        layers = [part for part in rendered.traverse() if not part.subplots]
        renderers = [layer.handles.get("glyph_renderer") for layer in layers]
        elements = _elements(panel)
        if len(renderers) != len(elements):
            renderers = [None] * len(elements)
        for element, renderer in zip(elements, renderers, strict=True):
            if renderer and element.group not in (GUIDE, type(element).__name__):
                self._share_source(element.group, renderer)
            reusable = renderer and not _colours_follow_data(element)
            self._drawn.append(renderer.data_source if reusable else None)
            if element.group.startswith(EXTENT):
                extents.append(renderer)
        options = axis_options(panel)
        _follow_data(figure, options, extents)
        _restyle(figure, options)
        if not titled:
            figure.title.visible = False
        for legend in figure.legend:
            legend.visible = not bare
        self.figures.append(figure)

    def _share_source(self, group: str, renderer: Any) -> None:
        source = self.sources.setdefault(group, renderer.data_source)
        if source is not renderer.data_source:
            source.data.update(renderer.data_source.data)
            renderer.data_source = source
        source.update(name=group, syncable=False)  # the browser's frames stay in the browser


def _elements(plot: Plot) -> list[Any]:
    return [element for panel in panels(plot) for element in panel.traverse(specs=[hv.Element])]


def _structure(plot: Plot) -> list[Any]:
    return [
        (type(part), part.group, [d.name for d in part.dimensions()], repr(options_of(part)))
        for part in (plot.traverse() if panels(plot) else [])
    ]


def _colours_follow_data(element: Any) -> bool:
    """Without `clim`, HoloViews fixes a colour map's limits at the first data."""
    options = options_of(element)
    return "clim" not in options and ("cmap" in options or isinstance(element, hv.Image))


def _columns(element: Any) -> dict[str, Any]:
    """An element's data, under the names that HoloViews gives the columns of its source."""
    if isinstance(element, hv.Image):
        left, bottom, right, top = element.bounds.lbrt()
        place = {"x": [left], "y": [bottom], "dw": [right - left], "dh": [top - bottom]}
        return {"image": [element.dimension_values(2, flat=False)], **place}
    values = {d.name: np.asarray(element.dimension_values(d)) for d in element.dimensions()}
    columns: dict[str, Any] = {dimension_sanitizer(name): data for name, data in values.items()}
    if isinstance(element, hv.Rectangles):
        columns |= dict(zip(_SIDES, values.values(), strict=False))
    elif isinstance(element, hv.Area):
        x, edge, *others = values.values()
        base = others[0] if others else np.zeros(len(x))
        columns |= {"x": np.r_[x, x[::-1]], "y": np.r_[base, edge[::-1]]}
    elif isinstance(element, hv.Polygons):
        values = {d.name: element.dimension_values(d, expanded=False) for d in element.vdims}
        xs, ys = (list(element.dimension_values(axis, expanded=False)) for axis in (0, 1))
        columns = {"xs": xs, "ys": ys, **values}
    options = options_of(element)
    for style in _DATA_DRIVEN_STYLES:
        if isinstance(name := options.get(style), str) and name in values:
            columns[style] = values[name]
    return columns


def _derived_columns(source: Any, columns: list[dict[str, Any]], drawn: list[Any]) -> set[str]:
    """The source's columns that none of its elements gives."""
    given = {name for own, one in zip(columns, drawn, strict=True) if one is source for name in own}
    return set(source.data) - given


def _follow_data(figure: Any, options: dict[str, Any], extents: list[Any]) -> None:
    """HoloViews fixes the ranges at the first data. These follow it until the user zooms."""
    for axis in "xy":
        low, high = options.get(f"{axis}lim", (None, None))
        categorical = isinstance(getattr(figure, f"{axis}_range"), FactorRange)
        if categorical or None not in (low, high):
            continue
        limits = DataRange1d(flipped=options.get(f"invert_{axis}axis", False), syncable=False)
        limits.update(**{k: v for k, v in (("start", low), ("end", high)) if v is not None})
        if isinstance(padding := options.get("padding"), int | float):
            limits.range_padding = padding
        if extents:
            limits.update(renderers=extents, range_padding=0)
        figure.update(**{f"{axis}_range": limits})


def _stack(figures: list[Any]) -> None:
    """A layout of one column: the figures lie above each other, on one x axis."""
    for figure in figures:
        figure.update(x_range=figures[0].x_range, min_border_left=58, css_classes=["stacked"])


def _restyle(figure: Any, options: dict[str, Any]) -> None:
    """Fill the card's width. The colours come from look/tokens.css, for light and dark."""
    kept = [t for t in figure.tools if isinstance(t, HoverTool | TapTool | BoxSelectTool)]
    equal_scales = bool(options.get("data_aspect"))
    selects = [tool for tool in kept if isinstance(tool, BoxSelectTool)]
    drag = selects[0] if selects else BoxZoomTool(match_aspect=equal_scales)
    for tool in {*kept, drag}:
        tool.visible = False
        if isinstance(tool, HoverTool):
            tool.limit = 1
    reset = ResetTool(description="Undo the zoom and the selection")
    figure.toolbar.update(
        tools=[*dict.fromkeys([*kept, drag]), reset],
        active_drag=drag,
        active_scroll=None,
        logo=None,
        stylesheets=[_TOOLBAR],
    )
    figure.js_on_event(DoubleTap, CustomJS(code="cb_obj.origin.reset.emit()"))
    height = options.get("height") or options.get("frame_height") or 280
    figure.update(
        sizing_mode="stretch_width",
        width=None,
        height=height,
        frame_width=None,
        frame_height=None,
        aspect_ratio=None,
        match_aspect=equal_scales,
        css_variables={"--height": f"{height}px"},
        toolbar_location="above",
        toolbar_inner=True,
        background_fill_color=None,
        border_fill_color=None,
        outline_line_color=None,
        stylesheets=[_CANVAS],
        min_border_right=14,
        min_border_top=8,
        margin=0,
        syncable=False,
    )
    if options.get("toolbar", "above") is None:  # there is nothing to zoom into
        figure.toolbar.active_drag = figure.toolbar_location = None
    if equal_scales and options.get("yaxis", True):
        figure.min_border_left = 60  # for ticks that are known only after the layout
    figure.title.update(text_font=FONT, text_font_size="9.75pt")  # "13px" yields to a theme
    figure.grid.visible = options.get("show_grid", False)
    for axis in figure.axis:
        axis.update(
            axis_label_text_font=FONT,
            axis_label_text_font_size="13px",
            axis_label_text_font_style="normal",
            major_label_text_font=FONT,
            major_label_text_font_size="12px",
            major_tick_in=0,
            major_tick_out=4,
            minor_tick_line_color=None,
        )
