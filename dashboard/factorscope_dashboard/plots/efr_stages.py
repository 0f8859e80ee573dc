"""The first paper's Fig. 2 on real c-vectors: EFR's four stages, side by side."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from bokeh.models import BoxSelectTool, TapTool

from factorscope.arrays import Array
from factorscope_dashboard.plots.colours import RED, theme_style
from factorscope_dashboard.plots.plot import Key, Plot, Sources, add_hover, new_figure

if TYPE_CHECKING:
    from factorscope.corpora.text.transcripts import Transcripts
    from factorscope.scoring.radial import RadialPass

STAGES = {"a": "original", "b": "rotated", "c": "scaled", "d": "length-normalised"}


def first_two(efr: "RadialPass", vectors: Array, *, narrowest: bool = False) -> Array:
    """(4, vectors, 2): each stage's first two coordinates, or its first and its last."""
    places = np.zeros((len(STAGES), len(vectors), 2), np.float32)
    for place, stage in zip(places, efr.stages(vectors), strict=True):
        place[:, : stage.shape[1]] = (
            stage[:, :: max(stage.shape[1] - 1, 1)] if narrowest else stage[:, :2]
        )
    return places


def theme_legend(themes: Sequence[str]) -> list[Key]:
    """Past 48 themes the styles repeat, and only hovering tells them apart."""
    return [Key(name, *theme_style(number)) for number, name in enumerate(themes[:48])]


def _coordinates(places: Array) -> dict[str, Array]:
    return {
        f"{stage}_{axis}": np.ascontiguousarray(place[:, number])
        for stage, place in zip(STAGES, places, strict=True)
        for number, axis in enumerate("xy")
    }


def _draw(sources: Sources, narrowest: bool, *documents: object) -> list[Any]:
    """`documents` names the rows: when they change, the figures and their selection start anew."""
    panels = []
    for stage, name in STAGES.items():
        along = "coordinate" if stage == "a" else "eigenvector"
        up = f"last {along}" if narrowest else f"{along} 2"
        title, tools = f"({stage}) {name}", [BoxSelectTool(), TapTool()]
        plot = new_figure(f"{along} 1", up, height=265, title=title, tools=tools, match_aspect=True)
        for axis in plot.axis:
            axis.ticker.desired_num_ticks = 4
        x, y = f"{stage}_x", f"{stage}_y"
        style = {"color": "colour", "marker": "marker", "line_color": None, "size": 6.5}
        points = plot.scatter(
            x, y, source=sources["points"], alpha=0.8, nonselection_alpha=0.12, **style
        )
        points.selection_glyph = points.glyph.clone(line_color="colour", line_alpha=1, line_width=4)
        yours = {"marker": "star", "size": 22, "fill_color": "white", "line_width": 2.5}
        plot.scatter(x, y, source=sources["yours"], line_color=RED, **yours)
        add_hover(plot, [points], [("Theme", "@theme"), ("Document", "@id")])
        for tool in tools:
            tool.renderers = [points]
        panels.append(plot)
    return panels


def efr_plot(
    corpus: "Transcripts",
    places: Array,
    split: str = "test",
    yours: Array | None = None,
    *,
    narrowest: bool = False,
) -> Plot:
    """`places` and `yours` are `first_two` of the corpus's c-vectors, and of any new ones."""
    rows = corpus.rows(split)
    labels = corpus.labels[rows].tolist()
    colours, markers = zip(*map(theme_style, labels), strict=True)
    points = {
        "id": [corpus.ids[row] for row in rows],
        "theme": [corpus.themes[label] for label in labels],
        **_coordinates(places[:, rows]),
    }
    along = (
        "widest and narrowest directions, which (c) makes equally wide"
        if narrowest
        else "two widest directions; (c) mostly stretches the narrow ones, which are not shown"
    )
    star = [] if yours is None else [Key("your transcript", RED, "star")]
    return Plot(
        f"EFR, stage by stage, on the {split} c-vectors",
        "Each panel shows only two of a vector's coordinates. From (b) on they lie along the "
        f"training set's {along}. In (d) every whole vector has length one; two coordinates hold "
        "just a part of that, so the points fill a disc, not a circle.",
        {
            "points": {**points, "colour": colours, "marker": markers},
            "yours": _coordinates(places[:, :0] if yours is None else yours),
        },
        _draw,
        (narrowest, corpus.name, split),
        star + theme_legend(corpus.themes),
        sheet=lambda: (list(points), zip(*points.values(), strict=True)),
    )
