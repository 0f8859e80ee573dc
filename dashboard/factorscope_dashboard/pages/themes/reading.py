"""The settings that say how the visitor's own transcripts are read."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from factorscope.corpora.text.reading import ROLES
from factorscope_dashboard.pages.corpus_page import AUTO, column_menu, encoding_menu, header_menu
from factorscope_dashboard.pages.themes.settings import TranscriptsPage
from factorscope_dashboard.pages.themes.study import Source, Study
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.settings import Result, menu
from factorscope_dashboard.uploads import Upload, paths_hidden

if TYPE_CHECKING:
    from factorscope.corpora.text.transcript_files import Preview

FILE_SETTINGS = (*ROLES, "language", "header", "encoding", "layout", "sheet", "labels_file")


class Contents(NamedTuple):
    """What there is to choose from, even where the file cannot be read as it stands."""

    languages: list[str]
    sheets: list[str]


def _contents(file: Upload | Path) -> Contents:
    from factorscope.corpora.files.table_formats import workbook_sheets
    from factorscope.corpora.text.tokens import languages

    path, sheets = file.path if isinstance(file, Upload) else file, []
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        with paths_hidden():
            sheets = list(workbook_sheets(path))
    return Contents(list(languages()), sheets)


def _preview(source: Source) -> "Preview":
    from factorscope.corpora.text.transcript_files import preview

    where, options = source.arguments()
    with paths_hidden():
        return preview(where, rows=6, **options)


class ReadingPage(TranscriptsPage):
    reading_settings: ClassVar = FILE_SETTINGS

    text = column_menu("Text column", "The transcripts.")
    label = column_menu("Theme column", "Each transcript's theme.")
    id = column_menu("Id column", "Rows that share an id are the turns of one call.")
    group = column_menu(
        "Group column", "Rows of one group, such as a caller, stay on one side of the split."
    )
    split = column_menu("Split column", "train, dev or test. Without one, the split is seeded.")
    language = menu(
        {AUTO: "detect"}, "Stop words", "The language whose commonest words are left out."
    )
    header = header_menu()
    encoding = encoding_menu()
    layout = menu(
        {
            AUTO: "detect",
            "table": "table",
            "call": "call: one per file",
            "lines": "lines: a call each",
            "kaldi": "kaldi: id words…",
            "fasttext": "fasttext: __label__",
        },
        "Layout",
        "What the lines of a text file hold.",
    )
    sheet = menu({AUTO: "all that fit"}, "Sheet", "The sheet of the workbook to read.")
    labels_file = menu(
        {AUTO: "detect"}, "Label file", "The file of this upload that gives each id's theme."
    )

    preview = Result("The first rows of the visitor's own file.")

    def settle(self) -> None:
        super().settle()
        file = self.own.get(self.corpus)
        contents: Contents | None = self.recall(("contents", file, self.study.source.modified))
        codes, sheets = contents or ([], [])
        files = file.files if isinstance(file, Upload) else []
        tables = [path.name for path in files if path.suffix.lower() not in (".srt", ".vtt")]
        menus = {
            "language": {code: code for code in codes},
            "sheet": {f":{name}": name for name in sheets},
            "labels_file": {f":{name}": name for name in tables[:200]},
        }
        for name, options in menus.items():
            automatic = {AUTO: "all that fit" if name == "sheet" else "detect"}
            self.adjust(name, options=automatic | options, complete=bool(contents))
        preview: Preview | None = self.recall(("preview", self._previewed()))
        for role in ROLES:
            columns, found = (preview.columns, preview.roles[role]) if preview else (None, None)
            self.adjust_column(role, columns, found, optional=role not in ("text", "label"))

    def request(self) -> None:
        self.preview, self.question = Answer(None, "done"), ""
        if file := self.own.get(self.corpus):
            source = self._previewed()
            self.ask(("contents", file, source.modified), partial(_contents, file))
            self.preview = self.ask(("preview", source), partial(_preview, source))
            self.question = self._missing_columns()
        super().request()

    def ask_corpus(self, study: Study) -> Answer:
        """A file whose columns are yet to be chosen is not read, so nothing fails."""
        if study.source != self.study.source:
            return super().ask_corpus(study)
        ready = Answer(None, "failed", self.question) if self.question else self.preview
        return self.ask(("transcripts", study.source), study.source.load, after=ready)

    def joins(self, setting: str, upload: Upload, names: list[str]) -> bool:
        """Kaldi's utt2 files, or labels for transcripts that cannot be read without."""
        starts = ("utt2", "label") if self.transcripts.error else ("utt2",)
        present = {file.name.casefold() for file in upload.files}
        return all(n.startswith(starts) and n not in present for n in map(str.casefold, names))

    def _previewed(self) -> Source:
        source = self.study.source
        options = [o for o in source.options if o[0] not in ("wer", "seed", "language")]
        return replace(source, options=tuple(options))

    def _missing_columns(self) -> str:
        preview: Preview | None = self.preview.value
        if not preview or preview.layout != "table" or len(preview.columns) < 2:
            return ""
        needed = {"text": "the transcripts", "label": "the themes"}
        missing = [
            what
            for role, what in needed.items()
            if not preview.roles[role] and getattr(self, role) == AUTO
        ]
        return f"Which column holds {', and which '.join(missing)}?" if missing else ""
