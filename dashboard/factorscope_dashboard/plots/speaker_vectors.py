"""EFR's four stages on a user's own vectors of takes."""

from typing import NamedTuple

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.speech.utterances import Utterances
from factorscope.corpora.vector_sources import VectorSource
from factorscope_dashboard.plots.efr_stages import first_two, stages_plot
from factorscope_dashboard.plots.notes import Plot

MOST_SPEAKERS, MOST_TAKES = 16, 2000  # more would hide each other


class TakePlaces(NamedTuple):
    places: Array  # (4, takes, 2)
    ids: list[str]
    speakers: Array  # (takes,) their names
    evaluated: int  # how many speakers there are in all


def take_places(utterances: Utterances, vectors: VectorSource, group: str) -> TakePlaces:
    """Evaluation takes, through the EFR that the group's background gives."""
    from factorscope.experiments.speakers.own_vectors import as_vectors, fit_vector_efr
    from factorscope.experiments.speakers.protocol import group_rows

    frames, members = as_vectors(utterances, vectors, group).frames, group_rows(utterances, group)
    (efr,) = fit_vector_efr(frames[members & utterances.background])
    speakers = np.unique(utterances.speakers[members & ~utterances.background])
    rows = np.flatnonzero(np.isin(utterances.speakers, speakers[:MOST_SPEAKERS]))
    rows = rows[:: len(rows) // MOST_TAKES + 1]
    ids, names = utterances.ids[rows].tolist(), utterances.speakers[rows]
    return TakePlaces(first_two(efr, frames[rows]), ids, names, len(speakers))


def take_efr_plot(takes: TakePlaces) -> Plot:
    names, labels = np.unique(takes.speakers, return_inverse=True)
    whose = f"{len(names)} of {takes.evaluated:,}" if len(names) < takes.evaluated else "the"
    title = f"EFR, stage by stage, on your vectors of {whose} evaluation speakers"
    return stages_plot(
        takes.places, takes.ids, names.tolist(), labels, title, nouns=("Speaker", "Take")
    )
