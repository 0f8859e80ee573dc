"""The TMFA's sampling on one take: the grid that it searches, and the alignment that results."""

from typing import TYPE_CHECKING

import numpy as np
from bokeh.models import LinearColorMapper
from bokeh.palettes import Viridis256

from factorscope.corpora.speech.front_end import FRAMES_PER_SECOND
from factorscope_dashboard.plots.colours import BLUE, GREY, ORANGE, RED
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.plot import FONT, Key, Plot, Sources, add_hover, new_figure

if TYPE_CHECKING:
    from factorscope.experiments.speakers.sampling_view import SamplingView

HEIGHT = 300


def surface_plot(view: "SamplingView") -> Plot:
    first, second = np.meshgrid(view.grid, view.grid, indexing="ij")
    terms = view.surface.ravel().astype(float)
    best = terms.max()
    share = 1 / np.exp(terms - best).sum()
    return Plot(
        f"The likelihood on the {len(view.grid)} × {len(view.grid)} grid",
        "A square is one term of Eq. 21: the whole take's fit at those values of its two strongest "
        "factors. Its colour is its log-likelihood, less the best.",
        {
            "surface": {
                "y1": first.ravel(),
                "y2": second.ravel(),
                "log_likelihood": terms,
                "below_best": terms - best,
            },
            "best": {"y1": [view.best[0]], "y2": [view.best[1]]},
        },
        _draw_surface,
        (float(view.grid[1] - view.grid[0]),),
        legend=[Key("Best point", RED, "ring")],
        html=tag(
            "p",
            "The best point, ({:.2f}, {:.2f}), holds ".format(*view.best).replace("-", "−"),
            tag("b", f"{share:.1%}"),
            " of the sum over the grid.",
        ),
    )


def _draw_surface(sources: Sources, step: float) -> object:
    plot = new_figure("First factor, ỹ₁", "Second factor, ỹ₂", height=HEIGHT)
    plot.x_range.range_padding = plot.y_range.range_padding = 0
    plot.grid.visible = False
    shades = LinearColorMapper(palette=Viridis256, high=0)
    colour = {"field": "below_best", "transform": shades}
    squares = plot.rect("y1", "y2", step, step, source=sources["surface"], color=colour)
    shades.domain = [(squares, "below_best")]
    ring = {"size": 15, "fill_color": None, "line_color": RED, "line_width": 3}
    plot.scatter("y1", "y2", source=sources["best"], **ring)
    bar = squares.construct_color_bar(
        width=10,
        background_fill_color=None,
        major_tick_line_color=None,
        major_label_text_font=FONT,
        major_label_text_font_size="12px",
        major_label_text_color=GREY,
    )
    plot.add_layout(bar, "right")
    tips = [("ỹ", "(@y1{0.00}, @y2{0.00})"), ("Less the best", "@below_best{0.00}")]
    add_hover(plot, [squares], tips)
    return plot


def alignment_plot(view: "SamplingView") -> Plot:
    moved = view.sampled != view.fixed
    frames = {
        "seconds": np.arange(len(moved)) / FRAMES_PER_SECOND,
        "ubm": view.fixed + 1,
        "sampled": view.sampled + 1,
    }
    return Plot(
        "Which component explains each frame",
        "The UBM places each frame on its own. The TMFA first moves its Gaussians to the best "
        "point, so the whole take has a say.",
        {"frames": frames, "moved": {name: column[moved] for name, column in frames.items()}},
        _draw_alignment,
        legend=[
            Key("Both agree", GREY, "circle"),
            Key("UBM's choice", ORANGE, "ring"),
            Key("Sampled choice", BLUE, "circle"),
        ],
        html=tag(
            "p",
            tag("b", f"{moved.sum():,} of {len(moved):,} frames"),
            f" ({moved.mean():.0%}) leave the component that the UBM chose.",
        ),
    )


def _draw_alignment(sources: Sources) -> object:
    plot = new_figure("Seconds of speech", "Component", height=HEIGHT)
    plot.yaxis.ticker.min_interval = 1
    moved = sources["moved"]
    plot.segment("seconds", "ubm", "seconds", "sampled", source=moved, color=GREY, alpha=0.35)
    dots = plot.scatter("seconds", "sampled", source=sources["frames"], size=4, color=GREY)
    plot.scatter(
        "seconds", "ubm", source=moved, size=6, fill_color=None, line_color=ORANGE, line_width=1.5
    )
    plot.scatter("seconds", "sampled", source=moved, size=6, color=BLUE)
    add_hover(plot, [dots], [("At", "@seconds{0.00} s"), ("UBM", "@ubm"), ("Sampled", "@sampled")])
    return plot
