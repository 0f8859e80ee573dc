"""Whether the parts of a speaker model from a file agree with each other."""

from typing import TYPE_CHECKING, Any

from factorscope.corpora.speech.front_end import NARROW_RATE, WIDE_RATE
from factorscope.experiments.shared_checks import check_efr, check_mixture, check_subspace
from factorscope.experiments.speakers.profiles import MAX_FRAMES
from factorscope.experiments.speakers.refined import Features, Stream
from factorscope.experiments.speakers.settings import IVECTOR_SCORINGS
from factorscope.experiments.speakers.trial_calibration import (
    MEASURES,
    WARPING_TERMS,
    TrialCalibration,
)
from factorscope.experiments.speakers.verifiers import (
    FusedVerifier,
    IvectorVerifier,
    MapVerifier,
    TiedVerifier,
    Verifier,
)
from factorscope.factors.tmfa.model import TiedMixture
from factorscope.factors.tmfa.training import TiedSpeaker
from factorscope.runtime.model_checks import check_types, require, shaped
from factorscope.scoring.calibration import AffineCalibration

if TYPE_CHECKING:
    from factorscope.experiments.speakers.model import SpeakerModel

MAX_MEL_BANDS = 40
MAX_PASSES = 100


def check_speaker_model(model: "SpeakerModel") -> None:
    features = model.features
    require(features > 0)
    if front_end := model.front_end:  # Kaldi aborts the process on invalid options
        require(front_end.rate in (NARROW_RATE, WIDE_RATE), features == 3 * (front_end.cepstra + 1))
        require(
            2 <= front_end.cepstra < front_end.mel_bands <= MAX_MEL_BANDS,
            front_end.speech_range_db > 0,
        )
    phrases = set()
    if book := model.phrase_book:
        phrases = {*book.mixtures}
        require(len(phrases) > 0, phrases == {*book.least})
        dimensions = _check_features(book.features, features) if book.features else features
        for mixture in (book.general, *book.mixtures.values()):
            check_mixture(mixture, dimensions)
    require({*model.by_phrase} <= phrases)
    require([enrolled.phrase in {None, *phrases} for enrolled in model.speakers.values()])
    users: dict[str | None, list[Any]] = {phrase: [] for phrase in (None, *model.by_phrase)}
    for enrolled in model.speakers.values():
        own = enrolled.phrase and enrolled.phrase in model.by_phrase
        users[enrolled.phrase if own else None].append(enrolled.speaker)
    for phrase, speakers in users.items():
        verifier = model.verifier if phrase is None else model.by_phrase[phrase]
        _check_verifier(verifier, speakers, features)
        members = len(verifier.members) if isinstance(verifier, FusedVerifier) else 1
        _check_calibration(model.calibration, members, features)
    if model.new_phrase_calibration:
        require(model.new_phrase_calibration.scale >= 0, not model.trained_for_noise)
    require(not model.trained_for_noise or model.front_end is not None)
    for enrolled in model.speakers.values():
        require(bool(enrolled.takes) == model.trained_for_noise, 0 <= enrolled.familiarity <= 1)
        for take in enrolled.takes:
            require([0 < shaped(each, None, features)[0] <= MAX_FRAMES for each in take.contours])
            shaped(take.spectrum, features // 3 - 1)


def _check_calibration(
    calibration: AffineCalibration | TrialCalibration, members: int, features: int
) -> None:
    if isinstance(calibration, AffineCalibration):
        require(calibration.scale >= 0)
        return
    shaped(calibration.terms.centre, features // 3 - 1)
    shaped(calibration.terms.scale, features // 3 - 1)
    require(calibration.terms.scale > 0)
    for regression, scores in [(calibration.known_phrase, members), (calibration.new_phrase, 0)]:
        shaped(regression.ranges, 4, scores + WARPING_TERMS + MEASURES)
        shaped(regression.weights, 2 * (scores + WARPING_TERMS) + MEASURES)
        require(regression.ranges[1] > 0)


def _check_features(transform: Features, features: int) -> int:
    """How many features come out."""
    shaped(transform.mean, features)
    shaped(transform.scale, features)
    require(transform.scale > 0)
    return features + 1 if transform.position else features


def _check_verifier(verifier: Verifier, speakers: list[Any], features: int) -> None:
    """`speakers` are those that it has enrolled."""
    match verifier:
        case MapVerifier():
            components = check_mixture(verifier.mixture, features)
            for shifts in speakers:
                shaped(shifts, components, features)
        case TiedVerifier():
            components = _check_tied(verifier.model, features)
            if verifier.aligner:
                require(check_mixture(verifier.aligner, features) == components)
            check_types(speakers, list[TiedSpeaker])
            for speaker in speakers:
                shaped(speaker.shifts, components, features)
                shaped(speaker.root, verifier.model.speaker_rank, verifier.model.speaker_rank)
        case IvectorVerifier():
            _check_ivector(verifier, speakers, features)
        case Stream():
            _check_stream(verifier, speakers, features)
        case FusedVerifier():
            count = len(verifier.members)
            require(len(verifier.weights) == count > 0, [len(own) == count for own in speakers])
            for number, member in enumerate(verifier.members):
                require(not isinstance(member, FusedVerifier))
                _check_verifier(member, [own[number] for own in speakers], features)


def _check_tied(model: TiedMixture, features: int) -> int:
    components = check_mixture(model, features)
    require(0 <= model.speaker_rank <= model.rank)
    return components


def _check_ivector(verifier: IvectorVerifier, speakers: list[Any], features: int) -> None:
    size = check_efr(verifier.efr, check_subspace(verifier.ubm, verifier.subspace, features))
    shaped(verifier.plda.mean, size)
    shaped(verifier.plda.basis, size, size)
    shaped(verifier.plda.between, size)
    require(verifier.plda.between >= 0, verifier.scoring in IVECTOR_SCORINGS)
    check_types(speakers, list[tuple[Any, int]])
    for mean, takes in speakers:
        shaped(mean, size)
        require(takes > 0)


def _check_stream(stream: Stream, speakers: list[Any], features: int) -> None:
    features = _check_features(stream.features, features)
    components = _check_tied(stream.model, features)
    phrases, _ = shaped(stream.phrase_weights, None, components)
    shaped(stream.phrase_shifts, phrases, components, features)
    require(phrases > 0, stream.phrase_weights > 0, stream.relevance > 0)
    require(1 <= stream.inference.passes <= MAX_PASSES, stream.inference.evidence > 0)
    check_types(speakers, list[tuple[int, Any]])
    for phrase, shifts in speakers:
        require(0 <= phrase < phrases)
        shaped(shifts, components, features)
