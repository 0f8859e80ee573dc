"""Axes and legends, the same for every figure.

Style is given once, as HoloViews options for Bokeh. An element's `group` names it, for frames and
for updates in place; elements of one group in several panels share their data and selection.
Give an element a dict of columns: a tuple goes through pandas, which takes seven times as long.
"""

from typing import Any, NamedTuple

import holoviews as hv
import holoviews.plotting.bokeh  # registers the options

GUIDE = "Guide"  # the group of a diagonal, a border or another mark that is not data
EXTENT = "Extent"  # the prefix of a group whose invisible points set a figure's axis ranges


class Key(NamedTuple):
    """An entry of a legend."""

    label: str
    colour: str
    mark: str = "line"  # or "dashed", "band", "ring", "star", or one of colours.MARKERS


def styled(element: Any, **options: Any) -> Any:
    return element.opts(backend="bokeh", **options)


def figure(
    elements: list[Any],
    x_label: str,
    y_label: str,
    *,
    height: int = 280,
    equal_scales: bool = False,
    **options: Any,
) -> Any:
    """An overlay that fills the width. `options` are further axis options, such as `xlim`."""
    size = {"responsive": True, "height": height}
    if equal_scales:
        size = {"data_aspect": 1, "frame_height": height}
    # On an element, the options outlive `plot * other`, which makes a new overlay.
    styled(elements[0], xlabel=x_label, ylabel=y_label, **{"show_grid": True, **size, **options})
    return hv.Overlay(elements)


def side_by_side(figures: list[Any]) -> Any:
    """Panels with ranges of their own. A page wraps them to its width."""
    return styled(hv.Layout(figures), shared_axes=False, shared_datasource=True)


def panels(plot: Any) -> list[Any]:
    """The figures of a plot, each with axes of its own. A table has none."""
    if isinstance(plot, hv.Layout | hv.NdLayout):
        return [panel for part in plot for panel in panels(part)]
    return [plot] if isinstance(plot, hv.core.Dimensioned) and type(plot) is not hv.Table else []


def options_of(plot: Any) -> dict[str, Any]:
    """Those that were set on it, without HoloViews' defaults."""
    return dict(plot.opts.get(backend="bokeh", defaults=False).kwargs)


def axis_options(panel: Any) -> dict[str, Any]:
    """A panel's own options, over those of its first element."""
    return options_of(panel.traverse(specs=[hv.Element])[0]) | options_of(panel)


def legend_of(plot: Any) -> list[Key]:
    """An entry for each label among a plot's elements."""
    keys: dict[str, Key] = {}
    for panel in panels(plot):
        for element in panel.traverse(specs=[hv.Element]):
            options = options_of(element)
            colour = options.get("color") or options.get("fill_color") or options.get("line_color")
            if element.label and colour and options.get("show_legend", True):
                keys.setdefault(element.label, Key(element.label, colour, _mark(element, options)))
    return list(keys.values())


def _mark(element: Any, options: dict[str, Any]) -> str:
    if isinstance(element, hv.Scatter | hv.Points):
        return "ring" if options.get("fill_alpha") == 0 else str(options.get("marker", "circle"))
    if isinstance(element, hv.Area | hv.HSpans | hv.VSpans | hv.Polygons):
        return "band"
    if isinstance(element, hv.Rectangles | hv.Bars | hv.Histogram):
        return "square"
    return "line" if options.get("line_dash", "solid") == "solid" else "dashed"
