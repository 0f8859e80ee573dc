"""A corpus's takes read again as sounds, for the work that features cannot serve."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from factorscope.corpora.speech.audio import Sound, UnusableRecording, sound_reader
from factorscope.corpora.speech.recording_files import listed_recordings
from factorscope.corpora.speech_corpora import RecordingOptions
from factorscope.errors import InputError

if TYPE_CHECKING:
    from pandas import DataFrame


def recorded_sounds(
    source: "Path | DataFrame", options: RecordingOptions, ids: Sequence[str]
) -> Iterator[tuple[str, Sound]]:
    """File by file, so that each is decoded once for all its segments."""
    with listed_recordings(source, options) as found:
        takes, in_file = found.recordings, defaultdict(list)
        if gone := [name for name in ids if name not in takes]:
            raise InputError(f"The corpus no longer lists the take {gone[0]!r}: load it again.")
        for name in sorted(ids, key=lambda name: takes[name].start):
            in_file[takes[name].path].append(name)
        for path, names in in_file.items():
            try:
                with sound_reader(path) as reader:
                    for name in names:
                        take = takes[name]
                        yield name, reader.read(options.audio_channel, take.start, take.end)
            except UnusableRecording as reason:
                raise InputError(f"{path.name} {reason}: load the corpus again.") from reason


def voice_sounds(channel: float, ids: Sequence[str]) -> Iterator[tuple[str, Sound]]:
    from factorscope.corpora.speech.voices import voice_takes

    takes = {take.id: take for take in voice_takes()}
    return ((name, takes[name].sound(channel)) for name in ids)
