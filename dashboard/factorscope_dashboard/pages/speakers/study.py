"""A speech corpus and settings as one hashable value, and the work that jobs do on it.

The experiment's heavy modules are imported inside jobs, so that the page paints without them.
"""

import io
import wave
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from factorscope.corpora.speech_corpora import SPEECH_CORPORA, RecordingOptions
from factorscope.experiments.speakers.settings import VECTORS, SpeakerSettings
from factorscope.runtime.cache import NoCache, StageCache
from factorscope.runtime.progress import report
from factorscope_dashboard.pages.own_vectors import read_vectors
from factorscope_dashboard.serving.jobs import JOBS, QueueingCache
from factorscope_dashboard.serving.limits import check_speakers
from factorscope_dashboard.serving.memory import bytes_in
from factorscope_dashboard.uploads import Upload, paths_hidden

if TYPE_CHECKING:
    from factorscope.corpora.speech.recording_files import RecordingsPreview
    from factorscope.corpora.speech.utterances import Utterances
    from factorscope.experiments.speakers.trials import SpeakerResult

PLAYED_FRAMES = 2**19  # samples of one take sent to the browser: half a minute at 16 kHz


@dataclass(frozen=True)
class Speech:
    """The arguments of `load_utterances`."""

    where: str | Path | Upload
    channel: float | None = None
    gaussianise: bool | None = None
    columns: tuple[tuple[str, str], ...] = ()
    audio_channel: int | None = None
    encoding: str | None = None
    time_unit: str | None = None
    header: bool | None = None
    version: int = 0  # of a notebook's own path

    @property
    def cache(self) -> StageCache:
        return self.where.cache if isinstance(self.where, Upload) else QueueingCache()

    @property
    def source(self) -> str | Path:
        return self.where.path if isinstance(self.where, Upload) else self.where

    @property
    def options(self) -> RecordingOptions:
        uploaded = isinstance(self.where, Upload)
        return RecordingOptions(
            dict(self.columns),
            self.audio_channel,
            uploaded,
            self.encoding,
            self.time_unit,
            self.header,
        )

    @property
    def has_audio(self) -> bool:
        return not isinstance(self.where, str) or SPEECH_CORPORA[self.where].has_audio

    def load(self, group: str) -> "Utterances":
        from factorscope.corpora.utterance_sources import load_utterances

        utterances: Utterances | None = JOBS.workspace.get((self, group))
        if utterances is None:
            report("Reading the corpus", 0, 0)
            with paths_hidden():
                utterances = load_utterances(
                    self.source,
                    channel=self.channel,
                    gaussianise=self.gaussianise,
                    group=group,
                    options=self.options,
                    cache=self.cache,
                )
            if isinstance(self.where, Upload):  # the folder of several files has no name to show
                named = utterances.name.replace(self.where.id, self.where.label)
                utterances = replace(utterances, name=named)
            utterances = JOBS.workspace.keep((self, group), utterances, bytes_in(utterances))
        return utterances

    def preview(self) -> "RecordingsPreview":
        from factorscope.corpora.speech.recording_files import preview

        with paths_hidden():
            return preview(Path(self.source), self.options)

    def sounds(self, takes: Sequence[str]) -> dict[str, bytes]:
        """WAV files by take."""
        from factorscope.corpora.files.bundles import is_bundle, opened_bundle
        from factorscope.corpora.utterance_sources import utterance_wav

        source, options = self.source, self.options
        with ExitStack() as stack, paths_hidden():
            if isinstance(source, Path) and source.is_file() and is_bundle(source):
                source = stack.enter_context(opened_bundle(source))  # once for all the takes
                options = replace(options, confine=True)
            wavs = {
                t: utterance_wav(source, t, channel=self.channel, options=options) for t in takes
            }
        return {take: _truncated(wav) for take, wav in wavs.items() if wav}


def _truncated(wav: bytes) -> bytes:
    file = io.BytesIO()
    with wave.open(io.BytesIO(wav)) as whole, wave.open(file, "wb") as start:
        start.setparams(whole.getparams())
        start.writeframes(whole.readframes(PLAYED_FRAMES))
    return file.getvalue()


class Catalogue(NamedTuple):
    """What the page needs of a corpus."""

    takes: "Utterances"  # without their frames
    groups: list[str]  # that can be tested apart, or "all"
    notes: list[str]


@dataclass(frozen=True)
class Study:
    speech: Speech
    settings: SpeakerSettings = field(default_factory=SpeakerSettings)
    vectors: Upload | None = None

    def at(self, **settings: Any) -> "Study":
        return replace(self, settings=replace(self.settings, **settings))

    @property
    def essential(self) -> "Study":
        """Without the settings that its system does not read, so that moving those recalls it."""
        vectors = self.vectors if self.settings.system == VECTORS else None
        return Study(self.speech, self.settings.essential(), vectors)

    @property
    def loaded_group(self) -> str:
        """A named corpus loads one gender in half the time. One's own is read whole."""
        return self.settings.group if isinstance(self.speech.where, str) else "all"

    def utterances(self, *, model: bool = False) -> "Utterances":
        """To train this system on, or a saved `model` of it, if a shared server can afford that."""
        utterances = self.speech.load(self.loaded_group)
        check_speakers(utterances, self.settings, model=model)
        return utterances

    def catalogue(self) -> Catalogue:
        from factorscope.experiments.speakers.protocol import default_groups

        whole = self.speech.load(self.loaded_group)
        groups, notes = default_groups(whole, self.settings.enrolment_takes)
        takes = replace(whole, frames=whole.frames[:0].copy())
        return Catalogue(takes, groups, [*whole.notes, *notes])

    def result(self) -> "SpeakerResult":
        from factorscope.experiments.speakers.trials import run_speakers

        utterances = self.utterances()
        if not (upload := self.essential.vectors):
            return run_speakers(utterances, self.settings, self.speech.cache)
        vectors = read_vectors(upload)
        with upload.cache.lock("trials"):  # a place in the queue for the cores
            return run_speakers(utterances, self.settings, NoCache(), vectors=vectors)
