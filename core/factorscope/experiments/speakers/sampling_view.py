"""The TMFA's sampling on one utterance, laid open for a figure."""

from dataclasses import dataclass

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.speech.utterances import Utterances
from factorscope.experiments.speakers.protocol import evaluation_protocol
from factorscope.experiments.speakers.settings import SpeakerSettings
from factorscope.experiments.speakers.training import Background, phrase_rows, takes_of
from factorscope.experiments.speakers.verifiers import TiedVerifier
from factorscope.factors.tmfa.model import aligned_log_likelihoods
from factorscope.factors.tmfa.sampling import GRID, fixed_alignment, sample_alignment
from factorscope.runtime.archive import storable
from factorscope.runtime.cache import StageCache
from factorscope.runtime.workers import parallel


@storable("sampling-view")
@dataclass(frozen=True)
class SamplingView:
    grid: Array  # (15,) the values of each sampled factor
    surface: Array  # (15, 15) log p(ỹ) + log p(X̄ | ỹ) at (grid[i], grid[j]): Eq. 21's terms
    best: tuple[float, float]  # the highest point
    sampled: Array  # (frames,) each frame's best component at that point
    fixed: Array  # (frames,) the UBM's choice; the TMFA's components keep the UBM's numbers
    log_likelihood: float  # Eq. 19 on the sampled components, from which a trial is scored


def sampling_view(
    utterances: Utterances,
    settings: SpeakerSettings,
    row: int,
    cache: StageCache | None = None,
    *,
    enrolment: Array | None = None,
) -> SamplingView:
    """Under the `tmfa` background of these settings, whatever system they name.

    With `enrolment`, a row of `SpeakerResult.enrolment`, it is under that speaker's model.
    """
    rows = evaluation_protocol(utterances, settings.group, settings.enrolment_takes).background
    own = phrase_rows(utterances, rows, utterances.phrases[row])
    if settings.phrase_dependent and own is not None:
        rows = own
    background = Background(utterances, rows, settings, cache or StageCache())
    take = takes_of(utterances, np.array([row]))
    with parallel():
        model = background.tied()
        if enrolment is not None:
            owners = np.zeros(len(enrolment), int)
            (speaker,) = TiedVerifier(model).enrol(takes_of(utterances, enrolment), owners)
            model = speaker.model(model)
        sampled, fixed = sample_alignment(model, take), fixed_alignment(background.ubm, take.frames)
        [fit] = aligned_log_likelihoods(model, take, sampled.alignment).tolist()
    surface = sampled.surfaces[0]
    first, second = GRID[list(np.unravel_index(surface.argmax(), surface.shape))].tolist()
    return SamplingView(GRID, surface, (first, second), sampled.alignment, fixed, fit)
