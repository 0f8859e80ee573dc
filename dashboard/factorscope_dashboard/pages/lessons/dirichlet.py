"""Lesson: what α does, to the prior and to real documents."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from factorscope.experiments.lessons.dirichlet import HIGHEST_ALPHA, LOWEST_ALPHA
from factorscope_dashboard.cards import Card
from factorscope_dashboard.controls import Control, Slider
from factorscope_dashboard.pages.lessons.corpus_lesson import CorpusLesson
from factorscope_dashboard.pages.lessons.lesson import Opening, Try, aside
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.plots.alpha_curve import alpha_plot
from factorscope_dashboard.plots.lessons.dirichlet import entropy_plot, mixtures_plot, prior_plot
from factorscope_dashboard.plots.plot import Plot
from factorscope_dashboard.serving.jobs import publish

if TYPE_CHECKING:
    from factorscope.experiments.lessons.alpha_effects import AlphaEffects

ALPHAS = tuple(float(f"{a:.2g}") for a in np.geomspace(LOWEST_ALPHA, HIGHEST_ALPHA, 121))

OPENING = Opening(
    "Is a call about one topic, or a little of everything?",
    "A topic model describes each call as a mixture of topics, and must be told what kind of"
    " mixture to expect. One number, α, says so. With three topics, a mixture is a point in a"
    " triangle: a corner is one pure topic, and the centre is an even blend.",
    [
        r"p(\theta) \propto \theta_1^{\,\alpha - 1}\, \theta_2^{\,\alpha - 1} \cdots"
        r" \theta_q^{\,\alpha - 1}"
    ],
    [
        ("p", "the Dirichlet density"),
        (r"\theta_k", "topic k's share; they sum to 1"),
        ("q", "the number of topics"),
        (r"\alpha", "words that each topic is given for free"),
    ],
    [
        Try(
            "α = 0.002",
            "Nearly every draw sits in a corner. The calls resist: their words still claim"
            " several topics.",
            {"alpha": 0.002},
        ),
        Try(
            "α = 1",
            "The exponent is 0, so the density is flat: every mixture is as likely as any other.",
            {"alpha": 1},
        ),
        Try(
            "α = 20",
            "The draws huddle in the centre. The free words outvote the real ones, so all calls"
            " look nearly alike.",
            {"alpha": 20},
        ),
    ],
)


def _effects(study: Study) -> "AlphaEffects":
    from factorscope.experiments.lessons.alpha_effects import WideSweep

    corpus = study.experiment().corpus  # which holds the sweep to a shared server's limits
    return WideSweep(corpus, study.settings, study.source.cache).effects(publish)


class DirichletLesson(CorpusLesson):
    title = "The Dirichlet prior"

    def controls(self) -> Iterable[Control]:
        yield Slider(
            "alpha",
            "α per topic",
            "Below 1 it favours mixtures of a few topics; above 1, even blends of them all.",
            default=0.2,
            stops=ALPHAS,
            log=True,
            scrub=True,
            play=8,
        )
        yield from (replace(c, group="The documents") for c in self.corpus_controls())
        yield from self.sweep_controls()

    def cards(self) -> Iterable[Card]:
        alpha, study, loaded = self["alpha"], self.study.sweep, self.ask_corpus()
        found = self.ask(("alpha effects", study), lambda: _effects(study), long=True, after=loaded)
        corpus = loaded.value
        source = self.source("extended to α = 20")

        def accuracy(effects: "AlphaEffects") -> Plot:
            return replace(
                alpha_plot(corpus, effects.curve, None, alpha),
                title="How well each α tells the themes apart",
                reading="A dot is one topic model, or space, used alone. Even neighbours differ"
                " by luck, so the best on the dev set is seldom the best on the test set. The next"
                " lesson uses the paper's whole range at once.",
            )

        yield OPENING.card(self)
        prior = prior_plot(alpha, study.settings.topics, ALPHAS)
        yield Card("simplex", prior, source="The prior itself (synthetic) · 3 topics")
        yield found.card(
            "mixtures",
            "What the documents get",
            lambda effects: mixtures_plot(corpus, effects, alpha, ALPHAS),
            source=source,
        )
        yield found.card(
            "entropy", "Entropy", lambda found: entropy_plot(found, alpha, ALPHAS), source=source
        )
        yield found.card(
            "accuracy",
            "Accuracy",
            accuracy,
            source=source,
            on_tap=lambda tapped, _: self.set(alpha=self.nearest_stop("alpha", tapped)),
        )
        yield aside(
            "reading",
            "α per topic, or its sum?",
            r"A document of $n$ words, $n_k$ of them from topic $k$, gets the share"
            r" $\theta_k = (n_k + \alpha) / (n + q \alpha)$. So the prior acts as $q \alpha$"
            " imagined words, spread evenly, and that sum is what competes with the real ones.",
            "Here, as in gensim and tomotopy, α is per topic. MALLET's --alpha is the sum: with 50"
            " topics, its 5 is our 0.1.",
        )
