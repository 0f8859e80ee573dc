"""Data in and out: uploads and how they are read, the corpus's report, models and c-vectors."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from factorscope_dashboard.cards import FULL, Card
from factorscope_dashboard.controls import Button, Choice, Control, Dropper
from factorscope_dashboard.pages.themes.base import ThemePage
from factorscope_dashboard.pages.themes.study import Study
from factorscope_dashboard.pages.themes.tab import Tab
from factorscope_dashboard.plots.corpus import corpus_plot, preview_plot
from factorscope_dashboard.plots.plot import Plot
from factorscope_dashboard.plots.theme_tables import SYSTEM_LABELS
from factorscope_dashboard.uploads import MAX_UPLOAD_BYTES, Upload, paths_hidden

_ROLES = {
    "text": ("Text column", "The transcripts."),
    "label": ("Theme column", "Each transcript's theme."),
    "id": ("Id column", "Rows that share an id are the turns of one call."),
    "group": (
        "Group column",
        "Rows of one group, such as a caller, stay on one side of the split.",
    ),
    "split": ("Split column", "train, dev or test. Without one, the split is seeded."),
}
FILE_SETTINGS = (*_ROLES, "language")
# A column's value is its name after a colon, so no name can be taken for one of these.
_GUESS, _NONE = "auto", "none"


def _preview(file: Upload | Path) -> Any:
    from factorscope.corpora.text.transcript_files import preview

    with paths_hidden():
        return preview(file.path if isinstance(file, Upload) else file, rows=6)


def _saved(savable: Any, name: str) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        savable.save(path := Path(folder, name))
        return path.read_bytes()


def _model_file(study: Study, system: str) -> bytes:
    return _saved(study.model(system), "model")


def _cvector_file(study: Study, suffix: str) -> bytes:
    from factorscope.experiments.themes.export import labelled_cvectors

    return _saved(labelled_cvectors(study.experiment()), f"cvectors{suffix}")


class DataTab(Tab):
    label = "Data"

    @staticmethod
    def file_options(page: ThemePage) -> dict[str, Any]:
        chosen = {name: page.get(name, _GUESS) for name in FILE_SETTINGS}
        return {
            name: "" if value == _NONE and name in _ROLES else value.removeprefix(":")
            for name, value in chosen.items()
            if value != _GUESS
        }

    def controls(self) -> Iterator[Control]:
        page = self.page
        yield Dropper(
            "upload",
            "Your own transcripts",
            "A table with a text and a theme column (CSV, TSV, xlsx, JSON Lines, Parquet), a zip "
            "with a folder per theme, or Kaldi's text and its label file together.",
            action=lambda upload: page.set(corpus=upload.id),
            subject="themes",
            place="files",
        )
        if file := page.own.get(page["corpus"]):
            yield from self._file_controls(file)
        study, system = page.study, page["system"]
        yield Button(
            "model",
            f"Model ({SYSTEM_LABELS[system]})",
            "The sidebar's system, for factorscope predict or ThemeModel.load.",
            action=self._download_model,
            disabled=not page.recall(("result", study.of(system), system)),
            place="downloads",
        )
        for suffix, kind in ((".csv", "CSV"), (".npz", "npz")):
            yield Button(
                f"cvectors{suffix}",
                f"c-vectors as {kind}",
                "Every document's c-vector before EFR, with its id, split and theme.",
                action=partial(self._download_cvectors, suffix),
                disabled=not page.recall(("result", study, "cvector")),
                place="downloads",
            )

    def _file_controls(self, file: Upload | Path) -> Iterator[Control]:
        from factorscope.corpora.text.tokens import languages

        preview = self.page.recall(("preview", file))
        where: dict[str, Any] = {
            "default": _GUESS,
            "place": "preview",
            "scope": self.page["corpus"],
        }
        for role, (label, help) in _ROLES.items():
            guess = preview and preview.roles[role]
            options = {_GUESS: f"found: {guess}" if guess else "none found"}
            options |= {} if role in ("text", "label") else {_NONE: "no column"}
            options |= {f":{name}": name for name in (preview.columns if preview else [])}
            yield Choice(role, label, help, options=options, complete=bool(preview), **where)
        codes = {_GUESS: "detect", **{code: code for code in languages()}}
        help = "The language whose commonest words are left out."
        yield Choice("language", "Stop words", help, options=codes, **where)
        if isinstance(file, Upload):
            help = "Removes the file, and everything computed from it, from the server."
            action = partial(self._delete, file)
            yield Button("delete", "Delete this upload", help, action=action, place="files")

    def cards(self) -> Iterator[Card]:
        page = self.page
        terms = f"Up to {MAX_UPLOAD_BYTES // 2**20:,} MB. Only this browser sees what it uploads."
        yield Card("files", Plot("Bring data in", terms))
        about = "A model labels new transcripts without the dashboard, and holds no pickled code."
        yield Card(
            "downloads", Plot("Take results away", about), source=self.source(self.ask_system())
        )
        if file := page.own.get(page["corpus"]):
            preview = page.ask(("preview", file), partial(_preview, file))
            yield preview.card("preview", "The first rows", preview_plot, span=FULL)
        corpus = page.ask_corpus()
        name = corpus.value.name if corpus.done else ""
        yield corpus.card("corpus", "What was read", corpus_plot, source=name, span=FULL)

    def _delete(self, upload: Upload) -> None:
        pin = "" if upload.id in self.page["pin"] else self.page["pin"]
        self.page.set(corpus="transit", pin=pin)
        upload.delete()

    def _download_model(self) -> None:
        study, system = self.page.study, self.page["system"]
        work = partial(_model_file, study, system)
        self.page.download(f"{system}.model", ("model file", study, system), work)

    def _download_cvectors(self, suffix: str) -> None:
        study = self.page.study
        work = partial(_cvector_file, study, suffix)
        self.page.download(f"cvectors{suffix}", ("cvector file", study, suffix), work)
