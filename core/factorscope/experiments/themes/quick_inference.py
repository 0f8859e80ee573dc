"""Fewer inference sweeps for a saved c-vector model, where dev shows that they are enough.

Most of a prediction's time goes to sampling its mixtures. A c-vector sums over all the spaces, so
with many of them the noise of short chains largely cancels.
"""

from dataclasses import replace

import numpy as np

from factorscope.arrays import Array
from factorscope.experiments.themes.alpha_sweep import AlphaSweep
from factorscope.experiments.themes.heads import CVectorHead
from factorscope.topics.spaces import INFERENCE_SWEEPS, Tokens
from factorscope.topics.views import ViewExtractor, Views

TRIED = (4, 8)  # sweeps
MIN_SPACES = 256
MIN_DEV, MAX_DEV = 200, 1000  # documents
MAX_ACCURACY_LOST = 0.005
MIN_AGREEMENT = 0.95  # with the themes that all the sweeps give


def with_sweeps(extractor: ViewExtractor, sweeps: int) -> ViewExtractor:
    blocks = [replace(block, inference_sweeps=sweeps) for block in extractor.sweep.blocks]
    return replace(extractor, sweep=replace(extractor.sweep, blocks=blocks))


def fewest_sweeps(sweep: AlphaSweep, head: CVectorHead) -> int:
    """The fewest that keep the accuracy and the verdicts of `head` on dev."""
    dev = sweep.corpus.judged("dev")
    if len(sweep.plan.alphas) < MIN_SPACES or len(dev) < MIN_DEV or sweep.plan.engine != "gibbs":
        return INFERENCE_SWEEPS
    dev = np.sort(np.random.default_rng(sweep.plan.seed).permutation(dev)[:MAX_DEV])
    labels, tokens = sweep.corpus.labels[dev], Tokens.of(sweep.words.counts[dev])

    def themes(mixtures: Array) -> Array:
        scores = head.backend.scores(head.vectors(Views(mixtures, sweep.views.basis)))
        return np.asarray(scores.argmax(axis=1))

    full = themes(sweep.views.mixtures[dev])
    for sweeps in TRIED:
        quick = themes(with_sweeps(sweep.extractor, sweeps).sweep.mixtures(tokens))
        lost = np.mean(full == labels) - np.mean(quick == labels)
        if lost <= MAX_ACCURACY_LOST and np.mean(quick == full) >= MIN_AGREEMENT:
            return sweeps
    return INFERENCE_SWEEPS
