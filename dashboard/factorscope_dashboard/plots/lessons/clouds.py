"""The EFR lesson: the cloud on its way from (a) to (d), and what each step changes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from bokeh.models import Range1d

from factorscope.experiments.lessons.clouds import STEPS, EfrStudy, Outcome
from factorscope.scoring.accuracy import wilson_interval
from factorscope_dashboard.plots.colours import GREY, OLIVE, PALETTE, PINK, PURPLE, SKY, theme_style
from factorscope_dashboard.plots.efr_stages import STAGES, theme_legend
from factorscope_dashboard.plots.lessons.drawing import (
    CIRCLE,
    box,
    columns,
    ellipse,
    plane,
    readouts,
    scrubbed,
)
from factorscope_dashboard.plots.lessons.film import Film
from factorscope_dashboard.plots.markup import html_table, percent, setter, tag
from factorscope_dashboard.plots.plot import (
    Key,
    Plot,
    Sources,
    add_hover,
    new_figure,
    percent_axis,
)

MOST_POINTS = 1200
_BINS = 40
_TOY = (
    "(a) As given. The cloud is off centre and stretched, so one direction rules every distance.",
    "(b) Centred, and turned until its long axis lies along the first coordinate. No distance has"
    " changed yet.",
    "(c) Each axis is divided by its own spread. The ellipse becomes the unit circle: all"
    " directions count alike.",
    "(d) Each point slides along its ray onto the unit circle. Only its direction is left.",
)
_PROJECTED = (
    "(a) As given. You see a shadow: coordinates 1 and 2 of {size}.",
    "(b) Centred and turned. The shadow now falls on the two widest of the {size} directions.",
    "(c) Each direction is divided by its own spread, so the ellipse becomes the unit circle.",
    "(d) All lie on a sphere in {size} dimensions. Its shadow fills the disc, mostly near the"
    " centre: the other {rest} coordinates hold the rest of each length.",
)


def _shown(study: EfrStudy) -> slice:
    return slice(None, None, -(-len(study.cloud.train) // MOST_POINTS))


def _styles(study: EfrStudy, themes: Sequence[str]) -> dict[str, Any]:
    labels = study.cloud.train_labels[_shown(study)].tolist()
    colours, markers = zip(*map(theme_style, labels), strict=True)
    return {"theme": [themes[label] for label in labels], "colour": colours, "marker": markers}


def passage_plot(study: EfrStudy, themes: Sequence[str], stage: float) -> Plot:
    passage, size = study.passage, study.cloud.train.shape[1]
    points, means = passage.points[:, _shown(study)], passage.points.mean(axis=1)
    outlines = [
        ellipse(m, np.cov(p.T, bias=True)) for m, p in zip(means, passage.points, strict=True)
    ]
    # The camera stands still until (c), so that the scaling shows, then closes in on the circle.
    wide, close = box(np.vstack([*passage.points[::STEPS], np.tile(CIRCLE, (4, 1))])), box(CIRCLE)
    zoom = np.interp(passage.moments, [2, 3], [0, 1])[:, None]
    corners = {axis: (1 - zoom) * wide[axis] + zoom * close[axis] for axis in wide}
    tellings = [t.format(size=size, rest=size - 2) for t in (_PROJECTED if size > 2 else _TOY)]
    ends = {
        f"{axis}{end}": values
        for end, sign in enumerate((-1, 1))
        for axis, values in columns(means[:, None] + sign * passage.axes).items()
    }
    film = Film(
        "stage",
        stage,
        passage.moments,
        {
            "points": columns(points),
            "ellipse": columns(np.array(outlines)),
            "axes": ends,
            "corners": corners,
        },
        {"telling": [tellings[int(np.ceil(moment))] for moment in passage.moments]},
        blend=True,
    )
    data = film.data(points=_styles(study, themes))
    shown = {name: data["points"][name] for name in ("theme", "x", "y")}
    return Plot(
        "The training vectors, from (a) to (d)",
        "",
        data,
        _draw_passage,
        (size > 2,),
        legend=[Key("covariance", PURPLE), Key("unit circle", GREY, "dashed")]
        + theme_legend(themes) * (len(themes) <= len(PALETTE)),
        html=tag("p", film.caption("telling"), class_="telling"),
        sheet=lambda: (list(shown), zip(*shown.values(), strict=True)),
        follow=film.follow,
    )


def _cloud(plot: Any, x: str, y: str, source: Any, size: float) -> None:
    style = {"color": "colour", "marker": "marker", "line_color": None, "alpha": 0.7}
    add_hover(plot, [plot.scatter(x, y, source=source, size=size, **style)], [("Theme", "@theme")])


def _draw_passage(sources: Sources, crowded: bool) -> Any:
    plot = plane(
        "first coordinate", "second coordinate", sources["corners"], 305, min_border_left=60
    )
    plot.line(*CIRCLE.T, color=GREY, line_width=2, line_dash="dotted")
    _cloud(plot, "x", "y", sources["points"], 6)
    halo = [("#ffffffc0", 4)] * crowded
    for colour, width in [*halo, (PURPLE, 2)]:
        plot.line("x", "y", source=sources["ellipse"], color=colour, line_width=width)
        plot.segment("x0", "y0", "x1", "y1", source=sources["axes"], color=colour, line_width=width)
    return scrubbed(plot, sources["points"], sources["ellipse"], sources["axes"])


def _accuracies(outcomes: Sequence[Outcome]) -> list[list[Any]]:
    return [
        ["Nearest theme mean", *(outcome.nearest_mean for outcome in outcomes)],
        ["Mahalanobis", *(outcome.mahalanobis for outcome in outcomes)],
    ]


def _luck(study: EfrStudy) -> str:
    tested = len(study.cloud.test)
    low, high = wilson_interval(study.stages[-1].mahalanobis, tested)
    return f"With {tested:,} test vectors, the 95% margin is about ±{50 * (high - low):.1f}."


def measures_plot(study: EfrStudy, stage: float) -> Plot:
    passage = study.passage
    shares = passage.eigenvalues / np.maximum(
        passage.eigenvalues.sum(axis=1, keepdims=True), 1e-300
    )
    # One bin is centred on length 1, where stage (d) puts every vector.
    width = 1 / max(1, _BINS // max(np.quantile(passage.lengths[::STEPS], 0.995), 1.5))
    bins = max(_BINS, int(np.quantile(passage.lengths, 0.995) / width) + 2)
    places = np.rint(passage.lengths / width).astype(int).clip(max=bins)
    counts = np.array([np.bincount(row, minlength=bins + 1)[:bins] for row in places])
    lengths = counts / places.shape[1]
    # The axes hold still, until the lengths pile up on the way to (d).
    tallest = lengths.max(axis=1, keepdims=True).clip(lengths[: 2 * STEPS + 1].max())
    frames = {
        "spectrum": {"share": shares},
        "lengths": {"share": lengths},
        "tallest": {"y": tallest},
    }
    film = Film("stage", stage, passage.moments, frames, blend=True)
    jumps = [setter(f"({s})", {"stage": n}, class_="link") for n, s in enumerate(STAGES)]
    rows = [[decider, *map(percent, rates)] for decider, *rates in _accuracies(study.stages)]
    return Plot(
        "What each step changes",
        "Step (c) levels the eigenvalues. Mahalanobis undoes any turn or stretch by itself, so only"
        f" (d) can change its accuracy. {_luck(study)}",
        film.data(
            spectrum={"axis": np.arange(shares.shape[1]) + 1},
            lengths={"length": np.arange(bins) * width, "width": np.full(bins, width)},
            tallest={"x": [bins * width]},
            widest={"y": [shares.max()]},
        ),
        _draw_measures,
        (shares.shape[1],),
        html=html_table(["Test accuracy (%)", *jumps], rows),
        sheet=lambda: (["decider", *STAGES], _accuracies(study.stages)),
        follow=film.follow,
    )


def _draw_measures(sources: Sources, size: int) -> list[Any]:
    spectrum = new_figure(
        "Axis, widest first", "Share of variance (%)", height=222, title="Eigenvalues"
    )
    spectrum.vbar(
        "axis",
        0.7 if size < 20 else 1,
        "share",
        source=sources["spectrum"],
        color=PURPLE,
        line_color=None,
    )
    spectrum.x_range = Range1d(start=0.3, end=size + 0.7)
    spectrum.y_range.renderers = [spectrum.vbar(1, 1, "y", source=sources["widest"], alpha=0)]
    if size < 6:
        spectrum.xaxis.ticker = list(range(1, size + 1))
    lengths = new_figure("Length", "Vectors (%)", height=222, title="Lengths")
    lengths.vbar(
        "length", "width", "share", source=sources["lengths"], color=OLIVE, line_color=None
    )
    lengths.vspan(1, color=GREY, line_width=2, line_dash="dotted")
    corner = lengths.quad(0, "x", "y", 0, source=sources["tallest"], alpha=0)
    lengths.x_range.renderers = lengths.y_range.renderers = [corner]
    for plot in (spectrum, lengths):
        scrubbed(plot, sources["spectrum"], sources["lengths"])
        percent_axis(plot.yaxis)
        plot.y_range.start, plot.xgrid.visible = 0, False
    return [spectrum, lengths]


_RIVALS = {"given": "As given", "length": "Length only", "wccn": "WCCN", "efr": "EFR"}


def rivals_plot(study: EfrStudy, themes: Sequence[str]) -> Plot:
    outcomes = [study.rivals[name] for name in _RIVALS]
    points, corners = _styles(study, themes), {}
    for name, places in study.rival_points.items():
        points |= {f"{name}_{a}": v for a, v in columns(places[_shown(study)]).items()}
        corners[name] = box(places)
    projected = study.cloud.train.shape[1] > 2
    return Plot(
        "EFR beside its rivals",
        "Test accuracy by nearest theme mean, then by Mahalanobis. Dividing by the length alone"
        " does harm when the cloud is off centre. WCCN makes each theme round, so that plain"
        " distance acts as Mahalanobis, but it needs the themes' labels. EFR needs none."
        + " All four show the two directions that were widest as given."
        * projected,
        {"points": points, **corners},
        _draw_rivals,
        legend=theme_legend(themes),
        html=readouts(
            *(
                (f"{percent(o.nearest_mean)}% · {percent(o.mahalanobis)}%", name)
                for name, o in zip(_RIVALS.values(), outcomes, strict=True)
            )
        ),
        sheet=lambda: (["decider", *_RIVALS.values()], _accuracies(outcomes)),
    )


def _draw_rivals(sources: Sources) -> list[Any]:
    panels = []
    for name, title in _RIVALS.items():
        panels.append(
            plane("first coordinate", "second coordinate", sources[name], 230, title=title)
        )
        panels[-1].min_border_left = 60  # for ticks that are known only after the layout
        for axis in panels[-1].axis:
            axis.ticker.desired_num_ticks = 3
        _cloud(panels[-1], f"{name}_x", f"{name}_y", sources["points"], 4.5)
    return panels


def passes_plot(study: EfrStudy) -> Plot:
    measures = ("unevenness", "nearest_mean", "mahalanobis")
    passes = {name: np.array([getattr(one, name) for one in study.passes]) for name in measures}
    return Plot(
        "Repeated passes",
        "Step (d) disturbs the balance that (c) struck, so EFR can be run again on its own output."
        " The eigenvalues settle within a few passes.",
        {"passes": {"passes": np.arange(len(study.passes)), **passes}},
        _draw_passes,
        legend=[Key("nearest theme mean", SKY, "square"), Key("Mahalanobis", PINK, "circle")],
    )


def _draw_passes(sources: Sources) -> list[Any]:
    balance = new_figure("Passes", "Largest ÷ smallest", height=220, title="Eigenvalues")
    balance.y_range.start = 0
    accuracy = new_figure("Passes", "On test (%)", height=220, title="Accuracy")
    percent_axis(accuracy.yaxis)
    for plot, column, colour, marker, size in (
        (balance, "unevenness", PURPLE, "circle", 7),
        (accuracy, "nearest_mean", SKY, "square", 9),
        (accuracy, "mahalanobis", PINK, "circle", 7),
    ):
        style = {"source": sources["passes"], "color": colour}
        plot.line("passes", column, line_width=2, **style)
        dots = plot.scatter("passes", column, marker=marker, size=size, **style)
        add_hover(plot, [dots], [("Value", f"@{column}{{0.000}}")])
        plot.xaxis.ticker.min_interval = 1
    return [balance, accuracy]
