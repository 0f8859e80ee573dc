"""Lesson: one transcript, through its views and their Gaussians, to its c-vector."""

from collections.abc import Iterator
from functools import partial
from typing import ClassVar

from factorscope.experiments.lessons.call_trace import call_vector, call_views, examples_by_errors
from factorscope.topics.priors import paper_alphas
from factorscope_dashboard.pages.lessons.lesson import Opening, Try, aside
from factorscope_dashboard.pages.themes.settings import TranscriptsPage
from factorscope_dashboard.plots.lessons.call_trace import (
    errors_plot,
    occupancy_plot,
    prediction_plot,
    vector_plot,
    views_plot,
)
from factorscope_dashboard.plots.theme_tables import used_settings
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.cards import THIRD, Card, card
from factorscope_dashboard.ui.settings import Result, Scale, Slider

CALLS = 50
_START = {"corpus": "transit", "wer": 0.5, "size": 100, "gaussians": 64}

OPENING = Opening(
    "How do many topic models become one vector?",
    "When a recogniser gets half the words wrong, no single topic model can be trusted. So we ask"
    " hundreds, each with its own α, which words this call should contain. Each answer is a view."
    " Factor analysis then folds them into one short c-vector.",
    [r"P(w | d) = \textstyle\sum_k P(w | z_k)\, P(z_k | d)", "m_d = m + T x"],
    [
        ("P(w | d)", "a view: how likely word w is in call d"),
        ("z_k", "a topic"),
        ("m", "the centres of all calls' views"),
        ("m_d", "the centres of this call's"),
        ("T", "the directions in which centres shift"),
        ("x", "how far along each: the c-vector"),
    ],
    [
        Try(
            "The best-recognised call",
            "No two views agree, yet the colour gathers in upright bands: the call's themes.",
            {**_START, "call": 1},
        ),
        Try(
            "The worst-recognised call",
            "Most words are wrong, yet bands remain. Press Play: the views expect words (*) that"
            " the transcript lacks.",
            {**_START, "call": CALLS},
        ),
        Try(
            "Only ten numbers",
            "Below, a c-vector of ten keeps only the gist, so the call as recognised and as spoken"
            " agree more closely.",
            {**_START, "call": 1, "size": 10},
        ),
    ],
)


class ViewsLesson(TranscriptsPage):
    """The lesson that follows one transcript to its c-vector."""

    title = "Views to c-vector"
    figure_of: ClassVar = {"alpha": "views", "size": "vector", "gaussians": "occupancy"}

    call = Slider(
        CALLS // 2,
        stops=range(1, CALLS + 1),
        label="Call",
        doc=f"One of {CALLS} held-out documents, from the best recognised to the worst.",
    )
    alpha = Slider(
        0.5,
        stops=[0.5],
        bounds=(1e-6, 50),
        scale=Scale(scrub=True, play=12, dwell=2),
        label="View, by its α",
        doc="Picks one topic model's view to look at. The c-vector always uses them all.",
    )
    row = Result("The call's row in the corpus.")
    views = Result("Its views.")
    cvector = Result("The c-vector system's result.")
    vector = Result("Its Gaussians, c-vector and predicted theme.")

    def settle(self) -> None:
        super().settle()
        stops = tuple(float(f"{alpha:.5g}") for alpha in paper_alphas(self.spaces, self.topics))
        self.adjust("alpha", scope=stops, stops=stops, default=stops[len(stops) // 2 - 1])

    def request(self) -> None:
        super().request()
        study, loaded = self.study, self.if_labelled(self.transcripts)
        examples = partial(examples_by_errors, loaded.value, CALLS)
        rows = self.ask(("examples", study.source), examples, after=loaded).when(loaded)
        curve = self.ask_curve(study)
        self.cvector = self.ask_result(study, "cvector", curve)
        if not rows.done:
            self.row = self.views = self.vector = rows.pending()
            return
        row, sweep = int(rows.value[self.call - 1]), study.sweep
        self.row = Answer(row, "done")
        self.views = self.ask(
            ("call views", sweep, row), lambda: call_views(sweep.experiment(), row), after=curve
        )
        self.vector = self.ask(
            ("call vector", study, row),
            lambda: call_vector(study.experiment(), row),
            after=self.cvector,
        )

    def sidebar(self) -> list[str]:
        return ["call", "alpha", "size", "gaussians", "corpus", "wer"]

    def cards(self) -> Iterator[Card]:
        corpus, row, alpha = self.transcripts.value, self.row.value, self.alpha
        named, theme = "", {}
        if self.row.done:
            named = f"{corpus.name} · {corpus.protocol.test} document {corpus.ids[row]}"
            theme = {"themes": corpus.themes, "own": corpus.labels[row]}
        source = self.source(used_settings(self.cvector.value) if self.cvector.done else "")
        yield OPENING.card(self)
        transcript = partial(errors_plot, corpus)
        yield card("transcript", "1. One transcript", self.row, transcript, source=named)
        views = partial(views_plot, alpha=alpha, **theme)
        yield card("views", "2. Its views", self.views, views, source=self.source())
        for name, title, plot in (
            ("occupancy", "3. Its views among the Gaussians", partial(occupancy_plot, alpha=alpha)),
            ("vector", "4. Its c-vector", partial(vector_plot)),
            ("prediction", "5. The predicted theme", partial(prediction_plot, **theme)),
        ):
            yield card(name, title, self.vector, plot, source=source, span=THIRD)
        yield aside(
            "reading",
            "Borrowed from speaker recognition",
            "A recording is hundreds of noisy frames from one voice, and an i-vector sums them up."
            " Here a call is the recording, and its views are the frames. The topic models share"
            " no topics, but they do share words: that is why a view is a list of word"
            " probabilities.",
            "$m$ stacks the centres of all the Gaussians, thousands of numbers in all. $T$ is"
            " learnt from the training calls, without their themes, so that a short $x$ can say"
            " how this call shifts every centre at once.",
        )
