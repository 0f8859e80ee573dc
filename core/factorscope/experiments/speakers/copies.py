"""Degraded copies of a corpus's takes, on which a saved model is trained and calibrated."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.speech.audio import Sound, UnusableRecording
from factorscope.corpora.speech.degradation import Room, draw_room
from factorscope.corpora.speech.utterances import Utterances, stack_takes
from factorscope.runtime.progress import report
from factorscope.runtime.seeds import content_seed
from factorscope.runtime.workers import thread_map

COPIES = 2  # of each training take; four did little better on dev
MAX_COPIED_FRAMES = 2**19  # an hour and a half of speech, past which only some takes are copied
_BATCH = 32


def has_own_audio(utterances: Utterances) -> bool:
    """Whether the frames are those of audio that can be read: a simulated channel's are not."""
    if not (utterances.sounds and utterances.front_end):
        return False
    ((_, sound),) = utterances.sounds(utterances.ids[:1].tolist())
    frames, given = utterances.front_end.features(sound), utterances.take(0)
    return frames.shape == given.shape and np.allclose(frames, given, atol=0.01)


def copies_in(
    utterances: Utterances, rooms: dict[int, list[Room]], seed: int
) -> dict[int, list[Array]]:
    """By row, the take's frames in each of its rooms."""
    assert utterances.sounds and utterances.front_end
    front_end, row_of = utterances.front_end, {str(utterances.ids[row]): row for row in rooms}

    def copies(take: tuple[str, Sound]) -> tuple[int, list[Array]]:
        row, sound = row_of[take[0]], take[1].resampled(front_end.rate)
        rng = np.random.default_rng([seed, content_seed(utterances.take(row).tobytes())])
        try:
            return row, [front_end.features(room.degrade(sound, rng)) for room in rooms[row]]
        except UnusableRecording:  # it was barely above silence
            return row, [utterances.take(row)] * len(rooms[row])

    degraded: dict[int, list[Array]] = {}
    sounds: Iterator[tuple[str, Sound]] = utterances.sounds(list(row_of))
    while batch := list(islice(sounds, _BATCH)):
        degraded.update(thread_map(copies, batch))
        report("Degraded copies", len(degraded), len(rooms))
    return degraded


def with_copies(utterances: Utterances, seed: int) -> Utterances:
    """The takes, then their copies, each from a room of its own and under its original's id."""
    rng = np.random.default_rng([seed, 0])
    order = rng.permutation(len(utterances))
    copied = np.sort(order[np.cumsum(np.diff(utterances.offsets)[order]) <= MAX_COPIED_FRAMES])
    rooms = {row: [draw_room(rng) for _ in range(COPIES)] for row in copied.tolist()}
    degraded = copies_in(utterances, rooms, seed)
    originals = range(len(utterances))
    takes = [*map(utterances.take, originals), *(copy for row in rooms for copy in degraded[row])]
    frames, offsets = stack_takes(takes)
    labelled = utterances.select(np.r_[originals, copied.repeat(COPIES)])
    return replace(labelled, frames=frames, offsets=offsets)
