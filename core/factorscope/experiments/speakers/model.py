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
from factorscope.corpora.speech.audio import WHOLE, Span
from factorscope.corpora.speech.fitness import require_fit
from factorscope.corpora.speech.front_end import FrontEnd, recording_features, require_rate
from factorscope.corpora.speech.utterances import Utterances
from factorscope.display import Displayed, frame
from factorscope.errors import InputError
from factorscope.experiments.speakers.copies import has_own_audio, with_copies
from factorscope.experiments.speakers.model_checks import check_speaker_model
from factorscope.experiments.speakers.noisy_dev import calibrate_in_rooms
from factorscope.experiments.speakers.phrase_book import PhraseBook, fit_phrase_book
from factorscope.experiments.speakers.profiles import Profile
from factorscope.experiments.speakers.protocol import (
    dev_protocols,
    hard_trials,
    model_background,
    with_unheard_phrases,
)
from factorscope.experiments.speakers.refined import MAX_PHRASES
from factorscope.experiments.speakers.settings import VECTORS, SpeakerSettings
from factorscope.experiments.speakers.training import (
    Background,
    phrase_rows,
    takes_of,
    train_verifiers,
)
from factorscope.experiments.speakers.trial_calibration import TrialCalibration
from factorscope.experiments.speakers.trials import SpeakerResult, run_dev, run_protocols
from factorscope.experiments.speakers.verifiers import Verifier, member_scores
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
    phrase: str | None  # the background's phrase that the takes may say
    new_phrase: bool  # they more likely say none of them
    # For a `TrialCalibration`: the takes, and how sure it is that they say a known phrase.
    takes: list[Profile] = field(default_factory=list)
    familiarity: float = 1.0


@storable("speaker-model")
@dataclass(frozen=True, repr=False)
class SpeakerModel(Displayed):
    """A trained and calibrated speaker system, with the speakers enrolled in it.

    `factorscope speakers --save` writes one. `SpeakerModel.load(path)` opens it, and `save(path)`
    writes it again. A recording is the path of an audio file, or a (frames, features) array.

    Examples
    --------
    >>> from factorscope import SpeakerModel
    >>> model = SpeakerModel.load("voices.model").enrol("ann", ["ann.flac"])
    >>> own, other = model.verify("ann", ["ann.flac", "stranger.flac"])
    >>> bool(own > other)
    True
    """

    corpus: str
    synthetic: bool
    settings: SpeakerSettings
    front_end: FrontEnd | None  # None if the corpus came as features
    features: int
    verifier: Verifier  # for any phrase that is not in `by_phrase`
    by_phrase: dict[str, Verifier]  # of a phrase-dependent system
    phrase_book: PhraseBook | None  # None if the background has one phrase
    calibration: AffineCalibration | TrialCalibration  # the second, if trained for noise
    new_phrase_calibration: AffineCalibration | None  # if affine, and with a phrase book
    dev_eer: float
    speakers: dict[str, Enrolled] = field(default_factory=dict)

    @property
    def trained_for_noise(self) -> bool:
        return isinstance(self.calibration, TrialCalibration)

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

    def frames(
        self, recording: Recording, audio_channel: int | None = None, span: Span = WHOLE
    ) -> Array:
        """Of a file, only the `span` between two times in seconds."""
        if isinstance(recording, Path | str):
            require = require_fit if self.trained_for_noise else require_rate
            return recording_features(recording, self.require_audio(), audio_channel, require, span)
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
            book = self.phrase_book
            phrase, familiarity = book.recognise(takes) if book else (None, 1.0)
            (speaker,) = self._verifier(phrase).enrol(takes, np.zeros(len(takes), int))
        profiles = self._profiles(takes) if self.trained_for_noise else []
        enrolled = Enrolled(speaker, phrase, familiarity < 0.5, profiles, familiarity)
        return replace(self, speakers={**self.speakers, name: enrolled})

    def _profiles(self, takes: Sequences) -> list[Profile]:
        return [Profile.of(take, self.require_audio()) for take in takes]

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
        claimed = self.require_speaker(name)
        calibration = self.calibration
        if claimed.new_phrase and self.new_phrase_calibration:
            calibration = self.new_phrase_calibration
        if isinstance(calibration, AffineCalibration):
            return calibration.llr(self.scores(name, recordings))
        if not len(recordings):
            return np.empty(0)
        tests = Sequences.of([self.frames(recording) for recording in recordings])
        with parallel():
            scores = member_scores(self._verifier(claimed.phrase), [claimed.speaker], tests)[:, 0]
            profiles = self._profiles(tests)
            trials = calibration.terms.of(require_finite(scores), claimed.takes, profiles)
        return require_finite(calibration.llr(trials, claimed.familiarity))

    def _headline(self) -> str:
        return f"{self.description}; {len(self.speakers):,} enrolled"

    def _overview(self) -> "DataFrame | None":
        phrases = [enrolled.phrase or "" for enrolled in self.speakers.values()]
        return frame({"speaker": list(self.speakers), "phrase": phrases}) if phrases else None


