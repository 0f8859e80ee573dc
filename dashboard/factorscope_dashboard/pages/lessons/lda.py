"""Lesson: how LDA learns, by collapsed Gibbs sampling on a dozen tiny calls."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any, ClassVar

import param

from factorscope.experiments.lessons.gibbs_trace import trace_gibbs
from factorscope_dashboard.page import Page
from factorscope_dashboard.pages.lessons.lesson import Opening, Try, aside
from factorscope_dashboard.plots.lessons.gibbs_trace import (
    DRAWS,
    LAST,
    TOKENS,
    agreement_plot,
    calls_plot,
    draw_table,
    likelihood_plot,
    seeds_plot,
    topics_plot,
)
from factorscope_dashboard.ui.cards import HALF, Card
from factorscope_dashboard.ui.settings import Scale, Slider
from factorscope_dashboard.ui.widgets import Button, Heading

_PRIORS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0)
_START = {"alpha": 0.3, "beta": 0.1, "seed": 2}
_trace = lru_cache(maxsize=16)(trace_gibbs)

OPENING = Opening(
    "How can topics be learnt with no labels?",
    "Give every word a random topic. Then take one word out, and draw its topic again, favouring"
    " topics that its call uses and topics that use this word. Repeat. That is all of collapsed"
    " Gibbs sampling. Step through a few draws, then press Play.",
    [r"P(z = k) \propto (n_{dk} + \alpha) \times \frac{n_{wk} + \beta}{n_k + V \beta}"],
    [
        ("n_{dk}", "words of call d in topic k"),
        ("n_{wk}", "copies of word w in topic k"),
        ("n_k", "all words in topic k"),
        ("V", "distinct words, 11"),
    ],
    [
        Try(
            "A word with two meanings",
            "Most copies of “card” are in the fares topic. But call 5 is about lost things, and"
            " the call wins.",
            {**_START, "draw": LAST - TOKENS + 27},
        ),
        Try(
            "Tiny α and β",
            "A word hardly ever tries a new topic. Seed 2 is stuck with muddled topics, at a lower"
            " likelihood than seed 3.",
            {**_START, "alpha": 0.01, "beta": 0.01, "draw": LAST},
        ),
        Try(
            "A huge α",
            "It drowns the call's counts, so nothing pulls a call's words together, and every call"
            " stays mixed.",
            {**_START, "alpha": 10, "draw": LAST},
        ),
    ],
)


class LdaLesson(Page):
    """The lesson on how LDA learns, one Gibbs draw at a time."""

    title = "How LDA learns"
    figure_of: ClassVar = {"draw": "calls"}

    draw = Slider(
        1,
        stops=DRAWS,
        scale=Scale(scrub=True, play=24),
        label="Draw",
        doc=f"{TOKENS} draws are one sweep over all the words. The slider stops at every draw of "
        "the first sweep and the last, and at some between.",
    )
    alpha = Slider(
        _START["alpha"],
        stops=_PRIORS,
        label="α, for calls",
        doc="Added to each topic's count in a call. A small α keeps a call to few topics.",
    )
    beta = Slider(
        _START["beta"],
        stops=_PRIORS,
        label="β, for topics",
        doc="Added to each word's count in a topic. A small β keeps a topic to few words.",
    )
    seed = param.Integer(
        2, bounds=(0, 2**32 - 1), label="Seed", doc="The second chain takes the next number."
    )

    def sidebar(self) -> list[Any]:
        step = Button("step", "Step", "Moves Draw on by one stop, as → does.", self._step)
        return ["draw", step, Heading("The priors"), "alpha", "beta", "seed"]

    def _step(self) -> None:
        self.draw = next((draw for draw in DRAWS if draw > self.draw), 1)

    def cards(self) -> Iterator[Card]:
        seed, draw = self.seed, self.draw
        traces = [_trace(self.alpha, self.beta, number) for number in (seed, seed + 1)]
        source = f"Toy (synthetic) · α {self.alpha:g} · β {self.beta:g}"
        yield OPENING.card(self)
        for name, one in {"calls": calls_plot, "draw": draw_table, "topics": topics_plot}.items():
            yield Card(name, partial(one, traces[0], draw), source=f"{source} · seed {seed}")
        of_both = {"likelihood": likelihood_plot, "seeds": seeds_plot, "agreement": agreement_plot}
        for name, both in of_both.items():
            yield Card(name, partial(both, traces, seed, draw), source=source)
        yield aside(
            "story",
            "The model behind the rule",
            "Latent Dirichlet allocation (LDA) imagines how the calls were written. Each topic"
            r" draws its word probabilities $\phi$ from a Dirichlet(β). Each call draws"
            r" its topic mixture $\theta$ from a Dirichlet(α). Then each word picks a"
            r" topic $z$ from $\theta$, and is drawn from that topic's $\phi$.",
            "We see only the words. Gibbs sampling works back to the topics: draw one $z$ given all"
            " the others, often enough, and the whole colouring is a draw from the posterior.",
            span=HALF,
        )
        yield aside(
            "reading",
            "Why “collapsed”?",
            r"The sampler never holds a $\theta$ or a $\phi$: they are integrated out, which leaves"
            " only counts. The rule's two factors are their expected values, given all the other"
            r" words. ($\theta$'s denominator is the same for every topic, so it is dropped.)",
            r"To read the model off, use the same counts: $\theta_k \propto n_{dk} + \alpha$ and"
            r" $\phi_w \propto n_{wk} + \beta$.",
            span=HALF,
        )
