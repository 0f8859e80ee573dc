"""Audio files in and out, through libsndfile."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from factorscope.arrays import Array

MAX_SECONDS = 3600  # of one recording or segment
MAX_SAMPLES = 2**28  # of one recording or segment, over all its channels
MIN_RATE = 8000

# Telephone audio with no header is 8 kHz mono by convention.
_HEADERLESS = {
    **dict.fromkeys([".ul", ".ulaw", ".mulaw"], "ULAW"),
    **dict.fromkeys([".al", ".alaw"], "ALAW"),
}
AUDIO_SUFFIXES = {
    *(".wav", ".flac", ".ogg", ".oga", ".opus", ".mp3", ".sph", ".nist"),
    *(".au", ".aif", ".aiff", ".caf", ".w64", *_HEADERLESS),
}


class UnusableRecording(Exception):
    """The message completes a sentence that starts with the recording's name: "is silent"."""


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
        import soundfile

        file = io.BytesIO()
        soundfile.write(file, self.samples.clip(-1, 1), self.rate, "PCM_16", format="WAV")
        return file.getvalue()


class SoundInfo(NamedTuple):
    rate: int
    channels: int
    seconds: float


def sound_info(path: Path) -> SoundInfo:
    with _opened(path) as file:
        return SoundInfo(file.samplerate, file.channels, file.frames / file.samplerate)


def read_sound(
    path: Path, channel: int | None = None, start: float = 0, end: float | None = None
) -> Sound:
    """One channel (from 1; None: the loudest) between two times. A mono file has every channel."""
    with _opened(path) as file:
        rate = file.samplerate
        first = round(start * rate)
        wanted = (file.frames if end is None else min(round(end * rate), file.frames)) - first
        if first and wanted <= 0:
            raise UnusableRecording("starts after the end of its file")
        if wanted > MAX_SECONDS * rate or wanted * file.channels > MAX_SAMPLES:
            raise UnusableRecording("is too long for one take, or does not state its length")
        if channel is not None and not (file.channels == 1 or 1 <= channel <= file.channels):
            raise UnusableRecording(f"has {file.channels} channels, so no channel {channel}")
        if first:
            file.seek(first)
        samples = file.read(wanted, dtype="float32", always_2d=True)
        if len(samples) < 0.9 * wanted:  # an MP3's length may be an estimate
            raise UnusableRecording("is cut short")
    if not np.isfinite(samples).all():
        raise UnusableRecording("holds samples that are not numbers")
    if samples.shape[1] == 1 or not len(samples):
        return Sound(samples[:, 0], rate)
    chosen = channel - 1 if channel else np.argmax([side.var() for side in samples.T])
    return Sound(np.ascontiguousarray(samples[:, chosen]), rate)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import soundfile

    layout = {}
    if coding := _HEADERLESS.get(path.suffix.lower()):
        layout = {"format": "RAW", "subtype": coding, "samplerate": 8000, "channels": 1}
    try:
        if not path.is_file():
            raise UnusableRecording("is missing")
        with path.open("rb") as raw:
            head = raw.read(1024)
        if head.startswith(b"NIST") and b"embedded-shorten" in head:
            raise UnusableRecording("is SPHERE compressed with Shorten: convert it with sph2pipe")
        with soundfile.SoundFile(path, **layout) as file:
            if file.samplerate < MIN_RATE:
                raise UnusableRecording(f"is sampled below {MIN_RATE:,} Hz")
            if _is_cut_short(file, head):
                raise UnusableRecording("is cut short")
            yield file
    except OSError as error:
        raise UnusableRecording(f"cannot be read ({error.strerror})") from error
    except (soundfile.SoundFileError, TypeError) as error:  # TypeError: a .raw file has no rate
        raise UnusableRecording("is damaged, or in a format that is not supported") from error


def _is_cut_short(file: Any, head: bytes) -> bool:
    """libsndfile reads what is left of a truncated file, and at most says so in its log."""
    if file.format == "NIST":
        declared = re.search(rb"sample_count -i (\d+)", head)
        # Some older stereo corpora count the samples of both channels.
        return (
            declared is not None and file.frames < int(declared[1]) != file.frames * file.channels
        )
    log = file.extra_info
    if sizes := re.search(r"(?:data|SSND|Data Size|riff) *: (\d+) \(should be (\d+)\)", log):
        # Programs that write to a pipe cannot know the size, and declare a huge one.
        return int(sizes[2]) + 1 < int(sizes[1]) < 0x7F000000
    return "lacks an end-of-stream bit" in log and "Junk after the last page" in log
