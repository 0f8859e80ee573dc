"""The Score files tab: the DET curve of any system's score file."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from factorscope.errors import InputError
from factorscope.scoring.det_intervals import Intervals, Trials, det_intervals
from factorscope_dashboard.pages.corpus_page import AUTO
from factorscope_dashboard.pages.speakers.base import YES_OR_NO
from factorscope_dashboard.pages.speakers.tab import SpeakersTab
from factorscope_dashboard.pages.upload_box import TERMS
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.notes import Notes, Plot
from factorscope_dashboard.plots.recordings import forms_list, preview_table
from factorscope_dashboard.plots.speaker_tables import scores_table
from factorscope_dashboard.plots.thresholds import Ladder, ladder_of
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.cards import FULL, HALF, Card, card, prose
from factorscope_dashboard.ui.settings import Result
from factorscope_dashboard.uploads import Upload, paths_hidden

SCORE_SETTINGS = ("columns", "trial_columns", "distances", "score_encoding")
_FORMS = [
    ("Kaldi", "a scores file (a b 1.5) and a trials file (a b target), together or in turn"),
    ("One table", "with a score and a label on each row"),
    ("Two lists", "named genuine and impostor"),
    ("Also utt2spk", "if you have it, so that the intervals resample speakers"),
]
# The reader's messages name the command's options.
_CONTROLS = {
    "--columns": "“Score columns”",
    "--trial-columns": "“Trial columns”",
    "--distances": "“Distances: yes”",
    "--no-distances": "“Distances: no”",
    "--encoding": "“Encoding”",
}


class Scored(NamedTuple):
    ladder: Ladder
    intervals: Intervals
    notes: list[str]


class Unread(NamedTuple):
    """Files that need the visitor's help: another file, or a word on their columns."""

    reason: str
    rows: list[list[str]]  # the first lines of each, after its name
    is_half: bool  # it is one file, with scores or labels but not both


def _in_page_terms(message: str) -> str:
    return re.sub("|".join(_CONTROLS), lambda option: _CONTROLS[option[0]], message)


def _read(upload: Upload, options: dict[str, Any]) -> Scored | Unread:
    from factorscope.corpora.scores.score_files import read_scores

    with upload.cache.lock("scores"):  # a place in the queue for the cores
        try:
            with paths_hidden():
                read = read_scores(upload.path, **options)
        except InputError as error:
            return _unread(upload, _in_page_terms(str(error)), options["encoding"])
        intervals: Intervals = {}
        note = "Intervals need a model column, and three models or more."
        if read.model_speakers is not None:
            trials = Trials(read.scores, read.is_target, read.model_speakers, read.test_speakers)
            with suppress(InputError):
                intervals = det_intervals(trials)
                note = "Intervals resample " + (
                    "enrolment ids, so are too narrow if a speaker has several: add utt2spk."
                    if read.test_speakers is None
                    else "speakers."
                )
        notes = [*map(_in_page_terms, read.notes), note]
        return Scored(ladder_of(read.scores, read.is_target), intervals, notes)


def _unread(upload: Upload, reason: str, encoding: str | None) -> Unread:
    from factorscope.corpora.files.bundles import bundle_files, is_bundle, opened_bundle
    from factorscope.corpora.scores.score_layouts import open_scores

    rows, halves = [], []
    with ExitStack() as stack, suppress(InputError):
        paths = upload.files
        if is_bundle(upload.path):
            paths = bundle_files(stack.enter_context(opened_bundle(upload.path)))
        for path in [path for path in paths if not _is_utt2spk(path.name)][:3]:
            file = open_scores(path, None, encoding, [])
            lines = [file.header, *(cells for _, cells in file.sample[:3])]
            rows += [[path.name, *cells] for cells in lines if cells]
            halves.append((file.misfit("score") == math.inf) != (file.misfit("label") == math.inf))
    return Unread(reason, rows, halves == [True])


