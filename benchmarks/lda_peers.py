"""tomotopy and MALLET, each fitting one space on one core. α is per topic and is held fixed."""

import os
import subprocess
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.measure import CORES, best_time, peer_program
from factorscope.arrays import Array
from factorscope.topics.spaces import BETA, INFERENCE_SWEEPS, Tokens


class Job(NamedTuple):
    training: Tokens
    topics: int
    alpha: float
    sweeps: int
    seed: int = 1
    inferred: Tokens | None = None


class Fit(NamedTuple):
    word_counts: Array  # (topics, words)
    training_seconds: float
    inference_seconds: float


def _documents(tokens: Tokens) -> list[list[str]]:
    documents = np.split(tokens.words, tokens.starts[1:-1])
    return [list(map(str, words)) for words in documents if len(words)]


def tomotopy(job: Job) -> Fit:
    from tomotopy import LDAModel

    model = LDAModel(k=job.topics, alpha=job.alpha, eta=BETA, seed=job.seed)
    model.optim_interval = 0
    for words in _documents(job.training):
        model.add_doc(words)
    model.train(0, workers=1)
    training = best_time(lambda: model.train(job.sweeps, workers=1), 1)
    counts = np.zeros((job.topics, job.training.counts.shape[1]))
    numbers = np.array(list(map(int, model.vocabs)))
    for document in model.docs:
        np.add.at(counts, (document.topics, numbers[document.words]), 1)
    if job.inferred is None:
        return Fit(counts, training, np.nan)
    documents = [model.make_doc(words) for words in _documents(job.inferred)]
    return Fit(
        counts, training, best_time(lambda: model.infer(documents, INFERENCE_SWEEPS, workers=1), 1)
    )


def mallet(job: Job) -> Fit:
    """The best of four rounds, so that Java's start and its warming up are not counted."""
    home = Path(str(peer_program("mallet"))).resolve().parents[1]
    classes = os.pathsep.join([str(home / "class"), str(home / "lib" / "mallet-deps.jar")])
    vocabulary, rounds = job.training.counts.shape[1], 4 if job.inferred else 1
    settings = (
        vocabulary,
        job.topics,
        job.seed,
        job.sweeps,
        INFERENCE_SWEEPS,
        rounds,
        job.alpha,
        BETA,
    )
    timer = Path(__file__).with_name("MalletTimer.java")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part, tokens in {"training": job.training, "inferred": job.inferred}.items():
            documents = _documents(tokens) if tokens else []
            (folder / part).write_text("".join(" ".join(words) + "\n" for words in documents))
        command = [peer_program("java"), "-cp", classes, timer, *settings]
        done = subprocess.run(list(map(str, command)), cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr[-2000:])
        counts = np.zeros((job.topics, vocabulary))
        for line in (folder / "counts").read_text().splitlines():
            _, word, *pairs = line.split()
            for topic, count in (pair.split(":") for pair in pairs):
                counts[int(topic), int(word)] = int(count)
    return Fit(counts, *map(float, done.stdout.split()[-2:]))


PEERS = {
    "tomotopy": tomotopy if find_spec("tomotopy") else None,
    "MALLET": mallet if peer_program("mallet") else None,
}


def on_every_core(peer: Callable[[Job], Fit], jobs: list[Job]) -> list[Fit]:
    """A model per core, which is the quickest way for either peer to fit many."""
    with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
        return list(pool.map(peer, jobs))
