"""One system on one group, from takes to scored trials and error rates."""

from dataclasses import astuple, dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.corpora.speech.utterances import Utterances
from factorscope.corpora.vector_sources import VectorSource
from factorscope.display import Displayed, frame
from factorscope.errors import InputError
from factorscope.experiments.speakers.own_vectors import as_vectors
from factorscope.experiments.speakers.protocol import (
    PhraseTrials,
    Protocol,
    dev_protocols,
    evaluation_protocol,
)
from factorscope.experiments.speakers.settings import VECTORS, SpeakerSettings
from factorscope.experiments.speakers.training import numbered, takes_of, train_verifiers
from factorscope.experiments.speakers.verifiers import Verifier
from factorscope.factors.sequences import Sequences
from factorscope.runtime.archive import storable
from factorscope.runtime.cache import StageCache, content_key, stage_key
from factorscope.runtime.progress import report
from factorscope.runtime.workers import distribute, parallel
from factorscope.scoring import det_intervals as bootstrap
from factorscope.scoring.det import DetCurve, det_curve
from factorscope.scoring.spread import Spread, seed_range, spread_of

if TYPE_CHECKING:
    from pandas import DataFrame

# A worker's task: some models of a phrase, against some of its tests.
TASK_MODELS = 32
TASK_FRAMES = 2**13

storable("speaker-settings")(SpeakerSettings)


@storable("speaker-result")
@dataclass(frozen=True, repr=False)
class SpeakerResult(Displayed):
    """N trials of M models. Utterances are named by their rows in the `Utterances`."""

    corpus: str
    synthetic: bool
    settings: SpeakerSettings
    sizes: dict[str, int]  # by setting, as really used; of a phrase-dependent system, the least
    scores: Array  # (N,)
    is_target: Array  # (N,) bool
    models: Array  # (N,) the row of `enrolment` that each trial claims
    tests: Array  # (N,) the utterance that each trial tests
    enrolment: Array  # (M, takes) the utterances that enrol each model
    speakers: Array  # (utterances,) a number for each utterance's speaker
    det: DetCurve  # thinned for plotting; its metrics are exact
    intervals: bootstrap.Intervals | None  # 95%, resampling speakers; None if they are too few
    notes: list[str]
    # The curves of the seeds after `settings.seed`, to which everything above belongs.
    repeats: list[DetCurve] = field(default_factory=list)

    def spread(self, measure: str = "eer") -> Spread:
        """The mean and deviation over the seeds of "eer", "det08", "det10" or "min_cllr"."""
        return spread_of(getattr(det, measure) for det in (self.det, *self.repeats))

    @property
    def trials(self) -> bootstrap.Trials:
        """For `paired_intervals`."""
        claimed = self.speakers[self.enrolment[:, 0]][self.models]
        return bootstrap.Trials(self.scores, self.is_target, claimed, self.speakers[self.tests])

    def to_frame(self) -> "DataFrame":
        """A row for each trial."""
        trials = {"model": self.models, "test": self.tests, "is_target": self.is_target}
        return frame(trials | {"score": self.scores})

    def _headline(self) -> str:
        sizes = ", ".join(f"{name} {size}" for name, size in self.sizes.items())
        return (
            f"{self.settings.system} ({sizes}) on {self.corpus}, {self.settings.group} speakers; "
            f"EER {self.spread().text(100)}% over {len(self.scores):,} trials"
            + (f" and {1 + len(self.repeats)} seeds" if self.repeats else "")
        )

    def _overview(self) -> "DataFrame":
        ends = ("95% low", "95% high")
        return frame(
            {"measure": name, "value": getattr(self.det, name)}
            | (self.spread(name)._asdict() if self.repeats else {})
            | dict(zip(ends, (self.intervals or {}).get(name, ()), strict=False))
            for name in ("eer", "det08", "det10", "cllr", "min_cllr")
        )


def result_key(utterances: Utterances, settings: SpeakerSettings) -> str:
    """`result_key(...) in cache` tells whether `run_speakers` will return at once."""
    essential = astuple(settings.essential())
    return stage_key("speaker-result", __name__, utterances.key, essential)


def run_speakers(
    utterances: Utterances,
    settings: SpeakerSettings,
    cache: StageCache | None = None,
    *,
    vectors: "VectorSource | None" = None,
    seeds: int = 1,
) -> SpeakerResult:
    """Train on the background speakers, and score the others' trials.

    Parameters
    ----------
    utterances : Utterances
    settings : SpeakerSettings
    cache : StageCache, optional
        The shared one if omitted.
    vectors : path, dict, DataFrame or Vectors, optional
        For `SpeakerSettings("vectors")`: a vector for each take, as `load_vectors` reads them.
    seeds : int
        How many seeds to run, from `settings.seed` up.

    Returns
    -------
    SpeakerResult
        Of the first seed. Its `spread("eer")` is the mean and deviation over all of them.

    Examples
    --------
    >>> from factorscope import SpeakerSettings, load_utterances, run_speakers
    >>> voices = load_utterances("voices", group="female")  # synthetic
    >>> run_speakers(voices, SpeakerSettings("gmm", "female", gaussians=4)).det.eer < 0.5
    True
    """
    if settings.system == VECTORS:
        utterances = as_vectors(utterances, vectors, settings.group)
    elif vectors is not None:
        raise InputError(f"{settings.system} reads no vectors: use SpeakerSettings('vectors').")
    each = (replace(settings, seed=seed) for seed in seed_range(settings.seed, seeds))
    results = (_run_seed(utterances, one, cache) for one in each)
    first = next(results)
    return replace(first, repeats=[other.det for other in results]) if seeds > 1 else first


