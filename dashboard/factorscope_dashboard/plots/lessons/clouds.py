"""The EFR lesson: the cloud on its way from (a) to (d), and what each step changes."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from factorscope.arrays import Array
from factorscope.experiments.lessons.clouds import STEPS, EfrStudy, Evaluation
from factorscope.scoring.accuracy import wilson_interval
from factorscope_dashboard.plots.colours import GREY, OLIVE, PALETTE, PINK, PURPLE, SKY
from factorscope_dashboard.plots.efr_stages import STAGES, theme_columns, theme_legend
from factorscope_dashboard.plots.frames import Frames
from factorscope_dashboard.plots.lessons.drawing import (
    CIRCLE,
    DOTTED,
    SIDES,
    bars,
    box,
    columns,
    ellipse,
    extent,
    plane,
    segments,
)
from factorscope_dashboard.plots.markup import percent, setter
from factorscope_dashboard.plots.notes import Cells, Plot, annotated
from factorscope_dashboard.plots.style import EXTENT, GUIDE, Key, figure, side_by_side, styled

MOST_POINTS = 1200
_BINS = 40
_NEARLY_ROUND = 1.25  # a cloud's length over its width, below which the caption calls it round
_AXES = "first coordinate", "second coordinate"
_ALTERNATIVES = {"given": "As given", "length": "Length only", "wccn": "WCCN", "efr": "EFR"}
_CLASSIFIERS = {"nearest_mean": "Nearest theme mean", "mahalanobis": "Mahalanobis"}


def _shown(study: EfrStudy) -> slice:
    """Every nth training vector, so that at most MOST_POINTS are drawn."""
    return slice(None, None, math.ceil(len(study.cloud.train) / MOST_POINTS))


def _cloud(points: dict[str, Array], axes: list[str], size: float) -> Any:
    dots = hv.Points(points, axes, ["theme", "colour", "marker"], group="Vectors")
    style = {"color": "colour", "marker": "marker", "line_width": 0, "alpha": 0.7, "size": size}
    return styled(dots, hover_tooltips=[("Theme", "@theme")], show_legend=False, **style)


def stage_captions(study: EfrStudy) -> list[str]:
    """What the figure shows at (a) to (d), from its own numbers."""
    size, animation = study.cloud.train.shape[1], study.animation
    start = "(a) As given."
    if study.shown_pass > 1:
        start = f"(a) As pass {study.shown_pass - 1} left them, all of length 1."
    if size > 2:
        return [
            f"{start} You see only coordinates 1 and 2 of {size}.",
            f"(b) Centred and turned. You now see the two widest of the {size} directions.",
            "(c) Each direction is divided by its own spread: the ellipse becomes the unit circle.",
            f"(d) Every vector has length 1 in {size} dimensions. The other {size - 2} coordinates"
            " hold the rest of each length, so these two fall inside the circle.",
        ]
    offset = np.hypot(*animation.points[0].mean(axis=0))
    long, short = animation.eigenvalues[0]
    stretch = np.sqrt(long / max(short, 1e-300))
    place = f"Its centre is {offset:.1f} from the origin" if offset >= 0.05 else "It is centred"
    shape = f"{stretch:.1f} times as long as wide, so its long axis dominates distances"
    if stretch < _NEARLY_ROUND:
        shape = "nearly round already, so (c) will mostly change its size"
    return [
        f"{start} {place}, and the cloud is {shape}.",
        "(b) Centred, and turned until the ellipse's longer axis lies along the first coordinate."
        " No distance between points has changed yet.",
        "(c) Each axis is divided by its own spread. The ellipse becomes the unit circle: all"
        " directions now count alike.",
        "(d) Each point is divided by its length, which puts it on the unit circle. Only its"
        " direction is left.",
    ]


def animation_plot(study: EfrStudy, themes: Sequence[str], stage: float) -> Plot:
    animation, texts = study.animation, stage_captions(study)
    means = animation.points.mean(axis=1, keepdims=True)
    outlines = [
        ellipse(m, np.cov(p.T, bias=True)) for m, p in zip(means, animation.points, strict=True)
    ]
    # The axes stand still until (c), so that the scaling shows, then close in on the circle.
    wide, close = box(np.vstack([*animation.points[::STEPS], np.tile(CIRCLE, (4, 1))])), box(CIRCLE)
    zoom = np.interp(animation.times, [2, 3], [0, 1])[:, None]
    moving = {
        "Vectors": columns(animation.points[:, _shown(study)]),
        "Ellipse": columns(np.array(outlines)),
        "Axes": segments(means - animation.axes, means + animation.axes),
        EXTENT: {axis: (1 - zoom) * wide[axis] + zoom * close[axis] for axis in wide},
    }
    captions = {"narration": [texts[int(np.ceil(time))] for time in animation.times]}
    frames = Frames("stage", animation.times, moving, captions, blend=True)
    labels = study.cloud.train_labels[_shown(study)]
    points = theme_columns(themes, labels) | frames.at(stage, "Vectors")
    elements = [
        extent(frames.at(stage, EXTENT)),
        styled(hv.Curve(CIRCLE, group=GUIDE), **DOTTED | {"line_width": 2}),
        _cloud(points, ["x", "y"], 6),
    ]
    halo = [("white", 4)] if study.cloud.train.shape[1] > 2 else []  # over a dense cloud
    for colour, width in [*halo, (PURPLE, 2)]:
        for kind, group in ((hv.Curve, "Ellipse"), (hv.Segments, "Axes")):
            line = kind(frames.at(stage, group), group=group)
            elements.append(styled(line, color=colour, line_width=width))
    keys = [Key("covariance", PURPLE), Key("unit circle", GREY, "dashed")]
    return annotated(
        plane(elements, *_AXES, 305),
        "The training vectors, from (a) to (d)",
        legend=keys + (theme_legend(themes) if len(themes) <= len(PALETTE) else []),
        html=frames.caption(stage, "narration", "p", class_="narration"),
        csv=lambda: pd.DataFrame(points)[["theme", "x", "y"]],
        frames=[frames],
    )


def _accuracy_cells(headings: Sequence[object], evaluations: Sequence[Evaluation]) -> Cells:
    rows = [
        [label, *(percent(getattr(evaluation, name)) for evaluation in evaluations)]
        for name, label in _CLASSIFIERS.items()
    ]
    return Cells(["Test accuracy (%)", *headings], rows)


def _with_accuracies(
    evaluations: Mapping[str, Evaluation], *shown: Mapping[str, Any]
) -> pd.DataFrame:
    """For a CSV: the accuracies in a card's table, then what its figures show."""
    rows = [{"series": "accuracy", "of": name, **vars(one)} for name, one in evaluations.items()]
    return pd.concat(
        [pd.DataFrame(rows).drop(columns="condition_number"), *map(pd.DataFrame, shown)]
    )


