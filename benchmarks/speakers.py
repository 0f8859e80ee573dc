"""Speaker verification's speed: beside the peers and plain NumPy, at 512 components, at scale."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks import speaker_peers as peers
from benchmarks import speaker_reference as reference
from benchmarks.measure import (
    CORES,
    Table,
    best_time,
    empty_cache,
    print_tables,
    time_command,
    time_python,
)
from factorscope.corpora.files.download import is_local
from factorscope.corpora.speech.utterances import Utterances
from factorscope.corpora.utterance_sources import load_utterances
from factorscope.experiments.speakers.protocol import evaluation_protocol
from factorscope.experiments.speakers.settings import SYSTEMS, SpeakerSettings
from factorscope.experiments.speakers.training import Background, takes_of
from factorscope.experiments.speakers.trials import run_speakers, score_phrases
from factorscope.experiments.speakers.verifiers import MapVerifier, TiedVerifier
from factorscope.factors.mfa import variance_floor
from factorscope.factors.tmfa.training import em_step, svd_start
from factorscope.runtime.cache import NoCache, StageCache
from factorscope.runtime.workers import parallel

SOURCE = "spoken-arabic-digit" if is_local("spoken-arabic-digit") else "voices"


def _men() -> Utterances:
    return load_utterances(SOURCE, group="male")


def gmm_scoring(men: Utterances) -> Table:
    protocol, rows = evaluation_protocol(men, "male", 3), []
    trials = protocol.phrases[0]
    takes, tests = takes_of(men, trials.enrolment.ravel()), takes_of(men, trials.tests)
    for gaussians in (64, 512):
        settings = SpeakerSettings("gmm", gaussians=gaussians)
        ubm = Background(men, protocol.background, settings, StageCache()).ubm
        verifier, theirs = MapVerifier(ubm), peers.as_scikit_learn(ubm)
        shifts = verifier.enrol(takes, np.arange(len(takes)) // 3)
        means = [ubm.means + shift for shift in shifts]
        with parallel(1):
            works = [
                lambda v=verifier, s=shifts: v.score(s, tests),
                lambda t=theirs, m=means: peers.scikit_learn_scores(t, m, tests),
            ]
            ours, scikit_learn = (best_time(work) for work in works)
            gap = np.abs(works[0]() - works[1]()).max()
        bob = peers.bob_seconds(ubm, means, tests)
        times = ["missing" if np.isnan(t) else f"{1000 * t:.0f}" for t in (ours, scikit_learn, bob)]
        rows.append(
            [gaussians, *times, f"{np.nanmin([scikit_learn, bob]) / ours:.1f}×", f"{gap:.0e}"]
        )
    return Table(
        f"GMM-UBM trial scoring on one core: {len(shifts) * len(tests):,} trials of {men.name}, ms",
        [
            "Gaussians",
            "Ours",
            "scikit-learn",
            "bob.learn.em",
            "Speed-up",
            "Largest score difference",
        ],
        rows,
    )


def against_numpy(men: Utterances) -> Table:
    """On a part of the corpus, since the transcription would take minutes over all of it."""
    protocol = evaluation_protocol(men, "male", 3)
    part = Background(men, protocol.background[::3], SpeakerSettings(), StageCache())
    speakers = [list(part.takes[np.flatnonzero(part.speakers == s)]) for s in set(part.speakers)]
    enrolment, tests = protocol.phrases[0].enrolment[:10], protocol.phrases[0].tests[:70]
    takes, tested = takes_of(men, enrolment.ravel()), takes_of(men, tests)
    with parallel(1):
        start, floor = (
            svd_start(part.ubm, part.takes, part.speakers, 25, 5),
            variance_floor(part.ubm),
        )
        em_step(start, part.takes, part.speakers, floor)  # compiles
        clock = [time.perf_counter()]
        ours = TiedVerifier(em_step(start, part.takes, part.speakers, floor)[0])
        clock.append(time.perf_counter())
        theirs = reference.em_step(start, speakers, floor)
        clock.append(time.perf_counter())
        fast = ours.score(ours.enrol(takes, np.arange(len(takes)) // 3), tested)
        clock.append(time.perf_counter())
        plain = reference.scores(theirs, [list(takes_of(men, r)) for r in enrolment], list(tested))
        clock.append(time.perf_counter())
    works = [f"An EM iteration on {len(part.takes)} takes", f"Enrolment and {fast.size} trials"]
    gaps = [np.abs(ours.model.loadings - theirs.loadings).max(), np.abs(fast - plain).max()]
    return Table(
        f"TMFA at 64 components beside its NumPy transcription, on one core: {men.name}, s",
        ["Work", "Ours", "NumPy", "Speed-up", "Largest difference (loadings, scores)"],
        [
            [work, f"{mine:.3f}", f"{numpy:.2f}", f"{numpy / mine:.0f}×", f"{gap:.0e}"]
            for work, (mine, numpy), gap in zip(
                works, np.diff(clock).reshape(2, 2), gaps, strict=True
            )
        ],
    )


def systems(men: Utterances) -> Table:
    def seconds(system: str, gaussians: int) -> str:
        settings = SpeakerSettings(system, "male", gaussians)
        return f"{best_time(lambda: run_speakers(men, settings, NoCache()), 1):.1f}"

    return Table(
        f"Training and scoring the men of {men.name} on {CORES} cores, s",
        ["System", "64 Gaussians", "512 Gaussians"],
        [[s, seconds(s, 64), seconds(s, 512) if s in ("gmm", "tmfa") else ""] for s in SYSTEMS],
    )


def commands() -> Table:
    rows = []
    for arguments in [f"{SOURCE} --systems tmfa --group male", "voices"]:
        with empty_cache(compiled=False) as env:
            cold, memory = time_command("speakers", *arguments.split(), env=env)
            warm, _ = time_command("speakers", *arguments.split(), env=env)
        rows.append([f"`speakers {arguments}`", f"{cold:.1f}", f"{memory:.2f}", f"{warm:.1f}"])
    return Table(
        "Whole commands, from an empty cache and with compilation, then again",
        ["Command", "First, s", "Peak GB", "Again, s"],
        rows,
    )


def score_repeated(system: str, times: int) -> None:
    """Score every test take `times` over, with the background model from the cache."""
    men = _men()
    protocol = evaluation_protocol(men, "male", 3)
    verifier = Background(
        men, protocol.background, SpeakerSettings(system), StageCache()
    ).verifier()
    phrases = [replace(each, tests=np.tile(each.tests, times)) for each in protocol.phrases]
    score_phrases(men, phrases, [verifier] * len(phrases))


def scale() -> Table:
    rows = []
    for system in ("gmm", "tmfa"):
        score_repeated(system, 1)
        once, tenfold = (best_time(lambda s=system, n=n: score_repeated(s, n), 1) for n in (1, 10))
        _, memory = time_python(
            "-c", f"from {__spec__.name} import *; score_repeated({system!r}, 10)"
        )
        rows.append(
            [system, f"{once:.2f}", f"{tenfold:.2f}", f"{tenfold / once:.1f}×", f"{memory:.2f}"]
        )
    return Table(
        f"Ten times the trials of the men of {SOURCE}",
        ["System", "Once, s", "Tenfold, s", "Growth", "Peak GB"],
        rows,
    )


def run() -> Iterator[Table]:
    men = _men()
    yield gmm_scoring(men)
    yield against_numpy(men)
    yield systems(men)
    yield commands()
    yield scale()


if __name__ == "__main__":
    print_tables(run())
