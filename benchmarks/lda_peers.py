"""tomotopy and MALLET, each fitting one space on one core. α is per topic and is held fixed."""

import re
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
    """Only sampling is timed: not Java's start, its warming up, or reading and writing files."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(command: str) -> list[tuple[float, str]]:
            arguments = [str(peer_program("mallet")), *command.split()]
            with subprocess.Popen(
                arguments, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
            ) as java:
                log = [(time.perf_counter(), line) for line in java.stderr or []]
            if java.returncode:
                raise RuntimeError("".join(line for _, line in log))
            return log

        def import_file(tokens: Tokens, options: str) -> None:
            lines = (f"{n} x {' '.join(words)}\n" for n, words in enumerate(_documents(tokens)))
            (folder / "text").write_text("".join(lines))
            run(f"import-file --input text --keep-sequence --token-regex [0-9]+ {options}")

        import_file(job.training, "--output training")
        log = run(
            f"train-topics --input training --num-topics {job.topics} --beta {BETA} "
            f"--alpha {job.alpha * job.topics} --num-iterations {job.sweeps} --optimize-interval 0 "
            f"--random-seed {job.seed} --show-topics-interval 0 --word-topic-counts-file counts "
            "--inferencer-filename inferencer"
        )
        # It logs every tenth sweep. The later half is its quickest, as topics have become sparse.
        tenths = [when for when, line in log if re.match(r"<\d+>", line)]
        training = float(np.median(np.diff(tenths)[len(tenths) // 2 - 1 :])) / 10 * job.sweeps
        counts = np.zeros((job.topics, job.training.counts.shape[1]))
        for line in (folder / "counts").read_text().splitlines():
            _, word, *pairs = line.split()
            for topic, count in (pair.split(":") for pair in pairs):
                counts[int(topic), int(word)] = int(count)
        if job.inferred is None:
            return Fit(counts, training, np.nan)
        import_file(job.inferred, "--output new --use-pipe-from training")
        infer = "infer-topics --inferencer inferencer --input new --output-doc-topics mixtures"
        short, long = (
            best_time(lambda n=n: run(f"{infer} --num-iterations {n * INFERENCE_SWEEPS}"), 1)
            for n in (1, 11)
        )
        return Fit(counts, training, (long - short) / 10)


PEERS = {
    "tomotopy": tomotopy if find_spec("tomotopy") else None,
    "MALLET": mallet if peer_program("mallet") else None,
}


def on_every_core(peer: Callable[[Job], Fit], jobs: list[Job]) -> list[Fit]:
    """A model per core, which is the quickest way for either peer to fit many."""
    with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
        return list(pool.map(peer, jobs))
