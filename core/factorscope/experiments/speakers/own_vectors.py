"""The system `vectors`: a user's own vector for each take, through the i-vector's back end."""

from dataclasses import replace

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.speech.utterances import Utterances
from factorscope.corpora.vector_sources import VectorSource, load_vectors
from factorscope.errors import InputError
from factorscope.experiments.speakers.protocol import group_rows
from factorscope.experiments.speakers.settings import NEEDS_VECTORS
from factorscope.scoring.efr import RadialPass, fit_radial

# With about as many axes as takes, whitening blows up noise. Three to four takes did best on dev.
TAKES_PER_AXIS, LEAST_RANK = 4, 10


def as_vectors(utterances: Utterances, vectors: "VectorSource | None", group: str) -> Utterances:
    """The corpus with one frame a take: its vector. Takes outside the group need none."""
    if vectors is None:
        raise InputError(NEEDS_VECTORS)
    rows = group_rows(utterances, group)
    own = load_vectors(vectors).of(utterances.ids[rows].tolist(), "takes")
    frames = np.zeros((len(utterances), own.shape[1]))
    frames[rows] = own
    offsets = np.arange(len(frames) + 1)
    return replace(utterances, frames=frames, offsets=offsets, front_end=None, sounds=None)


def fit_vector_efr(vectors: Array) -> list[RadialPass]:
    return fit_radial(vectors, max_rank=max(len(vectors) // TAKES_PER_AXIS, LEAST_RANK))
