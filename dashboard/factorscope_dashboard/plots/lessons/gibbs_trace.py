"""The LDA lesson: words coloured by their topics, one Gibbs draw in full, and two chains."""

from collections.abc import Sequence
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from markupsafe import Markup

from factorscope.arrays import Array
from factorscope.experiments.lessons.gibbs_trace import SWEEPS, TOPICS, VOCABULARY, WORDS, Trace
from factorscope_dashboard.plots.colours import GREEN, GREY, ORANGE, PINK, PURPLE, SKY
from factorscope_dashboard.plots.frames import Frames
from factorscope_dashboard.plots.lessons.drawing import SIDES, bars, readouts
from factorscope_dashboard.plots.markup import html_rows, tag
from factorscope_dashboard.plots.notes import Cells, Plot, annotated, table
from factorscope_dashboard.plots.style import Key, figure, side_by_side, styled

TOKENS = WORDS.size
_CALLS, _LENGTH = WORDS.shape
LAST = SWEEPS * TOKENS
# The slider counts draws from 1: each of the first sweep and the last, and every 13th between.
DRAWS = (*range(1, TOKENS), *range(TOKENS, LAST - TOKENS, 13), *range(LAST - TOKENS + 1, LAST + 1))

_NAMES = "ABC"
_COLOURS = SKY, ORANGE, PINK  # of the topics, as in lessons.css
_SEED_COLOURS = PURPLE, GREEN
_LEGEND = [Key(f"topic {n}", colour, "square") for n, colour in zip(_NAMES, _COLOURS, strict=True)]
_CALL, _PLACE = np.divmod(np.arange(TOKENS), _LENGTH)
_TEXT = np.array(VOCABULARY, dtype=object)[WORDS.ravel()]
_WORD_AXIS: dict[str, Any] = {
    "xlim": (-0.6, len(VOCABULARY) - 0.4),
    "xticks": list(enumerate(VOCABULARY)),
    "xrotation": 45,
    "toolbar": None,
}
_MIXED_CALL = _CALLS - 1


def _draws(draw: int) -> tuple[Array, Array, Array]:
    """The frames' keys; their rows in a trace; and the token that each resamples."""
    keys = np.union1d(DRAWS, draw)
    return keys, keys - 1, (keys - 1) % TOKENS


def _boxes(x: Array, y: Array, width: float, height: float) -> dict[str, Array]:
    sides = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    return dict(zip(SIDES, map(np.array, np.broadcast_arrays(*sides)), strict=True))


def _coloured_words(topics: dict[str, Array], group: str, font: int) -> list[Any]:
    """A row of boxes for each call. A word of topic TOPICS has none, and is white."""
    boxes = hv.Rectangles(_boxes(_PLACE, -_CALL, 0.94, 0.84) | topics, SIDES, "color", group=group)
    words = hv.Labels({"x": _PLACE, "y": -_CALL, "text": _TEXT}, ["x", "y"], "text")
    shades = {"cmap": [*_COLOURS, "#ffffff"], "clim": (-0.5, TOPICS + 0.5)}
    return [
        styled(boxes, color="color", line_width=0, **shades),
        styled(words, text_color="black", text_font_size=f"{font}px"),
    ]


def _calls_figure(elements: list[Any], height: int, **options: Any) -> Plot:
    options |= {"xlim": (-0.58, _LENGTH - 0.42), "ylim": (0.4 - _CALLS, 0.6), "xaxis": None}
    return figure(elements, "", "", height=height, show_grid=False, toolbar=None, **options)


def _words_table(**topics: Array) -> pd.DataFrame:
    named = {name: np.array([*_NAMES, ""])[column.astype(int)] for name, column in topics.items()}
    return pd.DataFrame({"call": _CALL + 1, "word": _TEXT, **named})


