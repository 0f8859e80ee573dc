"""The tied-factors lesson: what each model generates, and what frames say of their speaker."""

import holoviews as hv
import numpy as np
import pandas as pd

from factorscope.arrays import Array
from factorscope.experiments.lessons.tied import LATENT_AXIS, Inference, Takes
from factorscope.factors.tmfa.model import TiedMixture
from factorscope_dashboard.plots.colours import BLUE, GREY, ORANGE, PINK, RED
from factorscope_dashboard.plots.efr_stages import theme_columns, theme_legend
from factorscope_dashboard.plots.lessons.drawing import (
    DOTTED,
    NOTE,
    box,
    columns,
    ellipse,
    extent,
    fading,
    plane,
    readouts,
    segments,
)
from factorscope_dashboard.plots.markup import bar, percent, tag
from factorscope_dashboard.plots.notes import Cells, Plot, annotated, table
from factorscope_dashboard.plots.style import GUIDE, Key, side_by_side, styled

SPEAKERS = ("your speaker", "speaker 2", "speaker 3")
SPEAKER_MARKS = ("circle", "triangle", "square")
SOUNDS = np.array(list("ABC"), dtype=object)
SHOWN_SEQUENCES = 8
_RING = {"size": 13, "fill_alpha": 0, "line_width": 2}


def takes_plot(model: TiedMixture, takes: Takes, observed: int) -> Plot:
    speaker, frame = np.indices(takes.components.shape).reshape(2, -1)
    named = theme_columns(SPEAKERS, speaker)
    about = {"speaker": named["theme"], "sound": SOUNDS[takes.components.ravel()]}
    styles = {"colour": named["colour"], "marker": np.array(SPEAKER_MARKS)[speaker]}
    places = {
        f"{name}_{axis}": values
        for name, points in (("mfa", takes.untied), ("tmfa", takes.tied))
        for axis, values in columns(points.reshape(-1, 2)).items()
    }
    spreads = model.loadings @ model.loadings.mT + model.variances[:, None] * np.eye(2)
    outlines = np.array(list(map(ellipse, model.means, 4 * spreads)))
    corners = box(np.vstack([*outlines, *takes.tied]))
    # A NaN after each ellipse lets one curve draw them all, unjoined.
    broken = np.pad(outlines, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan).reshape(-1, 2)

    shifted = model.means + np.einsum("cdr,sr->scd", model.loadings, takes.factors)
    ends = segments(np.tile(model.means, (len(SPEAKERS), 1)), shifted.reshape(-1, 2))
    keys = theme_legend(SPEAKERS)
    ends["colour"] = np.repeat([key.colour for key in keys], len(SOUNDS))
    tied_only = [
        styled(hv.Segments(ends, vdims="colour", group="Shifts"), color="colour"),
        styled(hv.Points(columns(takes.tied[0, :observed]), group="Observed"), color=RED, **_RING),
    ]
    panels = []
    for name, title, more in (
        ("mfa", "MFA: a new y per frame", []),
        ("tmfa", "TMFA: one y per speaker", tied_only),
    ):
        axes = [f"{name}_x", f"{name}_y"]
        dots = hv.Points(about | styles | places, axes, [*about, *styles], group="Frames")
        style = {"color": "colour", "marker": "marker", "size": 6, "alpha": 0.7, "line_width": 0}
        elements = [
            extent(corners),
            styled(hv.Curve(columns(broken), group="Sounds"), **DOTTED),
            styled(dots, hover_tooltips=[("Who", "@speaker"), ("Sound", "@sound")], **style),
            *more,
            styled(
                hv.Labels((*model.means.T, SOUNDS), group=GUIDE), text_font_style="bold", **NOTE
            ),
        ]
        bare = {"xaxis": None, "yaxis": None, "show_grid": False}  # the features have no units
        panels.append(plane(elements, "feature 1", "feature 2", 245, title=title, **bare))
    was_observed = (speaker == 0) & (frame < observed)
    return annotated(
        side_by_side(panels),
        "Three sounds (A, B, C), three speakers",
        "A dot is one frame's two features. The MFA draws a new y for every frame, so the speakers "
        "mix. In the TMFA one y shifts each sound along its line, so a speaker's frames clump.",
        legend=[key._replace(mark=mark) for key, mark in zip(keys, SPEAKER_MARKS, strict=True)]
        + [Key("observed frames", RED, "ring")],
        csv=lambda: pd.DataFrame(about | places | {"observed": was_observed}),
    )


