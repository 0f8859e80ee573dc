"""A trained verifier that can be saved, with its front end, calibration and enrolled speakers.

The fields of the storable classes here are part of the saved model format.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.front_end import FrontEnd, recording_features
from factorscope.corpora.tables import listed
from factorscope.corpora.utterances import Utterances
from factorscope.errors import InputError
from factorscope.experiments.speakers.protocol import dev_protocols, group_rows
from factorscope.experiments.speakers.settings import SpeakerSettings
from factorscope.experiments.speakers.training import Background, phrase_rows, train_verifiers
from factorscope.experiments.speakers.trials import run_dev
from factorscope.experiments.speakers.verifiers import Verifier
from factorscope.factors.gmm import DiagonalGMM
from factorscope.factors.sequences import Sequences
from factorscope.runtime.archive import storable
from factorscope.runtime.cache import StageCache
from factorscope.runtime.model_file import load_model, save_model
from factorscope.runtime.workers import parallel
from factorscope.scoring.calibration import AffineCalibration, fit_affine
from factorscope.scoring.det import det_curve

Recording = Path | str | Array  # an audio file, or its (frames, features)


@storable("enrolled-speaker")
@dataclass(frozen=True)
class Enrolled:
    verifier: int  # its place in `SpeakerModel.verifiers`
    speaker: Any  # what that verifier's `enrol` gave


@storable("speaker-model")
@dataclass(frozen=True)
class SpeakerModel:
    corpus: str
    synthetic: bool
    settings: SpeakerSettings
    front_end: FrontEnd | None  # None if the corpus came as features
    features: int
    verifiers: list[Verifier]  # one, or one for each of `phrases`
    phrases: dict[str, DiagonalGMM]  # of a phrase-dependent system: the UBMs that tell them apart
    calibration: AffineCalibration
    dev_eer: float
    speakers: dict[str, Enrolled] = field(default_factory=dict)

    @property
    def description(self) -> str:
        return f"{self.settings.label} ({self.corpus}, dev EER {self.dev_eer:.2%})"

    def save(self, path: Path | str) -> None:
        save_model(path, "speaker", self)

    @staticmethod
    def load(path: Path | str) -> "SpeakerModel":
        return load_model(path, "speaker", SpeakerModel)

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
            fits = [ubm.log_likelihood(takes.frames).sum() for ubm in self.phrases.values()]
            chosen = int(np.argmax(fits or [0]))
            (speaker,) = self.verifiers[chosen].enrol(takes, np.zeros(len(takes), int))
        return replace(self, speakers={**self.speakers, name: Enrolled(chosen, speaker)})

    def scores(self, name: str, recordings: Sequence[Recording]) -> Array:
        """The system's own scores for the claim that `name` speaks in each recording."""
        claimed = self.require_speaker(name)
        tests = [self.frames(recording) for recording in recordings]
        if not tests:
            return np.empty(0)
        with parallel():
            scores = self.verifiers[claimed.verifier].score([claimed.speaker], Sequences.of(tests))
        return scores.ravel()

    def verify(self, name: str, recordings: Sequence[Recording]) -> Array:
        """Calibrated natural log-likelihood ratios: above 0, `name` is likelier than a stranger."""
        return self.calibration.llr(self.scores(name, recordings))


def train_speaker_model(
    utterances: Utterances, candidates: Sequence[SpeakerSettings], cache: StageCache | None = None
) -> SpeakerModel:
    """The candidate that is best on held-out background speakers, calibrated on their trials.

    Only impostors of the claimed speaker's gender count, as the others are too easy to reject.
    """
    stages = cache or StageCache()

    def dev_scores(settings: SpeakerSettings) -> tuple[Array, Array]:
        dev = run_dev(utterances, settings, stages)
        alike = utterances.groups[dev.enrolment[dev.models, 0]] == utterances.groups[dev.tests]
        hard = alike & ~dev.is_target
        return dev.scores[dev.is_target], dev.scores[hard if hard.any() else ~dev.is_target]

    scores = {settings.essential(): dev_scores(settings) for settings in candidates}
    curves = {settings: det_curve(*sides) for settings, sides in scores.items()}
    best = min(curves, key=lambda settings: (curves[settings].eer, curves[settings].min_cllr))

    rows = np.flatnonzero(group_rows(utterances, best.group) & utterances.background)
    said = np.unique(utterances.phrases[rows]).tolist() if best.phrase_dependent else []
    own = {p: takes for p in said if (takes := phrase_rows(utterances, rows, p)) is not None}
    with parallel():
        verifiers, _ = train_verifiers(utterances, rows, list(own) or [""], best, stages)
    return SpeakerModel(
        corpus=utterances.name,
        synthetic=utterances.synthetic,
        settings=best,
        front_end=utterances.front_end,
        features=utterances.frames.shape[1],
        verifiers=list(verifiers.values()),
        phrases={p: Background(utterances, takes, best, stages).ubm for p, takes in own.items()},
        calibration=fit_affine(*scores[best]),
        dev_eer=curves[best].eer,
    )


def check_saveable(utterances: Utterances, settings: SpeakerSettings) -> None:
    """Refuse, before any training, a background that is too small to hold speakers out of."""
    dev_protocols(utterances, settings.group, settings.enrolment_takes, seed=settings.seed)
