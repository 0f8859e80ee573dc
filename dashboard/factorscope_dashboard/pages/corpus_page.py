"""What the pages of both papers share: a corpus, which may be the visitor's own."""

import time
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

from factorscope_dashboard.page import Page
from factorscope_dashboard.pages.upload_box import UploadBox
from factorscope_dashboard.plots.markup import setter, tag
from factorscope_dashboard.ui.cards import Card, prose
from factorscope_dashboard.ui.settings import menu
from factorscope_dashboard.ui.widgets import Button
from factorscope_dashboard.uploads import Upload, Uploads

# A column's value is its name after a colon, so no name can be taken for one of these.
AUTO, NO_COLUMN = "auto", "none"
_ENCODINGS = {
    "cp1252": "Western European",
    "mac_roman": "Western, old Mac",
    "cp850": "Western, DOS",
    "cp1250": "Central European",
    "iso8859-2": "Central European, Unix",
    "cp1257": "Baltic",
    "cp1251": "Cyrillic",
    "koi8-r": "Russian, Unix",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1258": "Vietnamese",
    "cp874": "Thai",
    "gb18030": "Simplified Chinese",
    "big5": "Traditional Chinese",
    "cp932": "Japanese",
    "euc_jp": "Japanese, Unix",
    "cp949": "Korean",
}


def column_menu(label: str, doc: str) -> Any:
    """A setting that chooses a file's column. `CorpusPage.adjust_column` fills it."""
    return menu({AUTO: "automatic"}, label, doc, check_on_set=False)


def header_menu() -> Any:
    return menu(
        {AUTO: "detect", "yes": "yes: names", "no": "no: data"},
        "Header",
        "Whether a table starts with its columns' names. If not, they are numbered.",
    )


def encoding_menu() -> Any:
    return menu(
        {AUTO: "detect"} | {code: f"{script} ({code})" for code, script in _ENCODINGS.items()},
        "Encoding",
        "That of files which are not UTF-8. Choose it if letters in the first rows look wrong.",
    )


def column_name(value: str) -> str:
    """A column menu's choice, other than `AUTO`, as the readers take it."""
    return "" if value == NO_COLUMN else value.removeprefix(":")


