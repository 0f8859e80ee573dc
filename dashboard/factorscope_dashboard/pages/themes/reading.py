"""The settings that say how the visitor's own transcripts are read."""

import re
from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from factorscope.corpora.text.reading import ROLES
from factorscope.errors import InputError
from factorscope_dashboard.pages.corpus_page import AUTO, column_menu, encoding_menu, header_menu
from factorscope_dashboard.pages.own_vectors import completes
from factorscope_dashboard.pages.themes.settings import FILE_SETTINGS, TranscriptsPage
from factorscope_dashboard.pages.themes.source import SHEET, Source, is_sheet
from factorscope_dashboard.ui.settings import menu
from factorscope_dashboard.uploads import Upload, paths_hidden

if TYPE_CHECKING:
    from factorscope.corpora.text.transcript_files import Preview

_MOST_LABEL_FILES = 200  # in their menu


def _choices(file: Upload | Path) -> dict[str, dict[str, str]]:
    """The options of the menus that do not depend on how the file is read."""
    from factorscope.corpora.files.table_formats import workbook_sheets
    from factorscope.corpora.files.tables import WORKBOOK_SUFFIXES
    from factorscope.corpora.text.tokens import languages

    path = Path(Source(file).arguments()[0])
    files = (
        [each for each in file.files if not is_sheet(each.name)] if isinstance(file, Upload) else []
    )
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


class ReadingPage(TranscriptsPage):
    reading_settings: ClassVar = FILE_SETTINGS
    how_to_answer: ClassVar = ""

    text = column_menu("Text column", "The transcripts.")
    label = column_menu("Theme column", "Each transcript's theme, where it has one.")
    id = column_menu("Id column", "Rows that share an id are the turns of one call.")
    group = column_menu(
        "Group column", "Rows of one group, such as a caller, stay on one side of the split."
    )
    split = column_menu("Split column", "train, dev or test. Without one, the split is seeded.")
    turns_of = menu(
        {AUTO: "everyone"},
        "Turns of",
        "Whose turns count, where a column names each one's speaker.",
    )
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

    def settle(self) -> None:
        super().settle()
        source = self.previewed()
        choices = self.recall(("choices", source.where, source.version))
        for name in ("language", "sheet", "labels_file"):
            options = {AUTO: "detect", **(choices[name] if choices else {})}
            self.adjust(name, options=options, complete=bool(choices))
        preview: Preview | None = self.recall(("preview", source))
        speakers = {f":{name}": name for name in (preview.speakers if preview else [])}
        self.adjust("turns_of", options={AUTO: "everyone", **speakers}, complete=bool(preview))
        for role in ROLES:
            columns, found = (preview.columns, preview.roles[role]) if preview else (None, None)
            self.adjust_column(role, columns, found, optional=role != "text")

    def request(self) -> None:
        if file := self.own.get(self.corpus):
            self.ask(("choices", file, self.previewed().version), partial(_choices, file))
        super().request()

    def joins(self, setting: str, upload: Upload, names: list[str]) -> bool:
        """Filled-in sheets, Kaldi's utt2 files, or labels for transcripts that have none."""
        if setting == "vectors":
            return completes(upload, names)
        present = {file.name.casefold() for file in upload.files}
        if all(map(is_sheet, names)):
            if present & {*map(str.casefold, names)}:
                raise InputError(
                    f"This upload has a sheet of that name. Give this one another that begins "
                    f"with {SHEET}: where they differ, the later sheet counts."
                )
            return True
        if any(file.endswith(".zip") for file in present):  # it is read only when it is alone
            return False
        pattern = r"utt2\w+(\.\w+)?"
        if self.transcripts.error or self.lacks_labels:
            pattern += r"|labels?(\.\w+)?"
        return all(re.fullmatch(pattern, n) and n not in present for n in map(str.casefold, names))
