"""The Sampling tab: the TMFA's grid search, on a take of the visitor's choice."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from factorscope.arrays import Array
from factorscope_dashboard.pages.speakers.as_python import sampling_code
from factorscope_dashboard.pages.speakers.study import Study
from factorscope_dashboard.pages.speakers.tab import SpeakersTab
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.notes import Notes
from factorscope_dashboard.plots.sampling import alignment_plot, surface_plot
from factorscope_dashboard.plots.trial_list import Sounds, player
from factorscope_dashboard.serving.requests import Answer, in_turn
from factorscope_dashboard.ui.cards import FULL, Card, card
from factorscope_dashboard.ui.settings import Result

if TYPE_CHECKING:
    from factorscope.experiments.speakers.sampling_view import SamplingView
    from factorscope_dashboard.pages.speakers.page import SpeakersPage


class TestTake(NamedTuple):
    row: int
    models: dict[str, Array]  # the enrolment takes of each speaker who is enrolled on its phrase


Tests = dict[str, dict[str, TestTake]]  # by speaker, then by the take's id


def _tests(study: Study) -> Tests:
    from factorscope.experiments.speakers.protocol import evaluation_protocol

    takes, settings = study.utterances(), study.settings
    tests: Tests = {}
    for phrase in evaluation_protocol(takes, settings.group, settings.enrolment_takes).phrases:
        models = {str(takes.speakers[rows[0]]): rows for rows in phrase.enrolment}
        for row in phrase.tests.tolist():
            of_speaker = tests.setdefault(str(takes.speakers[row]), {})
            of_speaker[str(takes.ids[row])] = TestTake(row, models)
    return tests


def _view(study: Study, take: TestTake, under: str) -> "SamplingView":
    from factorscope.experiments.speakers.sampling_view import sampling_view

    return sampling_view(
        study.utterances(),
        study.settings,
        take.row,
        study.speech.cache,
        enrolment=take.models.get(under),
    )


def _tests_key(study: Study) -> tuple[object, ...]:
    return "tests", study.speech, study.settings.group, study.settings.enrolment_takes


def settle_take(page: "SpeakersPage") -> None:
    """Fill the menus of speakers, takes and models, once it is known which takes are tests."""
    tests: Tests = page.recall(_tests_key(page.study)) or {}
    scope = page.corpus, *page.reading.items(), page.group, page.enrolment_takes

    def fill(name: str, options: dict[str, str]) -> None:
        first = next(iter(options))
        page.adjust(name, scope=scope, options=options, default=first, complete=bool(tests))

    fill("speaker", {speaker: speaker for speaker in tests or [""]})
    takes = tests.get(page.speaker, {})
    fill("take", {take: take for take in takes or [""]})
    models = takes[page.take].models if takes else {}
    fill("under", {speaker: _model_name(speaker, page.speaker) for speaker in ["", *models]})


def _model_name(claimed: str, speaker: str) -> str:
    if not claimed:
        return "The background"
    return f"{claimed} ({'the true speaker' if claimed == speaker else 'an impostor'})"


def _chooser(take: str, sounds: Sounds) -> Notes:
    html = tag("small", sounds) if isinstance(sounds, str) else player(take, sounds[take])
    return Notes("The take to sample", html=html)


class SamplingTab(SpeakersTab):
    label = "Sampling"
    sounds = Result("The take's audio.")
    views = Result("The take's grid and alignment under each model, by name.")
    result = Result("The TMFA's trials, which tell its sizes.")

    @property
    def _study(self) -> Study:
        return self.page.study.at(system="tmfa").essential

    @property
    def _take(self) -> TestTake | None:
        tests: Tests = self.page.recall(_tests_key(self._study)) or {}
        return tests.get(self.page.speaker, {}).get(self.page.take)

    def request(self) -> None:
        page, study = self.page, self._study
        tests = page.ask(_tests_key(study), partial(_tests, study), after=page.catalogue)
        self.sounds = self.views = tests.pending()
        if tests.done and (take := self._take):
            self.sounds = page.ask_sounds([page.take])
            impostors = [speaker for speaker in take.models if speaker != page.speaker]
            impostor = [page.under] if page.under in impostors else impostors[:1]
            asks = {
                _model_name(claimed, page.speaker): partial(
                    page.ask,
                    ("sampling", study, page.take, claimed),
                    partial(_view, study, take, claimed),
                )
                for claimed in ["", page.speaker, *impostor]
            }
            views = in_turn(asks, tests)
            self.views = views if views.done else views.pending()
        self.result = page.ask_result(study, self.views)

    def cards(self) -> Iterator[Card]:
        page, menus = self.page, ["speaker", "take", "under"]
        sounds = Answer(self.sounds.value or "", "done")
        chooser = partial(_chooser, page.take)
        yield card("take", "The take to sample", sounds, chooser, span=FULL, controls=menus)
        source = f"{page.source(self._study, [self.result.value])} · {page.take}"
        title = "The likelihood on the grid"
        yield card("surface", title, self.views, surface_plot, source=source, span=FULL)
        view = (self.views.value or {}).get(_model_name(page.under, page.speaker))
        yield card(
            "alignment",
            "Which component explains each frame",
            Answer(view, self.views.state, self.views.error),
            alignment_plot,
            source=f"{source} under {page.under or 'the background'}",
            span=FULL,
        )

    def python_code(self) -> str:
        page = self.page
        if not (take := self._take):
            return super().python_code()
        enrolment = take.models[page.under].tolist() if page.under else None
        return sampling_code(self._study, page.take, enrolment)
