"""What the pages of both papers share: a corpus, which may be the visitor's own."""

from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Self

from factorscope.errors import InputError
from factorscope_dashboard.page import Page
from factorscope_dashboard.plots.markup import setter, tag
from factorscope_dashboard.ui.cards import Card, prose
from factorscope_dashboard.ui.settings import menu
from factorscope_dashboard.ui.widgets import Button
from factorscope_dashboard.uploads import Upload, Uploads


class CorpusPage(Page):
    """In a notebook, `corpus` may also be a `Path`. A browser cannot make one."""

    subject: ClassVar[str]  # whose uploads it lists: "themes" or "speakers"
    named_corpora: ClassVar[Mapping[str, str]]  # name -> label; the first is the default

    corpus = menu({"": ""}, "Corpus")

    def __init__(self, *, visitor: str = "notebook", **settings: Any) -> None:
        self.uploads = Uploads(visitor)
        self.own: dict[str, Upload | Path] = {}  # by their values in the Corpus menu
        self._paths: dict[str, Path] = {}
        self._shows_code = False
        super().__init__(visitor=visitor, **settings)

    def set(self, **settings: Any) -> None:
        if isinstance(path := settings.get("corpus"), Path):
            self._paths[str(path)] = path
        super().set(**settings)

    def twin(self, settings: dict[str, Any]) -> Self:
        """The same visitor's page at other settings."""
        corpus = self._paths.get(settings["corpus"], settings["corpus"])
        return type(self)(visitor=self.visitor, **{**settings, "corpus": corpus})

    def settle(self) -> None:
        self.own = {**self.uploads.of(self.subject), **self._paths}
        options = dict(self.named_corpora)
        for name, file in self.own.items():
            options[name] = f"Yours: {file.label if isinstance(file, Upload) else file}"
        self.adjust("corpus", options=options, default=next(iter(options)))

    def parse(self, name: str, value: Any) -> Any:
        if str(value).startswith("upload-") and name == "corpus" and value not in self.own:
            raise InputError("That upload is private or deleted.")
        return super().parse(name, value)

    @property
    def source_file(self) -> str | Upload | Path:
        return self.own.get(self.corpus, self.corpus)

    def failure_card(self, error: str) -> Card:
        parts = [tag("p", error, class_="error", role="alert")]
        if self.corpus in self.own:
            parts.append(setter("See how the file is read", {"tab": "data"}, class_="chip"))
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