def _run_seed(
    utterances: Utterances, settings: SpeakerSettings, cache: StageCache | None
) -> SpeakerResult:
    stages = cache or StageCache()

    def compute() -> SpeakerResult:
        protocol = evaluation_protocol(utterances, settings.group, settings.enrolment_takes)
        return run_protocols(utterances, [protocol], settings, stages)

    return stages.remember(result_key(utterances, settings), compute)


def run_dev(utterances: Utterances, settings: SpeakerSettings, cache: StageCache) -> SpeakerResult:
    """The same by cross-validation on the background speakers: for choosing and calibrating."""

    def compute() -> SpeakerResult:
        takes = settings.enrolment_takes
        folds = dev_protocols(utterances, settings.group, takes, seed=settings.seed)
        return run_protocols(utterances, folds, settings, cache)

    return cache.remember(content_key("speaker-dev", result_key(utterances, settings)), compute)


def run_protocols(
    utterances: Utterances, protocols: list[Protocol], settings: SpeakerSettings, cache: StageCache
) -> SpeakerResult:
    """Each protocol trains its own background. Their trials are pooled."""
    settings = settings.essential()
    phrases: list[PhraseTrials] = []
    verifiers: list[Verifier] = []
    notes: list[str] = []
    with parallel():
        for protocol in protocols:
            names = [trials.phrase for trials in protocol.phrases]
            trained, training_notes = train_verifiers(
                utterances, protocol.background, names, settings, cache
            )
            phrases += protocol.phrases
            verifiers += [trained[name] for name in names]
            notes += protocol.notes + training_notes
        scores = np.concatenate(score_phrases(utterances, phrases, verifiers), axis=None)

        enrolment = np.concatenate([trials.enrolment for trials in phrases])
        tested = [trials.tests for trials in phrases for _ in trials.enrolment]
        models = np.repeat(np.arange(len(tested), dtype=np.int32), list(map(len, tested)))
        tests = np.concatenate(tested, dtype=np.int32)
        speakers = numbered(utterances.speakers).astype(np.int32)
        claimed = speakers[enrolment[:, 0]][models]
        is_target = claimed == speakers[tests]
        intervals = None
        if len(set(speakers[enrolment[:, 0]])) >= bootstrap.MIN_SPEAKERS:
            report("Intervals", 0, 1)
            trials = bootstrap.Trials(scores, is_target, claimed, speakers[tests])
            intervals = bootstrap.det_intervals(trials, seed=settings.seed)
        det = det_curve(scores[is_target], scores[~is_target]).thinned()
    return SpeakerResult(
        corpus=utterances.name,
        synthetic=utterances.synthetic,
        settings=settings,
        sizes={name: min(each.sizes[name] for each in verifiers) for name in verifiers[0].sizes},
        scores=scores,
        is_target=is_target,
        models=models,
        tests=tests,
        enrolment=enrolment,
        speakers=speakers,
        det=det,
        intervals=intervals,
        notes=list(dict.fromkeys(notes)),
    )


def score_phrases(
    utterances: Utterances, phrases: list[PhraseTrials], verifiers: list[Verifier]
) -> list[Array]:
    """A (models, tests) matrix for each phrase, on threads or on a cluster."""
    groups = [
        (n, models)
        for n, trials in enumerate(phrases)
        for models in spans(len(trials.enrolment), TASK_MODELS)
    ]
    takes = [
        (n, takes_of(utterances, phrases[n].enrolment[models].ravel())) for n, models in groups
    ]
    enrolled = []
    for speakers in distribute(partial(_enrol, verifiers, phrases[0].enrolment.shape[1]), takes):
        enrolled.append(speakers)
        report("Enrolment", len(enrolled), len(groups))

    tests = [takes_of(utterances, trials.tests) for trials in phrases]
    tasks = [
        (n, group, block)
        for group, (n, _) in enumerate(groups)
        for block in tests[n].blocks(TASK_FRAMES)
    ]
    matrices = [np.empty((len(trials.enrolment), len(trials.tests))) for trials in phrases]
    for done, scores in enumerate(distribute(partial(_score, verifiers, enrolled, tests), tasks)):
        n, group, block = tasks[done]
        matrices[n][groups[group][1], block] = scores
        report("Trials", done + 1, len(tasks))
    return matrices


def _enrol(verifiers: list[Verifier], per_model: int, task: tuple[int, Sequences]) -> list[Any]:
    phrase, takes = task
    return verifiers[phrase].enrol(takes, np.arange(len(takes)) // per_model)


def _score(
    verifiers: list[Verifier],
    enrolled: list[list[Any]],
    tests: list[Sequences],
    task: tuple[int, int, slice],
) -> Array:
    phrase, group, block = task
    return verifiers[phrase].score(enrolled[group], tests[phrase][block])
