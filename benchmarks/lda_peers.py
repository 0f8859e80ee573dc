"""tomotopy and MALLET, each fitting a space at a time on one core. α is per topic, and fixed."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.measure import CORES, peer_program
from factorscope.arrays import Array
from factorscope.topics.spaces import BETA, INFERENCE_SWEEPS, Tokens, chain_seed


class Job(NamedTuple):
    training: Tokens
    topics: int
    alphas: Array  # a space for each
    sweeps: int
    inferred: Tokens | None = None
    rounds: int = 1  # the quickest counts


class Fit(NamedTuple):
    word_counts: Array  # (topics, words)
    mixtures: Array  # (inferred documents that have words, topics)
    seconds: Array  # of training and of inference: the sampling alone


def _documents(tokens: Tokens | None) -> list[list[str]]:
    documents = np.split(tokens.words, tokens.starts[1:-1]) if tokens else []
    return [list(map(str, words)) for words in documents if len(words)]


def _tomotopy_round(job: Job, alpha: float) -> Fit:
    from tomotopy import LDAModel

    model = LDAModel(k=job.topics, alpha=alpha, eta=BETA, seed=_seed(alpha))
    model.optim_interval = 0
    for words in _documents(job.training):
        model.add_doc(words)
    model.train(0, workers=1)
    documents = [model.make_doc(words) for words in _documents(job.inferred)]
    clock = [time.perf_counter()]
    model.train(job.sweeps, workers=1)
    clock.append(time.perf_counter())
    mixtures = model.infer(documents, INFERENCE_SWEEPS, workers=1)[0] if documents else []
    clock.append(time.perf_counter())
    counts = np.zeros((job.topics, job.training.counts.shape[1]))
    numbers = np.array(list(map(int, model.vocabs)))
    for document in model.docs:
        np.add.at(counts, (document.topics, numbers[document.words]), 1)
    return Fit(counts, np.reshape(mixtures, (-1, job.topics)), np.diff(clock))


def _seed(alpha: float) -> int:
    return chain_seed(0, alpha) >> 1


def tomotopy(job: Job) -> list[Fit]:
    fits = []
    for alpha in job.alphas:
        rounds = [_tomotopy_round(job, alpha) for _ in range(job.rounds)]
        fits.append(rounds[0]._replace(seconds=np.min([one.seconds for one in rounds], axis=0)))
    return fits


def mallet(job: Job) -> list[Fit]:
    """All in one JVM, whose start and warming up are not counted."""
    home = Path(str(peer_program("mallet"))).resolve().parents[1]
    classes = os.pathsep.join([str(home / "class"), str(home / "lib" / "mallet-deps.jar")])
    vocabulary, timer = job.training.counts.shape[1], Path(__file__).with_name("MalletTimer.java")
    command = [peer_program("java"), "-cp", classes, timer, vocabulary, job.topics, job.sweeps]
    command += [INFERENCE_SWEEPS, job.rounds, BETA]
    command += [number for alpha in job.alphas for number in (alpha, _seed(alpha))]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part, tokens in {"training": job.training, "inferred": job.inferred}.items():
            (folder / part).write_text("".join(" ".join(one) + "\n" for one in _documents(tokens)))
        done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr[-2000:])
        fits = []
        for space in range(len(job.alphas)):
            counts = np.zeros((job.topics, vocabulary))
            for line in (folder / f"counts{space}").read_text().splitlines():
                _, word, *pairs = line.split()
                for topic, count in (pair.split(":") for pair in pairs):
                    counts[int(topic), int(word)] = int(count)
            numbers = np.fromfile(folder / f"numbers{space}", ">f8").astype(float)
            fits.append(Fit(counts, numbers[2:].reshape(-1, job.topics), numbers[:2]))
    return fits


PEERS = {
    "tomotopy": tomotopy if find_spec("tomotopy") else None,
    "MALLET": mallet if peer_program("mallet") else None,
}


def on_every_core(peer: Callable[[Job], list[Fit]], job: Job) -> list[Fit]:
    """A model per core, which is the quickest way for either peer to fit many."""
    shares = [job._replace(alphas=alphas) for alphas in np.array_split(job.alphas, CORES)]
    with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
        return [fit for fits in pool.map(peer, shares) for fit in fits]
