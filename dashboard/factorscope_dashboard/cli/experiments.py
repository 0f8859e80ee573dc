"""Either experiment, for `report` and `figures`, with the options of `themes` and `speakers`."""

import inspect
import sys
from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, get_args

import typer

from factorscope.corpora.speech_corpora import COLUMN_ROLES, TIME_ROLES, RecordingOptions
from factorscope.errors import InputError
from factorscope.experiments.speakers import settings as speaker_settings
from factorscope.experiments.themes import settings as theme_settings
from factorscope.runtime.outputs import Output
from factorscope_dashboard.cli.options import READING_OPTIONS, Command, whole_numbers, working
from factorscope_dashboard.cli.outputs import check_outputs, named_recordings
from factorscope_dashboard.cli.own_systems import OwnSystems
from factorscope_dashboard.cli.speakers import speakers
from factorscope_dashboard.cli.themes import themes

if TYPE_CHECKING:
    from factorscope_dashboard.report.document import Report

Source = Annotated[str, typer.Argument(help="Any SOURCE of the themes or speakers command.")]
Subject = Annotated[
    str | None, typer.Option(help="themes or speakers. Told from the source if omitted.")
]

_LISTS = ("systems", "gaussians", "size")  # on the command line; a setting is one number
_SWEEP = [f.name for f in fields(theme_settings.ThemeSettings) if f.name not in _LISTS]
_MODEL = [f.name for f in fields(speaker_settings.SpeakerSettings) if f.name not in _LISTS]
_COLUMNS = (*COLUMN_ROLES, *TIME_ROLES)
_MANIFEST, _FRONT_END = ("encoding", "time_unit", "header"), ("channel", "gaussianise")
_EXTRAS = ("audio_channel", "paper_table", "vectors", "seeds")
_USED = {
    themes: {*_SWEEP, *READING_OPTIONS, "vectors", "classifier", "seeds"},
    speakers: {*_MODEL, *_COLUMNS, *_MANIFEST, *_FRONT_END, *_EXTRAS},
}
_OPTIONS = {
    command.__name__: {
        name: parameter.annotation
        for name, parameter in inspect.signature(command).parameters.items()
        if name in {*used, *_LISTS, "force", "jobs", "scheduler"}
    }
    for command, used in _USED.items()
}
_OWN_HELP = {"gaussians": "One mixture size.", "paper_table": "Add the paper's Table 1."}
# Any of these options tells whether the source is for themes or for speakers.
_TELLING = {"text", "label", "labels_file", "layout", "path", "speaker", "phrase", "gender"}


def takes_either_experiment(command: Command) -> Command:
    """Put the options of both in the place of a command's last parameter, `given`.

    It receives those that the user gave, as a dict.
    """
    *own, last = inspect.signature(command).parameters.values()
    names = dict.fromkeys(name for options in _OPTIONS.values() for name in options)

    @wraps(command)
    def with_options(**arguments: Any) -> None:
        given = {name: value for name in names if (value := arguments.pop(name)) is not None}
        command(given=given, **arguments)

    shared = [last.replace(name=name, default=None, annotation=_optional(name)) for name in names]
    vars(with_options)["__signature__"] = inspect.Signature([*own, *shared])  # what Typer reads
    return with_options


def _optional(name: str) -> Any:
    """An option's annotation, allowing None. Its help says which experiment it is for."""
    declared = {s: get_args(options[name]) for s, options in _OPTIONS.items() if name in options}
    kind, option = next(iter(declared.values()))
    helps = {subject: one.help for subject, (_, one) in declared.items()}
    if name in _OWN_HELP:
        helps["speakers"] = _OWN_HELP[name]
    if len(helps) == 1 or helps["themes"] != helps["speakers"]:
        option = copy(option)
        option.help = " ".join(f"{subject.title()}: {words}" for subject, words in helps.items())
    return Annotated[kind | None, option]