def train_speaker_model(
    utterances: Utterances, candidates: Sequence[SpeakerSettings], cache: StageCache | None = None
) -> SpeakerModel:
    """The candidate that is best on held-out background speakers, calibrated on their trials.

    If the corpus has audio, degraded copies of it join the training and the calibration. The
    system `vectors` is passed over.
    """
    candidates = [each for each in candidates if each.system != VECTORS] or candidates
    stages = cache or StageCache()
    background = model_background(utterances, candidates[0])
    clean = replace(utterances, background=background).select(background)
    scores = {s.essential(): _split_scores(clean, run_dev(clean, s, stages)) for s in candidates}
    curves = {settings: det_curve(*sides) for settings, sides in scores.items()}
    best = min(curves, key=lambda settings: (curves[settings].eer, curves[settings].min_cllr))
    shared = replace(best, phrase_dependent=False)
    folds = dev_protocols(clean, best.group, best.enrolment_takes, seed=best.seed)

    with parallel():
        in_noise = has_own_audio(clean)
        training = with_copies(clean, best.seed) if in_noise else clean
        rows = np.arange(len(training))
        verifier = Background(training, rows, shared, stages).verifier()
        phrases = _phrase_takes(training)
        knows_phrases = len(phrases) > 1
        calibration: AffineCalibration | TrialCalibration = fit_affine(*scores[best])
        new_phrase_calibration = None
        if in_noise:
            calibration = calibrate_in_rooms(clean, training, folds, best, stages)
        elif knows_phrases and (unheard := with_unheard_phrases(clean, folds)):
            on_new_phrases = run_protocols(clean, unheard, shared, stages)
            new_phrase_calibration = fit_affine(*_split_scores(clean, on_new_phrases))
        else:
            knows_phrases = False
        book = fit_phrase_book(phrases, best.seed, in_noise=in_noise) if knows_phrases else None
        by_phrase: dict[str, Verifier] = {}
        if book and best.phrase_dependent:
            by_phrase, _ = train_verifiers(training, rows, list(phrases), best, stages)
    return SpeakerModel(
        corpus=utterances.name,
        synthetic=utterances.synthetic,
        settings=best,
        front_end=utterances.front_end,
        features=utterances.frames.shape[1],
        verifier=verifier,
        by_phrase=by_phrase,
        phrase_book=book,
        calibration=calibration,
        new_phrase_calibration=new_phrase_calibration,
        dev_eer=curves[best].eer,
    )


def _phrase_takes(training: Utterances) -> dict[str, Sequences]:
    """Of the commonest phrases, those that enough speakers say."""
    commonest = Counter(training.phrases.tolist()).most_common(MAX_PHRASES)
    all_rows = np.arange(len(training))
    by_phrase = {phrase: phrase_rows(training, all_rows, phrase) for phrase, _ in commonest}
    return {p: takes_of(training, rows) for p, rows in by_phrase.items() if rows is not None}


def _split_scores(utterances: Utterances, dev: SpeakerResult) -> tuple[Array, Array]:
    """The target scores, and the non-target scores of the `hard_trials`."""
    hard = hard_trials(utterances, dev.enrolment[dev.models, 0], dev.tests)
    return dev.scores[dev.is_target], dev.scores[hard & ~dev.is_target]
