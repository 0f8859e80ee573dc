"""The sidebar of the Speakers page, and the requests that its tabs share."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from factorscope.corpora.speech_corpora import COLUMN_ROLES, MAX_CHANNEL, SPEECH_CORPORA
from factorscope.experiments.speakers.settings import (
    IVECTOR_SCORINGS,
    LIMITS,
    READS,
    SYSTEMS,
    SpeakerSettings,
)
from factorscope_dashboard.cards import Answer, Card
from factorscope_dashboard.controls import MORE, Choice, Control, Number, Slider, Toggle
from factorscope_dashboard.page import Page
from factorscope_dashboard.pages.speakers.study import Speech, Study
from factorscope_dashboard.plots.speaker_tables import GROUP_NAMES, described
from factorscope_dashboard.uploads import Upload

AUTO = "auto"
GAUSSIANISE = {AUTO: None, "yes": True, "no": False}
SETTINGS = [field.name for field in fields(SpeakerSettings)]

_DEFAULTS = SpeakerSettings()
_SLIDERS = {
    "gaussians": (
        "Gaussians",
        "The components of the background model. Each stands for a kind of sound.",
        (4, 8, 16, 32, 64, 128, 256, 512),
    ),
    "speaker_rank": (
        "Speaker rank",
        "The factors that all of a speaker's takes share; for mfa, each frame's own factors.",
        (1, 2, 5, 10, 15, 20, 25, 30, 40, 50),
    ),
    "channel_rank": (
        "Channel rank",
        "The factors that are drawn afresh for each take, to absorb the microphone and the line.",
        (0, 1, 2, 3, 4, 5, 6, 8, 10, 15, 20),
    ),
}
_NUMBERS = {
    "enrolment_takes": ("Enrolment takes", "The first takes of a phrase enrol; the rest test."),
    "seed": ("Seed", "Decides every random choice in training, and the intervals' draws."),
    "tmfa_iterations": ("TMFA iterations", "EM steps after the SVD start. More can overfit."),
    "ivector_size": ("i-vector size", "How many numbers stand for a take in the ivector system."),
}


class SpeechPage(Page):
    """In a notebook, `corpus` may also be a `Path`. A browser cannot make one."""

    def __init__(self, **settings: Any) -> None:
        self._file = settings["corpus"] if isinstance(settings.get("corpus"), Path) else None
        self._learnt: dict[str, tuple[Hashable, Any]] = {}
        self._relearnt = False
        super().__init__(**settings)

    def control(self, name: str) -> Control:
        return self._controls[name]

    def learn(self, name: str, about: Hashable, value: Any) -> None:
        """From `cards`: keep a result that controls are made of, such as a menu's options."""
        if name not in self._learnt or self._learnt[name][0] != about:
            self._learnt[name], self._relearnt = (about, value), True

    def learnt(self, name: str, about: Hashable = None) -> Any:
        """The last value, if any; with `about`, only if it is about that."""
        known, value = self._learnt.get(name, (None, None))
        return value if about in (None, known) else None

    def settled(self, cards: Callable[[], Iterable[Card]]) -> list[Card]:
        """The cards, made again with new controls for as long as they learn something."""
        while True:
            self._relearnt = False
            made = list(cards())
            if not self._relearnt:
                return made
            menus = (c for c in self._controls.values() if isinstance(c, Choice))
            unchecked = {menu.name for menu in menus if not menu.complete}
            linked = {name: value for name, value in self.moved().items() if name in unchecked}
            self.notices += [f"{no} The link's value is ignored." for no in self._take(linked)]

    def corpus_controls(self, idle: bool) -> Iterator[Control]:
        self.own: dict[str, Upload | Path] = dict(self.uploads.of("speakers"))
        options = {n: n + " (synthetic)" * c.synthetic for n, c in SPEECH_CORPORA.items()}
        if self._file:
            self.own[str(self._file)] = self._file
        for name, file in self.own.items():
            options[name] = f"Yours: {file.label if isinstance(file, Upload) else file.name}"
        about = " ".join(f"{name}: {c.description}." for name, c in SPEECH_CORPORA.items())
        yield Choice("corpus", "Corpus", about, default="voices", options=options, disabled=idle)
        known = SPEECH_CORPORA.get(self["corpus"])
        yield Choice(
            "group",
            "Gender",
            "The paper trains and tests men and women apart. Pooling them adds easy impostors.",
            default="male" if known else AUTO,
            options=GROUP_NAMES if known else {AUTO: "Apart, if marked", **GROUP_NAMES},
            disabled=idle,
            scope="" if known else self["corpus"],
        )
        yield Slider(
            "channel",
            "Channel variation",
            "How much a simulated microphone and line differ from take to take. It is what the "
            "TMFA's channel factors are for.",
            default=known.default_channel if known else 0.0,
            stops=[step / 4 for step in range(int(4 * MAX_CHANNEL) + 1)],
            disabled=idle,
            scope=self["corpus"],
        )

    def model_controls(self, idle: bool) -> Iterator[Control]:
        """Those that the open tab does not read are greyed."""
        tab = self["tab"]
        yield Choice(
            "system",
            "System",
            "The one whose errors you look at, pin and download. The Systems tab says "
            "what each is.",
            default=_DEFAULTS.system,
            options={system: system for system in SYSTEMS},
            disabled=idle or tab in ("sampling", "table"),
        )
        unread = {"gaussians", "phrase_dependent"} if tab == "table" else set()
        if tab == "errors":
            unread = set().union(*READS.values()).difference(READS[self["system"]])
        for name, (label, help, stops) in _SLIDERS.items():
            yield Slider(
                name,
                label,
                help,
                default=getattr(_DEFAULTS, name),
                stops=stops,
                limits=LIMITS[name][1:],
                disabled=idle or name in unread,
            )
        yield Toggle(
            "phrase_dependent",
            "Phrase-dependent",
            "One background model for each phrase: more specific, but each has less to learn from.",
            disabled=idle or "phrase_dependent" in unread,
        )

    def rare_controls(self) -> Iterator[Control]:
        for name, (label, help) in _NUMBERS.items():
            default = getattr(_DEFAULTS, name)
            yield Number(name, label, help, default=default, limits=LIMITS[name][1:], place=MORE)
        yield Choice(
            "ivector_scoring",
            "i-vector scoring",
            "How the ivector system compares a test with an enrolment.",
            default=_DEFAULTS.ivector_scoring,
            options={scoring: scoring for scoring in IVECTOR_SCORINGS},
            place=MORE,
        )
        yield Choice(
            "gaussianise",
            "Gaussianise features",
            "The paper warps each feature to a normal shape over 3 s. In a short take that removes "
            "some of the speaker along with the channel.",
            default=AUTO,
            options={AUTO: "If takes are long", "yes": "Yes", "no": "No"},
            place=MORE,
        )

    @property
    def speech(self) -> Speech:
        where = self.own.get(self["corpus"], self["corpus"])
        columns = ((role, self.get(f"{role}_column", AUTO)) for role in COLUMN_ROLES)
        return Speech(
            where,
            self["channel"],
            GAUSSIANISE[self["gaussianise"]],
            tuple((role, value.partition(":")[2]) for role, value in columns if value != AUTO),
            _channel_number(self.get("audio_channel", "")),
            where.stat().st_mtime_ns if isinstance(where, Path) and where.exists() else 0,
        )

    def _study(self, group: str) -> Study:
        chosen = {name: self[name] for name in SETTINGS if name in self._values}
        return Study(self.speech, SpeakerSettings(**{**chosen, "group": group}))

    def ask_catalogue(self, study: Study | None = None) -> Answer:
        study = study or self._study("all" if self["group"] == AUTO else self["group"])
        key = "catalogue", study.speech, study.loaded_group, study.settings.enrolment_takes
        return self.ask(key, study.catalogue)

    def ask_study(self) -> tuple[Study, Answer]:
        """The current study, which is settled once the answer, its `Catalogue`, is done."""
        catalogue, group = self.ask_catalogue(), self["group"]
        if group == AUTO:
            group = catalogue.value.groups[0] if catalogue.done else "all"
        return self._study(group), catalogue

    def ask_result(self, study: Study, after: Answer) -> Answer:
        study, usual = study.essential, _DEFAULTS.gaussians
        slow = study.settings.gaussians > usual
        return self.ask(("speakers", study), study.result, long=slow, after=after)

    def ask_results(self, studies: Mapping[Any, Study], after: Answer) -> Answer:
        """In turn, going on past one that fails. The value has a result, a reason or None each."""
        outcomes, turn = dict.fromkeys(studies), after
        for name, study in studies.items():
            answer = self.ask_result(study, turn)
            outcomes[name] = answer.value or answer.error or None
            if turn.done and answer.state != "failed":
                turn = answer
        if any(outcome and not isinstance(outcome, str) for outcome in outcomes.values()):
            return Answer(outcomes, "done" if after.error else turn.state)
        return Answer(None, "failed", answer.error) if turn.done else turn.pending()

    def ask_sounds(self, study: Study, takes: list[str]) -> Answer:
        speech = study.speech
        if not speech.has_audio:
            return Answer("This corpus comes as features, with no audio.", "done")
        answer = self.ask(("sounds", speech, *takes), partial(speech.sounds, takes))
        return answer if answer.done else Answer(answer.error or "Fetching the audio…")

    def source(self, study: Study, catalogue: Answer, *unsaid: str) -> str:
        """The line under a figure: its corpus and settings, but for those that it varies."""
        name = catalogue.value.takes.name if catalogue.value else ""
        return described(name, study.speech.gaussianise, study.settings, unsaid)


def _channel_number(chosen: str) -> int | None:
    """A link's value is unchecked until the files have been looked at."""
    return int(chosen) if chosen.isdecimal() else None
