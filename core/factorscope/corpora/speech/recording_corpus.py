"""From a user's list of recordings to utterances, with a report of what was done and left out."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.corpora.files.names import listed, merge_spellings, name_key
from factorscope.corpora.speech import recording_list as lists
from factorscope.corpora.speech.audio import (
    MAX_SECONDS,
    SoundInfo,
    UnusableRecording,
    read_sound,
    sound_info,
    sound_reader,
)
from factorscope.corpora.speech.front_end import FRAMES_PER_SECOND, NARROW_RATE, WIDE_RATE, FrontEnd
from factorscope.corpora.speech.recording_list import Recording, RecordingList
from factorscope.corpora.speech.utterances import Utterances, stack_takes
from factorscope.errors import InputError
from factorscope.runtime.progress import checkpoint, report
from factorscope.runtime.workers import thread_map

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_HOURS = 100
_MOST_OVERSHOOT = 0.5  # seconds by which rounding may put an end past its file's, as in Kaldi
_MAX_NAMED = 500  # left-out recordings that the report names

Headers = dict[Path, SoundInfo | str]  # or why the file is unusable


def read_headers(found: RecordingList) -> Headers:
    """Each file's rate and length. Too much audio is refused here, before any is decoded."""
    paths = list(dict.fromkeys(recording.path for recording in found.recordings.values()))
    headers = dict(zip(paths, _attempt_each("Opening recordings", sound_info, paths), strict=True))
    lengths = []
    for take in found.recordings.values():
        header = headers[take.path]
        if isinstance(header, SoundInfo):
            end = header.seconds if take.end is None else min(header.seconds, take.end)
            lengths.append(max(end - take.start, 0))
    # Longer takes, and files with a wild header, are left out one by one.
    _require_hours(sum(length for length in lengths if length <= MAX_SECONDS))
    return headers


def _require_hours(seconds: float) -> None:
    if seconds > MAX_HOURS * 3600:
        raise InputError(
            f"The recordings last {seconds / 3600:,.0f} hours or more; the limit is {MAX_HOURS}."
        )


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def contents(found: RecordingList, headers: Headers) -> list[object]:
    """All that the corpus depends on, wherever its files lie: the inputs of its cache key."""
    usable = [path for path, header in headers.items() if isinstance(header, SoundInfo)]
    digests = dict(
        zip(usable, _attempt_each("Checking recordings", file_digest, usable), strict=True)
    )
    takes = [
        repr((name, take.name, *take[2:], digests.get(take.path, headers[take.path])))
        for name, take in found.recordings.items()
    ]
    return [found.form, takes, found.left_out, found.notes]


def read_corpus(
    name: str, found: RecordingList, headers: Headers, audio_channel: int | None
) -> Utterances:
    notes, left_out = list(found.notes), list(found.left_out)
    takes = _with_roles(found.recordings, notes)
    front_end = _front_end_for(list(takes.values()), headers, audio_channel)
    results = _all_features(front_end, audio_channel, takes, notes)
    features: dict[str, Array] = {}
    first_with: dict[bytes, str] = {}
    for utterance, take in takes.items():
        frames = results[utterance]
        if isinstance(frames, str):
            left_out.append(f"{take.name} {frames}")
        elif (digest := hashlib.sha256(frames.data).digest()) in first_with:
            # A copy could be tested against a model that was enrolled on it.
            left_out.append(f"{take.name} is a copy of {first_with[digest]}")
        else:
            features[utterance], first_with[digest] = frames, take.name
    if not features:
        cause = f"none of its recordings can be used: {left_out[0]}" if left_out else "it is empty"
        raise InputError(f"{name} cannot be read, as {cause}.")

    kept = [takes[utterance] for utterance in features]
    groups = {take.speaker: take.gender for take in kept}
    background = {take.speaker for take in kept if take.split == "background"}
    if not kept[0].split:
        background = lists.first_halves(groups)
        whose = "the" if kept[0].gender == "all" else "each gender's"
        notes.append(f"The first half of {whose} speakers, sorted, are the background.")
    infos = [header for take in kept if isinstance(header := headers[take.path], SoundInfo)]
    summary = (
        f"Read {len(kept):,} recordings ({found.form}) of {len(groups):,} speakers, "
        f"{len(background):,} of them in the background."
    )
    return Utterances(
        name,
        *stack_takes(list(features.values())),
        ids=np.array(list(features)),
        speakers=np.array([take.speaker for take in kept]),
        phrases=np.array([take.phrase for take in kept]),
        groups=np.array([take.gender for take in kept]),
        background=np.array([take.speaker in background for take in kept]),
        notes=[summary, *notes, *_audio_notes(infos, front_end, audio_channel), *_named(left_out)],
        front_end=front_end,
    )


