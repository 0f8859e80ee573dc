"""The settings of a speaker experiment, and the jobs that the page's tabs share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from functools import partial
from typing import Any, ClassVar

import param

from factorscope.corpora.speech_corpora import MAX_CHANNEL, SPEECH_CORPORA
from factorscope.experiments.speakers.settings import (
    IVECTOR_SCORINGS,
    LIMITS,
    SYSTEMS,
    VECTORS,
    SpeakerSettings,
)
from factorscope_dashboard.pages.corpus_page import AUTO, CorpusPage
from factorscope_dashboard.pages.own_vectors import vectors_menu
from factorscope_dashboard.pages.speakers.study import Speech, Study
from factorscope_dashboard.plots.speaker_tables import GROUP_NAMES, described
from factorscope_dashboard.serving.requests import Answer
from factorscope_dashboard.ui.settings import Result, Slider, menu

YES_OR_NO = {AUTO: None, "yes": True, "no": False}
SETTINGS = [field.name for field in fields(SpeakerSettings)]

_DEFAULTS = SpeakerSettings()


def _slider(name: str, stops: Sequence[int], label: str, doc: str) -> Slider:
    default = getattr(_DEFAULTS, name)
    return Slider(default, stops=stops, bounds=LIMITS[name][1:], label=label, doc=doc)


def _number(name: str, label: str, doc: str) -> Any:
    return param.Integer(getattr(_DEFAULTS, name), bounds=LIMITS[name][1:], label=label, doc=doc)


class SpeechPage(CorpusPage):
    subject = "speakers"
    other_uploads: ClassVar[Sequence[str]] = ("vectors",)
    named_corpora: ClassVar = {
        name: f"{name} (synthetic)" if corpus.synthetic else name
        for name, corpus in SPEECH_CORPORA.items()
    }

    corpus = menu(
        named_corpora,
        "Corpus",
        " ".join(f"{name}: {corpus.description}." for name, corpus in SPEECH_CORPORA.items()),
    )
    group = menu(
        GROUP_NAMES,
        "Gender",
        "The paper trains and tests men and women apart. Pooling them adds easy impostors.",
    )
    channel = Slider(
        0.0,
        stops=[step / 4 for step in range(int(4 * MAX_CHANNEL) + 1)],
        label="Channel variation",
        doc="How much a simulated microphone and line differ from take to take. It is what the "
        "TMFA's channel factors are for.",
    )
    vectors = vectors_menu()
    system = menu(
        {system: system for system in SYSTEMS},
        "System",
        "The one whose errors you look at, pin and download. The Systems tab says what each is.",
        default=_DEFAULTS.system,
    )
    gaussians = _slider(
        "gaussians",
        (4, 8, 16, 32, 64, 128, 256, 512),
        "Gaussians",
        "The components of the background model. Each stands for a kind of sound.",
    )
    speaker_rank = _slider(
        "speaker_rank",
        (1, 2, 5, 10, 15, 20, 25, 30, 40, 50),
        "Speaker rank",
        "The factors that all of a speaker's takes share; for mfa, each frame's own factors.",
    )
    channel_rank = _slider(
        "channel_rank",
        (0, 1, 2, 3, 4, 5, 6, 8, 10, 15, 20),
        "Channel rank",
        "The factors that are drawn afresh for each take, to absorb the microphone and the line.",
    )
    phrase_dependent = param.Boolean(
        label="Phrase-dependent",
        doc="One background model for each phrase: more specific, but each has less to learn from.",
    )
    enrolment_takes = _number(
        "enrolment_takes", "Enrolment takes", "The first takes of a phrase enrol; the rest test."
    )
    seed = _number(
        "seed", "Seed", "Decides every random choice in training, and the intervals' draws."
    )
    tmfa_iterations = _number(
        "tmfa_iterations", "TMFA iterations", "EM steps after the SVD start. More can overfit."
    )
    ivector_size = _number(
        "ivector_size", "i-vector size", "How many numbers stand for a take in the ivector system."
    )
    ivector_scoring = menu(
        {scoring: scoring for scoring in IVECTOR_SCORINGS},
        "i-vector scoring",
        "How the ivector system, or your own vectors, compare a test with an enrolment.",
        default=_DEFAULTS.ivector_scoring,
    )
    gaussianise = menu(
        {AUTO: "If takes are long", "yes": "Yes", "no": "No"},
        "Gaussianise features",
        "The paper warps each feature to a normal shape over 3 s. In a short take that removes "
        "some of the speaker along with the channel.",
    )

    catalogue = Result("The corpus's takes, groups and notes.")

    def settle(self) -> None:
        super().settle()
        known = SPEECH_CORPORA.get(self.corpus)
        groups = GROUP_NAMES if known else {AUTO: "Apart, if marked", **GROUP_NAMES}
        scope = "" if known else self.corpus
        self.adjust("group", scope=scope, options=groups, default=next(iter(groups)))
        channel = float(known.default_channel) if known else 0.0
        self.adjust("channel", scope=self.corpus, default=channel)
        self.adjust("system", options={system: system for system in self.systems})

    @property
    def systems(self) -> list[str]:
        return [*SYSTEMS, VECTORS] if self.vectors else list(SYSTEMS)

    def file_options(self) -> dict[str, Any]:
        """How the visitor's own recordings are to be read, as fields of `Speech`."""
        return {}

    @property
    def speech(self) -> Speech:
        where, gaussianise = self.source_file, YES_OR_NO[self.gaussianise]
        options = self.file_options()
        return Speech(where, self.channel, gaussianise, version=self.source_version, **options)

    @property
    def study(self) -> Study:
        """An automatic group is "all" until the corpus has been read, and then its first group."""
        chosen = {name: getattr(self, name) for name in SETTINGS if name != "group"}
        study = Study(
            self.speech, SpeakerSettings(**chosen, group="all"), self.boxes["vectors"].upload
        )
        if self.group != AUTO:
            return study.at(group=self.group)
        catalogue = self.recall(_catalogue_key(study))
        return study.at(group=catalogue.groups[0]) if catalogue else study

    def ask_catalogue(self, study: Study, after: Answer | None = None) -> Answer:
        return self.ask(_catalogue_key(study), study.catalogue, after=after)

    def ask_result(self, study: Study, after: Answer) -> Answer:
        slow = study.settings.gaussians > _DEFAULTS.gaussians
        return self.ask(
            ("speakers", study.essential), study.essential.result, long=slow, after=after
        )

    def ask_results(self, studies: Mapping[Any, Study]) -> Answer:
        """Run the studies one after another, going on past any that fails.

        The value maps each name to its result, its error message, or None while it waits.
        """
        outcomes = dict.fromkeys(studies)
        previous = self.catalogue  # what the next study waits for
        for name, study in studies.items():
            answer = self.ask_result(study, previous)
            outcomes[name] = answer.value or answer.error or None
            if previous.done and answer.state != "failed":
                previous = answer
        if any(outcome and not isinstance(outcome, str) for outcome in outcomes.values()):
            return Answer(outcomes, "done" if self.catalogue.error else previous.state)
        return Answer(None, "failed", answer.error) if previous.done else previous.pending()

    def ask_sounds(self, takes: list[str]) -> Answer:
        """Its value is WAV files by take, or a sentence on why there are none."""
        speech = self.speech
        if not speech.has_audio:
            return Answer("This corpus comes as features, with no audio.", "done")
        answer = self.ask(("sounds", speech, *takes), partial(speech.sounds, takes))
        return answer if answer.done else Answer(answer.error or "Fetching the audio…")

    def source(self, study: Study, results: Iterable[Any] = (), unsaid: Sequence[str] = ()) -> str:
        """The line under a figure: its corpus, and its settings as the `results` used them."""
        catalogue = self.recall(_catalogue_key(study))
        name = catalogue.takes.name if catalogue else ""
        done = filter(None, results)
        return described(name, study.speech.gaussianise, study.settings, unsaid, done)


def _catalogue_key(study: Study) -> tuple[object, ...]:
    return "catalogue", study.speech, study.loaded_group, study.settings.enrolment_takes
