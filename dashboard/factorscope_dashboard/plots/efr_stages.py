"""The first paper's Fig. 2 on real vectors: EFR's four stages, side by side."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import holoviews as hv
import numpy as np
import pandas as pd

from factorscope.arrays import Array
from factorscope.corpora.text.transcripts import NO_LABEL, Transcripts
from factorscope.errors import InputError
from factorscope_dashboard.plots.colours import GREY, RED, theme_style
from factorscope_dashboard.plots.notes import Plot, annotated
from factorscope_dashboard.plots.style import Key, figure, side_by_side, styled

if TYPE_CHECKING:
    from factorscope.scoring.efr import RadialPass

STAGES = {"a": "original", "b": "rotated", "c": "scaled", "d": "length-normalised"}
MOST_UNLABELLED = 2000
_UNLABELLED = Key("no theme", GREY, "circle")


def first_two(efr: "RadialPass", vectors: Array, *, narrowest: bool = False) -> Array:
    """(4, vectors, 2): each stage's first two coordinates, or its first and its last."""
    places = np.zeros((len(STAGES), len(vectors), 2), np.float32)
    for place, stage in zip(places, efr.stages(vectors), strict=True):
        size = stage.shape[1]
        shown = stage[:, [0, -1]] if narrowest and size > 1 else stage[:, :2]
        place[:, :size] = shown  # vectors of size 1 keep y = 0
    return places


def theme_legend(themes: Sequence[str]) -> list[Key]:
    """Past 48 themes the styles repeat, and only hovering tells them apart."""
    return [Key(name, *theme_style(number)) for number, name in enumerate(themes[:48])]


def theme_columns(themes: Sequence[str], labels: Array) -> dict[str, Array]:
    """The columns `theme`, `colour` and `marker` of points with these theme numbers."""
    named = [(name, *theme_style(n)) for n, name in enumerate(themes)]
    styles = np.array([*named, _UNLABELLED], dtype=object)  # NO_LABEL picks the last
    return dict(zip(["theme", "colour", "marker"], styles[labels].T, strict=True))


def plotted_rows(corpus: Transcripts, split: str) -> Array:
    """A side's labelled rows. "all" has unlabelled ones too: first, so that they lie beneath."""
    if split != "all":
        return corpus.rows(split)
    unlabelled = np.flatnonzero(corpus.labels == NO_LABEL)
    step = max(len(unlabelled) - 1, 0) // MOST_UNLABELLED + 1
    return np.concatenate([unlabelled[::step], np.flatnonzero(corpus.labels != NO_LABEL)])


def _coordinates(places: Array) -> dict[str, Array]:
    return {
        f"{stage}_{axis}": np.ascontiguousarray(place[:, number])
        for stage, place in zip(STAGES, places, strict=True)
        for number, axis in enumerate("xy")
    }


def efr_plot(
    data: Transcripts | Array,
    of: Array | Sequence[Any],
    split: str | None = None,
    yours: Array | None = None,
    *,
    narrowest: bool = False,
    kind: str = "c-vectors",
) -> Plot:
    """Either `efr_plot(vectors, labels)`, which fits EFR on those vectors, or
    `efr_plot(corpus, places, split)`, where `places` is `first_two` of its c-vectors.

    `split` is a side or "all"; by default test, if the corpus has one.
    `yours` is `first_two` of new vectors, which are marked by stars. `kind` names the vectors.
    """
    if isinstance(data, Transcripts):
        split = split or ("test" if len(data.rows("test")) else "all")
        rows = plotted_rows(data, split)
        places, ids = np.asarray(of)[:, rows], [data.ids[row] for row in rows]
        themes, labels, source = list(data.themes), data.labels[rows], data.name
        which = f"the {split}" if split != "all" else f"{len(rows):,}"
        title = f"EFR, stage by stage, on {which} {kind}"
    else:
        places = _fit_stages(np.asarray(data, float), len(of), narrowest)
        names, labels = np.unique(np.asarray(of), return_inverse=True)
        themes, ids = list(map(str, names)), list(map(str, range(len(labels))))
        title, source = "EFR, stage by stage", ""
    return stages_plot(places, ids, themes, labels, title, source, yours, narrowest=narrowest)


def stages_plot(
    places: Array,
    ids: Sequence[str],
    themes: Sequence[str],
    labels: Array,
    title: str,
    source: str = "",
    yours: Array | None = None,
    *,
    narrowest: bool = False,
    nouns: tuple[str, str] = ("Theme", "Document"),
) -> Plot:
    """Of `first_two`. `labels` number the `themes`; `nouns` say what those and the `ids` are."""
    tips = list(zip(nouns, ("@theme", "@id"), strict=True))
    columns = {"id": np.array(ids, dtype=object), **theme_columns(themes, labels)}
    points = columns | _coordinates(places)
    stars = None if yours is None else _coordinates(yours)

    def values() -> pd.DataFrame:
        own = [pd.DataFrame({"id": "yours", **stars})] if stars else []
        frame = pd.concat([pd.DataFrame(points).drop(columns=["colour", "marker"]), *own])
        return frame.rename(columns={"theme": nouns[0].lower()})

    along = (
        "widest and narrowest directions, which (c) makes equally wide"
        if narrowest
        else "two widest directions; (c) mostly stretches the narrow ones, which are not shown"
    )
    return annotated(
        side_by_side([_stage_figure(stage, points, stars, narrowest, tips) for stage in STAGES]),
        title,
        "Each panel shows only two of a vector's coordinates. From (b) on they lie along the "
        f"training set's {along}. In (d) every whole vector has length one; two coordinates hold "
        "just a part of that, so the points fill a disc, not a circle.",
        source=source,
        legend=([Key("your transcript", RED, "star")] if stars else [])
        + theme_legend(themes)
        + ([_UNLABELLED] if NO_LABEL in labels else []),
        csv=values,
    )


def _fit_stages(vectors: Array, labels: int, narrowest: bool) -> Array:
    from factorscope.estimators.efr import EFR

    if vectors.ndim != 2 or len(vectors) != labels:
        raise InputError(
            f"EFR needs a row for each of the {labels:,} labels, not vectors of shape "
            f"{vectors.shape}."
        )
    return first_two(EFR().fit(vectors).passes_[0], vectors, narrowest=narrowest)


def _stage_figure(
    stage: str,
    points: dict[str, Array],
    stars: dict[str, Array] | None,
    narrowest: bool,
    tips: list[tuple[str, str]],
) -> Plot:
    axes = [f"{stage}_x", f"{stage}_y"]
    cloud = hv.Points(points, axes, ["theme", "id", "colour", "marker"], group="Vectors")
    elements = [
        styled(
            cloud,
            color="colour",
            marker="marker",
            size=6.5,
            alpha=0.8,
            line_width=0,
            nonselection_alpha=0.12,
            selection_line_width=4,
            tools=["box_select", "tap"],
            hover_tooltips=tips,
            show_legend=False,
        )
    ]
    if stars:
        star = hv.Points(stars, axes, group="Yours")
        style = {"marker": "star", "size": 22, "line_width": 2.5}
        elements.append(styled(star, fill_color="white", line_color=RED, **style))
    along = "coordinate" if stage == "a" else "eigenvector"
    up = f"last {along}" if narrowest else f"{along} 2"
    axis = {"title": f"({stage}) {STAGES[stage]}", "xticks": 4, "yticks": 4}
    return figure(elements, f"{along} 1", up, height=265, equal_scales=True, **axis)
