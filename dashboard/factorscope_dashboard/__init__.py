"""The dashboard and the command line."""

from factorscope.exports import lazy_exports

_HOMES = {
    "DetLesson": "pages.lessons.det",
    "DirichletLesson": "pages.lessons.dirichlet",
    "EfrLesson": "pages.lessons.efr",
    "Figures": "page",
    "LdaLesson": "pages.lessons.lda",
    "SpeakersPage": "pages.speakers.page",
    "ThemesPage": "pages.themes.page",
    "TiedLesson": "pages.lessons.tied",
    "ViewsLesson": "pages.lessons.views",
}
__all__ = list(_HOMES)
__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
