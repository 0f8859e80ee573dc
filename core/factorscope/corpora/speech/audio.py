"""Sounds, and audio files in and out."""

import io
import wave
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from factorscope.arrays import Array
from factorscope.corpora.speech.decoding import HEADERLESS, Decoder, UnusableRecording, decoding
from factorscope.runtime.progress import checkpoint

__all__ = [
    "AUDIO_SUFFIXES",
    "MAX_SECONDS",
    "WHOLE",
    "Sound",
    "SoundInfo",
    "Span",
    "UnusableRecording",
    "read_sound",
    "sound_info",
    "sound_reader",
]

MAX_SECONDS = 3600  # of one recording or segment
MAX_SAMPLES = 2**28  # of one recording or segment, over all its channels

Span = tuple[float, float | None]  # a start and an end in seconds; None is the file's end
WHOLE: Span = 0.0, None

AUDIO_SUFFIXES = {
    *(".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".sph", ".nist", ".au", ".aif", ".aiff"),
    *(".aifc", ".caf", ".w64", ".m4a", ".mp4", ".3gp", ".aac", ".webm", ".weba", ".mka", ".amr"),
    *(".wma", *HEADERLESS),
}


class Sound(NamedTuple):
    samples: Array  # (samples,) float32, with full scale at 1
    rate: int

    def resampled(self, rate: int) -> "Sound":
        if rate == self.rate:
            return self
        import soxr

        return Sound(soxr.resample(self.samples, self.rate, rate), rate)

    def wav(self) -> bytes:
        """A 16-bit WAV file, which every browser plays."""
        steps = np.rint(self.samples * 2**15).clip(-(2**15), 2**15 - 1).astype(np.int16)
        file = io.BytesIO()
        with wave.open(file, "wb") as writer:
            writer.setparams((1, 2, self.rate, len(steps), "NONE", ""))
            writer.writeframes(steps.tobytes())
        return file.getvalue()


class SoundInfo(NamedTuple):
    rate: int
    channels: int
    seconds: float  # before decoding, so perhaps an estimate
    tracks: int = 1


def sound_info(path: Path) -> SoundInfo:
    with decoding(path) as file:
        return SoundInfo(file.recorded_rate, file.channels, file.rough_seconds(), file.tracks)


def read_sound(
    path: Path, channel: int | None = None, start: float = 0, end: float | None = None
) -> Sound:
    """One channel (from 1; None: the loudest) between two times. A mono file has every channel."""
    with sound_reader(path) as reader:
        return reader.read(channel, start, end)


@contextmanager
def sound_reader(path: Path) -> Iterator["SoundReader"]:
    with decoding(path) as file:
        yield SoundReader(file)


class SoundReader:
    """Cuts segments from a file in one pass, as most codecs cannot seek to an exact sample."""

    def __init__(self, file: Decoder) -> None:
        self._file = file
        self._held = np.empty((0, file.channels), np.float32)  # the last samples decoded

    def read(self, channel: int | None, start: float, end: float | None) -> Sound:
        """As `read_sound`. No segment may start before the one that was read last."""
        file = self._file
        if channel is not None and not (file.channels == 1 or 1 <= channel <= file.channels):
            raise UnusableRecording(f"has {file.channels} channels, so no channel {channel}")
        first = round(start * file.rate)
        most = min(MAX_SECONDS * file.rate, MAX_SAMPLES // file.channels)
        wanted = most + 1 if end is None else min(round(end * file.rate) - first, most + 1)
        samples = self._samples(first, wanted)
        if first and first >= file.position and wanted:
            raise UnusableRecording("starts after the end of its file")
        if len(samples) > most:
            raise UnusableRecording("is too long for one take")
        if not np.isfinite(samples).all():
            raise UnusableRecording("holds samples that are not numbers")
        chosen = 0
        if file.channels > 1 and len(samples):
            chosen = channel - 1 if channel else int(np.argmax([side.var() for side in samples.T]))
        sound = Sound(np.ascontiguousarray(samples[:, chosen]), file.rate)
        return sound.resampled(file.recorded_rate)

    def _samples(self, first: int, count: int) -> Array:
        """(count, channels), or fewer at the file's end."""
        file = self._file

        def since_first(latest: Array) -> Array:
            return latest[max(len(latest) - (file.position - first), 0) :]

        self._held = since_first(self._held)
        file.skip_towards(first)
        blocks = []
        while file.position < first + count and (block := file.next_block()) is not None:
            checkpoint()
            if file.position > first:
                blocks.append(since_first(block))
        if blocks:
            self._held = np.concatenate([self._held, *blocks])
        if len(self._held) < count:
            file.require_whole()
        return self._held[:count]
