"""A figure on a sheet. HoloViews draws each element, with its options passed to it directly:
its store of options is global, and a page may be writing there from another thread."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from holoviews.plotting.mpl import MPLRenderer
from matplotlib.ticker import LogLocator

from factorscope_dashboard.plots.colours import PALETTE
from factorscope_dashboard.plots.printing import options
from factorscope_dashboard.plots.printing.paper import finish, new_sheet, wrap
from factorscope_dashboard.plots.style import EXTENT, Key, axis_options, options_of, panels

# Ticks are made anew at each drawing, which after `hv.render` is under a user's own settings.
_TICKS: dict[str, Any] = {"labelsize": 6, "length": 2, "pad": 2, "width": 0.5}


def draw_figure(plot: Any, width: float, title: str, keys: Sequence[Key], foot: str) -> Any:
    """Gives a HoloViews plot whose `state` is the sheet, `width` inches wide."""
    parts = panels(plot)
    settings = [axis_options(panel) | options.own_options(panel) for panel in parts]
    square = all(one.get("data_aspect") for one in settings)
    columns = min(len(parts), max(1, int(width / (1.5 if square else 2.8))))
    rows = math.ceil(len(parts) / columns)
    panel_width = width / columns
    if square and columns > 1:
        height = 1.08 * panel_width
    else:
        pixels = max(one.get("height") or one.get("frame_height") or 280 for one in settings)
        height = 0.25 + pixels * options.POINTS_PER_PIXEL / 72

    sheet, keys = new_sheet(), list(keys)
    used = {key.colour for key in keys}
    spare = chain(["black"], (colour for colour in PALETTE if colour not in used), repeat("black"))
    sheet.set_layout_engine("constrained")  # before any colour bar
    grid = sheet.add_gridspec(rows, columns)
    placed = [(sheet.add_subplot(grid[n]), panel, settings[n]) for n, panel in enumerate(parts)]
    drawn = [_draw_panel(*one, spare, keys) for one in placed]
    for axes, panel, own in placed:  # afterwards, since `hv.HLines` relabels the first axes
        _set_axes(axes, panel, own)
        if columns > 1 and axes.get_adjustable() == "datalim":
            axes.set_box_aspect(1)
        if panel is not plot:
            wrap(axes.set_title(own.get("title", "").format(label="", group="")), panel_width - 0.4)
    bottom, share = finish(sheet, (width, rows * height), title, keys, foot)
    sheet.set_layout_engine("constrained", rect=(0, bottom, 1, share))
    sheet.draw_without_rendering()
    sheet.set_layout_engine("none")
    return drawn[0]


def _draw_panel(
    axes: Any, panel: Any, settings: dict[str, Any], spare: Iterator[str], keys: list[Key]
) -> Any:
    """A labelled element without a colour takes a `spare` one, and joins the `keys`."""
    renderer = MPLRenderer.instance()
    drawn: list[Any] = []
    elements = panel.traverse(specs=[hv.Element])
    for element in [one for one in elements if len(one)] or [hv.Curve([])]:
        bokeh, own = options_of(element), options.own_options(element)
        colour = own.get("color", "black")
        if element.label and not any(name.endswith("color") for name in bokeh):
            colour = own.get("color") or next(spare)
            dots = isinstance(element, hv.Scatter | hv.Points)
            keys.append(Key(element.label, colour, "circle" if dots else "line"))
        for part, marker in _by_marker(element, bokeh.get("marker", "circle")):
            kind = renderer.plotting_class(part)
            kind = kind.get_plot_class(part) if hasattr(kind, "get_plot_class") else kind
            style = options.style_options(element, colour) | marker | own
            given = options.plot_options(settings | bokeh) | own
            given |= {"show_legend": False, "show_title": False, "show_values": False}
            given |= {"aspect": None, "colorbar": False}
            drawn.append(
                renderer.get_plot(
                    part,
                    fig=axes.figure,
                    axis=axes,
                    zorder=len(drawn),  # the first alone sets up the axes
                    style=hv.Options(**{k: v for k, v in style.items() if k in kind.style_opts}),
                    **{name: value for name, value in given.items() if name in kind.param},
                )
            )
        if (bokeh | own).get("colorbar"):
            label = bokeh.get("clabel", element.dimensions()[-1].pprint_label)
            scale = axes.figure.colorbar(drawn[-1].handles["artist"], ax=axes, label=label)
            scale.ax.tick_params(**_TICKS)
    return drawn[0]


def _by_marker(element: Any, marker: Any) -> Iterator[tuple[Any, dict[str, str]]]:
    """matplotlib draws one shape at a time."""
    if not isinstance(element, hv.Scatter | hv.Points):
        yield element, {}
    elif isinstance(marker, str) and marker not in element.dimensions():
        yield element, {"marker": options.MARKERS.get(marker, "o")}
    else:
        shapes = hv.dim(marker).apply(element)
        for shape in pd.unique(shapes):
            part = element.iloc[np.flatnonzero(shapes == shape)]
            yield part, {"marker": options.MARKERS.get(shape, "o")}


def _set_axes(axes: Any, panel: Any, settings: dict[str, Any]) -> None:
    """The limits follow all the elements, as on a page."""
    elements = panel.traverse(specs=[hv.Element])
    extents = [one for one in elements if one.group.startswith(EXTENT) and len(one)]
    padding = settings.get("padding")
    axes.margins(padding / 2 if isinstance(padding, int | float) else 0.05)
    axes.autoscale()
    for number, name in enumerate("yx" if settings.get("invert_axes") else "xy"):
        axis, given = getattr(axes, f"{name}axis"), "xy"[number]
        ends = sorted(axis.get_view_interval())
        if extents:
            values = np.concatenate([one.dimension_values(number) for one in extents])
            ends = [np.nanmin(values), np.nanmax(values)]
        limits = zip(settings.get(f"{given}lim", (None, None)), ends, strict=True)
        low, high = (end if pd.isna(limit) else limit for limit, end in limits)
        if low != high and (extents or f"{given}lim" in settings):
            axes.set(**{f"{name}lim": (low, high)})
        axis.set_inverted(settings.get(f"invert_{name}axis", False))
        usual = getattr(elements[0].get_dimension(number), "pprint_label", "")
        axis.set_label_text(settings.get(f"{given}label", usual))
        axis.set_zorder(-1)  # the grid goes under the first element
        if axis.get_scale() == "log":
            ticks = axis.get_majorticklocs()
            few_ticks = ((low <= ticks) & (ticks <= high)).sum() < 3
            if few_ticks:
                axis.set_major_locator(LogLocator(subs=(1, 2, 5)))
            if few_ticks or not isinstance(settings.get(f"{name}ticks"), list):
                axis.set_major_formatter("{x:g}")  # the default writes mathtext, which is off
    axes.minorticks_off()
    axes.tick_params(**_TICKS)
    axes.grid(settings.get("show_grid", False))
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_aspect("auto")
    if ratio := settings.get("data_aspect"):
        axes.set_aspect(ratio, "datalim" if axes.get_autoscale_on() else "box")
