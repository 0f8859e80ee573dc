"""The first paper's Fig. 1: draws from a Dirichlet over three topics."""

from functools import lru_cache
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from markupsafe import Markup

from factorscope.arrays import Array
from factorscope_dashboard.plots.colours import BLUE, GREY
from factorscope_dashboard.plots.frames import Frames
from factorscope_dashboard.plots.markup import readout
from factorscope_dashboard.plots.notes import Plot, annotated
from factorscope_dashboard.plots.style import EXTENT, GUIDE, figure, styled

DRAWS = 400
CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])
_UNIFORMS = np.random.default_rng(0).random((2, DRAWS, 3))
_HERE = Markup("At α = <b>{:.3g}</b>, one topic holds over 90% in <b>{:.0%}</b> of draws")


@lru_cache(maxsize=1024)
def dirichlet_draws(alpha: float | tuple[float, ...]) -> Array:
    """(draws, 3), at one α or three. The same random numbers serve all, so a draw moves smoothly.

    Gamma(α) is Gamma(α + 1) U^(1/α). In logarithms it does not underflow at a tiny α.
    """
    from scipy.special import gammaincinv

    logs = np.log(gammaincinv(np.add(alpha, 1), _UNIFORMS[0])) + np.log(_UNIFORMS[1]) / alpha
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def simplex_figure(elements: list[Any], height: int = 280) -> Plot:
    """`elements` on the triangle, with a topic at each corner. A mixture p lies at p @ CORNERS."""
    margins = hv.Points([(-0.13, -0.13), (1.13, 1)], group=EXTENT)
    border = hv.Curve(CORNERS[[0, 1, 2, 0]], group=GUIDE)
    places = CORNERS + np.array([[0.08, -0.07], [-0.08, -0.07], [0, 0.07]])
    names = hv.Labels({("x", "y"): places, "Label": ["topic A", "topic B", "topic C"]}, group=GUIDE)
    guides = [
        styled(margins, alpha=0),
        styled(border, color=GREY, line_width=1),
        styled(names, text_color=GREY, text_font_size="13px"),
    ]
    bare = {"xaxis": None, "yaxis": None, "show_grid": False}
    return figure([*guides, *elements], "", "", height=height, equal_scales=True, **bare)


def simplex_plot(alpha: float, stops: tuple[float, ...] = (), height: int = 280) -> Plot:
    """With `stops`, it follows a slider over them."""
    alphas = np.union1d(stops, [alpha])
    draws = np.array([dirichlet_draws(one) for one in alphas.tolist()])
    x, y = np.moveaxis(draws @ CORNERS, 2, 0)
    peaked = (draws.max(axis=2) > 0.9).mean(axis=1)
    here = list(map(_HERE.format, alphas.tolist(), peaked.tolist()))
    frames = Frames("alpha", alphas, {"Draws": {"x": x, "y": y}}, {"here": here}, log=True)
    dots = hv.Points(frames.at(alpha, "Draws"), group="Draws")
    topics = ["topic_a", "topic_b", "topic_c"]
    return annotated(
        simplex_figure([styled(dots, color=BLUE, size=7, alpha=0.4, line_width=0)], height),
        "The Dirichlet prior",
        f"{DRAWS} topic mixtures drawn from the prior, here with three topics. A small α puts "
        "them in the corners; a large one gathers them in the middle.",
        source="The prior alone: no corpus",
        html=readout(frames.caption(alpha, "here")),
        csv=lambda: pd.DataFrame(dirichlet_draws(alpha), columns=topics).assign(alpha=alpha),
        frames=[frames],
    )
