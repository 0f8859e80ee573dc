"""What the lessons' figures have in common."""

from typing import Any

import holoviews as hv
import numpy as np
from markupsafe import Markup
from numpy.typing import ArrayLike

from factorscope.arrays import Array
from factorscope_dashboard.plots.colours import GREY
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.notes import Plot, annotated, notes_of
from factorscope_dashboard.plots.style import EXTENT, GUIDE, figure, styled

_TURN = np.linspace(0, 2 * np.pi, 73)
CIRCLE = np.column_stack([np.cos(_TURN), np.sin(_TURN)])
SIDES = ["left", "bottom", "right", "top"]
NOTE = {"text_font_size": "12px", "text_color": GREY}
DOTTED = {"color": GREY, "line_dash": "dotted", "line_width": 1}


def extent(corners: dict[str, Array], name: str = "") -> Any:
    """Unseen points that the axes take in, whatever else is drawn."""
    return styled(hv.Points(corners, group=EXTENT + name), alpha=0)


def plane(elements: list[Any], x_label: str, y_label: str, height: int, **options: Any) -> Plot:
    """Axes on one scale, so that circles are round."""
    options = {"xticks": 4, "yticks": 4, **options}
    return figure(elements, x_label, y_label, height=height, equal_scales=True, **options)


def box(points: Array) -> dict[str, Array]:
    """The corners of a plane that shows (N, 2) points, but for the farthest few."""
    low, high = np.quantile(points, [0.002, 0.998], axis=0)
    margin = 0.06 * np.max(high - low) or 1
    return columns(np.array([low - margin, high + margin]))


def bars(centres: Array, heights: ArrayLike, width: float) -> dict[str, Array]:
    """The SIDES of upright bars. `heights` may have a row for each frame."""
    sides = np.broadcast_arrays(centres - width / 2, 0.0, centres + width / 2, heights)
    return dict(zip(SIDES, map(np.array, sides), strict=True))


def level(y: float, x: float, words: str, align: str) -> list[Any]:
    """A dotted line across a figure, named above it at `x`."""
    name = hv.Labels([(x, y, words)], group=GUIDE)
    return [
        styled(hv.HLines([y], group=GUIDE), **DOTTED),
        styled(name, text_align=align, text_baseline="bottom", **NOTE),
    ]


def ellipse(mean: Array, covariance: Array) -> Array:
    """(73, 2): the line one standard deviation from the mean."""
    variances, axes = np.linalg.eigh(covariance)
    outline: Array = mean + CIRCLE @ (axes * np.sqrt(variances.clip(0))) @ axes.T
    return outline


def columns(points: Array) -> dict[str, Array]:
    return {"x": points[..., 0], "y": points[..., 1]}


def segments(starts: Array, ends: Array) -> dict[str, Array]:
    return {"x0": starts[..., 0], "y0": starts[..., 1], "x1": ends[..., 0], "y1": ends[..., 1]}


def fading(colour: str) -> list[str]:
    """A palette from clear to `colour`, which suits a light ground and a dark one."""
    return [f"{colour}{opacity:02x}" for opacity in range(256)]


def readouts(*pairs: tuple[object, object]) -> Markup:
    """A row of numbers, each over its label."""
    cells = (tag("div", tag("b", number), tag("small", label)) for number, label in pairs)
    return tag("div", *cells, class_="readouts")


def reworded(plot: Plot, title: str, reading: str) -> Plot:
    """Another page's plot, with a lesson's words."""
    return annotated(plot, **{**vars(notes_of(plot)), "title": title, "reading": reading})
