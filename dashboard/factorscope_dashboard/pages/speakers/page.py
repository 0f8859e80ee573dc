"""The second paper's experiment, from its table down to the audio of one trial."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, ClassVar

import param

from factorscope.experiments.speakers.settings import READS, SYSTEMS, VECTORS
from factorscope_dashboard.pages.corpus_page import AUTO, encoding_menu
from factorscope_dashboard.pages.own_vectors import completes
from factorscope_dashboard.pages.speakers.data import DataTab
from factorscope_dashboard.pages.speakers.errors import ErrorsTab
from factorscope_dashboard.pages.speakers.reading import ReadingPage
from factorscope_dashboard.pages.speakers.results import (
    SystemsTab,
    TableTab,
    pin_button,
    pinned_settings,
)
from factorscope_dashboard.pages.speakers.sampling import SamplingTab, settle_take
from factorscope_dashboard.pages.speakers.score_files import SCORE_SETTINGS, ScoresTab
from factorscope_dashboard.pages.speakers.tab import FARTHEST, SpeakersTab
from factorscope_dashboard.plots.det_curves import MARKS
from factorscope_dashboard.plots.thresholds import OUTCOMES
from factorscope_dashboard.ui.cards import Card
from factorscope_dashboard.ui.settings import Scale, Slider, Text, menu
from factorscope_dashboard.uploads import Upload

_SIZES = ("gaussians", "speaker_rank", "channel_rank", "phrase_dependent")
_SIDEBAR = ("corpus", "group", "channel", "system", *_SIZES)
_RARE = ("enrolment_takes", "seed", "tmfa_iterations", "ivector_size", "ivector_scoring")


class SpeakersPage(ReadingPage):
    """The second paper's experiment: `SpeakersPage(tab="errors", system="gmm")`."""

    title = "Speakers"
    tab_classes: ClassVar = {
        "systems": SystemsTab,
        "errors": ErrorsTab,
        "sampling": SamplingTab,
        "table": TableTab,
        "data": DataTab,
        "scores": ScoresTab,
    }
    tabs: dict[str, Any]
    other_uploads: ClassVar = ("vectors", "scores")

    pin = Text(label="The pin")
    curves = param.ListSelector(
        ["gmm", "mfa", "tmfa", "refined"],
        objects={system: system for system in SYSTEMS},
        label="Curves",
        doc="The systems to draw, beside the one that is chosen in the sidebar.",
    )
    quoted = param.Boolean(
        True,
        label="Show the paper's own figures",
        doc="They are from RSR2015, which is not public, so compare the order of rows and not "
        "numbers.",
    )

    scores = menu({"": ""}, "Showing", "The score files that you have uploaded.")
    against = param.ListSelector(
        [],
        objects={"": ""},
        label="Compare with",
        doc="Other uploads to draw on the same plot, each with its change from the one on show.",
    )
    columns = Text(
        max_length=500,
        placeholder="model,test,score",
        label="Score columns",
        doc="What each column holds: model, test, score, distance, label, claimed, real, or - to "
        "skip it.",
    )
    trial_columns = Text(
        max_length=500,
        placeholder="model,test,label",
        label="Trial columns",
        doc="The same for a file of trials.",
    )
    distances = menu(
        {AUTO: "detect", "yes": "yes: lower is alike", "no": "no: higher is alike"},
        "Distances",
        "Whether a lower number means the same speaker. Distances are negated.",
    )
    score_encoding = encoding_menu()

    point = menu({name: name for name in MARKS}, "The operating point")
    threshold = Slider(
        -FARTHEST,
        stops=[-FARTHEST, FARTHEST],
        scale=Scale(scrub=True),
        label="Threshold",
        doc="The least score that is accepted. Drag it, use the arrow keys, or click the "
        "histograms.",
    )
    list = menu({"": "", **OUTCOMES}, "The list of trials")
    trial = param.Integer(1, bounds=(1, 2**31), label="The trial")

    speaker = menu({"": ""}, "Speaker", "One of those held out from training.")
    take = menu({"": ""}, "Take", "One of this speaker's test takes.")
    under = menu(
        {"": "The background"},
        "Under the model of",
        "Whose model aligns the frames. Another speaker also becomes the impostor beside the true "
        "speaker's grid.",
    )

    def __init__(self, **settings: Any) -> None:
        self._scale: Hashable = None  # whose scores are shown: a score file, or corpus and system
        # The operating point and threshold at which each other scale was left.
        self._thresholds: dict[Hashable, tuple[str, float | None]] = {}
        super().__init__(**settings)

    def settle(self) -> None:
        super().settle()
        self.adjust("pin", scope=(self.corpus, self.vectors))
        self.adjust("trial", scope=self.list)
        self.tabs["scores"].settle()
        self._settle_threshold()
        settle_take(self)

    def _settle_threshold(self) -> None:
        """A threshold outlives a change of size, but each system or score file has its own."""
        scale = self.scores if self.tab == "scores" else (self.corpus, self.system)
        if scale != self._scale:
            self._thresholds[self._scale] = self.point, self.moved().get("threshold")
            self._scale = scale
            self.point, kept = self._thresholds.get(scale, ("eer", None))
            self.threshold = self.param.threshold.default if kept is None else kept
        if ladder := self._open_tab.recall_ladder():
            self.adjust("threshold", default=ladder.points[self.point], stops=ladder.stops.tolist())

    def parse(self, name: str, value: Any) -> Any:
        if name == "threshold" and value == "":  # that of `point`, once the scores are known
            return self.param.threshold.default
        if name == "pin":
            pinned_settings(self, str(value))
        return super().parse(name, value)

    def move(self, name: str, value: Any) -> None:
        super().move(name, value)
        if name in SCORE_SETTINGS and (upload := self.boxes["scores"].upload):
            upload.remember({setting: getattr(self, setting) for setting in SCORE_SETTINGS})

    def follow_link(self, query: Mapping[str, str]) -> None:
        self.tabs["scores"].forget()
        super().follow_link(query)

    def joins(self, setting: str, upload: Upload, names: Sequence[str]) -> bool:
        if setting == "vectors":
            return completes(upload, names)
        return setting == "scores" and self.tabs["scores"].lacks(upload, names)

    def request(self) -> None:
        if self.tab != "scores":  # a score file has no corpus or system of ours
            super().request()
        self._open_tab.request()

    @property
    def _open_tab(self) -> SpeakersTab:
        tab: SpeakersTab = self.tabs[self.tab]
        return tab

    def sidebar(self) -> Sequence[Any]:
        return [*_SIDEBAR, pin_button(self), self.code_button()]

    def more_settings(self) -> Sequence[str]:
        return [*_RARE, "gaussianise"]

    def disabled(self) -> set[str]:
        """Those that the open tab does not read."""
        unread = {"speaker_rank", "channel_rank"}.difference(READS[self.system])
        return {
            "errors": unread | ({"gaussians"} if self.system == VECTORS else set()),
            "sampling": {"system"},
            "table": {"system", "gaussians", "phrase_dependent"},
            "scores": {*_SIDEBAR, *self.more_settings(), "pinning", "python"},
        }.get(self.tab, set())

    def cards(self) -> Iterator[Card]:
        if self.catalogue.error and self.tab not in ("data", "scores"):
            yield self.failure_card(self.catalogue.error)
        else:
            yield from self._open_tab.cards()
        if self.tab != "scores":
            yield from self.code_cards()

    def python_code(self) -> str:
        return self._open_tab.python_code()