@dataclass
class Request:
    source: str
    subject: str | None
    given: dict[str, Any]

    def run(self, outputs: Callable[[str], Iterable[Output]]) -> "Report":
        """`outputs`, given the corpus's name, are checked before any model is fitted."""
        work = self._themes if self._settle_subject() == "themes" else self._speakers
        with working(**self._some("jobs", "scheduler")):
            return work(outputs)

    def check(self, outputs: Iterable[Output]) -> None:
        inputs = [self.source, self.given.get("labels_file"), self.given.get("vectors")]
        inputs += self._own_systems().classifiers.values()
        spoken = self.subject == "speakers" and Path(self.source).exists()
        named = named_recordings(self.source, self._recording_options()) if spoken else ()
        check_outputs(*outputs, inputs=inputs, named=named, force="force" in self.given)

    def _settle_subject(self) -> str:
        from factorscope_dashboard.report.subject import subject_of

        if self.subject not in (None, *_OPTIONS):
            raise InputError(f"--subject takes themes or speakers, not {self.subject!r}.")
        named = [s for s, options in _OPTIONS.items() if _TELLING & {*options} & {*self.given}]
        if not self.subject and named and Path(self.source).exists():
            self.subject = named[0]
        self.subject = self.subject or subject_of(self.source, self.given.get("encoding"))
        if foreign := [name for name in self.given if name not in _OPTIONS[self.subject]]:
            option = foreign[0].removesuffix("_file").replace("_", "-")
            [other] = _OPTIONS.keys() - {self.subject}
            raise InputError(f"--{option} is for {other}, and this source is for {self.subject}.")
        return self.subject

    def _some(self, *names: str) -> dict[str, Any]:
        return {name: self.given[name] for name in names if name in self.given}

    def _numbers(self, name: str, usual: Sequence[int]) -> Sequence[int]:
        return whole_numbers(f"--{name}", self.given[name]) if name in self.given else usual

    def _systems(self, every: Iterable[str]) -> list[str]:
        listed = self.given.get("systems", "all").lower()
        if listed == "all":
            return list(every)
        return list(dict.fromkeys(name.strip() for name in listed.split(",")))

    def _own_systems(self) -> OwnSystems:
        return OwnSystems.of(self.given.get("vectors"), self.given.get("classifier"))

    def _recording_options(self) -> RecordingOptions:
        channel = self.given.get("audio_channel")
        return RecordingOptions(self._some(*_COLUMNS), channel, **self._some(*_MANIFEST))

    def _themes(self, outputs: Callable[[str], Iterable[Output]]) -> "Report":
        from factorscope.corpora.transcript_sources import load_transcripts
        from factorscope.experiments.themes.experiment import ThemeExperiment
        from factorscope.experiments.themes.summary import summarise
        from factorscope_dashboard.report.themes import themes_report

        settings = theme_settings.ThemeSettings(**self._some(*_SWEEP))
        counts = self._numbers("gaussians", theme_settings.TABLE_GAUSSIANS)
        sizes = self._numbers("size", theme_settings.TABLE_SIZES)
        own = self._own_systems()
        named = {name.lower(): name for name in own.names}
        systems = [named.get(name, name) for name in self._systems(theme_settings.SYSTEMS)]
        theme_settings.check_request(counts, sizes, systems, own.names)
        corpus = load_transcripts(self.source, **self._some(*READING_OPTIONS, "seed"))
        print(*corpus.notes, sep="\n", file=sys.stderr)
        self.check(outputs(corpus.name))
        experiment = ThemeExperiment(corpus, settings, **own.load(self.given.get("encoding")))
        return themes_report(summarise(experiment, counts, sizes, systems, **self._some("seeds")))

    def _speakers(self, outputs: Callable[[str], Iterable[Output]]) -> "Report":
        from factorscope.corpora.utterance_sources import load_utterances
        from factorscope.corpora.vector_sources import load_vectors
        from factorscope_dashboard.report.speakers import speakers_report

        make = speaker_settings.SpeakerSettings
        gaussians, *more = self._numbers("gaussians", [make.gaussians])
        if more:
            raise InputError(
                "For speakers --gaussians takes one number; --paper-table runs several."
            )
        given = {"group": "all", **self._some(*_MODEL)}
        model: dict[str, Any] = {
            k: v.lower() if isinstance(v, str) else v for k, v in given.items()
        }
        settings = make(gaussians=gaussians, **model)
        systems = [make(name).system for name in self._systems(speaker_settings.SYSTEMS)]
        front_end, options = self._some(*_FRONT_END), self._recording_options()
        path = self.given.get("vectors")
        vectors = load_vectors(path, **self._some("encoding")) if path else None
        utterances = load_utterances(
            self.source, group=settings.group, options=options, **front_end
        )
        print(*utterances.notes, sep="\n", file=sys.stderr)
        self.check(outputs(utterances.name))
        return speakers_report(
            utterances,
            settings,
            systems,
            groups=[settings.group] if "group" in self.given else [],
            gaussianise=self.given.get("gaussianise"),
            table="paper_table" in self.given,
            vectors=vectors,
            **self._some("seeds"),
        )
