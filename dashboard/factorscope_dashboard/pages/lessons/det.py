"""Lesson: from two piles of scores to the ROC, the DET curve, the equal error rate and the cost."""

from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from factorscope.experiments.lessons.detection import toy_trials
from factorscope.scoring.det import DET08, Costs
from factorscope_dashboard.cards import THIRD, TWO_THIRDS, Card
from factorscope_dashboard.controls import Control, Slider
from factorscope_dashboard.page import Page
from factorscope_dashboard.pages.lessons.lesson import Opening, Try, aside, stops
from factorscope_dashboard.plots.lessons.detection import (
    applications_table,
    curves_plot,
    scores_plot,
)
from factorscope_dashboard.plots.thresholds import Ladder, ladder_of

THRESHOLDS = stops(-4, 9, 0.05)
_PRICES = (1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0)
_EVEN = {"separation": 2.5, "spread": 1, "trials": 20_000, "p_target": 0.5, "c_miss": 1, "c_fa": 1}

OPENING = Opening(
    "Where should a verifier draw the line?",
    "A caller claims an identity. The verifier scores the voice, and accepts it above a threshold."
    " Raise that, and you miss true speakers; lower it, and you let impostors in. The detection"
    " error trade-off (DET) curve shows every choice; the costs pick one.",
    [
        r"\text{cost} \propto P_\text{target} C_\text{miss} P_\text{miss}"
        r" + (1 - P_\text{target}) C_\text{fa} P_\text{fa}"
    ],
    [
        (r"P_\text{miss}", "true speakers rejected"),
        (r"P_\text{fa}", "impostors accepted (false alarms)"),
        (r"P_\text{target}", "how often a claim is true"),
        ("C", "the price of each error"),
    ],
    [
        Try(
            "Mostly impostors",
            "The equal-error threshold now costs over 1: worse than rejecting everyone. Drag it"
            " right, into the valley.",
            {**_EVEN, **DET08._asdict(), "threshold": 1.25},
        ),
        Try(
            "A far better verifier",
            "The ROC vanishes into its corner. The DET curve is still a straight line that you"
            " can read.",
            {**_EVEN, "separation": 5, "threshold": 2.5},
        ),
        Try(
            "Only 50 trials",
            "The curves turn into staircases, a step for each error. No rate between 0 and 2% can"
            " be measured.",
            {**_EVEN, "trials": 50, "threshold": 1.25},
        ),
    ],
)


@lru_cache(maxsize=8)
def _ladder(separation: float, spread: float, trials: int) -> Ladder:
    return ladder_of(*toy_trials(separation, spread, trials), np.array(THRESHOLDS))


class DetLesson(Page):
    title = "Errors and costs"

    def controls(self) -> Iterable[Control]:
        yield Slider(
            "threshold",
            "Threshold",
            "A trial is accepted if its score is at or above this.",
            default=0.5,
            stops=THRESHOLDS,
            scrub=True,
            play=9,
        )
        yield Slider(
            "separation",
            "Separation",
            "How far true speakers' mean score lies above impostors', in impostor deviations.",
            default=2.5,
            stops=stops(0, 6, 0.25),
            group="The verifier",
        )
        yield Slider(
            "spread",
            "True speakers' spread",
            "Their scores' standard deviation, where the impostors' is 1. It tilts the DET curve.",
            default=1.0,
            stops=stops(0.5, 2, 0.1),
            group="The verifier",
        )
        yield Slider(
            "trials",
            "Trials of each kind",
            "How many scores are in each pile. More trials can measure smaller error rates.",
            default=20_000,
            stops=(10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000),
            group="The verifier",
        )
        yield Slider(
            "p_target",
            "Claims that are true",
            "The prior, P(target). It moves the cost and the best threshold, but neither curve.",
            default=0.5,
            stops=(0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.8, 0.9, 0.95, 0.99),
            percent=True,
            group="The application",
        )
        for name, error, harm in (
            ("c_miss", "miss", "turning a true speaker away"),
            ("c_fa", "false alarm", "letting an impostor in"),
        ):
            help = f"The harm of {harm}. Only the ratio of the two prices matters."
            label = f"Price of a {error}"
            yield Slider(name, label, help, default=1.0, stops=_PRICES, group="The application")

    def cards(self) -> Iterable[Card]:
        ladder = _ladder(self["separation"], self["spread"], self["trials"])
        costs = Costs(*(self[name] for name in Costs._fields))
        view = ladder, costs, self["threshold"]
        source = (
            f"Toy (synthetic) · {self['trials']:,} each of N(0, 1) and"
            f" N({self['separation']:g}, {self['spread']:g}²) · P(target) {costs.p_target:g}"
            f" · prices {costs.c_miss:g} : {costs.c_fa:g}"
        )
        yield OPENING.card(self)
        yield Card("scores", scores_plot(*view), source=source)
        yield Card("curves", curves_plot(*view), source=source)
        yield Card(
            "applications", applications_table(ladder, costs), source=source, span=TWO_THIRDS
        )
        yield aside(
            "reading",
            "Why the odd axes?",
            "A DET plot spaces its rates as a bell curve's tail does, so two bell-shaped piles give"
            " a straight line. Nearer the lower left is better. The line crosses the dotted"
            " diagonal at the equal error rate (EER).",
            "The cost is scaled so that 1 is the best you can do without listening: always accept,"
            " or always reject.",
            span=THIRD,
        )
