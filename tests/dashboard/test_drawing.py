"""A figure that is updated in place shows what a new one would."""

import holoviews as hv
import numpy as np
import pytest

from factorscope_dashboard.plots.det_curves import det_plot
from factorscope_dashboard.plots.efr_stages import efr_plot
from factorscope_dashboard.plots.simplex import simplex_plot
from factorscope_dashboard.plots.style import figure, styled
from factorscope_dashboard.ui.drawing import Drawing


def scores(seed):
    random = np.random.default_rng(seed)
    return {name: (random.normal(5, 1, 500), random.normal(size=800)) for name in ("a", "b")}


def vectors(seed):
    return np.random.default_rng(seed).normal(size=(30 + seed, 4)), np.arange(30 + seed) % 3


def shapes(seed):
    x = np.arange(3.0 + seed)
    boxes = hv.Rectangles((x, x, x + 1, 2 * x + 1))
    return figure([boxes, hv.Area((x, x, 2 * x), vdims=["low", "high"]), hv.Area((x, x))], "", "")


def coloured(colours):
    points = hv.Points(([0, 1], [0, 1], colours), vdims="colour")
    return figure([styled(points, color="colour")], "", "")


def drawn(drawing):
    return [
        {name: np.asarray(column).tolist() for name, column in renderer.data_source.data.items()}
        for figure in drawing.figures
        for renderer in figure.renderers
    ]


@pytest.mark.parametrize(
    "plot",
    [
        lambda seed: det_plot(scores(seed)),
        lambda seed: efr_plot(*vectors(seed)),
        lambda seed: simplex_plot(0.5 + seed),
        lambda seed: coloured([["red", "blue"], ["blue", "blue"]][seed]),
        shapes,
    ],
)
def test_new_data_reaches_the_same_figures(plot):
    drawing = Drawing(plot(0))
    before = drawn(drawing)
    assert drawing.update(plot(1))
    for updated, fresh in zip(drawn(drawing), drawn(Drawing(plot(1))), strict=True):
        assert updated.items() >= fresh.items()
    assert drawn(drawing) != before


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (coloured(["red", "red"]), coloured(["red", "blue"])),  # HoloViews made it a scalar
        (hv.Image(np.eye(2)), hv.Image(2 * np.eye(2))),
        (hv.Curve([1, 2]), styled(hv.Curve([1, 2]), color="red")),
        (hv.Curve([1, 2]), hv.Curve([1, 2]) * hv.Curve([2, 1])),
    ],
)
def test_anything_else_is_rendered_again(first, second):
    assert not Drawing(first).update(second)
