"""What the lessons' figures have in common."""

from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource
from markupsafe import Markup

from factorscope.arrays import Array
from factorscope_dashboard.plots.colours import GREY
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.plot import FONT, new_figure

_TURN = np.linspace(0, 2 * np.pi, 73)
CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])
NOTE = {"text_font": {"value": FONT}, "text_font_size": "12px", "text_color": GREY}


def scrubbed(plot: Any, *sources: ColumnDataSource) -> Any:
    """Lift what these sources draw onto the overlay, which repaints without the rest."""
    for drawn in plot.renderers:
        if drawn.data_source in sources:
            drawn.level = "overlay"
    return plot


def plane(
    x_label: str, y_label: str, corners: ColumnDataSource, height: int = 250, **options: Any
) -> Any:
    """Axes on one scale, so that circles are round. They take in `corners`, whatever is drawn."""
    plot = new_figure(x_label, y_label, height=height, match_aspect=True, **options)
    frame = plot.scatter("x", "y", source=corners, alpha=0)
    for limits in (plot.x_range, plot.y_range):
        limits.update(renderers=[frame], range_padding=0)
    for axis in plot.axis:
        axis.ticker.desired_num_ticks = 5
    return plot


def box(points: Array) -> dict[str, Array]:
    """The `corners` of a plane that shows (N, 2) points, but for the farthest few."""
    low, high = np.quantile(points, [0.002, 0.998], axis=0)
    margin = 0.06 * np.max(high - low) or 1
    return columns(np.array([low - margin, high + margin]))


def ellipse(mean: Array, covariance: Array) -> Array:
    """(73, 2): the line one standard deviation from the mean."""
    variances, axes = np.linalg.eigh(covariance)
    outline: Array = mean + CIRCLE @ (axes * np.sqrt(variances.clip(0))) @ axes.T
    return outline


def columns(points: Array) -> dict[str, Array]:
    return {"x": points[..., 0], "y": points[..., 1]}


def fading(colour: str, strongest: int = 255) -> list[str]:
    """A palette from clear to `colour`, which suits a light ground and a dark one."""
    return [f"{colour}{opacity:02x}" for opacity in range(strongest + 1)]


def readouts(*pairs: tuple[object, object]) -> Markup:
    """A row of numbers, each over its label."""
    cells = (tag("div", tag("b", number), tag("small", label)) for number, label in pairs)
    return tag("div", *cells, class_="readouts")
