"""The dashboard's pages. Each is imported when it is first opened."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from factorscope_dashboard.page import Page


class Entry(NamedTuple):
    label: str
    home: str  # "module:class", under this package
    summary: str = ""

    @property
    def is_lesson(self) -> bool:
        return self.home.startswith("lessons.")

    def load(self) -> "type[Page]":
        module, name = self.home.split(":")
        page: type[Page] = getattr(import_module(f"{__name__}.{module}"), name)
        return page


PAGES = {
    "start": Entry("Start", "start:StartPage"),
    "themes": Entry(
        "Themes",
        "themes.page:ThemesPage",
        "What is this call about? Hundreds of topic models each give a view of a noisy transcript,"
        " and factor analysis folds the views into one c-vector.",
    ),
    "speakers": Entry(
        "Speakers",
        "speakers.page:SpeakersPage",
        "Is this the voice it claims to be? Factor analysers, tied across a phrase, tell the"
        " speaker from the channel.",
    ),
    "dirichlet": Entry(
        "Dirichlet", "lessons.dirichlet:DirichletLesson", "How α shapes a document's topic mixture."
    ),
    "lda": Entry("LDA", "lessons.lda:LdaLesson", "How topics are learnt, one word at a time."),
    "views": Entry(
        "Views", "lessons.views:ViewsLesson", "One transcript, through its views, to its c-vector."
    ),
    "efr": Entry("EFR", "lessons.efr:EfrLesson", "Rotate, scale and normalise a cloud of vectors."),
    "det": Entry("DET", "lessons.det:DetLesson", "From a verifier's scores to errors and costs."),
    "tied": Entry(
        "Tied factors", "lessons.tied:TiedLesson", "What frames gain by sharing one hidden factor."
    ),
}
