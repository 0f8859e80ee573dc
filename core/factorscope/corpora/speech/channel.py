"""A simulated channel for any corpus, with or without audio.

A fixed filter adds a constant to the cepstra of everything spoken through it. So each utterance
gets its own random offset, drawn from a few directions that all share.
"""

import zlib
from dataclasses import replace

import numpy as np

from factorscope.corpora.speech.utterances import Utterances

RANK = 4


def with_channel(corpus: Utterances, amount: float) -> Utterances:
    """At `amount` 1, the offsets vary as much as each static feature does in the background."""
    statics = corpus.frames.shape[1] // 3  # a constant has no derivatives
    lengths = np.diff(corpus.offsets)
    takes = corpus.background if corpus.background.any() else ~corpus.background  # or else all
    spread = corpus.frames[takes.repeat(lengths), :statics].std(axis=0, dtype=float)
    directions = np.random.default_rng(0).standard_normal((RANK, statics))
    directions *= amount * spread / np.linalg.norm(directions, axis=0)
    # Seeded by name, so that an utterance's channel does not depend on the others.
    seeds = [zlib.crc32(name.encode()) for name in corpus.ids.tolist()]
    factors = np.array([np.random.default_rng(seed).standard_normal(RANK) for seed in seeds])
    frames = corpus.frames.copy()
    frames[:, :statics] += (factors @ directions).astype(np.float32).repeat(lengths, axis=0)
    note = (
        f"A simulated channel adds a random rank-{RANK} offset to each utterance's cepstra, "
        f"{amount:g} times their spread."
    )
    return replace(
        corpus,
        name=f"{corpus.name}, simulated channel {amount:g}",
        frames=frames,
        notes=[*corpus.notes, note],
    )
