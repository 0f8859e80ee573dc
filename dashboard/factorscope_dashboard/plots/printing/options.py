"""Bokeh's options in matplotlib's words: the one place where style is translated."""

from typing import Any

import holoviews as hv
from matplotlib.colors import is_color_like, to_rgba

from factorscope_dashboard.plots.style import options_of

POINTS_PER_PIXEL = 0.5  # a card of 450 pixels becomes a column of 80 mm
MARKERS = {"circle": "o", "triangle": "^", "square": "s", "diamond": "d", "plus": "P", "star": "*"}
MARKERS |= {"inverted_triangle": "v", "cross": "+", "x": "x", "dot": ".", "dash": "_", "hex": "H"}
_DASHES = {"solid": "-", "dashed": "--", "dotted": ":", "dotdash": "-.", "dashdot": "-."}
_BASELINES = {"middle": "center", "alphabetic": "baseline"}
_FILLED = (hv.Area, hv.Spread, hv.Bars, hv.Histogram, hv.Rectangles, hv.Polygons, hv.Distribution)
_FILLED += (hv.HSpan, hv.VSpan, hv.HSpans, hv.VSpans)  # type: ignore[assignment]
# Plot options that mean the same to both backends.
_SHARED = """logx logy logz xaxis yaxis xticks yticks xrotation yrotation xformatter yformatter
    invert_axes invert_xaxis invert_yaxis bgcolor interpolation stacked xoffset yoffset
    clim cnorm color_levels symmetric clipping_colors"""


def own_options(plot: Any) -> dict[str, Any]:
    """Those that a user set for matplotlib itself. They win."""
    return dict(plot.opts.get(backend="matplotlib", defaults=False).kwargs)


def plot_options(options: dict[str, Any]) -> dict[str, Any]:
    """Bokeh's own tickers and formatters cannot be translated."""
    shared = {name: options[name] for name in _SHARED.split() if name in options}
    return {name: v for name, v in shared.items() if not type(v).__module__.startswith("bokeh")}


def style_options(element: Any, colour: str) -> dict[str, Any]:
    """`colour` is for an element that has none. An option may name one of its dimensions."""
    options = {
        name: hv.dim(value) if isinstance(value, str) and value in element.dimensions() else value
        for name, value in options_of(element).items()
    }

    def paint(part: str) -> tuple[Any, Any]:
        shade = options.get(f"{part}_color", options.get("color", colour))
        return shade, options.get(f"{part}_alpha", options.get("alpha", 1))

    style: dict[str, Any] = {name: options[name] for name in ("cmap", "visible") if name in options}
    if isinstance(element, hv.Labels | hv.Text):
        return style | _text(options, *paint("text"))
    if isinstance(element, hv.Raster | hv.QuadMesh | hv.HeatMap):
        return style | {"alpha": options.get("alpha")}
    dots, dash = isinstance(element, hv.Scatter | hv.Points), options.get("line_dash", "solid")
    filled = dots or isinstance(element, _FILLED)
    style["linewidth"] = POINTS_PER_PIXEL * options.get("line_width", 1 if filled else 2)
    style["linestyle"] = _DASHES.get(dash, "--") if isinstance(dash, str) else "--"
    if not filled:
        shade, alpha = paint("line")
        colour_option = "edgecolor" if type(element) is hv.ErrorBars else "color"
        return style | {colour_option: shade, "alpha": alpha}
    face, edge = ("facecolors", "edgecolors") if dots else ("facecolor", "edgecolor")
    if dots:
        style["s"] = (POINTS_PER_PIXEL * options.get("size", 6)) ** 2
    (fill, fill_alpha), (line, line_alpha) = paint("fill"), paint("line")
    if isinstance(fill, hv.dim) or isinstance(fill_alpha, hv.dim):
        outline = _rgba(line, line_alpha) if options.get("line_color") else "none"
        # An alpha of 1 would make a colour map's clear shades solid.
        faded = {"alpha": fill_alpha} if {"alpha", "fill_alpha"} & options.keys() else {}
        return style | faded | {"color": fill, edge: outline}
    return style | {face: _rgba(fill, fill_alpha), edge: _rgba(line, line_alpha)}


def _rgba(colour: Any, alpha: Any) -> Any:
    if not is_color_like(colour) or isinstance(alpha, hv.dim):
        return colour if isinstance(colour, hv.dim) else "none"
    return to_rgba(colour, alpha * to_rgba(colour)[3])


def _text(options: dict[str, Any], colour: Any, alpha: Any) -> dict[str, Any]:
    size, baseline = str(options.get("text_font_size", "13px")), options.get("text_baseline")
    pixels = float(size[:-2]) * {"px": 1, "pt": 4 / 3, "em": 13}[size[-2:]]
    return {
        "color": colour,
        "alpha": alpha,
        "size": POINTS_PER_PIXEL * pixels,
        "weight": "bold" if options.get("text_font_style") == "bold" else "normal",
        "horizontalalignment": options.get("text_align", "center"),
        "verticalalignment": _BASELINES.get(baseline, baseline) if baseline else "center",
        "rotation": options.get("angle", 0),
    }
