"""Lesson: the MFA against the TMFA, and the exact posterior beside the sampled one."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any, ClassVar

import param

from factorscope.experiments.lessons.tied import MAX_FRAMES, Takes, infer, toy_model, toy_takes
from factorscope.factors.tmfa.model import TiedMixture
from factorscope_dashboard.page import Page
from factorscope_dashboard.pages.lessons.lesson import Opening, Try, aside, stops
from factorscope_dashboard.plots.lessons.tied import (
    alignment_table,
    posterior_plot,
    sequences_table,
    takes_plot,
)
from factorscope_dashboard.ui.cards import Card, card
from factorscope_dashboard.ui.settings import Result, Slider
from factorscope_dashboard.ui.widgets import Heading

_FACTOR = "One of the two hidden numbers that make this voice. The model must infer it."
_START = {"y1": 1.5, "y2": -0.5, "strength": 1, "noise": 0.3, "seed": 3}

OPENING = Opening(
    "What do frames gain by sharing one hidden factor?",
    "A frame of speech is one of a few sounds (mixture components), shifted by who is speaking. A"
    " mixture of factor analysers (MFA) draws a new shift for every frame. The tied model (TMFA)"
    " keeps one for the whole utterance, so each frame helps to explain the others.",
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


@lru_cache(maxsize=16)
def _toy(
    strength: float, noise: float, y1: float, y2: float, seed: int
) -> tuple[TiedMixture, Takes]:
    model = toy_model(strength, noise)
    return model, toy_takes(model, (y1, y2), seed)


class TiedLesson(Page):
    """The lesson on the MFA against the TMFA."""

    title = "Tied factors"
    figure_of: ClassVar = {"frames": "posterior"}

    frames = Slider(
        2,
        stops=range(1, MAX_FRAMES + 1),
        label="Frames observed",
        doc="How many of your speaker's frames the model gets. Each one triples the number of "
        "possible sequences of sounds.",
    )
    y1 = Slider(_START["y1"], stops=stops(-2.5, 2.5, 0.1), label="y₁", doc=_FACTOR)
    y2 = Slider(_START["y2"], stops=stops(-2.5, 2.5, 0.1), label="y₂", doc=_FACTOR)
    strength = Slider(
        1.0,
        stops=stops(0, 1.5, 0.1),
        label="Speakers differ by",
        doc="Scales the loadings W: how far a speaker shifts each sound.",
    )
    noise = Slider(
        _START["noise"],
        stops=stops(0.2, 1.2, 0.05),
        label="Noise",
        doc="The standard deviation of a frame about its speaker's version of the sound.",
    )
    seed = param.Integer(
        3, bounds=(0, 2**32 - 1), label="Seed", doc="Another number draws other frames."
    )
    inference = Result("What the observed frames say of y, and of their sounds.")

    @property
    def _toy_settings(self) -> tuple[float, float, float, float, int]:
        return self.strength, self.noise, self.y1, self.y2, self.seed

    def request(self) -> None:
        model, takes = _toy(*self._toy_settings)
        work = partial(infer, model, takes.tied[0, : self.frames])
        self.inference = self.ask(("tied", self._toy_settings, self.frames), work)

    def sidebar(self) -> list[Any]:
        speaker, model = Heading("Your speaker"), Heading("The model")
        return ["frames", speaker, "y1", "y2", model, "strength", "noise", "seed"]

    def cards(self) -> Iterator[Card]:
        model, takes = _toy(*self._toy_settings)
        observed, found = self.frames, self.inference
        source = (
            f"Toy (synthetic) · y = ({self.y1:g}, {self.y2:g}) · W × {self.strength:g}"
            f" · noise {self.noise:g} · seed {self.seed} · T = {observed}"
        )
        yield OPENING.card(self)
        yield Card("takes", partial(takes_plot, model, takes, observed), source=source)
        posterior = partial(posterior_plot, speaker=takes.factors[0])
        yield card("posterior", "Who is speaking?", found, posterior, source=source)
        alignment = partial(alignment_table, truth=takes.components[0, :observed])
        yield card("alignment", "Which sound was each frame?", found, alignment, source=source)
        yield card("sequences", "The likeliest sequences", found, sequences_table, source=source)
        yield aside(
            "reading",
            "What tying costs, and how sampling avoids it",
            "Once frames share $y$, their sounds can no longer be guessed one at a time. The exact"
            " likelihood sums over every sequence of sounds: $C^T$ terms for $C$ sounds and $T$"
            " frames. That is 59,049 for ten frames here, and $64^{300}$ for three seconds of"
            " speech and 64 sounds.",
            "But if $y$ were known, the frames would be independent again. So sampling tries"
            " 15 × 15 values of $y$, takes the best, gives each frame its likeliest sound at that"
            " value, and keeps that one sequence.",
        )
