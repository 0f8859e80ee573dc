"""Lesson: the MFA against the TMFA, and the exact posterior beside the sampled one."""

from collections.abc import Iterable
from functools import partial

from factorscope.experiments.lessons.tied import MAX_FRAMES, infer, toy_model, toy_takes
from factorscope_dashboard.cards import Card
from factorscope_dashboard.controls import Control, Number, Slider
from factorscope_dashboard.page import Page
from factorscope_dashboard.pages.lessons.lesson import Opening, Try, aside, stops
from factorscope_dashboard.plots.lessons.tied import (
    alignment_table,
    posterior_plot,
    sequences_plot,
    takes_plot,
)

_START = {"y1": 1.5, "y2": -0.5, "strength": 1, "noise": 0.3, "seed": 3}

OPENING = Opening(
    "What do frames gain by sharing one hidden factor?",
    "A frame of speech is one of a few sounds, shifted by who is speaking. A mixture of factor"
    " analysers (MFA) draws a new shift for every frame. The tied model (TMFA) keeps one for the"
    " whole utterance, so each frame helps to explain the others.",
    [
        r"\text{MFA:}\; x_t = \mu_c + W_c\, y_t + \epsilon",
        r"\text{TMFA:}\; x_t = \mu_c + W_c\, y + \epsilon",
    ],
    [
        ("x_t", "frame t"),
        (r"\mu_c", "the centre of its sound c"),
        ("y", "the hidden speaker factor"),
        ("W_c", "how y shifts that sound"),
        (r"\epsilon", "noise"),
    ],
    [
        Try(
            "One frame",
            "It could be either of two sounds, so the exact answer has two peaks. Sampling keeps"
            " only one.",
            {**_START, "frames": 1},
        ),
        Try(
            "Eight frames",
            "Together they pin y down, and sampling matches the exact answer. Below, the MFA"
            " still mislabels a frame.",
            {**_START, "frames": 8},
        ),
        Try(
            "Everyone sounds alike",
            "With W = 0 the two models are the same, and no number of frames can tell you"
            " anything about y.",
            {**_START, "frames": 8, "strength": 0},
        ),
    ],
)


class TiedLesson(Page):
    title = "Tied factors"

    def controls(self) -> Iterable[Control]:
        yield Slider(
            "frames",
            "Frames heard",
            "How many of your speaker's frames the model gets. Each triples the exact sum.",
            default=2,
            stops=range(1, MAX_FRAMES + 1),
        )
        for name, label in (("y1", "y₁"), ("y2", "y₂")):
            yield Slider(
                name,
                label,
                "One of the two hidden numbers that make this voice. The model must infer it.",
                default=_START[name],
                stops=stops(-2.5, 2.5, 0.1),
                group="Your speaker",
            )
        yield Slider(
            "strength",
            "Speakers differ by",
            "Scales the loadings W: how far a speaker shifts each sound.",
            default=1.0,
            stops=stops(0, 1.5, 0.1),
            group="The model",
        )
        yield Slider(
            "noise",
            "Noise",
            "The standard deviation of a frame about its speaker's version of the sound.",
            default=_START["noise"],
            stops=stops(0.2, 1.2, 0.05),
            group="The model",
        )
        yield Number(
            "seed",
            "Seed",
            "Another number draws other frames.",
            default=_START["seed"],
            limits=(0, 2**32 - 1),
            group="The model",
        )

    def cards(self) -> Iterable[Card]:
        model, heard = toy_model(self["strength"], self["noise"]), self["frames"]
        takes = toy_takes(model, (self["y1"], self["y2"]), self["seed"])
        source = (
            f"Toy (synthetic) · y = ({self['y1']:g}, {self['y2']:g}) · W × {self['strength']:g}"
            f" · noise {self['noise']:g} · seed {self['seed']} · {heard} heard"
        )
        found = self.ask(("tied", source), partial(infer, model, takes.tied[0, :heard]))
        yield OPENING.card(self)
        yield Card("takes", takes_plot(model, takes, heard), source=source)
        posterior = partial(posterior_plot, speaker=takes.factors[0])
        yield found.card("posterior", "Who is speaking?", posterior, source=source)
        alignment = partial(alignment_table, truth=takes.components[0, :heard])
        yield found.card("alignment", "Which sound was each frame?", alignment, source=source)
        yield found.card("sequences", "The likeliest sequences", sequences_plot, source=source)
        yield aside(
            "reading",
            "The price of tying, and the way round it",
            "Once frames share $y$, their sounds can no longer be guessed one at a time. The exact"
            " likelihood sums over every sequence of sounds: $C^T$ terms for $C$ sounds and $T$"
            " frames. That is 59,049 for ten frames here, and $64^{300}$ for three seconds of"
            " speech and 64 sounds.",
            "But if $y$ were known, the frames would be independent again. So sampling tries"
            " 15 × 15 values of $y$, takes the best, gives each frame its likeliest sound at that"
            " value, and keeps that one sequence.",
        )
