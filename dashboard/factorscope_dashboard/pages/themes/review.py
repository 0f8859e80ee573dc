"""Calls to label, doubtful labels, and calls that fit no theme; each opens its transcript."""

import io
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from factorscope.arrays import spans
from factorscope.runtime.progress import report
from factorscope_dashboard.pages.themes.source import SHEET
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.pages.themes.tab import ThemesTab
from factorscope_dashboard.plots.notes import Plot
from factorscope_dashboard.plots.review import Misfit, audit_plot, misfits_plot, suggestions_plot
from factorscope_dashboard.plots.saving import file_stem
from factorscope_dashboard.plots.transcripts import transcripts_plot
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.cards import FULL, Card, card, prose
from factorscope_dashboard.ui.settings import Result
from factorscope_dashboard.ui.widgets import Download

if TYPE_CHECKING:
    from factorscope.experiments.themes.labelling import Audit, Suggestions

SYSTEM = "refined"  # as in `suggest` and `audit`


class Marked(NamedTuple):
    row: int
    remark: str
    words: list[str]
    reading: str


def _suggest(study: Study, count: int) -> "Suggestions":
    from factorscope.experiments.themes.labelling import suggest

    return suggest(study.experiment(), count)


def _audit(study: Study) -> "Audit":
    from factorscope.experiments.themes.labelling import audit

    return audit(study.experiment())


def _sheet(calls: "Suggestions") -> bytes:
    from factorscope.corpora.files.tables import write_csv

    file = io.StringIO(newline="")
    write_csv(file, ["id", "text", "label"], ((call.id, call.text, "") for call in calls))
    return file.getvalue().encode("utf-8-sig", errors="replace")


def _misfits(study: Study) -> tuple[list[Misfit], int]:
    """The least likely first, and how many calls were judged."""
    corpus, model, found = study.source.load(), study.model(SYSTEM), []
    rows = np.setdiff1d(np.arange(len(corpus.texts)), corpus.for_model().rows("train")).tolist()
    for batch in spans(len(rows), 1024):
        report("Calls that fit no theme", batch.start, len(rows))
        verdicts = model.explain([corpus.texts[row] for row in rows[batch]], evidence=False)
        found += [
            Misfit(row, corpus.ids[row], verdict.theme, verdict.probability)
            for row, verdict in zip(rows[batch], verdicts, strict=True)
            if not verdict.fits
        ]
    return sorted(found, key=lambda call: call.probability), len(rows)


def _transcript(study: Study, row: int, theme: str) -> Marked:
    """With the evidence for `theme` or, if that is "", for the model's own verdict."""
    corpus = study.source.load()
    text = corpus.texts[row]
    if not corpus.themes:
        reading = "Once two themes have labels, the words that point to one are marked."
        return Marked(row, "no verdict yet", [], reading)
    model = study.model(SYSTEM)
    if theme in model.themes:
        remark = f"likelier {theme}"
    else:
        [(theme, probability)] = model.predict([text])
        remark = f"nearest to {theme} ({probability:.0%})"
    words = model.evidence(text, theme)
    reading = f"The marked words point most to {theme}." if words else f"No word points to {theme}."
    return Marked(row, remark, words, reading)


def _transcript_plot(corpus: Any, call: Marked) -> Plot:
    title = f"Call {corpus.ids[call.row]}"
    return transcripts_plot(title, corpus, [call.row], [call.remark], call.words, call.reading)


class ReviewTab(ThemesTab):
    label = "Review"
    suggestions = Result("The unlabelled calls most worth labelling.")
    audit = Result("The labelled calls, most doubtful first.")
    misfits = Result("The calls that fit no theme, and how many were judged.")
    transcript = Result("The picked call, with its evidence marked.")

    def _has_unlabelled(self) -> bool:
        corpus = self.page.transcripts.value
        return bool(corpus and len(corpus.rows("unlabelled")))

    def request_first(self) -> list[Answer]:
        page, study = self.page, self.page.study.sweep
        ready = page.transcripts
        self.suggestions = self.audit = self.misfits = ready.pending()
        if self._has_unlabelled():
            job = study, page.calls_to_label
            self.suggestions = page.ask(("suggest", *job), partial(_suggest, *job), after=ready)
        if not page.lacks_labels:
            self.audit = page.ask(("audit", study), partial(_audit, study), after=ready)
            work = partial(_misfits, study)
            self.misfits = page.ask(("misfits", study), work, long=True, after=ready)
        return [self.suggestions, self.audit, self.misfits]

    def request(self) -> None:
        page, study = self.page, self.page.study.sweep
        if call := self.picked(study):
            marking = partial(_transcript, study, *call)
            self.transcript = page.ask(("evidence", study, *call), marking, after=page.transcripts)

    def cards(self) -> Iterator[Card]:
        page, source = self.page, self.page.source()
        if self._has_unlabelled():
            yield card(
                "suggestions",
                "Calls to label",
                self.suggestions,
                suggestions_plot,
                source=source,
                span=FULL,
                controls=["calls_to_label", self._download(self.suggestions)],
                on_pick=self._open,
            )
        if not page.lacks_labels:
            title, opening = "Doubtful labels", partial(self._open, disputed=True)
            yield card("audit", title, self.audit, audit_plot, source=source, on_pick=opening)
            title = "Calls that fit no theme"
            yield card(
                "misfits", title, self.misfits, _misfits_plot, source=source, on_pick=self._open
            )
        if page.transcripts.done and not self._has_unlabelled():
            yield prose("labelled", "Every call has a label, so there is none to suggest.")
        if self.picked(page.study.sweep):
            plot = partial(_transcript_plot, page.transcripts.value)
            drawer: dict[str, Any] = {"kind": "drawer", "on_close": partial(self.pick, None, None)}
            yield card("call", "A call", self.transcript, plot, source=source, **drawer)

    def _open(self, number: str, *, disputed: bool = False) -> None:
        if corpus := self.page.transcripts.value:
            row = int(number) % len(corpus.texts)
            audit = self.audit.value if disputed else None
            theme = next((call.theme for call in audit or () if call.row == row), "")
            self.pick(self.page.study.sweep, (row, theme))

    def _download(self, suggestions: Answer) -> Download:
        page, corpus = self.page, self.page.transcripts.value
        labelled = len(corpus.texts) - len(corpus.rows("unlabelled"))  # so that rounds differ
        key = "sheet", page.study.sweep, page.calls_to_label
        return Download(
            "sheet",
            "Sheet to label",
            "A CSV of these calls, with an empty label column.",
            file_stem(f"{SHEET}-after-{labelled}", corpus.name) + ".csv",
            partial(page.fetch, key, partial(_sheet, suggestions.value)),
            disabled=not suggestions.done,
        )


def _misfits_plot(found: tuple[list[Misfit], int]) -> Plot:
    return misfits_plot(*found)
