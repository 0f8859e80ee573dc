"""The first paper's Fig. 1: draws from a symmetric Dirichlet over three topics."""

from functools import cache
from typing import Any

import numpy as np

from factorscope.arrays import Array
from factorscope_dashboard.plots.colours import BLUE, GREY
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.plot import FONT, Plot, Sources, new_figure

DRAWS = 400
CORNERS = np.array([[0, 0], [1, 0], [0.5, np.sqrt(3) / 2]])
_UNIFORMS = np.random.default_rng(0).random((2, DRAWS, 3))
_ANCHOR_STEP, _ANCHORS = 0.25, 17  # in log(1 + α), so up to α = 53

# While the slider is held, the browser interpolates the gamma quantiles between anchors.
_FOLLOW = f"""
const {{alpha}} = settings, anchors = sources.anchors.data
if (alpha == sources.drawn.data.alpha[0]) return
const place = Math.min(Math.log1p(alpha) / {_ANCHOR_STEP}, {_ANCHORS - 1.001})
const below = anchors[Math.floor(place)], above = anchors[Math.floor(place) + 1]
const x = [], y = []
let peaked = 0
for (let n = 0; n < below.length; n += 3) {{
  const logs = [n, n + 1, n + 2].map(
    (i) => below[i] + (place % 1) * (above[i] - below[i]) + anchors.log_uniform[i] / alpha)
  const [a, b, c] = logs.map((log) => Math.exp(log - Math.max(...logs))), sum = a + b + c
  x.push((b + c / 2) / sum)
  y.push(c / sum * Math.sqrt(3) / 2)
  peaked += 1 / sum > 0.9
}}
sources.drawn.data = {{alpha: [alpha]}}
sources.draws.data = {{x, y}}
const shown = [+alpha.toPrecision(3), `${{Math.round(100 * peaked / x.length)}}%`]
card.querySelectorAll("b").forEach((part, i) => (part.textContent = shown[i]))
"""


def _log_quantiles(alpha: float) -> Array:
    from scipy.special import gammaincinv

    return np.asarray(np.log(gammaincinv(alpha + 1, _UNIFORMS[0])))


def dirichlet_draws(alpha: float) -> Array:
    """(draws, 3). The same random numbers serve every α, so each draw glides as α moves.

    Gamma(α) is Gamma(α + 1) U^(1/α). In logarithms it does not underflow at a tiny α.
    """
    logs = _log_quantiles(alpha) + np.log(_UNIFORMS[1]) / alpha
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


@cache
def _anchors() -> dict[str, Array]:
    columns = {str(n): _log_quantiles(np.expm1(n * _ANCHOR_STEP)) for n in range(_ANCHORS)}
    columns["log_uniform"] = np.log(_UNIFORMS[1])
    return {name: column.astype(np.float32).ravel() for name, column in columns.items()}


def simplex_figure(height: int = 280) -> Any:
    """The triangle, with a topic at each corner. A mixture p lies at `p @ CORNERS`."""
    plot = new_figure("", "", height=height, match_aspect=True)
    plot.axis.visible = plot.grid.visible = False
    plot.x_range.range_padding = plot.y_range.range_padding = 0.22
    plot.patch(*CORNERS.T, fill_color=None, line_color=GREY)
    names = {"text": ["topic A", "topic B", "topic C"], "y_offset": [16, 16, -14]}
    font = {"text_font": {"value": FONT}, "text_font_size": "13px", "text_color": GREY}
    plot.text(*CORNERS.T, **names, **font, text_align="center", text_baseline="middle")
    return plot


def _draw(sources: Sources) -> Any:
    plot = simplex_figure()
    plot.scatter("x", "y", source=sources["draws"], size=7, color=BLUE, alpha=0.4, line_color=None)
    return plot


def simplex_plot(alpha: float) -> Plot:
    draws = dirichlet_draws(alpha)
    x, y = (draws @ CORNERS).T
    here = tag("b", f"{alpha:.3g}")
    peaked = tag("b", f"{np.mean(draws.max(axis=1) > 0.9):.0%}")
    return Plot(
        "The Dirichlet prior",
        f"{DRAWS} topic mixtures drawn from the prior, here with three topics. A small α piles "
        "them on the corners; a large one gathers them in the middle. To rule is to hold over 90%.",
        {"draws": {"x": x, "y": y}, "drawn": {"alpha": [alpha]}, "anchors": _anchors()},
        _draw,
        html=tag("p", "At α = ", here, ", one topic rules ", peaked, " of draws", class_="readout"),
        sheet=lambda: (["alpha", "topic_a", "topic_b", "topic_c"], ([alpha, *p] for p in draws)),
        follow=_FOLLOW,
    )
