"""The GMM-UBM of scikit-learn and of bob.learn.em. A missing peer takes NaN seconds."""

import copy
import subprocess
import tempfile
import warnings
from collections.abc import Sequence

import numpy as np
from sklearn.mixture import GaussianMixture

from benchmarks.measure import bob_python
from factorscope.arrays import Array
from factorscope.corpora.speech.utterances import Utterances
from factorscope.experiments.speakers.protocol import Protocol
from factorscope.experiments.speakers.training import takes_of
from factorscope.factors.gmm import DiagonalGMM
from factorscope.factors.sequences import Sequences
from factorscope.scoring.det import det_curve

BOB = """
import sys, timeit, numpy as np
from bob.learn.em import GMMMachine
data = dict(np.load(sys.argv[1]))
machine = GMMMachine(len(data["weights"]))
machine.means = data["means"][0]
machine.weights, machine.variances = data["weights"], data["variances"]
def score():
    for machine.means in data["means"]:
        np.add.reduceat(machine.log_likelihood(data["frames"]), data["starts"])
print(min(timeit.repeat(score, number=1, repeat=3)))
"""


def as_scikit_learn(ubm: DiagonalGMM) -> GaussianMixture:
    """In float32, where it is faster."""
    mixture = GaussianMixture(len(ubm.weights), covariance_type="diag")
    mixture.weights_, mixture.means_, mixture.precisions_cholesky_ = (
        array.astype(np.float32) for array in (ubm.weights, ubm.means, ubm.variances**-0.5)
    )
    return mixture


def scikit_learn_scores(ubm: GaussianMixture, means: Sequence[Array], tests: Sequences) -> Array:
    """(speakers, tests), with all the tests' frames in each call."""
    speaker, background, ratios = copy.copy(ubm), ubm.score_samples(tests.frames), []
    for own in means:
        speaker.means_ = own.astype(ubm.means_.dtype)
        ratios.append(speaker.score_samples(tests.frames) - background)
    return tests.sums(np.array(ratios)) / tests.lengths


def scikit_learn_eer(
    utterances: Utterances, protocol: Protocol, gaussians: int, seed: int
) -> float:
    """A whole GMM-UBM system that shares none of our maths."""
    ubm = GaussianMixture(gaussians, covariance_type="diag", max_iter=20, random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        ubm.fit(takes_of(utterances, protocol.background).frames)

    def adapted(frames: Array) -> Array:
        shares = ubm.predict_proba(frames)
        return (shares.T @ frames + ubm.means_) / (shares.sum(axis=0)[:, None] + 1)

    targets, nontargets = [], []
    for trials in protocol.phrases:
        means = [adapted(takes_of(utterances, rows).frames) for rows in trials.enrolment]
        scores = scikit_learn_scores(ubm, means, takes_of(utterances, trials.tests))
        same = utterances.speakers[trials.enrolment[:, :1]] == utterances.speakers[trials.tests]
        targets.append(scores[same])
        nontargets.append(scores[~same])
    return det_curve(np.concatenate(targets), np.concatenate(nontargets)).eer


def bob_seconds(ubm: DiagonalGMM, means: Sequence[Array], tests: Sequences) -> float:
    """To score the tests, which it does on one core."""
    if not (python := bob_python()):
        return np.nan
    with tempfile.NamedTemporaryFile(suffix=".npz") as file:
        model = {"weights": ubm.weights, "means": [ubm.means, *means], "variances": ubm.variances}
        np.savez(file, frames=tests.frames, starts=tests.offsets[:-1], **model)
        file.flush()
        done = subprocess.run([python, "-c", BOB, file.name], check=True, capture_output=True)
    return float(done.stdout)