def posterior_plot(found: Inference, speaker: Array) -> Plot:
    exact, best = found.exact, found.grid[found.grid_scores.argmax()]
    densities = {"exact": found.exact_density, "sampled": found.sampled_density}
    search = [
        styled(hv.Points(columns(found.grid), group="Grid"), size=2, color=GREY, line_width=0),
        styled(hv.Points(columns(best[None]), group="Best"), color=ORANGE, **_RING),
    ]
    panels = []
    for name, more in (("exact", []), ("sampled", search)):
        # The square root keeps lesser peaks in sight. The palette has no finer shades.
        shades = np.rint(255 * np.sqrt(densities[name] / densities[name].max())).astype(np.uint8)
        image = hv.Image((LATENT_AXIS, LATENT_AXIS, shades), group=name.title())
        truth = hv.Points(columns(speaker[None]), group="Truth")
        elements = [
            extent({"x": LATENT_AXIS[[0, -1]], "y": LATENT_AXIS[[0, -1]]}),
            styled(image, cmap=fading(BLUE), clim=(0, 255)),
            *more,
            styled(truth, marker="plus", size=9, color=RED, line_width=0),
        ]
        axes = {"xticks": [-2, 0, 2], "yticks": [-2, 0, 2], "show_grid": not more}
        panels.append(plane(elements, "y₁", "y₂", 245, title=name.title(), **axes))

    def values() -> pd.DataFrame:
        cells = np.reshape((*np.meshgrid(LATENT_AXIS, LATENT_AXIS), *densities.values()), (4, -1))
        marks = {"true": speaker[None], "best": best[None], "tried": found.grid}
        parts = [pd.DataFrame(cells.T, columns=["y1", "y2", *densities]).assign(series="density")]
        parts += [pd.DataFrame(y, columns=["y1", "y2"]).assign(series=n) for n, y in marks.items()]
        return pd.concat(parts)

    return annotated(
        side_by_side(panels),
        "Who is speaking? The posterior of y",
        "Exact allows for every sequence of sounds. Sampling tries a grid of y, and keeps only the "
        "sequence that suits the best point. Shading is the square root of the density.",
        legend=[
            Key("likely y", BLUE, "square"),
            Key("true y", RED, "plus"),
            Key(f"the {len(found.grid)} tried", GREY, "circle"),
            Key("the best of them", ORANGE, "ring"),
        ],
        html=readouts(
            (f"{len(exact.sequences):,}", "possible sequences of sounds"),
            (f"{percent(exact.probabilities[found.sampled])}%", "probability of the one kept"),
        ),
        csv=values,
    )


def sequences_table(found: Inference) -> Plot:
    """Eq. 18 for the likeliest sequences, and for the two that the approximations pick."""
    exact = found.exact
    order = np.argsort(-exact.probabilities, kind="stable")
    shown = np.isin(order, [*order[:SHOWN_SEQUENCES], found.sampled, found.alone])
    rows, picks = order[shown], {"sampling": found.sampled, "MFA": found.alone}
    colours = {found.alone: PINK, found.sampled: BLUE}
    values = pd.DataFrame(
        {
            "rank": np.flatnonzero(shown) + 1,
            "sequence": ["".join(SOUNDS[exact.sequences[row]]) for row in rows],
            "percent": 100 * exact.probabilities[rows],
            "picked_by": [", ".join(name for name in picks if picks[name] == row) for row in rows],
        }
    )
    cells = [
        (tag("code", sounds), bar(0, share / 100, colours.get(row, GREY)), f"{share:.1f}%", by)
        for row, (_, sounds, share, by) in zip(rows, values.to_numpy(), strict=True)
    ]
    return table(
        values,
        "The likeliest sequences of sounds",
        "Each row is one way to label the frames, with its exact probability. Sampling keeps "
        "a single row, which loses little once that row is far ahead of the rest.",
        cells=Cells(["Sounds", "", "Probability", "Picked by"], cells, "bars sequences"),
    )


def alignment_table(found: Inference, truth: Array) -> Plot:
    """`truth` holds the components that really made the frames."""
    exact = found.exact
    guesses = {
        "Exact: the likeliest": int(exact.log_joints.argmax()),
        "Sampling": found.sampled,
        "MFA: frame by frame": found.alone,
    }
    rows = {"True": truth} | {name: exact.sequences[row] for name, row in guesses.items()}

    def marked(sound: int, spoken: int) -> str:
        return tag("span", SOUNDS[sound], class_="wrong" if sound != spoken else None)

    header = ["Frame", *map(str, range(1, len(truth) + 1))]
    return table(
        pd.DataFrame([[name, *SOUNDS[row]] for name, row in rows.items()], columns=header),
        "Which sound was each frame?",
        "Wrong guesses are underlined. The sampled likelihood is one term of the exact sum, so it "
        "can never be the higher.",
        cells=Cells(header, [[name, *map(marked, row, truth)] for name, row in rows.items()]),
        html=tag("p", "Log-likelihood of the observed frames:")
        + readouts(
            (f"{exact.log_likelihood:.2f}", "TMFA, exact"),
            (f"{exact.log_joints[found.sampled]:.2f}", "TMFA, sampled"),
            (f"{found.untied_log_likelihood:.2f}", "MFA"),
        ),
    )
