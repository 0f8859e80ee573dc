"""The Themes page: its settings, its sidebar, and the jobs that all its tabs need."""

from collections.abc import Iterator
from functools import partial
from typing import Any, ClassVar

import param

from factorscope.corpora.text.transcripts import SPLITS, UNJUDGED
from factorscope.experiments.themes.settings import RELEVANCES, SYSTEMS, VECTORS
from factorscope_dashboard.pages.own_vectors import vectors_menu
from factorscope_dashboard.pages.themes.accuracy import AccuracyTab, pin_button
from factorscope_dashboard.pages.themes.as_python import python_code
from factorscope_dashboard.pages.themes.data import DataTab
from factorscope_dashboard.pages.themes.efr import EfrTab
from factorscope_dashboard.pages.themes.errors import POOLED, ErrorsTab
from factorscope_dashboard.pages.themes.learning import LABELS_PER_THEME, LearningTab, label_stops
from factorscope_dashboard.pages.themes.priors import CELLS, TOKENS, PriorsTab
from factorscope_dashboard.pages.themes.reading import ReadingPage
from factorscope_dashboard.pages.themes.recogniser import RecogniserTab, ask_error_points
from factorscope_dashboard.pages.themes.review import ReviewTab
from factorscope_dashboard.pages.themes.settings import alpha_stops
from factorscope_dashboard.pages.themes.tab import ThemesTab
from factorscope_dashboard.pages.themes.topics import FEW_TOPICS, MOST_TOPICS, TopicsTab
from factorscope_dashboard.pages.themes.trying import TryingTab
from factorscope_dashboard.plots.theme_tables import SYSTEM_LABELS
from factorscope_dashboard.plots.top_words import DEFAULT_RELEVANCE
from factorscope_dashboard.ui.cards import Card, presets, prose
from factorscope_dashboard.ui.settings import Result, Scale, Slider, Text, menu

_NEED_LABELS = ("errors", "recogniser", "learning", "try")  # these tabs, to show anything


def _no_labels_card() -> Card:
    tabs = {
        "review": "Choose calls to label",
        "topics": "See the topics",
        "efr": "See the c-vectors",
        "data": "Bring labels",
    }
    return prose(
        "no-labels",
        f"{UNJUDGED.sentence} Topics and c-vectors need none.",
        presets([(label, {"tab": tab}) for tab, label in tabs.items()], "Next"),
        title="These calls have too few labels",
        kind="figure",
    )


