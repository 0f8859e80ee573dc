"""The settings that say how the visitor's own transcripts are read."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from factorscope.corpora.text.reading import ROLES
from factorscope.errors import InputError
from factorscope_dashboard.pages.corpus_page import AUTO, column_menu, encoding_menu, header_menu
from factorscope_dashboard.pages.themes.settings import TranscriptsPage
from factorscope_dashboard.pages.themes.study import Source, Study
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.settings import Result, menu
from factorscope_dashboard.uploads import Upload, paths_hidden

if TYPE_CHECKING:
    from factorscope.corpora.text.transcript_files import Preview

FILE_SETTINGS = (*ROLES, "language", "header", "encoding", "layout", "sheet", "labels_file")
_MOST_LABEL_FILES = 200  # in their menu
_MENU_OF_OPTION = {"--encoding": "Encoding", "--layout": "Layout", "--header": "Header: yes"}


def _choices(file: Upload | Path) -> dict[str, dict[str, str]]:
    """The options of the menus that do not depend on how the file is read."""
    from factorscope.corpora.files.table_formats import workbook_sheets
    from factorscope.corpora.files.tables import WORKBOOK_SUFFIXES
    from factorscope.corpora.text.tokens import languages

    path, files = (file.path, file.files) if isinstance(file, Upload) else (file, [])
    with paths_hidden():
        sheets = workbook_sheets(path) if path.suffix.lower() in WORKBOOK_SUFFIXES else {}
    # Among the files of many calls, the label file has the rare suffix.
    suffixes = Counter(each.suffix for each in files)
    likeliest = sorted(files, key=lambda each: suffixes[each.suffix])[:_MOST_LABEL_FILES]
    return {
        "language": {code: code for code in languages()},
        "sheet": {f":{name}": name for name in sheets},
        "labels_file": {f":{each.name}": each.name for each in likeliest},
    }


def _preview(source: Source) -> "Preview":
    from factorscope.corpora.text.transcript_files import preview

    where, options = source.arguments()
    try:
        with paths_hidden():
            shown = preview(where, rows=6, **options)
    except InputError as error:
        message = str(error)
        for option, label in _MENU_OF_OPTION.items():
            message = message.replace(option, label)
        raise InputError(message) from error
    if shown.layout == "calls" and all("/" not in row[0] and row[2] for row in shown.rows):
        # Loose calls take their folder's name for a theme, and the visitor did not choose it.
        columns, *rows = ([*row[:2], *row[3:]] for row in [shown.columns, *shown.rows])
        roles = {role: name if name in columns else None for role, name in shown.roles.items()}
        return replace(shown, columns=columns, rows=rows, roles=roles)
    return shown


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
    sheet = menu(
        {AUTO: "detect"},
        "Sheet",
        "Unless one is chosen, all sheets with the same columns are read.",
    )
    labels_file = menu(
        {AUTO: "detect"}, "Label file", "The file of this upload that gives each id's theme."
    )

    preview = Result("The first rows of the visitor's own file.")

    def settle(self) -> None:
        super().settle()
        source = self._previewed()
        choices = self.recall(("choices", source.where, source.modified))
        for name in ("language", "sheet", "labels_file"):
            options = {AUTO: "detect", **(choices[name] if choices else {})}
            self.adjust(name, options=options, complete=bool(choices))
        preview: Preview | None = self.recall(("preview", source))
        for role in ROLES:
            columns, found = (preview.columns, preview.roles[role]) if preview else (None, None)
            self.adjust_column(role, columns, found, optional=role not in ("text", "label"))

    def request(self) -> None:
        self.preview, self.question = Answer(None, "done"), ""
        if file := self.own.get(self.corpus):
            source = self._previewed()
            self.ask(("choices", file, source.modified), partial(_choices, file))
            self.preview = self.ask(("preview", source), partial(_preview, source))
            self.question = self._question()
        super().request()

    def ask_corpus(self, study: Study) -> Answer:
        """A file whose columns are yet to be chosen is not read, so nothing fails."""
        if study.source != self.study.source:
            return super().ask_corpus(study)
        ready = Answer(None, "failed", self.question) if self.question else self.preview
        return self.ask(("transcripts", study.source), study.source.load, after=ready)

    def joins(self, setting: str, upload: Upload, names: list[str]) -> bool:
        """Kaldi's utt2 files, or labels for transcripts that cannot be read without."""
        usual = r"utt2\w+(\.\w+)?" + (r"|labels?(\.\w+)?" if self.transcripts.error else "")
        if upload.path.suffix.lower() == ".zip":  # it is read only when it is alone
            return False
        present = {file.name.casefold() for file in upload.files}
        return all(re.fullmatch(usual, n) and n not in present for n in map(str.casefold, names))

    def _previewed(self) -> Source:
        source = self.study.source
        options = [o for o in source.options if o[0] not in ("wer", "seed", "language")]
        return replace(source, options=tuple(options))

    def _question(self) -> str:
        preview: Preview | None = self.preview.value
        if preview and preview.layout == "calls" and len(preview.columns) == 2:
            return "What are these calls' themes? Bring labels.csv too, of ids and themes."
        if not preview or preview.layout != "table" or len(preview.columns) < 2:
            return ""
        needed = {"text": "the transcripts", "label": "the themes"}
        missing = [
            what
            for role, what in needed.items()
            if not preview.roles[role] and getattr(self, role) == AUTO
        ]
        return f"Which column holds {', and which '.join(missing)}?" if missing else ""
