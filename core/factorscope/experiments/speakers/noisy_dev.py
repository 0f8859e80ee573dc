"""Dev trials in simulated rooms, and the calibration that they give.

A cell is one fold's held-out speakers saying one phrase. They share a few rooms, as the users and
impostors of one installation do. A take and its copies only ever enrol, or only test.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.speech.degradation import Room, draw_room
from factorscope.corpora.speech.front_end import FrontEnd
from factorscope.corpora.speech.utterances import Utterances
from factorscope.experiments.speakers.copies import copies_in
from factorscope.experiments.speakers.profiles import Profile, cepstra
from factorscope.experiments.speakers.protocol import PhraseTrials, Protocol, hard_trials
from factorscope.experiments.speakers.settings import SpeakerSettings
from factorscope.experiments.speakers.training import train_verifiers
from factorscope.experiments.speakers.trial_calibration import (
    TrialCalibration,
    TrialTerms,
    fit_trial_calibration,
)
from factorscope.experiments.speakers.verifiers import Verifier, member_scores
from factorscope.factors.sequences import Sequences
from factorscope.runtime.cache import StageCache
from factorscope.runtime.progress import report
from factorscope.runtime.workers import thread_map

ROOMS = 60  # shared out among the cells
# The calibration has few weights, so its work need not grow with the corpus.
MAX_PHRASES, MAX_MODELS, MAX_TESTS = 10, 12, 48  # of a fold, of a cell, and of a cell
_SAME_ROOM = 4.0  # what a trial counts for if both sides share a room, as they most often do


class _Cell(NamedTuple):
    trials: PhraseTrials
    verifier: Verifier


def calibrate_in_rooms(
    utterances: Utterances,
    copied: Utterances,
    folds: list[Protocol],
    settings: SpeakerSettings,
    cache: StageCache,
) -> TrialCalibration:
    """Each fold trains on its share of `copied`, which is the utterances `with_copies`."""
    assert utterances.front_end
    rng, cells = np.random.default_rng([settings.seed, 1]), []
    for fold in folds:
        chosen = [fold.phrases[n] for n in rng.permutation(len(fold.phrases))[:MAX_PHRASES]]
        rows = np.flatnonzero(np.isin(copied.ids, utterances.ids[fold.background]))
        trained, _ = train_verifiers(copied, rows, [c.phrase for c in chosen], settings, cache)
        cells += [_Cell(_thinned(utterances, c, rng), trained[c.phrase]) for c in chosen]
    rooms: dict[int, list[Room]] = {}
    for trials, _ in cells:
        shared = [draw_room(rng) for _ in range(max(ROOMS // len(cells), 2))]
        rooms |= dict.fromkeys([*trials.enrolment.flat, *trials.tests], shared)
    degraded = copies_in(utterances, rooms, settings.seed + 1)
    versions = {row: [utterances.take(row), *copies] for row, copies in degraded.items()}

    clean = cepstra(utterances.frames)
    terms = TrialTerms(clean.mean(axis=0, dtype=float), clean.std(axis=0, dtype=float))
    parts = []
    for part in thread_map(partial(_trials, versions, utterances.front_end, terms), cells):
        parts.append(part)
        report("Trials in noise", len(parts), len(cells))
    table, claimed, tested, importance = map(np.concatenate, zip(*parts, strict=True))
    kept = hard_trials(utterances, claimed, tested)
    is_target = utterances.speakers[claimed] == utterances.speakers[tested]
    speakers = len(set(utterances.speakers[claimed]))
    return fit_trial_calibration(terms, table[kept], is_target[kept], importance[kept], speakers)


def _thinned(
    utterances: Utterances, trials: PhraseTrials, rng: np.random.Generator
) -> PhraseTrials:
    """Some of the tests, and models that include the speakers of them all."""
    tests, owners = rng.permutation(trials.tests), utterances.speakers[trials.enrolment[:, 0]]
    speakers = list(dict.fromkeys([*utterances.speakers[tests], *owners]))[:MAX_MODELS]
    tests = tests[np.isin(utterances.speakers[tests], speakers)][:MAX_TESTS]
    return replace(trials, enrolment=trials.enrolment[np.isin(owners, speakers)], tests=tests)


def _trials(
    versions: dict[int, list[Array]], front_end: FrontEnd, terms: TrialTerms, cell: _Cell
) -> tuple[Array, ...]:
    """Each trial's terms, a row of its claimed speaker, its test's row, and its importance."""
    enrolment, tests = cell.trials.enrolment, cell.trials.tests
    rooms = len(versions[tests[0]]) - 1  # numbered from 1; room 0 is the clean take
    owners = np.arange(enrolment.size) // enrolment.shape[1]
    enrolled = []  # by room: each model's first row, profiles and enrolled speaker
    for room in range(rooms + 1):
        takes = [versions[row][room] for row in enrolment.flat]
        speakers = cell.verifier.enrol(Sequences.of(takes), owners)
        profiles = [[Profile.of(versions[r][room], front_end) for r in rows] for rows in enrolment]
        enrolled.append(list(zip(enrolment[:, 0], profiles, speakers, strict=True)))
    parts = []
    for room in range(rooms + 1):
        # A clean test meets every room's models; any other meets its own, the clean and one more.
        others = {0, room, room % rooms + 1} if room else range(rooms + 1)
        models = [(other, *model) for other in sorted(others) for model in enrolled[other]]
        takes = [versions[row][room] for row in tests]
        tested = [Profile.of(take, front_end) for take in takes]
        scores = member_scores(cell.verifier, [model[-1] for model in models], Sequences.of(takes))
        for n, (model_room, row, model_profiles, _) in enumerate(models):
            importance = _SAME_ROOM if model_room == room else 1
            if model_room == room == 0:
                importance *= rooms / 4  # clean trials keep their share, however many rooms
            trial = np.broadcast_arrays(row, tests, importance)
            parts.append((terms.of(scores[:, n], model_profiles, tested), *trial))
    return tuple(map(np.concatenate, zip(*parts, strict=True)))