class CorpusPage(Page):
    """In a notebook, `corpus` may also be a `Path`. A browser cannot make one."""

    subject: ClassVar[str]  # whose uploads it lists: "themes" or "speakers"
    named_corpora: ClassVar[Mapping[str, str]]  # name -> label; the first is the default
    other_uploads: ClassVar[Sequence[str]] = ()  # further menus of uploads, such as "scores"
    reading_settings: ClassVar[Sequence[str]] = ()  # menus for a file, which an upload remembers

    corpus = menu({"": ""}, "Corpus")

    def __init__(self, *, visitor: str = "notebook", **settings: Any) -> None:
        self.uploads = Uploads(visitor)
        subjects = {"corpus": self.subject} | {name: name for name in self.other_uploads}
        self.boxes = {name: UploadBox(self, name, subject) for name, subject in subjects.items()}
        self.own: dict[str, Upload | Path] = {}  # by their values in the Corpus menu
        self.question = ""  # from `request`: what the visitor must choose before a file is read
        self._paths: dict[str, Path] = {}
        self.paths_given = 0  # when, in nanoseconds
        self._opened = ""  # the corpus that the reading settings are for
        self._columns: Sequence[str] = ()
        self._shows_code = False
        super().__init__(visitor=visitor, **settings)

    def set(self, **settings: Any) -> None:
        if isinstance(path := settings.get("corpus"), Path):
            self._paths[str(path)] = path
            self.paths_given = time.time_ns()
        super().set(**settings)

    def twin(self, settings: dict[str, Any]) -> Self:
        """The same visitor's page at just these settings, whatever an upload remembers."""
        corpus = self._paths.get(settings["corpus"], settings["corpus"])
        unchosen = {name: self.param[name].default for name in self.reading_settings}
        twin = type(self)(visitor=self.visitor, **{**unchosen, **settings, "corpus": corpus})
        twin.paths_given = self.paths_given
        return twin

    def settle(self) -> None:
        paths = {name: f"Yours: {name}" for name in self._paths}
        self.boxes["corpus"].settle({**self.named_corpora, **paths})
        for name in self.other_uploads:
            self.boxes[name].settle({"": "nothing"})
        self.own = {**self.boxes["corpus"].uploads, **self._paths}
        if self.corpus != self._opened:
            self._opened, self._columns = self.corpus, ()
            remembered = self._remembered()
            for name in self.reading_settings:
                setting = self.param[name]
                value = remembered.get(name, setting.default)
                if value not in setting.objects:
                    setting.check_on_set = False  # until the page has filled its menu
                setattr(self, name, value)

    def parse(self, name: str, value: Any) -> Any:
        if name in self.boxes:
            self.boxes[name].require(str(value))
        if name in self.reading_settings and self.corpus not in self.own:
            return self.param[name].default  # as in a link to an upload that is gone
        return super().parse(name, value)

    def close(self) -> None:
        for box in self.boxes.values():
            box.abandon()
        super().close()

    # The visitor's own file.

    @property
    def source_file(self) -> str | Upload | Path:
        return self.own.get(self.corpus, self.corpus)

    @property
    def source_version(self) -> int:
        """For the keys of jobs on a notebook's own path.

        Its time of change misses the files in a folder, and those that a manifest lists. So it is
        also read anew whenever it is given; what is computed from it is cached by content.
        """
        path = self.source_file
        if not (isinstance(path, Path) and path.exists()):
            return 0
        return hash((path.stat().st_mtime_ns, self.paths_given))

    @property
    def reading(self) -> dict[str, str]:
        """The reading settings that were chosen. A page with none takes the upload's own."""
        if not self.reading_settings:
            return self._remembered()
        values = {name: getattr(self, name) for name in self.reading_settings}
        return {name: value for name, value in values.items() if value != self.param[name].default}

    def joins(self, setting: str, upload: Upload, names: list[str]) -> bool:
        """Whether files of these names complete the upload that the menu `setting` shows."""
        return False

    def adjust_column(
        self, name: str, columns: Sequence[str] | None, found: str | None, *, optional: bool = True
    ) -> None:
        """From `settle`: fill a `column_menu`. While `columns` is None, the last ones stay.

        A chosen column that the file lacks stays too, so that the reader can name it.
        """
        self._columns = self._columns if columns is None else columns
        options = {AUTO: "automatic"}
        if columns is not None and getattr(self, name) == AUTO:
            options[AUTO] = f"found: {found}" if found else "none found"
        if optional:
            options[NO_COLUMN] = "no column"
        options |= {f":{column}": column for column in self._columns if column}
        self.adjust(name, options=options, complete=False)

    def move(self, name: str, value: Any) -> None:
        super().move(name, value)
        if name in self.reading_settings and (upload := self.boxes["corpus"].upload):
            upload.remember(self.reading)

    def follow_link(self, query: Mapping[str, str]) -> None:
        """What a link does not say of reading an upload is as the upload remembers it."""
        upload = self.boxes["corpus"].uploads.get(query.get("corpus", ""))
        remembered = upload.remembered() if upload else {}
        known = {name: remembered[name] for name in self.reading_settings if name in remembered}
        super().follow_link({**known, **query})

    def _remembered(self) -> dict[str, str]:
        upload = self.boxes["corpus"].upload
        return upload.remembered() if upload else {}

    def failure_card(self, error: str) -> Card:
        asking = error == self.question
        parts = [tag("p", error, class_=None if asking else "error", role="alert")]
        label = "Answer on the Data tab" if asking else "See how the file is read"
        if self.corpus in self.own:
            parts.append(setter(label, {"tab": "data"}, class_="chip"))
        return prose("failure", *parts, explains=error)

    # Copy as Python.

    def python_code(self) -> str:
        raise NotImplementedError

    def code_button(self) -> Button:
        about = "Code that gives the same numbers without the dashboard."
        return Button("python", "Copy as Python", about, partial(self._show_code, True))

    def code_cards(self) -> Iterator[Card]:
        if self._shows_code:
            yield prose(
                "python",
                tag("button", "Copy", data_copy="", class_="chip"),
                tag("pre", self.python_code(), tabindex=0),
                title="The same numbers in Python",
                kind="drawer",
                on_close=partial(self._show_code, False),
            )

    def _show_code(self, shown: bool) -> None:
        self._shows_code = shown