def _is_utt2spk(name: str) -> bool:
    return "utt2spk" in name.lower()


def _metrics(scored: Scored) -> Plot:
    return scores_table(scored.ladder.det, scored.intervals, scored.notes)


def _question(unread: Unread) -> Notes:
    numbers = map(str, range(1, max(map(len, unread.rows), default=0)))
    question = "How are these to be read?"
    if unread.is_half:
        question = "Drop the file that goes with this one, or say what its columns hold"
    notes = preview_table(["File", *numbers], unread.rows, question)
    return replace(notes, html=tag("p", unread.reason, role="status"))


class ScoresTab(SpeakersTab):
    label = "Score files"
    read = Result("The open upload, `Scored` or `Unread`.")
    _opened: str | None = None  # the upload that the page's SCORE_SETTINGS are for

    def settle(self) -> None:
        """An upload opens as it was last read."""
        page, upload = self.page, self.page.boxes["scores"].upload
        if page.scores != self._opened:
            self._opened, remembered = page.scores, upload.remembered() if upload else {}
            for name in SCORE_SETTINGS:
                setattr(page, name, remembered.get(name, page.param[name].default))

    def forget(self) -> None:
        self._opened = None

    @property
    def _key(self) -> tuple[object, ...]:
        page = self.page
        return "scores", page.boxes["scores"].upload, *(getattr(page, n) for n in SCORE_SETTINGS)

    def recall_ladder(self) -> Ladder | None:
        read = self.page.recall(self._key)
        return read.ladder if isinstance(read, Scored) else None

    def request(self) -> None:
        page = self.page
        options = {
            "columns": page.columns.replace(",", " ").split() or None,
            "trial_columns": page.trial_columns.replace(",", " ").split() or None,
            "distances": YES_OR_NO[page.distances],
            "encoding": None if page.score_encoding == AUTO else page.score_encoding,
        }
        self.read = Answer(None, "done")
        if upload := page.boxes["scores"].upload:
            self.read = page.ask(self._key, partial(_read, upload, options))

    def lacks(self, upload: Upload, names: Sequence[str]) -> bool:
        """Whether files of these names are the upload's other half, or its utt2spk."""
        present, read = [file.name for file in upload.files], self.read.value
        if {*names} & {*present} or present[0].lower().endswith(".zip"):
            return False
        old, new = ([n for n in each if not _is_utt2spk(n)] for each in (present, names))
        if not old or not new:
            return sum(map(_is_utt2spk, [*present, *names])) == 1
        if isinstance(read, Scored) or len(old + new) > 2:
            return False
        one_is_trials = ("trial" in old[0].lower()) != ("trial" in new[0].lower())
        return one_is_trials or (isinstance(read, Unread) and read.is_half)

    def cards(self) -> Iterator[Card]:
        box = self.page.boxes["scores"]
        dropper, *deleting = box.controls("Score files")
        menu = ["scores"] if box.uploads else []
        yield prose(
            "score-upload",
            *([] if box.upload else [forms_list(_FORMS)]),
            title="Your scores",
            reading=f"You get the DET curve, the equal error rate, both costs and Cllr. {TERMS}",
            kind="figure",
            span=HALF if box.upload else FULL,
            controls=[dropper, *menu, *deleting],
        )
        if not box.upload:
            return
        read, label = self.read, box.labels[box.upload.id]
        plot = _question if isinstance(read.value, Unread) else _metrics
        yield card("score-metrics", "Error rates and costs", read, plot, source=label)
        if not (read.error or isinstance(read.value, Unread)):
            ladder = replace(read, value=read.value and read.value.ladder)
            yield from self.threshold_cards(ladder, label)
        yield prose(
            "score-reading",
            title="How the files are read",
            reading="Headers and usual layouts are recognised. An upload remembers your choices.",
            kind="figure",
            controls=SCORE_SETTINGS,
        )
