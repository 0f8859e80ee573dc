"""The Score files tab: the DET curve of any system's score file."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from factorscope.errors import InputError
from factorscope.scoring.det_intervals import Intervals, Trials, det_intervals
from factorscope_dashboard.cards import FULL, Card
from factorscope_dashboard.controls import HIDDEN, Button, Choice, Control, Dropper
from factorscope_dashboard.pages.speakers.base import SpeechPage
from factorscope_dashboard.pages.speakers.errors import threshold_cards
from factorscope_dashboard.plots.colours import BLUE
from factorscope_dashboard.plots.plot import Plot
from factorscope_dashboard.plots.recordings import forms_list
from factorscope_dashboard.plots.speaker_tables import scores_table
from factorscope_dashboard.plots.thresholds import Ladder, ladder_of
from factorscope_dashboard.uploads import Upload, paths_hidden

_FORMS = [
    ("Kaldi", "a scores file (a b 1.5) and a trials file (a b target), dropped together or zipped"),
    ("One table", "with a score and a label on each row"),
    ("Also utt2spk", "if you have it, so that the intervals resample speakers"),
]


class Scored(NamedTuple):
    ladder: Ladder
    intervals: Intervals
    notes: list[str]


def _read(upload: Upload) -> Scored:
    from factorscope.corpora.scores.score_files import read_scores

    # The lock is a place in the queue for the cores.
    with paths_hidden(), upload.cache.lock("scores"):
        read = read_scores(upload.path)
        intervals: Intervals = {}
        note = "Intervals need a model column, and three models or more."
        if read.model_speakers is not None:
            with suppress(InputError):
                trials = Trials(
                    read.scores, read.is_target, read.model_speakers, read.test_speakers
                )
                intervals = det_intervals(trials)
                note = "Intervals resample " + (
                    "enrolment ids, so are too narrow if a speaker has several: add utt2spk."
                    if read.test_speakers is None
                    else "speakers."
                )
        return Scored(ladder_of(read.scores, read.is_target), intervals, [*read.notes, note])


def controls(page: SpeechPage) -> Iterator[Control]:
    uploads = page.uploads.of("scores")
    yield Dropper(
        "score_files",
        "Score files",
        "The scores of any verification system. Only this browser can open what it uploads.",
        action=lambda upload: page.set(scores=upload.id),
        subject="scores",
        place="score-upload",
    )
    yield Choice(
        "scores",
        "Showing",
        "The score files that you have uploaded.",
        default=next(iter(uploads), ""),
        options={name: upload.label for name, upload in uploads.items()} or {"": ""},
        place="score-upload" if uploads else HIDDEN,
    )
    if upload := uploads.get(page["scores"]):
        help = "Removes them from the server."
        yield Button(
            "delete_scores", "Delete these", help, action=upload.delete, place="score-upload"
        )


def cards(page: SpeechPage) -> Iterator[Card]:
    upload = page.uploads.of("scores").get(page["scores"])
    if not upload:
        forms = forms_list(_FORMS)
        about = "You get the DET curve, the equal error rate, both least costs and Cllr."
        yield Card("score-upload", Plot("Your scores", about, html=forms), span=FULL)
        return
    key = "scores", upload
    scored = page.ask(key, partial(_read, upload))
    yield Card("score-upload", Plot("Your scores", ""))
    yield scored.card(
        "score-metrics",
        "Error rates and costs",
        lambda read: scores_table(read.ladder.det, read.intervals, read.notes),
        source=upload.label,
    )
    if not scored.error:
        ladder = replace(scored, value=scored.value and scored.value.ladder)
        yield from threshold_cards(page, key, ladder, BLUE, upload.label, listed=False)
