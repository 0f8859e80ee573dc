"""Accuracy against word error rate. Each point costs a sweep, so it runs only on request."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from factorscope.corpora.transcript_sources import corpus_name
from factorscope.experiments.themes.settings import SYSTEMS
from factorscope_dashboard.pages.themes.settings import source_line
from factorscope_dashboard.pages.themes.source import Source
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.pages.themes.tab import ThemesTab
from factorscope_dashboard.plots.markup import setter
from factorscope_dashboard.plots.notes import Plot
from factorscope_dashboard.plots.theme_tables import used_settings
from factorscope_dashboard.plots.word_errors import ErrorPoint, word_error_plot
from factorscope_dashboard.serving.requests import Answer, in_turn
from factorscope_dashboard.ui.cards import FULL, Card, card, prose

if TYPE_CHECKING:
    from factorscope_dashboard.pages.themes.page import ThemesPage

RATES = (0.0, 0.5, 0.2, 0.7, 0.35)  # coarse to fine


def error_studies(study: Study) -> dict[Study, bool]:
    """The studies behind the plot, and whether each is of a real recogniser's text."""
    source, real = study.source, []
    if isinstance(name := source.where, str) and name.startswith("earnings21"):
        task = ":sector" if "sector" in name else ""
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
    used = used_settings(results["cvector"])
    return ErrorPoint(corpus.name, corpus.wer or 0.0, real, accuracies, used, corpus.protocol.test)


def ask_error_points(page: "ThemesPage") -> Answer:
    """Unless the sweeps are to run, only those that have been run."""
    if not page.error_sweeps and page.tab != "recogniser":
        return Answer(None, "stopped")
    asks = {
        study: partial(page.ask, ("error point", study), partial(_point, study, real), long=True)
        for study, real in error_studies(page.study).items()
    }
    return in_turn(asks, page.cvector if page.error_sweeps else Answer(None, "stopped"))


def _points_plot(points: dict[Study, ErrorPoint]) -> Plot:
    return word_error_plot(list(points.values()))


class RecogniserTab(ThemesTab):
    label = "Word errors"

    def cards(self) -> Iterator[Card]:
        page, points = self.page, self.page.error_points
        title = "Accuracy as the recogniser gets worse"
        if not page.error_sweeps and not points.done:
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
        if page.error_sweeps or points.value:
            found = sorted((points.value or {}).values(), key=lambda point: point.wer)
            used = " or ".join(dict.fromkeys(point.used for point in found))
            source = source_line(found[0].corpus, page.settings, used) if found else ""
            yield card("word-errors", title, points, _points_plot, source=source, span=FULL)