def calls_plot(trace: Trace, draw: int) -> Plot:
    keys, rows, tokens = _draws(draw)
    drawn = np.arange(TOKENS) == tokens[:, None]
    # Each frame has as many boxes as the commonest word needs. The spare ones are not drawn.
    same = (_TEXT[tokens, None] == _TEXT) & ~drawn
    copies = np.argsort(~same, axis=1, kind="stable")[:, : same.sum(axis=1).max()]
    places = np.where(np.take_along_axis(same, copies, axis=1), _PLACE[copies], np.nan)
    middle, call = np.array((_LENGTH - 1) / 2), -_CALL[tokens, None]
    moving = {
        "Words": {"color": np.where(drawn, TOPICS, trace.topics[rows])},
        "Call": _boxes(middle, call, _LENGTH + 0.04, 1.02),
        "Copies": _boxes(places, -_CALL[copies], 0.96, 0.9),
    }
    sweeps = [f"{sweep + 1} of {SWEEPS}" for sweep in rows // TOKENS]
    frames = Frames("draw", keys, moving, {"sweep": sweeps})
    elements = _coloured_words(frames.at(draw, "Words"), "Words", 14)
    for group, colour, dash in (("Call", PURPLE, "solid"), ("Copies", "#10151c", "dashed")):
        outline = hv.Rectangles(frames.at(draw, group), SIDES, group=group)
        style = {"line_color": colour, "line_dash": dash, "line_width": 2.5, "fill_alpha": 0}
        elements.append(styled(outline, **style))
    return annotated(
        _calls_figure(elements, 290, yticks=[(-n, f"call {n + 1}") for n in range(_CALLS)]),
        "1. Take one word out",
        "Every word starts with a random topic. The white one is out of the counts. Count the "
        "colours in its call (boxed), and those of its other copies (dashed).",
        legend=_LEGEND,
        html=tag("p", "Sweep ", frames.caption(draw, "sweep"), class_="readout"),
        csv=lambda: _words_table(topic=frames.at(draw, "Words")["color"]),
        frames=[frames],
    )


def _gauge(words: str, count: float, whole: float) -> Markup:
    """Words over a bar: solid as far as `count`, then pale as far as `whole`, out of 1."""
    return Markup(f"{words}<i style=--n:{count:.0%};--w:{whole:.0%}></i>")


def _draw_rows(trace: Trace, row: int) -> list[list[str]]:
    alpha, beta, beta_sum = trace.alpha, trace.beta, len(VOCABULARY) * trace.beta
    n_dk, n_wk, n_k = trace.in_document[row], trace.of_word[row], trace.in_topic[row]
    weights, longest = trace.weights[row], _LENGTH - 1 + alpha
    shares = (n_wk + beta) / (n_k + beta_sum)
    return [
        [
            name,
            _gauge(f"{n_dk[k]} + {alpha:g}", n_dk[k] / longest, (n_dk[k] + alpha) / longest),
            _gauge(
                f"({n_wk[k]} + {beta:g}) / ({n_k[k]} + {beta_sum:g})",
                n_wk[k] / (n_k[k] + beta_sum) / shares.max(),
                shares[k] / shares.max(),
            ),
            _gauge(f"{weights[k]:.2g}", weights[k] / weights.max(), weights[k] / weights.max()),
        ]
        for k, name in enumerate(_NAMES)
    ]


def _outcome(trace: Trace, row: int) -> Markup:
    """The probabilities end to end, and where the random number falls among them."""
    chances, uniform = trace.weights[row] / trace.weights[row].sum(), trace.uniforms[row]
    old, new = (_NAMES[k] for k in trace.topics[row : row + 2, row % TOKENS])
    strip = "".join(
        f"<i style=width:{chance:.1%}>{f'{name} {chance:.0%} ' if chance > 0.16 else ''}</i>"
        for name, chance in zip(_NAMES, chances, strict=True)
    )
    change = f"stays in {new}" if old == new else f"moves from {old} to {new}"
    return Markup(
        f"<div>{strip}<b style=left:{uniform:.1%}></b></div><p>The random number is"
        f" {uniform:.2f}, so “{_TEXT[row % TOKENS]}” <b>{change}</b>.</p>"
    )


def draw_table(trace: Trace, draw: int) -> Plot:
    keys, rows, tokens = _draws(draw)
    captions = {
        "call": [str(call + 1) for call in _CALL[tokens]],
        "word": list(_TEXT[tokens]),
        "rows": [html_rows(_draw_rows(trace, row)) for row in rows],
        "outcome": [_outcome(trace, row) for row in rows],
    }
    frames, row = Frames("draw", keys, captions=captions), draw - 1
    call, word = frames.caption(draw, "call"), frames.caption(draw, "word")
    header = [
        "Topic",
        Markup("How much call {} uses it").format(call),
        Markup("× how much it uses “{}”").format(word),
        "= weight",
    ]
    counts = {"n_dk": trace.in_document, "n_wk": trace.of_word, "n_k": trace.in_topic}
    values = {name: column[row] for name, column in (counts | {"weight": trace.weights}).items()}
    return table(
        {"topic": list(_NAMES), **values, "alpha": trace.alpha, "beta": trace.beta},
        "2. Draw its topic again",
        "The first factor is the call's count, from the box. The second is the word's count, from "
        "the dashes, over the topic's size. Solid bars are counts; the pale ends are α and β, "
        "which keep every topic possible.",
        cells=Cells(header, _draw_rows(trace, row), "gibbs"),
        html=tag("p", "Scaled to sum to 1, the weights are chances:")
        + frames.caption(draw, "outcome", "div", class_="outcome"),
        frames=[frames],
    )


def topics_plot(trace: Trace, draw: int) -> Plot:
    keys, rows, tokens = _draws(draw)
    words = WORDS.ravel()[tokens]
    counts = trace.word_counts[rows]
    counts[np.arange(len(rows)), :, words] = trace.of_word[rows]
    topic, word = np.indices(counts.shape[1:]).reshape(2, -1)
    tops = counts.reshape(len(rows), -1) / (np.bincount(WORDS.ravel()).max() + 1) - topic
    column = _boxes(words[:, None], np.array(1 - TOPICS / 2), 1, TOPICS)
    frames = Frames("draw", keys, {"Counts": {"top": tops}, "Word": column})
    sides = bars(word, 0, 0.7) | {"bottom": -topic, "colour": np.array(_COLOURS)[topic]}
    counted = hv.Rectangles(sides | frames.at(draw, "Counts"), SIDES, "colour", group="Counts")
    band = hv.Rectangles(frames.at(draw, "Word"), SIDES, group="Word")
    elements = [
        styled(band, color=GREY, alpha=0.18, line_width=0),
        styled(hv.HLines(-np.arange(TOPICS)), color=GREY, line_width=0.5),
        styled(counted, color="colour", line_width=0),
    ]
    names = [(0.4 - k, name) for k, name in enumerate(_NAMES)]
    axes = {"ylim": (1 - TOPICS, 1), "yticks": names, "show_grid": False, **_WORD_AXIS}
    shown = counts[frames.nearest(draw)].ravel().astype(int)
    return annotated(
        figure(elements, "", "", height=220, **axes),
        "3. Repeat, and topics form",
        "A topic is only its words' counts. Words that share calls pull each other into one topic. "
        "“left” and “card” each have two meanings, and can end in two.",
        csv=lambda: pd.DataFrame(
            {
                "topic": np.array([*_NAMES])[topic],
                "word": np.array(VOCABULARY)[word],
                "count": shown,
            }
        ),
        frames=[frames],
    )


def likelihood_plot(traces: Sequence[Trace], seed: int, draw: int) -> Plot:
    keys, rows, _ = _draws(draw)
    axes, sweeps = ["sweeps", "log_likelihood"], np.arange(LAST + 1) / TOKENS
    moving = {
        f"Now{n}": {"sweeps": sweeps[rows, None], axes[1]: trace.log_likelihood[rows, None]}
        for n, trace in enumerate(traces)
    }
    frames, elements = Frames("draw", keys, moving), []
    for n, (trace, colour) in enumerate(zip(traces, _SEED_COLOURS, strict=True)):
        values = dict(zip(axes, (sweeps, trace.log_likelihood), strict=True))
        curve = hv.Curve(values, *axes, group=f"Chain{n}", label=f"seed {seed + n}")
        now = hv.Points(frames.at(draw, f"Now{n}"), axes, group=f"Now{n}")
        elements += [
            styled(curve, color=colour, line_width=1.5),
            styled(now, color=colour, size=11),
        ]
    return annotated(
        figure(
            elements, "Sweeps over all the words", "log p(words, topics)", height=200, toolbar=None
        ),
        "4. The likelihood settles",
        "It rises while topics form, then only wobbles. A draw may lower it: this is sampling, not "
        "climbing, which lets it escape a poor start.",
        csv=lambda: pd.DataFrame(
            {"sweeps": sweeps}
            | {f"seed_{seed + n}": trace.log_likelihood for n, trace in enumerate(traces)}
        ),
        frames=[frames],
    )


def seeds_plot(traces: Sequence[Trace], seed: int, draw: int) -> Plot:
    keys, rows, _ = _draws(draw)
    moving = {f"Seed{n}": {"color": trace.topics[rows]} for n, trace in enumerate(traces)}
    frames = Frames("draw", keys, moving)
    panels = [
        _calls_figure(
            _coloured_words(frames.at(draw, group), group, 10),
            260,
            yaxis=None,
            title=f"Seed {seed + n}",
        )
        for n, group in enumerate(moving)
    ]
    return annotated(
        side_by_side(panels),
        "5. Two seeds give different topics…",
        "Only the random numbers differ. Which colour a subject gets is chance, and so are the "
        "doubtful words. So one model's topic A cannot be averaged with another's.",
        legend=_LEGEND,
        csv=lambda: _words_table(
            **{f"seed_{seed + n}": trace.topics[draw - 1] for n, trace in enumerate(traces)}
        ),
        frames=[frames],
    )


def agreement_plot(traces: Sequence[Trace], seed: int, draw: int) -> Plot:
    keys, rows, _ = _draws(draw)
    views = [100 * trace.view(_MIXED_CALL)[rows] for trace in traces]
    captions = {
        f"mixture{n}": [
            " · ".join(map("{} {:.0%}".format, _NAMES, shares))
            for shares in trace.mixture(_MIXED_CALL)[rows]
        ]
        for n, trace in enumerate(traces)
    }
    frames = Frames("draw", keys, {f"View{n}": {"top": v} for n, v in enumerate(views)}, captions)
    elements, values = [], {}
    for n, colour in enumerate(_SEED_COLOURS):
        values[f"seed_{seed + n}"] = tops = frames.at(draw, f"View{n}")["top"]
        sides = bars(np.arange(len(VOCABULARY)) + 0.36 * (n - 0.5), tops, 0.36)
        view = hv.Rectangles(sides, SIDES, group=f"View{n}", label=f"seed {seed + n}")
        elements.append(styled(view, color=colour, line_width=0))
    return annotated(
        figure(elements, "", "P(word | call) (%)", height=215, ylim=(0, 30), **_WORD_AXIS),
        f"6. …but can agree on call {_MIXED_CALL + 1}'s words",
        "Summed over the topics, the colours drop out. This is a view, and views can be combined. "
        "The paper combines 500, so that no one chain's luck decides: see the next lesson.",
        html=readouts(
            *((frames.caption(draw, name), f"seed {seed + n}") for n, name in enumerate(captions))
        ),
        csv=lambda: pd.DataFrame({"word": VOCABULARY, **values}),
        frames=[frames],
    )
