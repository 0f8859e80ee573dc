"""A trained verifier that can be saved, with its front end, calibration and enrolled speakers.

The fields of the storable classes here are part of the saved model format.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.files.names import listed
from factorscope.corpora.speech.front_end import FrontEnd, recording_features
from factorscope.corpora.speech.utterances import Utterances
from factorscope.display import Displayed, frame
from factorscope.errors import InputError
from factorscope.experiments.speakers.model_checks import check_speaker_model
from factorscope.experiments.speakers.phrase_book import PhraseBook, fit_phrase_book
from factorscope.experiments.speakers.protocol import (
    dev_protocols,
    group_rows,
    model_background,
    with_unheard_phrases,
)
from factorscope.experiments.speakers.refined import MAX_PHRASES
from factorscope.experiments.speakers.settings import SpeakerSettings
from factorscope.experiments.speakers.training import (
    Background,
    phrase_rows,
    takes_of,
    train_verifiers,
)
from factorscope.experiments.speakers.trials import SpeakerResult, run_dev, run_protocols
from factorscope.experiments.speakers.verifiers import Verifier
from factorscope.factors.sequences import Sequences
from factorscope.runtime.archive import storable
from factorscope.runtime.cache import StageCache
from factorscope.runtime.model_file import load_model, require_finite, save_model
from factorscope.runtime.workers import parallel
from factorscope.scoring.calibration import AffineCalibration, fit_affine
from factorscope.scoring.det import det_curve

if TYPE_CHECKING:
    from pandas import DataFrame

Recording = Path | str | Array  # an audio file, or its (frames, features)


@storable("enrolled-speaker")
@dataclass(frozen=True)
class Enrolled:
    speaker: Any  # what the verifier's `enrol` gave
    phrase: str | None  # the background's phrase that the takes were heard to say
    new_phrase: bool  # they were heard to say none of them


@storable("speaker-model")
@dataclass(frozen=True, repr=False)
class SpeakerModel(Displayed):
    corpus: str
    synthetic: bool
    settings: SpeakerSettings
    front_end: FrontEnd | None  # None if the corpus came as features
    features: int
    verifier: Verifier  # for any phrase that is not in `by_phrase`
    by_phrase: dict[str, Verifier]  # of a phrase-dependent system
    phrase_book: PhraseBook | None  # None if the background has one phrase
    calibration: AffineCalibration
    new_phrase_calibration: AffineCalibration
    dev_eer: float
    speakers: dict[str, Enrolled] = field(default_factory=dict)

    @property
    def description(self) -> str:
        return f"{self.settings.label} ({self.corpus}, dev EER {self.dev_eer:.2%})"

    def save(self, path: Path | str, *, force: bool = False) -> None:
        save_model(path, "speaker", self, force=force)

    @staticmethod
    def load(path: Path | str) -> "SpeakerModel":
        return load_model(path, "speaker", SpeakerModel, check_speaker_model)

    def require_audio(self) -> FrontEnd:
        if self.front_end is None:
            raise InputError(
                f"This model was trained on {self.corpus}, which has features and no audio, so it "
                "cannot read recordings: train one on recordings."
            )
        return self.front_end

    def require_speaker(self, name: str) -> Enrolled:
        if name not in self.speakers:
            known = f"it has {listed(list(self.speakers))}" if self.speakers else "enrol them first"
            raise InputError(f"The model has no speaker {name!r}: {known}.")
        return self.speakers[name]

    def frames(self, recording: Recording, audio_channel: int | None = None) -> Array:
        if isinstance(recording, Path | str):
            return recording_features(recording, self.require_audio(), audio_channel)
        frames = np.asarray(recording, np.float32)
        if frames.shape[1:] != (self.features,) or not len(frames) or not np.isfinite(frames).all():
            raise InputError(f"A take must be a finite array of (frames, {self.features}).")
        return frames

    def enrol(self, name: str, recordings: Sequence[Recording]) -> "SpeakerModel":
        """This model with one more speaker, from takes of one phrase. An old `name` is replaced."""
        if not name.strip() or not len(recordings):
            raise InputError("Enrolment needs a name and at least one usable recording.")
        takes = Sequences.of([self.frames(recording) for recording in recordings])
        with parallel():
            phrase = self.phrase_book.recognise(takes.frames) if self.phrase_book else None
            (speaker,) = self._verifier(phrase).enrol(takes, np.zeros(len(takes), int))
        enrolled = Enrolled(speaker, phrase, self.phrase_book is not None and phrase is None)
        return replace(self, speakers={**self.speakers, name: enrolled})

    def _verifier(self, phrase: str | None) -> Verifier:
        return self.by_phrase.get(phrase or "", self.verifier)

    def scores(self, name: str, recordings: Sequence[Recording]) -> Array:
        """The system's own scores for the claim that `name` speaks in each recording."""
        claimed = self.require_speaker(name)
        tests = [self.frames(recording) for recording in recordings]
        if not tests:
            return np.empty(0)
        with parallel():
            scores = self._verifier(claimed.phrase).score([claimed.speaker], Sequences.of(tests))
        return require_finite(scores.ravel())

    def verify(self, name: str, recordings: Sequence[Recording]) -> Array:
        """Calibrated natural log-likelihood ratios: above 0, `name` is likelier than a stranger."""
        new = self.require_speaker(name).new_phrase
        calibration = self.new_phrase_calibration if new else self.calibration
        return calibration.llr(self.scores(name, recordings))

    def _headline(self) -> str:
        return f"{self.description}; {len(self.speakers):,} enrolled"

    def _overview(self) -> "DataFrame | None":
        phrases = [enrolled.phrase or "" for enrolled in self.speakers.values()]
        return frame({"speaker": list(self.speakers), "phrase": phrases}) if phrases else None


