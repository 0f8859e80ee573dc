"""Whether a recording lies within what a model that was trained for noise can judge.

Past each limit, errors on held-out background speakers far outran what the ratios claimed.
"""

import numpy as np
from scipy import fft

from factorscope.arrays import Array, spans
from factorscope.corpora.speech.audio import Sound, UnusableRecording
from factorscope.corpora.speech.front_end import FrontEnd, floor_and_peak

MIN_SECONDS = 0.2
MIN_CONTRAST_DB = 8  # of the peak over the floor: a word in white noise of about its own power
MAX_CLIPPED = 0.15  # of the samples within 20 dB of the peak
# A band's edges in Hz, and how far its level may lie below the strongest band's, in dB.
BANDS = {(300, 800): 22, (800, 2200): np.inf, (2200, 3200): 62}


def require_fit(front_end: FrontEnd, sound: Sound) -> None:
    """For a sound that gives features. Raises `UnusableRecording`, with the cause."""
    if (seconds := len(sound.samples) / sound.rate) < MIN_SECONDS:
        raise UnusableRecording(f"is too short to judge ({1000 * seconds:.0f} ms)")
    floor, peak = floor_and_peak(front_end.statics(sound)[1])
    if peak - floor < MIN_CONTRAST_DB:
        raise UnusableRecording(
            f"is too noisy to judge, or holds no speech: its loud parts are only "
            f"{peak - floor:.1f} dB above its quiet ones, and {MIN_CONTRAST_DB} dB are needed"
        )
    amplitudes = np.abs(sound.samples) / np.abs(sound.samples).max()
    clipped = np.mean(amplitudes[amplitudes > 0.1] > 0.98)
    if clipped > MAX_CLIPPED:
        raise UnusableRecording(
            f"is too distorted to judge: {clipped:.0%} of its loud samples are clipped"
        )
    levels = _band_levels(sound)
    for ((low, high), most), level in zip(BANDS.items(), levels, strict=True):
        if level < levels.max() - most:
            raise UnusableRecording(
                f"has too narrow a band to judge: it holds next to nothing from {low:,} to "
                f"{high:,} Hz"
            )


def _band_levels(sound: Sound) -> Array:
    """The mean power of each of `BANDS`, in decibels."""
    size = sound.rate // 60
    frames = sound.samples[: len(sound.samples) // size * size].reshape(-1, size)
    blocks = (fft.rfft(frames[block] * np.hanning(size)) for block in spans(len(frames), 1024))
    power = np.sum([np.sum(np.abs(block) ** 2, axis=0) for block in blocks], axis=0)
    hertz = fft.rfftfreq(size, 1 / sound.rate)
    means = [power[(low <= hertz) & (hertz < high)].mean() for low, high in BANDS]
    levels: Array = 10 * np.log10(np.add(means, 1e-30))
    return levels
