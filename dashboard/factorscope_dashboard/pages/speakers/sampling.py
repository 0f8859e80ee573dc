"""The Sampling tab: the TMFA's grid search, on a take of the visitor's choice."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from factorscope.arrays import Array
from factorscope_dashboard.cards import FULL, Card
from factorscope_dashboard.controls import Choice, Control
from factorscope_dashboard.pages.speakers.base import SpeechPage
from factorscope_dashboard.pages.speakers.study import Study
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.plot import Plot
from factorscope_dashboard.plots.sampling import alignment_plot, surface_plot
from factorscope_dashboard.plots.trial_list import player

if TYPE_CHECKING:
    from factorscope.experiments.speakers.sampling_view import SamplingView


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
            tests.setdefault(str(takes.speakers[row]), {})[str(takes.ids[row])] = TestTake(
                row, models
            )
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


def _about(page: SpeechPage) -> str:
    """What decides which takes are tests."""
    speech = page.speech
    reading = speech.columns, speech.audio_channel, speech.modified
    return repr((page["corpus"], *reading, page["group"], page["enrolment_takes"]))


def controls(page: SpeechPage) -> Iterator[Control]:
    tests: Tests = page.learnt("tests", _about(page)) or {}

    def menu(name: str, label: str, help: str, options: dict[str, str]) -> Choice:
        known: dict[str, Any] = {"options": options, "complete": bool(tests), "scope": _about(page)}
        return Choice(name, label, help, default=next(iter(options), ""), place="take", **known)

    yield menu("speaker", "Speaker", "One of those held out from training.", {s: s for s in tests})
    takes = tests.get(page["speaker"], {})
    yield menu("take", "Take", "One of this speaker's test takes.", {take: take for take in takes})
    models = takes[page["take"]].models if takes else {}
    named = {
        s: f"{s} ({'the true speaker' if s == page['speaker'] else 'another'})" for s in models
    }
    yield menu(
        "under",
        "Under the model of",
        "A trial's score compares the take's likelihood under a speaker's model with that under "
        "the background. Each model is searched on its own grid.",
        {"": "The background", **named},
    )


def cards(page: SpeechPage) -> Iterator[Card]:
    study, catalogue = page.ask_study()
    study = study.at(system="tmfa").essential
    key = "tests", study.speech, study.settings.group, study.settings.enrolment_takes
    tests = page.ask(key, partial(_tests, study), after=catalogue)
    if tests.done:
        page.learn("tests", _about(page), tests.value)
    name, under = page["take"], page["under"]
    take = (tests.value or {}).get(page["speaker"], {}).get(name)
    view, heard = tests.pending(), tag("p")
    if take:
        view = page.ask(("sampling", study, name, under), partial(_view, study, take, under))
        sounds = page.ask_sounds(study, [name]).value
        heard = tag("small", sounds) if isinstance(sounds, str) else player(name, sounds[name])
    chooser = Plot("The take to sample", "", html=heard)
    yield replace(tests, value=tests.value and chooser).card(
        "take", chooser.title, lambda plot: plot, span=FULL
    )
    used = study.as_used(page.ask_result(study, view).value)
    source = f"{page.source(used, catalogue)} · {name} under {under or 'the background'}"
    yield view.card("surface", "The likelihood on the grid", surface_plot, source=source)
    yield view.card(
        "alignment", "Which component explains each frame", alignment_plot, source=source
    )


def enrolment_rows(page: SpeechPage) -> list[int] | None:
    """Those of the chosen model, or None for the background."""
    take = (page.learnt("tests", _about(page)) or {}).get(page["speaker"], {}).get(page["take"])
    return take.models[page["under"]].tolist() if take and page["under"] else None
