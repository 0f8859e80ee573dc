"""Any number of claims that a named speaker speaks in a recording, judged in order."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from factorscope.corpora.files.tables import read_table
from factorscope.corpora.speech.recording_manifest import USUAL_COLUMNS
from factorscope.errors import InputError
from factorscope.experiments.speakers.model import SpeakerModel
from factorscope.runtime.progress import report
from factorscope.runtime.workers import thread_map

_BATCH = 256
_SPEAKER_COLUMNS = (*USUAL_COLUMNS["speaker"], "name", "claim", "model")


class Claim(NamedTuple):
    speaker: str
    label: str  # the path as the user wrote it
    path: Path


class Verdict(NamedTuple):
    claim: Claim
    llr: float | None
    problem: str = ""  # why there is no ratio


def read_claims(path: Path, encoding: str | None = None) -> Iterator[Claim]:
    """A table with a speaker and a path in each row. Paths are relative to the table."""
    expected = [*_SPEAKER_COLUMNS, *USUAL_COLUMNS["path"]]
    table = read_table(path, expected, limited=False, encoding=encoding)
    speaker, file = table.require(_SPEAKER_COLUMNS), table.require(USUAL_COLUMNS["path"])
    return (
        Claim(cells[speaker], cells[file], path.parent / cells[file].replace("\\", "/"))
        for _, cells in table.rows
    )


def judge_claims(
    model: SpeakerModel, claims: Iterable[Claim], audio_channel: int | None = None
) -> Iterator[Verdict]:
    """A verdict per claim, in constant memory. An unusable claim does not stop the others."""

    def judge(claim: Claim) -> Verdict:
        try:
            (llr,) = model.verify(claim.speaker, [model.frames(claim.path, audio_channel)])
        except InputError as error:
            return Verdict(claim, None, str(error))
        return Verdict(claim, float(llr))

    claims, done = iter(claims), 0
    while batch := list(islice(claims, _BATCH)):
        yield from thread_map(judge, batch)
        done += len(batch)
        report("Claims", done, 0)
