"""Lesson: what α does, to the prior and to real documents."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from factorscope.experiments.lessons.dirichlet import HIGHEST_ALPHA, LOWEST_ALPHA
from factorscope_dashboard.pages.lessons.lesson import Opening, Try, aside
from factorscope_dashboard.pages.themes.settings import TranscriptsPage
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.plots.lessons.dirichlet import (
    accuracy_plot,
    entropy_plot,
    mixtures_plot,
    prior_plot,
    unequal_plot,
)
from factorscope_dashboard.serving.jobs import publish
from factorscope_dashboard.ui.cards import HALF, Card, card
from factorscope_dashboard.ui.settings import Result, Scale, Slider
from factorscope_dashboard.ui.widgets import Heading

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
        (r"\alpha", "a pseudo-count: words that each topic starts with"),
    ],
    [
        Try(
            "α = 0.002",
            "Nearly every draw is one pure topic, in a corner. Real calls still mix several: their"
            " words outweigh the prior.",
            {"alpha": 0.002},
        ),
        Try(
            "α = 1",
            "The exponent is 0, so the density is flat: every mixture is as likely as any other.",
            {"alpha": 1},
        ),
        Try(
            "α = 20",
            "The draws gather in the centre. The pseudo-counts outnumber the words, so all"
            " calls look nearly alike.",
            {"alpha": 20},
        ),
    ],
)


def _effects(study: Study) -> "AlphaEffects":
    from factorscope.experiments.lessons.alpha_effects import WideSweep

    corpus = study.experiment().corpus  # which holds the sweep to a shared server's limits
    return WideSweep(corpus, study.settings, study.source.cache).effects(publish)


def _own_alpha(topic: str, default: float) -> Slider:
    stops = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20)
    return Slider(default, stops=stops, label=f"α of {topic}", doc="For this triangle alone.")


class DirichletLesson(TranscriptsPage):
    """The lesson on what α does, to the prior and to real documents."""

    title = "The Dirichlet prior"
    figure_of: ClassVar = {"corpus": "mixtures", "wer": "mixtures"}

    alpha = Slider(
        0.2,
        stops=ALPHAS,
        scale=Scale(scrub=True, play=8),
        label="α per topic",
        doc="Below 1 it favours mixtures of a few topics; above 1, even blends of them all.",
    )
    alpha_a = _own_alpha("A", 5.0)
    alpha_b = _own_alpha("B", 2.0)
    alpha_c = _own_alpha("C", 2.0)
    effects = Result("What each α does to the documents, as far as the sweep has come.")

    def request(self) -> None:
        super().request()
        study = self.study.sweep
        self.effects = self.ask(
            ("alpha effects", study), partial(_effects, study), long=True, after=self.transcripts
        ).when(self.transcripts)

    def sidebar(self) -> list[Any]:
        return ["alpha", Heading("The documents"), "corpus", "wer"]

    def cards(self) -> Iterator[Card]:
        alpha, found, corpus = self.alpha, self.effects, self.transcripts.value
        source = self.source("extended to α = 20")
        yield OPENING.card(self)
        prior = partial(prior_plot, alpha, self.topics, ALPHAS)
        yield Card("simplex", prior, source="The prior itself (synthetic) · 3 topics")
        mixtures = partial(mixtures_plot, corpus, alpha=alpha, stops=ALPHAS)
        yield card("mixtures", "The documents' mixtures", found, mixtures, source=source)
        yield card("entropy", "Entropy", found, partial(entropy_plot, alpha=alpha), source=source)
        yield card(
            "accuracy",
            "Accuracy",
            self.if_labelled(found),
            partial(accuracy_plot, corpus, alpha=alpha),
            source=source,
            on_tap=lambda tapped, _: self.set(alpha=self.nearest_stop("alpha", tapped)),
        )
        own = ("alpha_a", "alpha_b", "alpha_c")
        alphas = tuple(getattr(self, name) for name in own)
        source = f"The prior itself (synthetic) · α = ({', '.join(f'{a:g}' for a in alphas)})"
        yield Card("unequal", partial(unequal_plot, alphas), source=source, controls=own)
        yield aside(
            "reading",
            "α per topic, or its sum?",
            r"A document of $n$ words, $n_k$ of them from topic $k$, gets the share"
            r" $\theta_k = (n_k + \alpha) / (n + q \alpha)$. So the prior acts as $q \alpha$"
            " pseudo-counts, spread evenly, and that sum is what competes with the real words.",
            "Here, as in gensim and tomotopy, α is per topic. MALLET's --alpha is the sum: with 50"
            " topics, its 5 is our 0.1.",
            span=HALF,
        )
