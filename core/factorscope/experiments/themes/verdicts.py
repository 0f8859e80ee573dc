"""What a model says about new transcripts."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from factorscope.arrays import Array
from factorscope.display import Displayed, frame
from factorscope.topics.ngrams import Spelling

if TYPE_CHECKING:
    from pandas import DataFrame

EVIDENCE_WORDS = 5
LEAST_EVIDENCE = 0.15  # of what the strongest word adds


class Verdict(NamedTuple):
    theme: str
    probability: float  # that the text is on this theme, and not on another or on none
    fits: bool | None  # whether it resembles any theme; None from a model of format 1
    runner_up: str
    evidence: list[str]  # tokens, the strongest first


class Verdicts(Displayed, list[Verdict]):
    """A list with a `Verdict` for each transcript."""

    def to_frame(self) -> "DataFrame":
        """A row for each transcript, with the evidence as words between spaces."""
        columns = {name: [getattr(one, name) for one in self] for name in Verdict._fields}
        return frame(columns | {"evidence": [" ".join(one.evidence) for one in self]})

    def _headline(self) -> str:
        misfits = sum(verdict.fits is False for verdict in self)
        counted = f"{len(self):,} transcripts"
        return f"{counted}, of which {misfits:,} fit no theme" if misfits else counted

    def _overview(self) -> "DataFrame":
        return self.to_frame()


def strongest_words(spelling: Spelling, scores: Array, stop_codes: Array) -> list[list[str]]:
    """Each document's words that add most, by the (W,) `scores` of all its spoken words."""
    codes, starts = spelling.words.codes, spelling.word_starts
    documents = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    _, firsts, inverse = np.unique(documents << 32 | codes, return_index=True, return_inverse=True)
    totals = np.bincount(inverse, scores, len(firsts))
    kept = (totals > 0) & ~np.isin(codes[firsts], stop_codes)
    firsts, totals = firsts[kept], totals[kept]
    order = np.lexsort((-totals, documents[firsts]))
    firsts, totals = firsts[order], totals[order]
    leaders = np.searchsorted(documents[firsts], documents[firsts])
    ranks = np.arange(len(firsts)) - leaders
    chosen = firsts[(ranks < EVIDENCE_WORDS) & (totals > LEAST_EVIDENCE * totals[leaders])]
    evidence: list[list[str]] = [[] for _ in spelling.documents]
    rows, places = documents[chosen].tolist(), spelling.words.places[chosen].tolist()
    for row, place in zip(rows, places, strict=True):
        evidence[row].append(spelling.documents[row][place])
    return evidence
