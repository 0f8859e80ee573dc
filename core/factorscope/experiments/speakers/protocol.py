"""Who trains, who enrols and who is tested. All numbers here are rows of the `Utterances`.

A model is one speaker saying one phrase. Its first takes enrol it, and every later take is tested
against every model of the same phrase.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.speech.utterances import Utterances
from factorscope.errors import InputError
from factorscope.experiments.speakers.settings import VECTORS, SpeakerSettings

MIN_SPEAKERS = 2  # in the background, and among those who say one phrase for evaluation
MAX_TRIALS = 50_000_000


@dataclass(frozen=True)
class PhraseTrials:
    phrase: str
    enrolment: Array  # (models, takes)
    tests: Array  # (tests,)


@dataclass(frozen=True)
class Protocol:
    background: Array
    phrases: list[PhraseTrials]
    notes: list[str]  # what was left out, a sentence each


def group_rows(utterances: Utterances, group: str) -> Array:
    """(utterances,) bool."""
    members: Array = (utterances.groups == group) | (group == "all")
    if not members.any():
        raise InputError(f"{utterances.name} has no {group} speakers: choose another group.")
    return members


def evaluation_protocol(utterances: Utterances, group: str, takes: int) -> Protocol:
    members = group_rows(utterances, group)
    background = np.flatnonzero(members & utterances.background)
    who = "" if group == "all" else f"{group} "
    found = len(set(utterances.speakers[background]))
    if found < MIN_SPEAKERS:
        raise InputError(
            f"Training needs at least {MIN_SPEAKERS} {who}background speakers, and there "
            f"{_are(found)}: bring {2 * MIN_SPEAKERS} {who}speakers or more in all."
        )
    evaluated = np.flatnonzero(members & ~utterances.background)
    return _protocol(utterances, background, evaluated, takes, f"{who}evaluation")


def dev_protocols(
    utterances: Utterances, group: str, takes: int, *, folds: int = 3, seed: int = 0
) -> list[Protocol]:
    """Splits of the background speakers alone: each is held out, and tested, in one of them."""
    background = np.flatnonzero(group_rows(utterances, group) & utterances.background)
    _, firsts, speakers = np.unique(
        utterances.speakers[background], return_index=True, return_inverse=True
    )
    if len(firsts) < 2 * MIN_SPEAKERS:
        raise InputError(
            f"A model is calibrated on held-out speakers, so it needs at least {2 * MIN_SPEAKERS} "
            f"{'' if group == 'all' else f'{group} '}speakers, and there {_are(len(firsts))}."
        )
    # Dealt out gender by gender, so that every fold has its share of each.
    shuffled = np.random.default_rng(seed).permutation(len(firsts))
    dealt = shuffled[np.argsort(utterances.groups[background[firsts[shuffled]]], kind="stable")]
    folds = min(folds, len(firsts) // MIN_SPEAKERS)
    fold_of = (np.argsort(dealt) % folds)[speakers]
    protocols, failure = [], None
    for fold in range(folds):
        held_out = fold_of == fold
        try:
            rows = background[~held_out], background[held_out]
            protocols.append(_protocol(utterances, *rows, takes, "held-out"))
        except InputError as error:  # a fold may lack takes that the others have
            failure = error
    if failure and not protocols:
        raise failure
    return protocols


def model_background(utterances: Utterances, settings: SpeakerSettings) -> Array:
    """(utterances,) bool: what trains a saved model. Everyone does, if the background is too small.

    It reads no frames, and raises an `InputError` that says why if the corpus can give no model.
    """
    if settings.system == VECTORS:
        raise InputError("The system 'vectors' cannot be saved as a model: it reads no recordings.")
    members = group_rows(utterances, settings.group)
    choices = settings.group, settings.enrolment_takes
    try:
        dev_protocols(utterances, *choices, seed=settings.seed)
    except InputError:
        dev_protocols(replace(utterances, background=members), *choices, seed=settings.seed)
        return members
    background: Array = members & utterances.background
    return background


def why_no_model(utterances: Utterances, settings: SpeakerSettings) -> str:
    """A sentence, or "" if the corpus can give a saved model. It trains nothing."""
    try:
        model_background(utterances, settings)
    except InputError as error:
        return str(error)
    return ""


def hard_trials(utterances: Utterances, claimed: Array, tested: Array) -> Array:
    """Which trials, given by two rows each, calibrate: the other gender is too easy to count."""
    alike: Array = utterances.groups[claimed] == utterances.groups[tested]
    impostors = utterances.speakers[claimed] != utterances.speakers[tested]
    return alike if (alike & impostors).any() else np.ones_like(alike)


def with_unheard_phrases(utterances: Utterances, folds: list[Protocol]) -> list[Protocol]:
    """Each fold tests a share of its phrases alone, and trains without them."""
    protocols = []
    for number, fold in enumerate(folds):
        step = max(len(folds), 2)
        tested = fold.phrases[number % len(fold.phrases) :: step]
        untested = ~np.isin(utterances.phrases[fold.background], [each.phrase for each in tested])
        if len(set(utterances.speakers[fold.background[untested]])) >= MIN_SPEAKERS:
            protocols.append(Protocol(fold.background[untested], tested, []))
    return protocols


def default_groups(utterances: Utterances, takes: int = 3) -> tuple[list[str], list[str]]:
    """The groups to run, and notes. Genders go apart, if all are known and one can be tested."""
    present = set(utterances.groups)
    groups, notes = [], []
    for group in ("male", "female"):
        if group in present and "all" not in present:
            try:
                evaluation_protocol(utterances, group, takes)
                groups.append(group)
            except InputError as error:
                notes.append(f"The {group} speakers are left out. {error}")
    if groups:
        return groups, notes
    if present == {"all"}:
        return ["all"], []
    return ["all"], ["The genders are pooled: they cannot be tested apart."]


def _protocol(
    utterances: Utterances, background: Array, evaluated: Array, takes: int, who: str
) -> Protocol:
    said: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row in evaluated:
        said[str(utterances.phrases[row])][utterances.speakers[row]].append(row)
    phrases, unused = [], len(evaluated)
    for phrase in sorted(said):
        enough = [rows for _, rows in sorted(said[phrase].items()) if len(rows) >= takes]
        tests = [row for rows in enough for row in rows[takes:]]
        if len(enough) >= MIN_SPEAKERS and tests:
            enrolment = np.array([rows[:takes] for rows in enough])
            phrases.append(PhraseTrials(phrase, enrolment, np.array(tests)))
            unused -= enrolment.size + len(tests)
    if not phrases:
        most = max((len(rows) for by in said.values() for rows in by.values()), default=0)
        speakers = len(set(utterances.speakers[evaluated]))
        raise InputError(
            f"Trials need at least {MIN_SPEAKERS} {who} speakers with {takes + 1} takes of the "
            f"same phrase ({takes} to enrol and 1 to test); there {_are(speakers)}, and the most "
            f"takes of one phrase is {most}."
        )
    trials = sum(len(phrase.enrolment) * len(phrase.tests) for phrase in phrases)
    if trials > MAX_TRIALS:
        raise InputError(f"That is {trials:,} trials, and the limit is {MAX_TRIALS:,}.")
    note = (
        f"Takes in no trial: {unused:,}. A model needs {takes} takes of its phrase, and a phrase "
        f"needs {MIN_SPEAKERS} such models and a take to test."
    )
    return Protocol(background, phrases, [note] if unused else [])


def _are(count: int) -> str:
    return "is 1" if count == 1 else f"are {count}"
