"""Any number of claims that a named speaker speaks in a recording, judged in order."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import islice, starmap
from pathlib import Path
from typing import NamedTuple

from factorscope.corpora.files.names import listed
from factorscope.corpora.files.tables import read_table
from factorscope.corpora.speech.audio import WHOLE, Span, UnusableRecording
from factorscope.corpora.speech.recording_manifest import USUAL_COLUMNS, manifest_columns
from factorscope.corpora.speech.recording_times import TakeTimes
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
    span: Span = WHOLE
    problem: str = ""  # why its row cannot be judged


class Verdict(NamedTuple):
    claim: Claim
    llr: float | None
    problem: str = ""  # why there is no ratio


def read_claims(
    path: Path,
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
    time_unit: str | None = None,
    notes: list[str] | None = None,
) -> Iterable[Claim]:
    """A table with a speaker, a path and perhaps a manifest's times in each row.

    Paths are relative to the table. `notes` gains a sentence on the times, and on other columns.
    """
    notes = [] if notes is None else notes
    expected = [*_SPEAKER_COLUMNS, *USUAL_COLUMNS["path"]]
    table = read_table(path, expected, limited=False, encoding=encoding, notes=notes)
    speaker, file = table.require(_SPEAKER_COLUMNS), table.require(USUAL_COLUMNS["path"])
    places = manifest_columns(table, columns or {})
    times = TakeTimes(table, places, time_unit, notes)
    used = {speaker, file, *(places[role] for role in times.roles)}
    if unused := [name for at, name in enumerate(table.header) if name and at not in used]:
        notes.append(f"Columns that were not used: {listed(unused)}.")

    def claim(line: int, cells: list[str]) -> Claim:
        where = path.parent / cells[file].replace("\\", "/")
        try:
            span = times.of(line, {role: cells[places[role]] for role in times.roles}, where)
        except UnusableRecording as reason:
            return Claim(cells[speaker], cells[file], where, problem=f"{where} {reason}.")
        return Claim(cells[speaker], cells[file], where, span)

    if not times.roles:
        return starmap(claim, table.rows)
    claims = list(starmap(claim, table.rows))  # only all the times can show a wrong unit
    times.require_within_files()
    return claims


def judge_claims(
    model: SpeakerModel, claims: Iterable[Claim], audio_channel: int | None = None
) -> Iterator[Verdict]:
    """A verdict per claim, a batch at a time. An unusable claim does not stop the others."""

    def judge(claim: Claim) -> Verdict:
        if claim.problem:
            return Verdict(claim, None, claim.problem)
        try:
            frames = model.frames(claim.path, audio_channel, claim.span)
            (llr,) = model.verify(claim.speaker, [frames])
        except InputError as error:
            return Verdict(claim, None, str(error))
        return Verdict(claim, float(llr))

    claims, done = iter(claims), 0
    while batch := list(islice(claims, _BATCH)):
        yield from thread_map(judge, batch)
        done += len(batch)
        report("Claims", done, 0)
