"""The tied-factors lesson: what each model generates, and what frames say of their speaker."""

from typing import Any

import numpy as np
from bokeh.models import LinearColorMapper

from factorscope.arrays import Array
from factorscope.experiments.lessons.tied import LATENT_AXIS, Inference, Takes
from factorscope.factors.tmfa_model import TiedMixture
from factorscope_dashboard.plots.colours import BLUE, GREEN, GREY, ORANGE, PINK, RED, system_colour
from factorscope_dashboard.plots.lessons.drawing import (
    NOTE,
    box,
    columns,
    ellipse,
    fading,
    plane,
    readouts,
)
from factorscope_dashboard.plots.markup import html_table, percent, tag
from factorscope_dashboard.plots.plot import Key, Plot, Sheet, Sources, add_hover, new_figure

SPEAKERS = ("your speaker", "speaker 2", "speaker 3")
SPEAKER_COLOURS = (BLUE, ORANGE, GREEN)
SPEAKER_MARKS = ("circle", "triangle", "square")
SOUNDS = "ABC"
SHOWN_SEQUENCES = 8


def takes_plot(model: TiedMixture, takes: Takes, heard: int) -> Plot:
    speaker = np.indices(takes.components.shape)[0].ravel()
    tied, untied = takes.tied.reshape(-1, 2), takes.untied.reshape(-1, 2)
    spreads = model.loadings @ model.loadings.mT + model.variances[:, None] * np.eye(2)
    outlines = np.array(list(map(ellipse, model.means, 4 * spreads)))
    shifted = model.means + np.einsum("cdr,sr->scd", model.loadings, takes.factors)
    shifts = np.stack(np.broadcast_arrays(model.means, shifted), axis=2).reshape(-1, 2, 2)
    frames = {
        "speaker": [SPEAKERS[s] for s in speaker],
        "sound": [SOUNDS[c] for c in takes.components.ravel()],
        **{f"mfa_{axis}": values for axis, values in columns(untied).items()},
        **{f"tmfa_{axis}": values for axis, values in columns(tied).items()},
        "colour": [SPEAKER_COLOURS[s] for s in speaker],
        "marker": [SPEAKER_MARKS[s] for s in speaker],
    }
    return Plot(
        "Three sounds (A, B, C), three speakers",
        "The MFA forgets the speaker after every frame. The TMFA keeps one y: it shifts"
        " each sound along a line, so a speaker's frames clump.",
        {
            "frames": frames,
            "heard": columns(takes.tied[0, :heard]),
            "shifts": {
                "xs": list(shifts[..., 0]),
                "ys": list(shifts[..., 1]),
                "colour": np.repeat(SPEAKER_COLOURS, len(SOUNDS)).tolist(),
            },
            "sounds": {
                "xs": list(outlines[..., 0]),
                "ys": list(outlines[..., 1]),
                **columns(model.means),
                "name": list(SOUNDS),
            },
            "corners": box(np.vstack([*outlines, tied])),
        },
        _draw_takes,
        legend=[
            *map(Key, SPEAKERS, SPEAKER_COLOURS, SPEAKER_MARKS),
            Key("frames heard", RED, "ring"),
        ],
    )


def _without_ticks(plot: Any) -> Any:
    """The features have no units, and the panels need the room."""
    plot.axis.ticker, plot.grid.visible = [], False
    plot.min_border_right = 2
    return plot


def _draw_takes(sources: Sources) -> list[Any]:
    figures = []
    for name, title in (("mfa", "MFA: a new y each frame"), ("tmfa", "TMFA: one y a speaker")):
        plot = plane("feature 1", "feature 2", sources["corners"], 270, title=title)
        plot.multi_line("xs", "ys", source=sources["sounds"], color=GREY, line_dash="dotted")
        style = {"color": "colour", "marker": "marker", "size": 6, "alpha": 0.7, "line_width": 0}
        dots = plot.scatter(f"{name}_x", f"{name}_y", source=sources["frames"], **style)
        centred = {"text_align": "center", "text_baseline": "middle", "text_font_style": "bold"}
        plot.text("x", "y", "name", source=sources["sounds"], **NOTE, **centred)
        add_hover(plot, [dots], [("who", "@speaker"), ("sound", "@sound")])
        figures.append(_without_ticks(plot))
    figures[1].multi_line("xs", "ys", source=sources["shifts"], color="colour", level="underlay")
    ring = {"size": 12, "fill_alpha": 0, "line_color": RED, "line_width": 2}
    figures[1].scatter("x", "y", source=sources["heard"], **ring)
    return figures


def posterior_plot(found: Inference, speaker: Array) -> Plot:
    exact, best = found.exact, found.grid[found.grid_scores.argmax()]
    count = len(exact.sequences)
    densities = {"exact": found.exact_density, "sampled": found.sampled_density}

    def sheet() -> Sheet:
        values = (*np.meshgrid(LATENT_AXIS, LATENT_AXIS), *densities.values())
        return ["y1", "y2", *densities], np.reshape(values, (4, -1)).T.tolist()

    return Plot(
        "Who is speaking? What the frames say of y",
        "Sampling tries a grid of y, and keeps the one sequence of sounds that suits the best"
        " point. Shading is the square root of the density.",
        {
            # The square root keeps lesser peaks in sight.
            "density": {n: [np.sqrt(d / d.max()).astype(np.float32)] for n, d in densities.items()},
            "grid": columns(found.grid),
            "best": columns(best[None]),
            "truth": columns(speaker[None]),
            "corners": {"x": LATENT_AXIS[[0, -1]], "y": LATENT_AXIS[[0, -1]]},
        },
        _draw_posterior,
        legend=[
            Key("likely y", BLUE, "square"),
            Key("true y", RED, "plus"),
            Key("the 225 tried", GREY, "circle"),
            Key("the best of them", ORANGE, "ring"),
        ],
        html=readouts(
            (f"{count:,}", "sequences of sounds, all summed"),
            (
                f"{percent(exact.probabilities[found.sampled])}%",
                "of that sum is its one sequence",
            ),
        ),
        sheet=sheet,
    )


