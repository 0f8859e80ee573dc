"""Lesson: one transcript, through its views and their Gaussians, to its c-vector."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from factorscope.experiments.lessons.call_trace import call_vector, call_views, examples_by_errors
from factorscope_dashboard.cards import THIRD, Card
from factorscope_dashboard.controls import Control, Slider
from factorscope_dashboard.pages.lessons.corpus_lesson import CorpusLesson
from factorscope_dashboard.pages.lessons.lesson import Opening, Try, aside
from factorscope_dashboard.plots.lessons.call_trace import (
    errors_plot,
    occupancy_plot,
    vector_plot,
    views_plot,
)
from factorscope_dashboard.plots.transcripts import probabilities_plot

CALLS = 50
_START = {"corpus": "transit", "wer": 0.5, "size": 100, "gaussians": 64}

OPENING = Opening(
    "How do many shaky opinions become one steady one?",
    "When a recogniser gets half the words wrong, no single topic model can be trusted. So we ask"
    " hundreds, each with its own α, which words this call should contain. Each answer is a view."
    " Factor analysis then folds them into one short c-vector.",
    [r"P(w | d) = \textstyle\sum_k P(w | z_k)\, P(z_k | d)", "m_d = m + T x"],
    [
        ("P(w | d)", "a view: how likely word w is in call d"),
        ("z_k", "a topic"),
        ("m", "where views usually lie"),
        ("m_d", "where this call's lie"),
        ("T", "the ways they can shift"),
        ("x", "the c-vector"),
    ],
    [
        Try(
            "The best-heard call",
            "No two rows agree, yet the colour gathers in bands: the themes this call touches.",
            {**_START, "call": 1},
        ),
        Try(
            "The worst-heard call",
            "Most words are wrong, yet bands remain. Press Play: the views fill in words (*) that"
            " the transcript lacks.",
            {**_START, "call": CALLS},
        ),
        Try(
            "Only ten numbers",
            "Below, a c-vector of ten keeps only the gist, so the call as heard and as said agree"
            " more closely.",
            {**_START, "call": 1, "size": 10},
        ),
    ],
)


class ViewsLesson(CorpusLesson):
    title = "Views to c-vector"

    def controls(self) -> Iterable[Control]:
        yield Slider(
            "call",
            "Call",
            f"One of {CALLS} test documents, from the best recognised to the worst.",
            default=CALLS // 2,
            stops=range(1, CALLS + 1),
        )
        yield from self.sweep_controls()
        for control in self.alpha_control():
            assert isinstance(control, Slider)
            middle = control.stops[len(control.stops) // 2 - 1]
            yield replace(control, label="View, by its α", default=middle, log=False, play=12)
        yield from self.cell_controls()
        yield from self.corpus_controls()

    def cards(self) -> Iterable[Card]:
        study, alpha, loaded = self.study, self["alpha"], self.ask_corpus()
        sweep, corpus = study.sweep, loaded.value
        rows = self.ask(
            ("examples", study.source), partial(examples_by_errors, corpus, CALLS), after=loaded
        )
        row = int(rows.value[self["call"] - 1]) if rows.done else 0
        swept, cell = self.ask_curve(), self.ask_cell()
        views = self.ask(
            ("call views", sweep, row),
            lambda: call_views(sweep.experiment(), row),
            after=swept if rows.done else rows,
        )
        call = self.ask(
            ("call vector", study, row),
            lambda: call_vector(study.experiment(), row),
            after=cell if rows.done else rows,
        )
        named = f"{corpus.name} · test document {corpus.ids[row]}" if rows.done else ""
        fitted = {"source": self.cell_source(cell), "span": THIRD}
        yield OPENING.card(self)
        yield rows.card(
            "transcript", "1. One transcript", lambda _: errors_plot(corpus, row), source=named
        )
        yield views.card(
            "views",
            "2. Its views",
            lambda v: views_plot(v, corpus.themes, corpus.labels[row], alpha),
            source=self.source(),
        )
        yield call.card(
            "occupancy", "3. Where the views land", partial(occupancy_plot, alpha=alpha), **fitted
        )
        yield call.card("vector", "4. Its c-vector", vector_plot, **fitted)
        yield call.card(
            "verdict",
            "5. The verdict",
            lambda call: replace(
                probabilities_plot(corpus.themes, call.probabilities, "cvector"),
                title="5. The verdict",
                reading=f"From the c-vector. The truth is “{corpus.themes[corpus.labels[row]]}”.",
            ),
            **fitted,
        )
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
