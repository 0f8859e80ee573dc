"""The trials behind a count, and the takes behind a trial."""

import base64
from collections.abc import Mapping
from typing import TYPE_CHECKING

from markupsafe import Markup

from factorscope.arrays import Array
from factorscope_dashboard.plots.markup import html_table, setter, tag
from factorscope_dashboard.plots.plot import Plot, Sheet

if TYPE_CHECKING:
    from factorscope.corpora.speech.utterances import Utterances
    from factorscope.experiments.speakers.trials import SpeakerResult

PAGE_TRIALS = 8
PLAYED_TAKES = 5  # of a model's enrolment

Sounds = Mapping[str, bytes] | str  # WAV files by take, or a sentence on why there are none


def player(take: str, wav: bytes) -> Markup:
    source = f"data:audio/wav;base64,{base64.b64encode(wav).decode()}"
    return tag("audio", controls="", src=source, aria_label=take)


def trial_takes(result: "SpeakerResult", trial: int) -> list[int]:
    """The test take's row, then those of the enrolment takes."""
    enrolment = result.enrolment[result.models[trial]]
    return [int(result.tests[trial]), *enrolment[:PLAYED_TAKES].tolist()]


def trial_list(
    title: str,
    utterances: "Utterances",
    result: "SpeakerResult",
    trials: Array,
    at: int = 0,
    opened: Markup = Markup(),  # noqa: B008  immutable
) -> Plot:
    """The page of `trials` that holds the one `at` that place, and what is `opened` of it."""
    first = at - at % PAGE_TRIALS
    shown = trials[first : first + PAGE_TRIALS]
    rows = [
        [
            setter(
                f"{place + 1:,}",
                {"trial": place + 1},
                class_="link",
                aria_current="true" if place == at else None,
                aria_label=f"Trial {place + 1}",
            ),
            claimed,
            speaker,
            phrase,
            f"{score:#.4g}",
        ]
        for place, (claimed, speaker, phrase, score, *_) in enumerate(
            _sheet(utterances, result, shown)[1], first
        )
    ]

    def turn(label: str, place: int) -> Markup:
        beyond = None if 0 <= place < len(trials) else ""
        return setter(label, {"trial": place + 1}, disabled=beyond)

    html = tag("p", "There is no such trial at this threshold.", class_="soft")
    if rows:
        html = html_table(["#", "Claims to be", "Is", "Says", "Score"], rows, "words trials")
        where = tag("small", f"{first + 1:,}–{first + len(rows):,} of {len(trials):,}")
        turns = turn("Previous", first - PAGE_TRIALS), where, turn("Next", first + PAGE_TRIALS)
        html += tag("div", *turns, class_="turns") + opened
    return Plot(
        title,
        "The scores that are most wrong come first. The CSV holds them all.",
        html=html,
        sheet=lambda: _sheet(utterances, result, trials),
    )


def _sheet(utterances: "Utterances", result: "SpeakerResult", trials: Array) -> Sheet:
    enrolment, tests = result.enrolment[result.models[trials]], result.tests[trials]
    columns = {
        "claimed_speaker": utterances.speakers[enrolment[:, 0]].tolist(),
        "speaker": utterances.speakers[tests].tolist(),
        "phrase": utterances.phrases[tests].tolist(),
        "score": result.scores[trials].tolist(),
        "test_take": utterances.ids[tests].tolist(),
        "enrolment_takes": [" ".join(takes) for takes in utterances.ids[enrolment].tolist()],
    }
    return list(columns), zip(*columns.values(), strict=True)


def opened_trial(
    utterances: "Utterances", result: "SpeakerResult", trial: int, sounds: Sounds
) -> Markup:
    """Its takes, with a player for each that has audio."""
    takes = utterances.ids[trial_takes(result, trial)].tolist()
    lines = [
        tag(
            "div",
            tag("span", tag("b", f"Enrolment {n}" if n else "Test"), tag("small", take)),
            None if isinstance(sounds, str) else player(take, sounds[take]),
            class_="take",
        )
        for n, take in enumerate(takes)
    ]
    return tag("div", *lines, tag("p", tag("small", sounds)) if isinstance(sounds, str) else None)
