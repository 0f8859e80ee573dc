"""Lesson: from a verifier's scores to the ROC, the DET curve, the equal error rate and the cost."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

import numpy as np

from factorscope.experiments.lessons.detection import toy_trials
from factorscope.scoring.det import DET08, Costs
from factorscope_dashboard.page import Page
from factorscope_dashboard.pages.lessons.lesson import Opening, Try, aside, stops
from factorscope_dashboard.plots.lessons.detection import (
    applications_table,
    curves_plot,
    scores_plot,
)
from factorscope_dashboard.plots.thresholds import Ladder, ladder_of
from factorscope_dashboard.ui.cards import THIRD, TWO_THIRDS, Card
from factorscope_dashboard.ui.settings import Scale, Slider
from factorscope_dashboard.ui.widgets import Heading

THRESHOLDS = stops(-4, 9, 0.05)
_COSTS = (1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 100.0)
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
        ("C", "the cost of each error"),
    ],
    [
        Try(
            "Mostly impostors",
            "The equal-error threshold now costs over 1: worse than rejecting everyone. Drag it"
            " right, to the green ring.",
            {**_EVEN, **DET08._asdict(), "threshold": 1.25},
        ),
        Try(
            "A far better verifier",
            "The ROC is squeezed into its corner. The DET curve is still a straight line that you"
            " can read.",
            {**_EVEN, "separation": 5, "threshold": 2.5},
        ),
        Try(
            "Only 50 trials",
            "The curves turn into staircases, 2% for each error. The equal error rate falls between"
            " two steps, off the curve.",
            {**_EVEN, "trials": 50, "threshold": 1.25},
        ),
    ],
)


@lru_cache(maxsize=8)
def _ladder(separation: float, spread: float, trials: int) -> Ladder:
    return ladder_of(*toy_trials(separation, spread, trials), np.array(THRESHOLDS))


def _cost(error: str, harm: str) -> Slider:
    doc = f"The harm of {harm}. Only the ratio of the two costs matters."
    return Slider(1.0, stops=_COSTS, label=f"Cost of a {error}", doc=doc)


class DetLesson(Page):
    """The lesson on scores, the ROC, the DET curve and costs."""

    title = "Errors and costs"

    threshold = Slider(
        0.5,
        stops=THRESHOLDS,
        scale=Scale(scrub=True, play=9),
        label="Threshold",
        doc="A trial is accepted if its score is at or above this.",
    )
    separation = Slider(
        2.5,
        stops=stops(0, 6, 0.25),
        label="Separation",
        doc="How far true speakers' mean score lies above impostors', in impostor deviations.",
    )
    spread = Slider(
        1.0,
        stops=stops(0.5, 2, 0.1),
        label="True speakers' spread",
        doc="Their scores' standard deviation, where the impostors' is 1. It tilts the DET curve.",
    )
    trials = Slider(
        20_000,
        stops=(10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000, 20_000, 50_000),
        label="Trials of each kind",
        doc="Of true speakers, and of impostors. More trials can measure smaller error rates.",
    )
    p_target = Slider(
        0.5,
        stops=(0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.8, 0.9, 0.95, 0.99),
        scale=Scale(percent=True),
        label="Claims that are true",
        doc="The prior, P(target). It moves the cost and the best threshold, but neither curve.",
    )
    c_miss = _cost("miss", "turning a true speaker away")
    c_fa = _cost("false alarm", "letting an impostor in")

    def sidebar(self) -> list[Any]:
        verifier = [Heading("The verifier"), "separation", "spread", "trials"]
        return ["threshold", *verifier, Heading("The application"), *Costs._fields]

    def cards(self) -> Iterator[Card]:
        ladder = _ladder(self.separation, self.spread, self.trials)
        costs = Costs(self.p_target, self.c_miss, self.c_fa)
        source = (
            f"Toy (synthetic) · {self.trials:,} each of N(0, 1) and"
            f" N({self.separation:g}, {self.spread:g}²) · P(target) {costs.p_target:g}"
            f" · costs {costs.c_miss:g} : {costs.c_fa:g}"
        )
        yield OPENING.card(self)
        yield Card("scores", partial(scores_plot, ladder, costs, self.threshold), source=source)
        yield Card("curves", partial(curves_plot, ladder, costs, self.threshold), source=source)
        applications = partial(applications_table, ladder, costs)
        yield Card("applications", applications, source=source, span=TWO_THIRDS)
        yield aside(
            "reading",
            "The DET plot's axes, and the cost's scale",
            "A DET plot spaces its rates by the normal distribution's quantiles (probits), so"
            " normal scores give a straight line. Nearer the lower left is better. The line"
            " crosses the dotted diagonal at the equal error rate (EER).",
            "The cost is scaled so that 1 is the best you can do with no scores: always accept,"
            " or always reject.",
            span=THIRD,
        )
