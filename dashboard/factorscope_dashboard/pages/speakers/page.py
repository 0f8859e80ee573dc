"""The second paper's experiment, from its table down to the audio of one trial."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import ClassVar

from factorscope_dashboard.cards import Answer, Card, prose
from factorscope_dashboard.controls import Button, Control
from factorscope_dashboard.pages.speakers import (
    as_python,
    data,
    errors,
    results,
    sampling,
    score_files,
)
from factorscope_dashboard.pages.speakers.base import SpeechPage
from factorscope_dashboard.pages.speakers.study import Study
from factorscope_dashboard.plots.markup import setter, tag

_TABS = {
    "systems": ("Systems", results.systems_cards),
    "errors": ("Errors", errors.cards),
    "sampling": ("Sampling", sampling.cards),
    "table": ("Table 1", results.table_cards),
    "data": ("Data", data.cards),
    "scores": ("Score files", score_files.cards),
}


class SpeakersPage(SpeechPage):
    title = "Speakers"
    tabs: ClassVar = {name: label for name, (label, _) in _TABS.items()}
    _shows_code = False

    def controls(self) -> Iterator[Control]:
        idle = self["tab"] == "scores"  # a score file has no corpus or system of ours
        yield from self.corpus_controls(idle)
        yield from self.model_controls(idle)
        yield from self.rare_controls()
        yield from results.pin_controls(self, idle)
        yield Button(
            "python",
            "Copy as Python",
            "Code that gives the same numbers without the dashboard.",
            action=partial(self._show_code, True),
            disabled=idle,
        )
        for tab in (data, results, score_files, errors, sampling):
            yield from tab.controls(self)

    def cards(self) -> Iterable[Card]:
        return self.settled(self._tab_cards)

    def _tab_cards(self) -> Iterator[Card]:
        _, cards = _TABS[self["tab"]]
        if self["tab"] == "scores":
            yield from cards(self)
            return
        study, catalogue = self.ask_study()
        if catalogue.error and self["tab"] != "data":
            advice = setter("Open the Data tab", {"tab": "data"}, class_="chip")
            yield prose("failure", tag("p", catalogue.error, class_="error", role="alert"), advice)
        else:
            yield from cards(self)
        if self._shows_code:
            yield prose(
                "python",
                tag("button", "Copy", data_copy="", class_="chip"),
                tag("pre", self._code(study, catalogue)),
                title="The same numbers in Python",
                kind="drawer",
                on_close=partial(self._show_code, False),
            )

    def _code(self, study: Study, catalogue: Answer) -> str:
        match self["tab"]:
            case "errors" if self.learnt("ladder", ("ladder", study.essential)):
                return as_python.errors_code(study, self["threshold"])
            case "sampling" if self["take"]:
                return as_python.sampling_code(study, self["take"], sampling.enrolment_rows(self))
            case "table":
                return as_python.table_code(study, results.table_groups(self, catalogue))
        return as_python.systems_code(study, results.pinned_study(self, study))

    def _show_code(self, shown: bool) -> None:
        self._shows_code = shown