class ThemesPage(ReadingPage):
    """The first paper's experiment: `ThemesPage(corpus="multidogo", size=60)`."""

    title = "Themes"
    tab_classes: ClassVar = {
        "accuracy": AccuracyTab,
        "topics": TopicsTab,
        "priors": PriorsTab,
        "efr": EfrTab,
        "errors": ErrorsTab,
        "recogniser": RecogniserTab,
        "learning": LearningTab,
        "review": ReviewTab,
        "try": TryingTab,
        "data": DataTab,
    }
    other_uploads: ClassVar = ("vectors",)

    alpha = Slider(
        0.1,
        stops=[0.1],
        bounds=(1e-6, 50),
        scale=Scale(scrub=True),
        label="α per topic",
        doc="The Dirichlet prior of one topic space: small for few topics a document, large for "
        "many. It picks a space to look at; the c-vector always uses them all.",
    )
    vectors = vectors_menu()
    system = menu(
        {system: SYSTEM_LABELS[system] for system in SYSTEMS},
        "System",
        "The one whose errors you read, that labels your transcript, and that is pinned or saved. "
        "The c-vector is the paper's.",
        default="cvector",
    )
    quoted = param.Boolean(label="The paper's figures", doc="Show its Table 1 beside ours.")
    pin = Text(label="The pinned setting")
    relevance = Slider(
        DEFAULT_RELEVANCE,
        stops=RELEVANCES,
        scale=Scale(scrub=True),
        label="Relevance λ",
        doc="At 1, a topic's likeliest words, many of them common everywhere. At 0, those that are "
        "most its own, many of them rare.",
    )
    all_topics = param.Boolean(
        label="All topics", doc=f"List up to {MOST_TOPICS} topics, not only the first {FEW_TOPICS}."
    )
    map_tokens = menu(
        TOKENS,
        "Tokens",
        "What the map's topics are made of. A misheard word keeps some of its character n-grams.",
    )
    map_cell = param.Integer(0, bounds=(0, CELLS), label="The map's cell")  # from 1; 0 is dev's
    points = menu(
        {split: split for split in (*SPLITS, "all")},
        "Documents",
        "Whose c-vectors to plot. EFR itself is always fitted on train.",
        default="test",
    )
    axes = menu(
        {"widest": "the two widest", "narrowest": "the widest and the narrowest"},
        "Directions",
        "The widest two show the themes best. The narrowest shows what scaling does.",
    )
    theme = menu(
        {POOLED: "all, pooled"},
        "Theme to detect",
        "One theme against the rest, or every theme's trials pooled.",
    )
    labels_per_theme = Slider(
        5,
        stops=LABELS_PER_THEME,
        scale=Scale(scrub=True),
        label="Labels per theme",
        doc="How many training calls of each theme keep their label.",
    )
    calls_to_label = Slider(
        50,
        stops=(10, 20, 50, 100, 200, 500),
        label="Calls in the sheet",
        doc="Several small sheets teach more than one large one: each is chosen with the labels "
        "so far.",
    )
    error_sweeps = param.Boolean(label="Run the sweeps")
    transcript = Text(
        max_length=200_000,
        private=True,
        placeholder="Type or paste a call here. Until you do, one from the corpus stands in.",
        label="Transcript",
        doc="It is labelled as you type, and is neither saved nor put in the page's address.",
    )

    curve = Result("Each topic space's accuracy, as far as the sweep has come.")
    cvector = Result("The c-vector system's result at the sliders.")
    error_points = Result("The systems' accuracies at each word error rate.")

    @property
    def systems(self) -> list[str]:
        return [*SYSTEMS, VECTORS] if self.vectors else list(SYSTEMS)

    def settle(self) -> None:
        super().settle()
        stops = alpha_stops(self.spaces, self.topics)
        tenth = min(stops, key=lambda stop: abs(stop - stops[-1] / 10))
        self.adjust("alpha", scope=stops, stops=stops, default=tenth)
        self.adjust("system", options={system: SYSTEM_LABELS[system] for system in self.systems})
        self.adjust("error_sweeps", scope=self.corpus)
        corpus = self.recall(("transcripts", self.study.source))
        themes = {
            str(n): f"{n}. {name}" for n, name in enumerate(corpus.themes if corpus else [], 1)
        }
        options = {POOLED: "all, pooled", **themes}
        self.adjust("theme", scope=self.corpus, options=options, complete=bool(corpus))
        splits = [split for split in SPLITS if not corpus or len(corpus.rows(split))]
        if "test" not in splits:
            splits = []
        options = {split: split for split in (*splits, "all")}
        self.adjust("points", options=options, default="test" if splits else "all")
        counts = label_stops(self)
        self.adjust("labels_per_theme", stops=counts, default=min(5, counts[-1]))

    def request(self) -> None:
        """The sweep, the c-vectors and any word error sweeps go on whichever tab is open.

        They pause for a tab that does not need them, which would otherwise get half of the cores.
        """
        super().request()
        tab = self.tabs[self.tab]
        first = tab.request_first() if isinstance(tab, ThemesTab) else []
        self.curve = self.ask_curve(self.study, *(job for job in first if not job.error))
        self.cvector = self.ask_result(self.study, "cvector", self.curve)
        self.error_points = ask_error_points(self)
        if self.cvector.done:
            self._prefetch_neighbours()
        if not (self.lacks_labels and self.tab in _NEED_LABELS):
            tab.request()

    def cancel(self) -> None:
        """Or the next move of a slider would start the word error sweeps again."""
        if not self.error_points.done:
            self.error_sweeps = False
        super().cancel()

    def sidebar(self) -> list[Any]:
        settings = ["corpus", "wer", "alpha", "size", "gaussians", "system", "quoted"]
        return [*settings, pin_button(self), self.code_button()]

    def cards(self) -> Iterator[Card]:
        if self.curve.error and self.tab != "data":
            yield self.failure_card(self.curve.error)
        else:
            needs_labels = self.tab in _NEED_LABELS
            if self.lacks_labels and (needs_labels or self.tab == "accuracy"):
                yield _no_labels_card()
            if not (self.lacks_labels and needs_labels):
                yield from super().cards()
        yield from self.code_cards()

    def python_code(self) -> str:
        return python_code(self.study, self.system, self.alpha, labelled=not self.lacks_labels)

    def _prefetch_neighbours(self) -> None:
        study = self.study.of("cvector")
        for name in ("size", "gaussians"):
            stops, value = self.param[name].stops, getattr(self, name)
            above = [stop for stop in stops if stop > value][:1]
            below = [stop for stop in stops if stop < value][-1:]
            for stop in above + below:
                near = study.at(**{name: stop})
                self.prefetch(("result", near, "cvector"), partial(near.result, "cvector"))
                self.prefetch(("cell", near), near.cell)
