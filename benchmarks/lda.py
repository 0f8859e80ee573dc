"""The Gibbs sampler against tomotopy and MALLET: speed over the α sweep, and perplexity."""

import os
import subprocess
import sys
from collections.abc import Iterator
from functools import cache

import numpy as np
from scipy import sparse

from benchmarks.lda_peers import PEERS, Job, on_every_core
from benchmarks.measure import CORES, QUICK, Table, best_time, print_tables
from factorscope import ThemeExperiment, load_transcripts
from factorscope.arrays import Array
from factorscope.runtime.simd import LANES
from factorscope.topics.engines import DEFAULT_ITERATIONS, Sweep, SweepPlan
from factorscope.topics.priors import paper_alphas
from factorscope.topics.spaces import BETA, INFERENCE_SWEEPS, Tokens

CORPORA = ("multidogo", "earnings21")
TOPICS = (50, 200) if QUICK else (20, 50, 200)
SWEEPS = DEFAULT_ITERATIONS["gibbs"]
SPACES = CORES * LANES
ROUNDS = 2  # for us and the peers alike; the quickest counts


@cache
def corpus_tokens(name: str) -> dict[str, Tokens]:
    sweep = ThemeExperiment(load_transcripts(name)).sweep
    rows = {"train": sweep.train, "dev": sweep.corpus.rows("dev"), "all": slice(None)}
    return {part: Tokens.of(sweep.words.counts[chosen]) for part, chosen in rows.items()}


def our_seconds(name: str, topics: int) -> Array:
    """Per space, on all cores: training, then inference of every document. Set-up is included."""
    tokens, plan = corpus_tokens(name), SweepPlan(paper_alphas(SPACES, topics), topics, SWEEPS, 0)
    sweeps: list[Sweep] = []
    training = best_time(lambda: sweeps.append(plan.fit(tokens["train"])), ROUNDS)
    inference = best_time(lambda: sweeps[0].mixtures(tokens["all"]), ROUNDS)
    return np.array([training, inference]) / SPACES


def _with_avx2(name: str, topics: int) -> Array:
    program = f"from benchmarks.lda import our_seconds; print(*our_seconds({name!r}, {topics}))"
    haswell = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": ""}
    printed = subprocess.check_output([sys.executable, "-c", program], env=os.environ | haswell)
    return np.array(printed.split(), float)


def peer_seconds(peer: str, name: str, topics: int) -> Array:
    """The same for a peer, averaged over αs spread evenly through the sweep."""
    if not (fit := PEERS[peer]):
        return np.full(2, np.nan)
    tokens, count = corpus_tokens(name), 2 * CORES
    alphas = (np.arange(count) + 0.5) / count * 50 / topics
    fits = on_every_core(fit, Job(tokens["train"], topics, alphas, SWEEPS, tokens["all"], ROUNDS))
    return np.mean([one.seconds for one in fits], axis=0) / CORES


def perplexity(word_probabilities: Array, alpha: float, held_out: Tokens) -> float:
    """Document completion: fit a mixture to half of each document, and predict the other half."""
    documents = np.repeat(np.arange(len(held_out.starts) - 1), np.diff(held_out.starts))
    seen = np.random.default_rng(0).random(len(documents)) < 0.5
    chances = word_probabilities.T[held_out.words]
    owner = sparse.csr_array((seen * 1.0, (documents, np.arange(len(documents)))))
    mixtures = np.ones((owner.shape[0], chances.shape[1]))
    for _ in range(30):
        shares = mixtures[documents] * chances
        mixtures = owner @ (shares / shares.sum(axis=1, keepdims=True)) + alpha
    mixtures /= mixtures.sum(axis=1, keepdims=True)
    return float(np.exp(-np.log((mixtures[documents] * chances).sum(axis=1)[~seen]).mean()))


def _speed_tables() -> Iterator[Table]:
    rows: list[list[list[object]]] = [[], []]
    for name in CORPORA:
        tokens = corpus_tokens(name)
        draws = len(tokens["train"].words) * SWEEPS, len(tokens["all"].words) * INFERENCE_SWEEPS
        for topics in TOPICS:
            peers = np.array([peer_seconds(peer, name, topics) for peer in PEERS])
            ours = np.array([our_seconds(name, topics), _with_avx2(name, topics)])
            for stage in (0, 1):
                rates = [
                    f"{draws[stage] / s / 1e6:.0f}" for s in (ours[0, stage], *peers[:, stage])
                ]
                ratios = [
                    f"{ratio:.1f}×" for ratio in np.fmin.reduce(peers[:, stage]) / ours[:, stage]
                ]
                rows[stage].append([name, topics, *rates, *ratios])
    header = ["Corpus", "Topics", "Ours", *PEERS, "Speed-up", "With AVX2 only"]
    for stage, table in zip(("training", "inference"), rows, strict=True):
        yield Table(f"LDA {stage}: million token draws a second", header, table)


def _perplexity_row(name: str, alpha: float, chains: int = 6) -> list[object]:
    tokens = corpus_tokens(name)
    alphas = alpha * (1 + 1e-9 * np.arange(chains))  # each seeds another chain
    sweep = SweepPlan(alphas, 50, SWEEPS, 0).fit(tokens["train"])
    means = [np.mean([perplexity(one, alpha, tokens["dev"]) for one in sweep.word_probabilities()])]
    for fit in PEERS.values():
        fits = on_every_core(fit, Job(tokens["train"], 50, alphas, SWEEPS)) if fit else []
        smoothed = [one.word_counts + BETA for one in fits]
        scores = [perplexity(s / s.sum(1, keepdims=True), alpha, tokens["dev"]) for s in smoothed]
        means.append(np.mean(scores or np.nan))
    gaps = (f"{means[0] / mean - 1:+.1%}" for mean in means[1:])
    return [name, alpha, *(f"{mean:.0f}" for mean in means), " / ".join(gaps)]


def run() -> Iterator[Table]:
    yield from _speed_tables()
    if QUICK:
        return
    yield Table(
        "Held-out perplexity at 50 topics, mean of 6 chains (lower is better)",
        ["Corpus", "α", "Ours", *PEERS, "Ours against each"],
        [_perplexity_row(name, alpha) for name in CORPORA for alpha in (0.002, 0.1, 1.0)],
    )


if __name__ == "__main__":
    print_tables(run())