def _length_histograms(lengths: Array) -> tuple[Array, Array]:
    """(bins,) centres and (frames, bins) percentages. One is centred on 1, where (d) ends."""
    width = 1 / max(1, _BINS // max(np.quantile(lengths[::STEPS], 0.995), 1.5))
    bins = max(_BINS, int(np.quantile(lengths, 0.995) / width) + 2)
    places = np.rint(lengths / width).astype(int).clip(max=bins)
    counts = np.array([np.bincount(row, minlength=bins + 1)[:bins] for row in places])
    return np.arange(bins) * width, 100 * counts / places.shape[1]


def measures_plot(study: EfrStudy, stage: float) -> Plot:
    animation, size = study.animation, study.animation.eigenvalues.shape[1]
    shares = 100 * animation.eigenvalues / animation.eigenvalues.sum(axis=1)[:, None].clip(1e-300)
    numbers = np.arange(size) + 1
    centres, counts = _length_histograms(animation.lengths)
    # The axes hold still, until the lengths pile up on the way to (d).
    tallest = counts.max(axis=1, keepdims=True).clip(counts[: 2 * STEPS + 1].max())
    moving = {
        "Spectrum": {"top": shares},
        "Lengths": {"top": counts},
        EXTENT: {"y": tallest * [0, 1.05]},
    }
    frames = Frames("stage", animation.times, moving, blend=True)
    share, count = (frames.at(stage, group)["top"] for group in ("Spectrum", "Lengths"))
    spectrum = hv.Rectangles(bars(numbers, share, 0.7 if size < 20 else 1), SIDES, group="Spectrum")
    corner = {"x": np.array([0.3, size + 0.7]), "y": np.array([0, 1.05 * shares.max()])}
    left = figure(
        [extent(corner, "Spectrum"), styled(spectrum, color=PURPLE, line_width=0)],
        "Axis, widest first",
        "Share of variance (%)",
        height=222,
        title="Eigenvalues",
        xticks=numbers.tolist() if size < 6 else 4,
    )
    lengths = hv.Rectangles(bars(centres, count, centres[1]), SIDES, group="Lengths")
    elements = [
        extent({"x": centres[[0, -1]], **frames.at(stage, EXTENT)}),
        styled(lengths, color=OLIVE, line_width=0),
        styled(hv.VLines([1], group=GUIDE), **DOTTED),
    ]
    right = figure(elements, "Length", "Vectors (%)", height=222, title="Lengths")
    jumps = [setter(f"({s})", {"stage": n}, class_="link") for n, s in enumerate(STAGES)]
    tested = len(study.cloud.test)
    low, high = wilson_interval(study.stages[-1].mahalanobis, tested)
    return annotated(
        side_by_side([left, right]),
        "What each step changes",
        "Step (c) makes the eigenvalues equal, and (d) the lengths. Mahalanobis distance undoes "
        "any turn or stretch by itself, so only (d) can change its accuracy. With "
        f"{tested:,} test vectors, the 95% margin is about ±{50 * (high - low):.1f}.",
        cells=_accuracy_cells(jumps, study.stages),
        csv=lambda: _with_accuracies(
            dict(zip(STAGES, study.stages, strict=True)),
            {"series": "eigenvalues", "axis": numbers, "percent": share},
            {"series": "lengths", "length": centres, "percent": count},
        ),
        frames=[frames],
    )


def alternatives_plot(study: EfrStudy, themes: Sequence[str]) -> Plot:
    styles = theme_columns(themes, study.cloud.train_labels[_shown(study)])
    places = {
        name: columns(study.alternative_points[name][_shown(study)]) for name in _ALTERNATIVES
    }
    panels = []
    for name, title in _ALTERNATIVES.items():
        own = {f"{name}_{axis}": values for axis, values in places[name].items()}
        elements = [
            extent(box(study.alternative_points[name]), name),
            _cloud(styles | own, list(own), 4.5),
        ]
        panels.append(plane(elements, *_AXES, 230, title=title, xticks=3, yticks=3))
    reading = (
        "Dividing by the length alone does harm if the cloud is off centre. WCCN makes each theme "
        "round, so that plain distance acts as Mahalanobis, but it needs the themes' labels. EFR "
        "needs none."
    )
    if study.cloud.train.shape[1] > 2:
        reading += " All four show the two directions that were widest as given."
    return annotated(
        side_by_side(panels),
        "One pass of EFR beside the alternatives",
        reading,
        legend=theme_legend(themes),
        cells=_accuracy_cells(
            list(_ALTERNATIVES.values()), [study.alternatives[name] for name in _ALTERNATIVES]
        ),
        csv=lambda: _with_accuracies(
            study.alternatives,
            *({"series": "points", "of": n, "theme": styles["theme"], **places[n]} for n in places),
        ),
    )


def passes_plot(study: EfrStudy) -> Plot:
    values = pd.DataFrame(map(vars, study.passes)).rename_axis("passes").reset_index()

    def series(name: str, scale: int, colour: str, marker: str, label: str = "") -> list[Any]:
        data = values["passes"].to_numpy(), scale * values[name].to_numpy()
        line = hv.Curve(data, "passes", name, group="Passes")
        dots = hv.Scatter(data, "passes", name, group="Passes", label=label)
        tips = [("Value", f"@{name}{{0.00}}")]
        return [
            styled(line, color=colour, line_width=2),
            styled(dots, color=colour, marker=marker, size=8, hover_tooltips=tips),
        ]

    axes = {"height": 220, "xticks": values["passes"].tolist()}
    conditioning = series("condition_number", 1, PURPLE, "circle")
    accuracy = series("nearest_mean", 100, SKY, "square", "nearest theme mean")
    accuracy += series("mahalanobis", 100, PINK, "circle", "Mahalanobis")
    panels = [
        figure(
            conditioning,
            "Passes",
            "Largest ÷ smallest",
            title="Eigenvalues",
            ylim=(0, None),
            **axes,
        ),
        figure(accuracy, "Passes", "On test (%)", title="Accuracy", **axes),
    ]
    return annotated(
        side_by_side(panels),
        "Repeated passes",
        "Step (d) makes the eigenvalues a little unequal again, so EFR can be run on its own "
        "output. They settle within a few passes.",
        csv=values.copy,
    )
