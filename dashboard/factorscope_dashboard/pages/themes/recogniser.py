"""Accuracy against word error rate. Each point costs a sweep, so it runs only on request."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from factorscope.corpora.transcript_sources import corpus_name
from factorscope.experiments.themes.settings import SYSTEMS
from factorscope_dashboard.cards import FULL, Answer, Card, prose
from factorscope_dashboard.controls import HIDDEN, Control, Toggle
from factorscope_dashboard.pages.themes.study import Source, Study
from factorscope_dashboard.pages.themes.tab import Tab
from factorscope_dashboard.plots.markup import setter
from factorscope_dashboard.plots.word_errors import ErrorPoint, word_error_plot

RATES = (0.0, 0.5, 0.2, 0.7, 0.35)  # coarse to fine


def error_studies(study: Study) -> dict[Study, bool]:
    """The studies behind the plot, and whether each is of a real recogniser's text."""
    source, real = study.source, []
    if isinstance(name := source.where, str) and name.startswith("earnings21"):
        task = ":sector" * ("sector" in name)
        texts = (corpus_name(f"earnings21:{text}{task}") for text in ("manual", "kaldi", "google"))
        manual, *real = (Source(str(text), (("wer", 0.0),)) for text in texts)
        source = manual
    simulated = [
        replace(source, options=tuple({**dict(source.options), "wer": rate}.items()))
        for rate in RATES
    ]
    return {replace(study, source=one): one in real for one in real + simulated}


def _point(study: Study, real: bool) -> ErrorPoint:
    corpus, results = study.source.load(), {system: study.result(system) for system in SYSTEMS}
    accuracies = {system: (r.accuracy(), *r.interval()) for system, r in results.items()}
    return ErrorPoint(corpus.name, corpus.wer or 0.0, real, accuracies)


class RecogniserTab(Tab):
    label = "Word errors"

    def controls(self) -> Iterator[Control]:
        yield Toggle("error_sweeps", "Run the sweeps", "", place=HIDDEN, scope=self.page["corpus"])

    def cards(self) -> Iterator[Card]:
        page, title = self.page, "Accuracy as the recogniser gets worse"
        if not page["error_sweeps"]:
            sweeps = len(error_studies(page.study))
            yield prose(
                "invitation",
                "How much does each system lose when the transcripts get worse? Every word error "
                f"rate needs a whole sweep of its own, so this takes {sweeps} times as long as the "
                "first did. The plot fills in as it goes, and you can cancel at any time.",
                setter("Run the sweeps", {"error_sweeps": True}, class_="chip"),
                title=title,
                kind="figure",
            )
            return
        points = self._ask_points()
        cleanest = min((points.value or {}).values(), key=lambda point: point.wer, default=None)
        cell = f"{page['gaussians']} Gaussians, size {page['size']}"
        yield points.card(
            "word-errors",
            title,
            lambda points: word_error_plot(list(points.values())),
            source=page.source(cell, name=cleanest.corpus if cleanest else ""),
            span=FULL,
        )

    def go_on(self) -> None:
        if self.page["error_sweeps"]:
            self._ask_points()

    def _ask_points(self) -> Answer:
        asks = {
            study: partial(
                self.page.ask, ("error point", study), partial(_point, study, real), long=True
            )
            for study, real in error_studies(self.page.study).items()
        }
        return self.page.ask_each(asks, self.ask_cvector())
