"""The trials behind a count, and the takes behind a trial."""

import base64
from collections.abc import Mapping
from typing import TYPE_CHECKING

import pandas as pd
from markupsafe import Markup

from factorscope.arrays import Array
from factorscope_dashboard.plots.markup import setter, tag
from factorscope_dashboard.plots.notes import Cells, Plot, table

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
    sounds: Sounds = "",
) -> Plot:
    """The page of `trials` that holds the one `at` that place, and that trial's takes."""
    first = at - at % PAGE_TRIALS
    shown = _values(utterances, result, trials[first : first + PAGE_TRIALS])
    rows = [
        [
            setter(
                f"{place + 1:,}",
                {"trial": place + 1},
                class_="link",
                aria_current="true" if place == at else None,
                aria_label=f"Trial {place + 1}",
            ),
            *(row.claimed_speaker, row.speaker, row.phrase, f"{row.score:#.4g}"),
        ]
        for place, row in enumerate(shown.itertuples(), first)
    ]

    def page_button(label: str, place: int) -> Markup:
        disabled = None if 0 <= place < len(trials) else ""
        return setter(label, {"trial": place + 1}, disabled=disabled)

    html = tag("p", "There is no such trial at this threshold.", class_="soft")
    if rows:
        html = tag(
            "div",
            page_button("Previous", first - PAGE_TRIALS),
            tag("small", f"{first + 1:,}–{first + len(rows):,} of {len(trials):,}"),
            page_button("Next", first + PAGE_TRIALS),
            class_="turns",
        )
        html += _takes(utterances, trial_takes(result, trials[at]), sounds)
    return table(
        shown,
        title,
        "The scores that are most wrong come first. The CSV holds them all.",
        cells=Cells(["#", "Claims to be", "Is", "Says", "Score"], rows, "words trials"),
        html=html,
        csv=lambda: _values(utterances, result, trials),
    )


def _values(utterances: "Utterances", result: "SpeakerResult", trials: Array) -> pd.DataFrame:
    enrolment, tests = result.enrolment[result.models[trials]], result.tests[trials]
    columns = {
        "claimed_speaker": utterances.speakers[enrolment[:, 0]],
        "speaker": utterances.speakers[tests],
        "phrase": utterances.phrases[tests],
        "score": result.scores[trials],
        "test_take": utterances.ids[tests],
        "enrolment_takes": [" ".join(takes) for takes in utterances.ids[enrolment].tolist()],
    }
    return pd.DataFrame(columns)


def _takes(utterances: "Utterances", rows: list[int], sounds: Sounds) -> Markup:
    """A player for each take that has audio, and a way to the Sampling tab."""
    takes, speakers = utterances.ids[rows].tolist(), utterances.speakers[rows].tolist()
    html = Markup().join(
        tag(
            "div",
            tag("span", tag("b", f"Enrolment {n}" if n else "Test"), tag("small", take)),
            None if isinstance(sounds, str) else player(take, sounds[take]),
            class_="take",
        )
        for n, take in enumerate(takes)
    )
    if isinstance(sounds, str):
        html += tag("p", tag("small", sounds))
    there = {"tab": "sampling", "speaker": speakers[0], "take": takes[0], "under": speakers[1]}
    link = setter("See how the TMFA samples this trial", there, class_="link")
    return tag("div", html, tag("p", link), class_="takes")