def train_speaker_model(
    utterances: Utterances, candidates: Sequence[SpeakerSettings], cache: StageCache | None = None
) -> SpeakerModel:
    """The candidate that is best on held-out background speakers, calibrated on their trials."""
    stages = cache or StageCache()
    utterances = replace(utterances, background=model_background(utterances, candidates[0]))
    scores = {
        settings.essential(): _sides(utterances, run_dev(utterances, settings, stages))
        for settings in candidates
    }
    curves = {settings: det_curve(*sides) for settings, sides in scores.items()}
    best = min(curves, key=lambda settings: (curves[settings].eer, curves[settings].min_cllr))
    shared = replace(best, phrase_dependent=False)

    rows = np.flatnonzero(group_rows(utterances, best.group) & utterances.background)
    said = Counter(utterances.phrases[rows].tolist()).most_common(MAX_PHRASES)
    own = {p: takes for p, _ in said if (takes := phrase_rows(utterances, rows, p)) is not None}
    folds = dev_protocols(utterances, best.group, best.enrolment_takes, seed=best.seed)
    book, for_new = None, scores[best]
    by_phrase: dict[str, Verifier] = {}
    with parallel():
        verifier = Background(utterances, rows, shared, stages).verifier()
        if len(own) > 1 and (unheard := with_unheard_phrases(utterances, folds)):
            book = fit_phrase_book({p: takes_of(utterances, own[p]).frames for p in own}, best.seed)
            for_new = _sides(utterances, run_protocols(utterances, unheard, shared, stages))
            if best.phrase_dependent:
                by_phrase, _ = train_verifiers(utterances, rows, list(own), best, stages)
    return SpeakerModel(
        corpus=utterances.name,
        synthetic=utterances.synthetic,
        settings=best,
        front_end=utterances.front_end,
        features=utterances.frames.shape[1],
        verifier=verifier,
        by_phrase=by_phrase,
        phrase_book=book,
        calibration=fit_affine(*scores[best]),
        new_phrase_calibration=fit_affine(*for_new),
        dev_eer=curves[best].eer,
    )


def _sides(utterances: Utterances, dev: SpeakerResult) -> tuple[Array, Array]:
    """Target and non-target scores. Impostors of the other gender are too easy to count."""
    alike = utterances.groups[dev.enrolment[dev.models, 0]] == utterances.groups[dev.tests]
    hard = alike & ~dev.is_target
    return dev.scores[dev.is_target], dev.scores[hard if hard.any() else ~dev.is_target]
