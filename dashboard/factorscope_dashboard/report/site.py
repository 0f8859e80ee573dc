"""The lessons as a static site: each page is run at every mix of a few settings, and recorded."""

import json
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

from markupsafe import Markup

from factorscope.runtime.progress import report
from factorscope_dashboard.page import Page
from factorscope_dashboard.pages import PAGES
from factorscope_dashboard.pages.start import LESSONS, contents
from factorscope_dashboard.plots.markup import tag
from factorscope_dashboard.report.static import StaticCard, StaticSlider, html_file, slider_html
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.cards import Card
from factorscope_dashboard.ui.settings import Slider

TITLE = "factorscope lessons"

# Sliders that plots follow by their frames keep all their stops. Of the other settings, only these
# are shown. Their stops hold the defaults, and all that a button on the page can ask for.
STOPS: dict[str, dict[str, Sequence[Any]]] = {
    "dirichlet": dict.fromkeys(("alpha_a", "alpha_b", "alpha_c"), (0.5, 2, 5, 20)),
    "lda": {"alpha": (0.01, 0.3, 10), "beta": (0.01, 0.1, 10)},
    "views": {"call": (1, 13, 25, 38, 50), "size": (10, 100)},
    "efr": {"cloud": ("toy", "real"), "stretch": (1, 3, 10), "radial": (0, 0.7)},
    "det": {
        "separation": (1, 2.5, 5),
        "trials": (50, 20_000),
        "p_target": (0.001, 0.01, 0.5),
        "c_miss": (1, 10),
    },
    "tied": {"frames": range(1, 9), "strength": (0, 1), "noise": (0.3, 0.8)},
}


class _State(NamedTuple):
    """What a page shows at one mix of its `STOPS`."""

    cards: list[Card]
    controls: list[Any]


def site_files(spaces: int) -> Iterator[tuple[str, str]]:
    """Names and contents. Each page stands alone. `spaces` is the size of the corpus's sweep."""
    for done, name in enumerate(LESSONS):
        report("Lessons", done, len(LESSONS))
        lesson = PAGES[name].load()
        page = lesson(spaces=spaces) if "spaces" in lesson.param else lesson()
        yield f"{name}.html", _lesson_html(name, page)
    about = "Six short lessons on topic models and speaker verification. Take them in order."
    yield "index.html", html_file(f"Contents · {TITLE}", Markup(), contents(about, "{}.html"), [])


def _states(page: Page, stops: dict[str, Sequence[Any]]) -> Iterator[_State]:
    """The last setting changes fastest, which look/static.js counts on."""
    answers: dict[Any, Answer] = {}

    def ask(key: Any, work: Any, **_: Any) -> Answer:
        if key not in answers:
            answers[key] = Answer(work(), "done")
        return answers[key]

    page.ask = ask  # type: ignore[method-assign]  # there is no server to wait for jobs
    for values in product(*stops.values()):
        page.set(**dict(zip(stops, values, strict=True)))
        page.request()
        yield _State(list(page.cards()), list(page.sidebar()))


def _lesson_html(name: str, page: Page) -> str:
    stops, settings = STOPS[name], page.param
    followed = [n for n in page.setting_names if isinstance(settings[n], Slider)]
    followed = [n for n in followed if settings[n].scale.scrub]
    controls = {n: _control(page, n, stops.get(n)) for n in [*followed, *stops]}
    mixes = list(product(*stops.values()))
    first = mixes.index(tuple(getattr(page, setting) for setting in stops))
    states = list(_states(page, stops))

    drawn, sections = [], []
    for cards in zip(*(state.cards for state in states), strict=True):
        card = StaticCard(cards, first)
        drawn.append(card)
        embed = tag("a", "Embed", href=f"?embed={card.name}", title="This alone, for a slide")
        sliders = card.followed or _deciding(stops, dict(zip(mixes, card.versions, strict=True)))
        own = [controls.pop(setting) for setting in cards[first].controls]
        links = [embed] if cards[first].kind == "figure" else []
        sections.append(card.html(links, own, data_sliders=" ".join(sliders)))
    rows = (
        tag("div", control, data_shown=json.dumps([int(n in state.controls) for state in states]))
        for n, control in controls.items()
    )
    article = tag(
        "article",
        tag("div", *rows, class_="controls", role="group", aria_label="Settings"),
        tag("div", *sections, class_="grid"),
        data_settings=" ".join(stops),
        data_embed=page.figure_of.get(next(iter(controls)), drawn[1].name),
    )
    header = _navigation(name) + tag("h1", page.title)
    return html_file(f"{PAGES[name].label} · {TITLE}", header, article, drawn)


def _deciding(stops: dict[str, Sequence[Any]], versions: dict[tuple[Any, ...], int]) -> list[str]:
    """The settings that change a card, from its version at each mix of their stops."""
    return [
        setting
        for n, (setting, values) in enumerate(stops.items())
        if any(versions[mix] != versions[*mix[:n], values[0], *mix[n + 1 :]] for mix in versions)
    ]


def _control(page: Page, name: str, stops: Sequence[Any] | None) -> Markup:
    setting, value = page.param[name], getattr(page, name)
    if isinstance(setting, Slider):
        label, stops = str(setting.label), stops or setting.stops
        return slider_html(StaticSlider(name, label, stops, value, 5, setting.scale, setting.doc))
    options = (
        tag("option", label, value=n, selected="" if option == value else None)
        for n, (label, option) in enumerate(setting.get_range().items())
    )
    menu = tag("select", *options, name=name, autocomplete="off", data_stops=json.dumps(stops))
    return tag("div", tag("label", setting.label, menu), class_="slider")


def _navigation(current: str) -> Markup:
    links = (
        tag("a", PAGES[n].label, href=f"{n}.html", aria_current="page" if n == current else None)
        for n in LESSONS
    )
    return tag("nav", tag("a", tag("b", TITLE), href="index.html"), *links, aria_label="Lessons")
