"""The Data tab: an upload, how to read it, what was read, and the files to take away."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from factorscope.experiments.speakers.settings import SpeakerSettings
from factorscope_dashboard.pages.own_vectors import vectors_card, vectors_report
from factorscope_dashboard.pages.speakers.downloads import downloads
from factorscope_dashboard.pages.speakers.reading import MANIFEST_SETTINGS
from factorscope_dashboard.pages.speakers.study import Catalogue
from factorscope_dashboard.pages.speakers.tab import SpeakersTab
from factorscope_dashboard.pages.upload_box import TERMS
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.plots.notes import Notes, Plot
from factorscope_dashboard.plots.recordings import forms_list, import_report, preview_table
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.cards import FULL, HALF, Card, card, prose
from factorscope_dashboard.ui.settings import Result
from factorscope_dashboard.uploads import Upload

if TYPE_CHECKING:
    from factorscope.corpora.speech.recording_files import RecordingsPreview

_FORMS = [
    ("Folders", "speaker/phrase/take.wav"),
    ("A manifest", "a table of path, speaker and phrase, with the files it names"),
    ("Kaldi", "wav.scp, utt2spk and text, with the files they name"),
]
_DOWNLOADS = [
    ("Scores", "every trial's, for factorscope det or Kaldi's tools"),
    ("i-vectors", "one for each take, for your own back end"),
    ("Model", "for factorscope enrol and factorscope verify"),
]


def _why_no_model(catalogue: Catalogue, settings: SpeakerSettings) -> str:
    from factorscope.experiments.speakers.protocol import why_no_model

    return why_no_model(catalogue.takes, settings)


def _vectors_report(catalogue: Catalogue, group: str, upload: Upload) -> str:
    from factorscope.experiments.speakers.protocol import group_rows

    takes = catalogue.takes
    return vectors_report(upload, takes.ids[group_rows(takes, group)].tolist(), "takes")


def _report(catalogue: Catalogue) -> Plot:
    return import_report(catalogue.takes, catalogue.notes)


def _preview(preview: "RecordingsPreview", question: str) -> Notes:
    return preview_table(preview.header, preview.rows, question, f"Read as: {preview.form}.")


class DataTab(SpeakersTab):
    label = "Data"
    no_model = Result("Why these recordings can give no saved model, or an empty text.")
    vectors = Result("What was read of the visitor's own vectors.")

    def request(self) -> None:
        page, study = self.page, self.page.study.essential
        work = partial(_why_no_model, page.catalogue.value, study.settings)
        self.no_model = page.ask(("no model", study), work, after=page.catalogue)
        self.vectors = Answer(None, "done")
        if upload := page.study.vectors:
            key = "vectors report", study.speech, study.settings.group, upload
            work = partial(_vectors_report, page.catalogue.value, study.settings.group, upload)
            self.vectors = page.ask(key, work, after=page.catalogue)

    def cards(self) -> Iterator[Card]:
        page = self.page
        yield prose(
            "upload",
            forms_list(_FORMS),
            title="Bring data in",
            reading=f"Bring 4 speakers or more, each with {page.enrolment_takes + 1} takes of a "
            f"phrase, in any common audio format. {TERMS}",
            kind="figure",
            span=HALF,
            controls=page.boxes["corpus"].controls("Your own recordings, as a zip"),
        )
        result = page.recall(("speakers", page.study.essential))
        yield prose(
            "downloads",
            forms_list(_DOWNLOADS),
            tag("p", self.no_model.value, role="status"),
            title="Take results away",
            reading="Each is of the system and settings in the sidebar.",
            source=page.source(page.study, [result]),
            kind="figure",
            span=HALF,
            controls=list(downloads(page, has_model=self.no_model.value == "")),
        )
        if page.corpus in page.own:
            listed = page.preview.value and page.preview.value.form != "manifest"
            menus = [*(() if listed else MANIFEST_SETTINGS), "encoding", "audio_channel"]
            plot = partial(_preview, question=page.question)
            yield card("preview", "The first rows", page.preview, plot, span=FULL, controls=menus)
        if not (page.question or page.preview.error):
            yield card("import-report", "What was read", page.catalogue, _report, span=FULL)
        about = "x-vectors or any others, one for each take. The i-vectors' download shows the ids."
        yield vectors_card(page, self.vectors, about)
