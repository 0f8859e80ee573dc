"""Data in and out: uploads and how they are read, the corpus's report, models and c-vectors."""

import tempfile
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import panel as pn

from factorscope.experiments.themes.settings import VECTORS
from factorscope_dashboard.look import look
from factorscope_dashboard.pages.own_vectors import vectors_card, vectors_report
from factorscope_dashboard.pages.themes.settings import FILE_SETTINGS
from factorscope_dashboard.pages.themes.source import Source
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.pages.themes.tab import ThemesTab
from factorscope_dashboard.pages.upload_box import TERMS
from factorscope_dashboard.plots.corpus import corpus_plot, first_rows, preview_notes
from factorscope_dashboard.plots.saving import file_stem
from factorscope_dashboard.plots.theme_tables import SYSTEM_LABELS
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.cards import FULL, HALF, Card, card, prose
from factorscope_dashboard.ui.settings import Result
from factorscope_dashboard.ui.widgets import Download
from factorscope_dashboard.uploads import Upload

_FORMS = (
    "A table with a text column, a zip with a folder per theme, Kaldi's text, or files of calls "
    "(plain, SRT, WebVTT, Whisper's), with any label file. Calls need not have a theme."
)


def _saved(savable: Any, name: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        savable.save(path)
        return path.read_bytes()


def _model_file(study: Study, system: str) -> bytes:
    return _saved(study.model(system), "model")


def _cvector_file(study: Study, suffix: str) -> bytes:
    from factorscope.experiments.themes.export import labelled_cvectors

    return _saved(labelled_cvectors(study.experiment()), f"cvectors{suffix}")


def _vectors_report(source: Source, upload: Upload) -> str:
    return vectors_report(upload, source.load().ids, "documents")


class DataTab(ThemesTab):
    label = "Data"
    result = Result("The sidebar's system.")
    cvectors = Result("Done once they can be downloaded.")
    vectors = Result("What was read of the visitor's own vectors.")

    def request(self) -> None:
        page = self.page
        self.result = self.ask_system()
        self.cvectors = page.ask_cell() if page.lacks_labels else page.cvector
        self.vectors = Answer(None, "done")
        if upload := page.study.vectors:
            job = page.study.source, upload
            work = partial(_vectors_report, *job)
            self.vectors = page.ask(("vectors report", *job), work, after=page.transcripts)

    def cards(self) -> Iterator[Card]:
        page = self.page
        controls = page.boxes["corpus"].controls("Your own transcripts")
        about = f"{_FORMS} {TERMS}"
        yield prose(
            "files",
            title="Bring data in",
            reading=about,
            kind="figure",
            span=HALF,
            controls=controls,
        )
        yield prose(
            "downloads",
            title="Take results away",
            reading="A model labels new transcripts without the dashboard, and holds no pickled "
            "code.",
            source=self.source(self.result),
            kind="figure",
            span=HALF,
            controls=list(self._downloads()),
        )
        if page.corpus in page.own:
            yield self._preview_card()
        if not (page.question or page.preview.error):
            yield card("corpus", "What was read", page.transcripts, corpus_plot, span=FULL)
        about = (
            "Embeddings or any others, one for each call. The c-vectors' download shows the ids."
        )
        yield vectors_card(page, self.vectors, about)

    def _preview_card(self) -> Card:
        page = self.page
        # Of these menus, only those that offer a choice.
        optional = ("sheet", "labels_file", "turns_of")
        hidden = {name for name in optional if len(page.param[name].objects) <= 2}
        controls: list[Any] = [name for name in FILE_SETTINGS if name not in hidden]
        if page.preview.done:
            self._rows.object = first_rows(page.preview.value)
        if self._rows.object is not None and not page.preview.error:
            controls.append(self._rows)
        notes = partial(preview_notes, question=page.question)
        return card("preview", "The first rows", page.preview, notes, span=FULL, controls=controls)

    @cached_property
    def _rows(self) -> Any:
        """Panel's Tabulator has roles that screen readers cannot follow."""
        return pn.pane.DataFrame(
            index=False,
            classes=["words", "preview"],
            css_classes=["scrolls"],
            stylesheets=[look("text.css", "content.css", "themes.css")],
            disable_math=True,
            margin=0,
        )

    def _downloads(self) -> Iterator[Download]:
        page, study, system = self.page, self.page.study, self.page.system
        source = self.source(self.result)
        yield Download(
            "model",
            f"Model ({SYSTEM_LABELS[system]})",
            "The sidebar's system, for factorscope predict or ThemeModel.load.",
            f"{file_stem(system, source)}.model",
            partial(page.fetch, ("model file", study, system), partial(_model_file, study, system)),
            disabled=not self.result.done or system == VECTORS,
        )
        for suffix, kind in ((".csv", "CSV"), (".npz", "npz")):
            work = partial(_cvector_file, study, suffix)
            yield Download(
                f"cvectors-{kind}",
                f"c-vectors as {kind}",
                "Every document's c-vector before EFR, with its id, split and theme.",
                file_stem("cvectors", source) + suffix,
                partial(page.fetch, ("cvector file", study, suffix), work),
                disabled=not self.cvectors.done,
            )