def _with_roles(recordings: dict[str, Recording], notes: list[str]) -> dict[str, Recording]:
    """The takes with their labels made uniform, by speaker and phrase. Enrolment takes lead."""
    takes = list(recordings.values())
    speakers = merge_spellings([take.speaker for take in takes], "speaker", notes)
    phrases = merge_spellings([take.phrase for take in takes], "phrase", notes)
    genders = lists.speaker_values(speakers, (t.gender for t in takes), lists.GENDERS, "gender")
    splits = lists.speaker_values(speakers, (t.split for t in takes), lists.SPLITS, "split")
    later = [name_key(take.split) not in lists.ENROLMENT for take in takes]
    if not all(later):
        notes.append("Takes marked for enrolment were put first, as the first takes enrol.")
    rows = sorted(zip(speakers, phrases, later, recordings, strict=True), key=lambda row: row[:3])
    return {
        utterance: recordings[utterance]._replace(
            speaker=speaker,
            phrase=phrase,
            gender=genders.get(speaker, "all"),
            split=splits.get(speaker, ""),
        )
        for speaker, phrase, _, utterance in rows
    }


def _front_end_for(takes: list[Recording], headers: Headers, channel: int | None) -> FrontEnd:
    """The band that all usable takes have, so that bandwidth cannot tell speakers apart."""
    narrow = FrontEnd(rate=NARROW_RATE)
    for take in takes:
        header = headers[take.path]
        if isinstance(header, SoundInfo) and header.rate < WIDE_RATE:
            with suppress(UnusableRecording):
                narrow.features(read_sound(take.path, channel, take.start, take.end))
                return narrow
    return FrontEnd(rate=WIDE_RATE)


def _all_features(
    front_end: FrontEnd, channel: int | None, takes: dict[str, Recording], notes: list[str]
) -> dict[str, Array | str]:
    """Each take's frames, or why it is unusable. A file is decoded once for all its segments."""
    in_file = defaultdict(list)
    for utterance, take in sorted(takes.items(), key=lambda item: item[1].start):
        in_file[take.path].append(utterance)
    overshooting: list[str] = []

    def of_file(path: Path) -> list[Array | str]:
        with sound_reader(path) as reader:

            def of_take(take: Recording) -> Array:
                sound = reader.read(channel, take.start, take.end)
                reached = take.start + len(sound.samples) / sound.rate
                if take.end is not None and take.end > reached + _MOST_OVERSHOOT:
                    overshooting.append(take.name)
                return front_end.features(sound)

            return [_attempt(of_take, takes[utterance]) for utterance in in_file[path]]

    results: dict[str, Array | str] = {}
    frames = 0
    outcomes = _attempt_each("Extracting features", of_file, list(in_file))
    for utterances, outcome in zip(in_file.values(), outcomes, strict=True):
        each = [outcome] * len(utterances) if isinstance(outcome, str) else outcome
        results.update(zip(utterances, each, strict=True))
        frames += sum(len(result) for result in each if not isinstance(result, str))
        _require_hours(frames / FRAMES_PER_SECOND)  # a header may understate its file
    if overshooting:
        notes.append(
            f"Takes that run past their file's end stop there: {listed(sorted(overshooting))}."
        )
    return results


def _attempt(work: Callable[[Item], Result], item: Item) -> Result | str:
    """The result, or the reason why the recording is unusable."""
    checkpoint()
    try:
        return work(item)
    except UnusableRecording as reason:
        return str(reason)


def _attempt_each(
    stage: str, work: Callable[[Item], Result], items: Sequence[Item]
) -> Iterator[Result | str]:
    blocks = spans(len(items), min(len(items) // 64 + 1, 16))  # a few files may be long ones
    results = thread_map(lambda block: [_attempt(work, item) for item in items[block]], blocks)
    for block, result in zip(blocks, results, strict=True):
        report(stage, block.stop, len(items))
        yield from result


def _audio_notes(infos: list[SoundInfo], front_end: FrontEnd, channel: int | None) -> Iterator[str]:
    if others := sorted({info.rate for info in infos} - {front_end.rate}):
        rates = ", ".join(f"{rate / 1000:g}" for rate in others)
        yield f"Recordings at {rates} kHz were resampled to {front_end.rate / 1000:g} kHz."
    if several := sum(info.channels > 1 for info in infos):
        which = f"channel {channel}" if channel else "the loudest channel"
        yield f"Of recordings with several channels ({several:,}), {which} was used."
    if several := sum(info.tracks > 1 for info in infos):
        yield f"Of recordings with several audio tracks ({several:,}), the first was used."


def _named(left_out: list[str]) -> Iterator[str]:
    yield from (f"Left out: {reason}." for reason in left_out[:_MAX_NAMED])
    if len(left_out) > _MAX_NAMED:
        yield f"Left out: {len(left_out) - _MAX_NAMED:,} more recordings."
