"""The Score files tab: the DET curves of any systems' score files."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from factorscope.errors import InputError
from factorscope_dashboard.pages.corpus_page import AUTO
from factorscope_dashboard.pages.speakers.base import YES_OR_NO
from factorscope_dashboard.pages.speakers.tab import SpeakersTab
from factorscope_dashboard.pages.upload_box import TERMS
from factorscope_dashboard.plots.det_curves import det_plot
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.notes import Notes, Plot
from factorscope_dashboard.plots.recordings import forms_list, preview_table
from factorscope_dashboard.plots.speaker_tables import differences_table, scores_table
from factorscope_dashboard.plots.thresholds import Ladder, ladder_of
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.cards import FULL, HALF, Card, card, prose
from factorscope_dashboard.ui.settings import Result
from factorscope_dashboard.ui.widgets import Heading
from factorscope_dashboard.uploads import Upload, paths_hidden

if TYPE_CHECKING:
    from factorscope.corpora.scores.score_files import ScoredTrials
    from factorscope.experiments.speakers.score_comparison import ScoreComparison

SCORE_SETTINGS = ("columns", "trial_columns", "distances", "score_encoding")
_FORMS = [
    ("Kaldi", "a scores file (a b 1.5) and a trials file (a b target), together or in turn"),
    ("One table", "with a score and a label on each row"),
    ("Two lists", "named genuine and impostor"),
    ("Several systems", "their score files and one trials file, together; or an upload each"),
    ("Also utt2spk", "if you have it, so that the intervals resample speakers"),
]
# The reader's messages name the command's options.
_CONTROLS = {
    "--columns": "“Score columns”",
    "--trial-columns": "“Trial columns”",
    "--distances": "“Distances: yes”",
    "--no-distances": "“Distances: no”",
    "give --utt2spk": "add utt2spk",
    "--encoding": "“Encoding”",
}


class Source(NamedTuple):
    upload: Upload
    label: str
    settings: tuple[tuple[str, str], ...]


class Scored(NamedTuple):
    ladder: Ladder  # of the first system
    comparison: "ScoreComparison"


class Unread(NamedTuple):
    """Files that need the visitor's help: another file, or a word on their columns."""

    reason: str
    rows: list[list[str]]  # the first lines of each, after its name
    is_half: bool  # it is one file, with scores or labels but not both


def _in_page_terms(message: str) -> str:
    return re.sub("|".join(_CONTROLS), lambda option: _CONTROLS[option[0]], message)


def _options(settings: Mapping[str, str]) -> dict[str, Any]:
    """Of `read_scores`, from any of SCORE_SETTINGS."""
    columns = {
        name: settings.get(name, "").replace(",", " ").split() or None
        for name in ("columns", "trial_columns")
    }
    encoding = settings.get("score_encoding", AUTO)
    distances = YES_OR_NO.get(settings.get("distances", AUTO))
    return {**columns, "distances": distances, "encoding": None if encoding == AUTO else encoding}


def _read(sources: Sequence[Source]) -> Scored | Unread:
    from factorscope.corpora.scores.score_systems import read_systems
    from factorscope.experiments.speakers.score_comparison import compared, labelled_systems

    read: dict[str, ScoredTrials] = {}
    with sources[0].upload.cache.lock("scores"):  # a place in the queue for the cores
        for upload, label, settings in sources:
            options = _options(dict(settings))
            try:
                with paths_hidden():
                    found = read_systems(upload.path, None, None, **options)
            except InputError as error:
                reason = _in_page_terms(str(error))
                if read:
                    raise InputError(
                        f"Show {label} alone, to say how it is read. {reason}"
                    ) from error
                return _unread(upload, reason, options["encoding"])
            read |= labelled_systems(label, found, alone=len(sources) == 1)
        comparison, first = compared(read), next(iter(read.values()))
        comparison = replace(comparison, notes=list(map(_in_page_terms, comparison.notes)))
        return Scored(ladder_of(first.scores, first.is_target), comparison)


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
            lacks_scores = file.misfit("score") == math.inf
            lacks_labels = file.misfit("label") == math.inf
            halves.append(lacks_scores != lacks_labels)
    return Unread(reason, rows, is_half=halves == [True])


def _is_utt2spk(name: str) -> bool:
    return "utt2spk" in name.lower()


def _metrics(scored: Scored) -> Plot:
    first, *others = scored.comparison.systems.values()
    if others:
        return differences_table(scored.comparison)
    return scores_table(first.det, first.intervals, scored.comparison.notes)


def _curves(scored: Scored) -> Plot:
    return det_plot(scored.comparison.systems)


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
            remembered = upload.remembered() if upload else {}
            self._opened = page.scores
            for name in SCORE_SETTINGS:
                setattr(page, name, remembered.get(name, page.param[name].default))
        labels = page.boxes["scores"].labels if upload else {}
        others = {name: label for name, label in labels.items() if name != page.scores}
        page.adjust("against", scope=page.scores, options=others)

    def forget(self) -> None:
        self._opened = None

    @property
    def _sources(self) -> tuple[Source, ...]:
        """The upload on show, then those that it is compared with, each as it was last read."""
        page, box = self.page, self.page.boxes["scores"]
        if not box.upload:
            return ()
        settings = {page.scores: {name: getattr(page, name) for name in SCORE_SETTINGS}}
        settings |= {other: box.uploads[other].remembered() for other in page.against}
        return tuple(
            Source(box.uploads[name], box.labels[name], tuple(own.items()))
            for name, own in settings.items()
        )

    def recall_ladder(self) -> Ladder | None:
        read = self.page.recall(("scores", self._sources))
        return read.ladder if isinstance(read, Scored) else None

    def request(self) -> None:
        self.read = Answer(None, "done")
        if sources := self._sources:
            self.read = self.page.ask(("scores", sources), partial(_read, sources))

    def lacks(self, upload: Upload, names: Sequence[str]) -> bool:
        """Whether files of these names are the upload's other half, or its utt2spk."""
        present, read = [file.name for file in upload.files], self.read.value
        if {*names} & {*present} or present[0].lower().endswith(".zip"):
            return False
        old = [name for name in present if not _is_utt2spk(name)]
        new = [name for name in names if not _is_utt2spk(name)]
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
        comparing = (
            [Heading("Compare with"), "against"] if box.upload and len(box.uploads) > 1 else []
        )
        yield prose(
            "score-upload",
            *([] if box.upload else [forms_list(_FORMS)]),
            title="Your scores",
            reading=f"You get the DET curve, the equal error rate, both costs and Cllr. {TERMS}",
            kind="figure",
            span=HALF if box.upload else FULL,
            controls=[dropper, *menu, *comparing, *deleting],
        )
        if not box.upload:
            return
        read, label = self.read, box.labels[box.upload.id]
        plot = _question if isinstance(read.value, Unread) else _metrics
        yield card("score-metrics", "Error rates and costs", read, plot, source=label)
        if not (read.error or isinstance(read.value, Unread)):
            names = list(read.value.comparison.systems) if read.value else []
            if len(names) > 1:
                yield card("score-det", "DET curves", read, _curves, span=FULL)
                label = names[0]
            ladder = replace(read, value=read.value and read.value.ladder)
            yield from self.threshold_cards(ladder, label)
        yield prose(
            "score-reading",
            title="How the files are read",
            reading="Headers and usual layouts are recognised. An upload remembers your choices.",
            kind="figure",
            controls=SCORE_SETTINGS,
        )