def _draw_posterior(sources: Sources) -> list[Any]:
    step = LATENT_AXIS[1] - LATENT_AXIS[0]
    low, side = LATENT_AXIS[0] - step / 2, len(LATENT_AXIS) * step
    figures = []
    for name, title in (("exact", "Exact"), ("sampled", "Sampled")):
        plot = plane("y₁", "y₂", sources["corners"], 245, title=title)
        plot.axis.ticker = plot.grid.ticker = [-2, 0, 2]
        shades = LinearColorMapper(palette=fading(BLUE), low=0, high=1)
        plot.image(name, low, low, side, side, source=sources["density"], color_mapper=shades)
        if name == "sampled":
            plot.grid.visible = False
            plot.scatter("x", "y", source=sources["grid"], size=2, color=GREY, line_width=0)
            ring = {"size": 13, "fill_alpha": 0, "line_color": ORANGE, "line_width": 2}
            plot.scatter("x", "y", source=sources["best"], **ring)
        plot.scatter(
            "x", "y", source=sources["truth"], marker="plus", size=9, color=RED, line_width=0
        )
        figures.append(plot)
    return figures


def _spelt(sequence: Array) -> str:
    return "".join(SOUNDS[component] for component in sequence)


def sequences_plot(found: Inference) -> Plot:
    """Eq. 18 for the likeliest sequences, and for the two that the approximations pick."""
    exact = found.exact
    order = np.argsort(-exact.probabilities, kind="stable")
    shown = np.isin(order, [*order[:SHOWN_SEQUENCES], found.sampled, found.alone])
    rows, ranks = order[shown], np.flatnonzero(shown) + 1
    picks = {"sampling": found.sampled, "frame by frame": found.alone}
    notes = [" and ".join(name for name, pick in picks.items() if pick == row) for row in rows]
    shares = 100 * exact.probabilities[rows]
    colours = {found.alone: PINK, found.sampled: system_colour("tmfa")}
    return Plot(
        "The likeliest sequences of sounds",
        "Each row is one way to label the frames heard. Sampling bets on a single row, which is"
        " safe once that row towers over the rest.",
        {
            "sequences": {
                "rank": ranks,
                "sequence": [_spelt(exact.sequences[row]) for row in rows],
                "percent": shares,
                "place": -np.arange(len(rows)),
                "note": [
                    f"{share:.1f}%" + (note and f" ← {note}")
                    for share, note in zip(shares, notes, strict=True)
                ],
                "note_at": np.where(shares > 45, 1, shares + 1),
                "colour": [colours.get(row, GREY) for row in rows],
            }
        },
        _draw_sequences,
    )


def _draw_sequences(sources: Sources) -> Any:
    plot = new_figure(
        "exact probability of the sequence (%)",
        "",
        height=220,
        x_range=(-27, 100),
        y_range=(-9.6, 0.6),
    )
    plot.yaxis.visible = plot.ygrid.visible = False
    plot.xaxis.ticker = plot.xgrid.ticker = [0, 25, 50, 75, 100]
    plot.xaxis.bounds = (0, 100)
    bars, middle = sources["sequences"], {**NOTE, "text_baseline": "middle"}
    plot.hbar("place", 0.8, "percent", source=bars, color="colour", fill_alpha=0.25)
    plot.text("note_at", "place", "note", source=bars, x_offset=3, **middle)
    plot.text(
        -2,
        "place",
        "sequence",
        source=bars,
        text_align="right",
        **middle | {"text_font": {"value": "monospace"}},
    )
    return plot


def alignment_table(found: Inference, truth: Array) -> Plot:
    """`truth` holds the components that really made the frames."""
    exact = found.exact
    best = int(exact.log_joints.argmax())
    guesses = {
        "Exact: the likeliest": best,
        "Sampling": found.sampled,
        "MFA: frame by frame": found.alone,
    }
    rows = {"Really spoken": truth} | {name: exact.sequences[row] for name, row in guesses.items()}
    marked = [
        [
            name,
            *(
                tag("span", SOUNDS[c], class_="wrong" if c != t else None)
                for c, t in zip(row, truth, strict=True)
            ),
        ]
        for name, row in rows.items()
    ]
    header = ["Frame", *range(1, len(truth) + 1)]
    likelihoods = readouts(
        (f"{exact.log_likelihood:.2f}", "TMFA, exact"),
        (f"{exact.log_joints[found.sampled]:.2f}", "TMFA, sampled"),
        (f"{found.untied_log_likelihood:.2f}", "MFA"),
    )
    return Plot(
        "Which sound was each frame?",
        "Wrong guesses are underlined. The sampled likelihood is one term of the exact sum, so it"
        " can only fall short.",
        html=html_table(header, marked)
        + tag("p", "Log-likelihood of the frames heard:")
        + likelihoods,
        sheet=lambda: (header, [[name, *_spelt(row)] for name, row in rows.items()]),
    )
