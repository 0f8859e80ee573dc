"""The TMFA's sampling on one take: the grid that it searches, and the alignment that results."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.palettes import Viridis256

from factorscope.corpora.speech.front_end import FRAMES_PER_SECOND
from factorscope_dashboard.plots.colours import BLUE, GREY, ORANGE, RED
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.notes import Cells, Plot, annotated
from factorscope_dashboard.plots.style import GUIDE, Key, figure, side_by_side, styled

if TYPE_CHECKING:
    from factorscope.experiments.speakers.sampling_view import SamplingView

HEIGHT = 270


def surface_plot(views: "SamplingView | Mapping[str, SamplingView]") -> Plot:
    """One take under each named model, on one scale. The first model is the background."""
    named = views if isinstance(views, Mapping) else {"The background": views}
    background, *others = named.values()
    grid, surfaces = background.grid, np.array([view.surface for view in named.values()], float)
    below = surfaces - surfaces.max()
    # The grids' corners lie far below, and would leave their peaks all of one colour.
    lowest = min(float(np.median(below)), float(1.2 * below.max(axis=(1, 2)).min()), -4.0)
    scores = [
        (view.log_likelihood - background.log_likelihood) / len(view.fixed)
        for view in named.values()
    ]
    panels, rows = [], []
    for (name, view), terms, score in zip(named.items(), below, scores, strict=True):
        share = 1 / np.exp(terms - terms.max()).sum()
        numbers = ["({:.2f}, {:.2f})".format(*view.best), f"{share:.1%}", f"{score:+.3f}"]
        *point, scored = (number.replace("-", "−") for number in numbers)
        panels.append(_grid(f"{name}: {scored}" if others else name, view, terms, lowest))
        rows.append([name, *point, tag("b", scored, " ★") if score == max(scores) else scored])

    def values() -> pd.DataFrame:
        places = pd.MultiIndex.from_product([list(named), grid, grid], names=["model", "y1", "y2"])
        columns = {"log_likelihood": surfaces.ravel(), "below_best": below.ravel()}
        columns["score"] = np.repeat(scores, len(grid) ** 2)
        return pd.DataFrame(columns, places).reset_index()

    reading = (
        "A square is one term of Eq. 21: the whole take's fit at those values of its two strongest "
        "factors. Its colour is its log-likelihood, less the best that is shown. A share is of the "
        "sum over the grid."
    )
    if others:
        reading += (
            " The score is the trial's: the log-likelihood a frame with all the factors free, less "
            "the background's. The star marks the model that fits best."
        )
    header = ["Model", "Best point", "Its share", "Score"][: 4 if others else 3]
    return annotated(
        side_by_side(panels),
        f"The likelihood on the {len(grid)} × {len(grid)} grid",
        reading,
        legend=[Key("Best point", RED, "ring"), *_scale(lowest)],
        cells=Cells(header, [row[: len(header)] for row in rows], "fits"),
        csv=values,
    )


def _scale(lowest: float) -> list[Key]:
    """In place of a colour bar, which would leave a phone no room for the grids."""
    keys = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        label = f"{round(share * lowest):,}".replace("-", "−")
        if share == 1:
            label += " or less"
        keys.append(Key(label, Viridis256[round(255 * (1 - share))], "square"))
    return keys


def _grid(name: str, view: "SamplingView", terms: Any, lowest: float) -> Plot:
    squares = styled(
        hv.Image((view.grid, view.grid, terms.T), ["y1", "y2"], "below_best"),
        cmap="viridis",
        clim=(lowest, 0),
        hover_tooltips=[("ỹ", "($x{0.0}, $y{0.0})"), ("Less the best", "@image{0.00}")],
    )
    ring = styled(
        hv.Points([view.best], ["y1", "y2"]), color=RED, size=15, fill_alpha=0, line_width=3
    )
    end = float(view.grid[-1] + (view.grid[1] - view.grid[0]) / 2)
    return figure(
        [squares, ring],
        "First factor, ỹ₁",
        "Second factor, ỹ₂",
        height=HEIGHT,
        title=name.replace("{", "{{").replace("}", "}}"),  # HoloViews formats a title
        xlim=(-end, end),
        ylim=(-end, end),
        show_grid=False,
    )


def alignment_plot(view: "SamplingView") -> Plot:
    """Each frame's Gaussian in one take: the UBM's choice, and the TMFA's sampled one."""
    seconds = np.arange(len(view.fixed)) / FRAMES_PER_SECOND
    frames = pd.DataFrame({"seconds": seconds, "ubm": view.fixed + 1, "sampled": view.sampled + 1})
    agreed, moved = frames[view.sampled == view.fixed], frames[view.sampled != view.fixed]
    tips = [("At", "@seconds{0.00} s"), ("UBM", "@ubm"), ("Sampled", "@sampled")]

    def dots(rows: pd.DataFrame, label: str, columns: list[str], **style: Any) -> Any:
        scatter = hv.Scatter(rows, "seconds", columns, label=label)
        return styled(scatter, hover_tooltips=tips, **style)

    jumps = hv.Segments(
        tuple(moved[c] for c in ("seconds", "ubm", "seconds", "sampled")), group=GUIDE
    )
    elements = [
        dots(agreed, "Both agree", ["sampled", "ubm"], color=GREY, size=4),
        styled(jumps, color=GREY, alpha=0.35),
        dots(moved, "UBM's choice", ["ubm", "sampled"], color=ORANGE, size=6, fill_alpha=0),
        dots(moved, "Sampled choice", ["sampled", "ubm"], color=BLUE, size=6),
    ]
    return annotated(
        figure(elements, "Seconds of speech", "Component", height=HEIGHT),
        "Which component explains each frame",
        "The UBM places each frame on its own. The TMFA first moves its Gaussians to the best "
        "point, so the whole take has a say.",
        html=tag(
            "p",
            tag("b", f"{len(moved):,} of {len(frames):,} frames"),
            f" ({len(moved) / len(frames):.0%}) leave the component that the UBM chose.",
        ),
        csv=lambda: frames,
    )
