"""From samples to feature frames: cepstra and energy, two derivatives, and speech frames only.

A frame is [log energy, c1 ... c19], then the first derivatives of these, then the second.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from factorscope.arrays import Array, spans
from factorscope.corpora.speech.audio import WHOLE, Sound, Span, UnusableRecording, read_sound
from factorscope.errors import InputError
from factorscope.runtime.archive import storable

FRAMES_PER_SECOND = 100
MIN_SPEECH_FRAMES = 10
NARROW_RATE, WIDE_RATE = 8000, 16000
TOP_BAND = 0.475  # of the rate: resamplers differ above this

_FULL_SCALE = 32768  # Kaldi's features are made for 16-bit sample values
_DECIBELS = 10 / np.log(10)  # in one unit of log energy
_SILENT_DB, _ROOM_NOISE_DB = -70, -45  # relative to full scale
_ABOVE_NOISE_DB = 6


@storable("front_end")
@dataclass(frozen=True)
class FrontEnd:
    """All that decides a recording's features. Saved speaker models hold one."""

    rate: int = WIDE_RATE
    cepstra: int = 19
    mel_bands: int = 24
    speech_range_db: float = 30.0  # frames further below the peak are not speech
    gaussianise: bool = False

    def features(self, sound: Sound) -> Array:
        """(speech frames, 3 × (cepstra + 1)) float32. The recording's gain has no effect."""
        statics, levels = self.statics(sound)
        speech = self._is_speech(levels)
        statics[:, 0] -= statics[speech, 0].mean()
        frames = with_derivatives(statics)[speech]
        if self.gaussianise:
            from factorscope.corpora.speech.gaussianisation import gaussianised

            return gaussianised(frames)
        return frames

    def statics(self, sound: Sound) -> tuple[Array, Array]:
        """Every frame's log energy and cepstra, and its level in decibels from full scale."""
        if len(sound.samples) < sound.rate * (MIN_SPEECH_FRAMES + 2) / FRAMES_PER_SECOND:
            milliseconds = 1000 * len(sound.samples) / sound.rate
            raise UnusableRecording(f"is too short ({milliseconds:.0f} ms)")
        samples = sound.resampled(self.rate).samples
        peak = float(np.abs(samples).max())
        if peak < 1 / _FULL_SCALE:
            raise UnusableRecording("is silent")
        statics = self._cepstra(samples * np.float32(_FULL_SCALE / peak))
        window = 0.025 * self.rate
        levels = _DECIBELS * (
            statics[:, 0] + np.float32(np.log((peak / _FULL_SCALE) ** 2 / window))
        )
        return statics, levels

    def _cepstra(self, samples: Array) -> Array:
        import kaldi_native_fbank as kaldi

        options = kaldi.MfccOptions()  # 25 ms every 10 ms, with log energy in place of c0
        options.frame_opts.samp_freq = self.rate
        options.frame_opts.dither = 0  # the library's own is not repeatable
        options.mel_opts.num_bins = self.mel_bands
        options.mel_opts.high_freq = TOP_BAND * self.rate
        options.num_ceps = self.cepstra + 1
        mfcc = kaldi.OnlineMfcc(options)
        for block in spans(len(samples), len(_dither())):
            dithered = samples[block] + _dither()[: block.stop - block.start]
            mfcc.accept_waveform(self.rate, dithered.data)
        mfcc.input_finished()
        return np.array([mfcc.get_frame(n) for n in range(mfcc.num_frames_ready)], np.float32)

    def _is_speech(self, levels: Array) -> Array:
        """Frames near the peak level and clear of the noise floor. Levels are in decibels."""
        floor, peak = floor_and_peak(levels)
        steady = peak < floor + _ABOVE_NOISE_DB
        if peak < (_ROOM_NOISE_DB if steady else _SILENT_DB):
            raise UnusableRecording("is silent")
        above_noise = min(floor + _ABOVE_NOISE_DB, peak - _ABOVE_NOISE_DB)
        return np.asarray(levels >= max(peak - self.speech_range_db, above_noise))


def floor_and_peak(levels: Array) -> tuple[float, float]:
    """The peak is the level held for a tenth of a second, so that a click does not set it."""
    ordered = np.sort(levels)
    return ordered[len(ordered) // 20], ordered[-MIN_SPEECH_FRAMES:][0]


@cache
def _dither() -> Array:
    """Noise of one 16-bit step, which keeps the logarithm of digital silence in range."""
    # RandomState's stream is frozen, so saved models meet the same features in any NumPy.
    return np.random.RandomState(0).standard_normal(2**16).astype(np.float32)


def with_derivatives(statics: Array) -> Array:
    """(frames, n) -> (frames, 3n): slopes fitted over five frames, and the slopes of those."""
    padded_rows = np.arange(-2, len(statics) + 2)
    orders = [statics]
    for _ in range(2):
        padded = orders[-1].take(padded_rows, axis=0, mode="clip")
        orders.append(0.1 * (padded[3:-1] - padded[1:-3]) + 0.2 * (padded[4:] - padded[:-4]))
    return np.concatenate(orders, axis=1)


def require_rate(front_end: FrontEnd, sound: Sound) -> None:
    """Refuse a rate below the model's: the empty upper band would outweigh the speaker's traits."""
    if sound.rate < front_end.rate:
        raise UnusableRecording(
            f"is sampled at {sound.rate:,} Hz, and the model needs {front_end.rate:,} Hz or "
            "more: record it again, or train the model on recordings like it"
        )


def recording_features(
    path: Path | str,
    front_end: FrontEnd,
    audio_channel: int | None = None,
    require: Callable[[FrontEnd, Sound], None] = require_rate,
    span: Span = WHOLE,
) -> Array:
    """A new recording's frames, made as those of the corpus that `front_end` came from."""
    try:
        sound = read_sound(Path(path), audio_channel, *span)
        frames = front_end.features(sound)
        require(front_end, sound)
    except UnusableRecording as error:
        raise InputError(f"{path} {error}.") from error
    return frames
